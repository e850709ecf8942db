//! Jobs that point at their documents: what they carry, their order, and what is left of the data.

use counterfoil::engine::queue::{self, Carried, Job, JobState, NewJob, Spec, Wanted};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::{Fold, kind};
use counterfoil::engine::{Key, View};

use super::support::*;
use crate::numbering::support::*;
use crate::queue::support::COMPLETE;
use crate::storage::fixture::sample;
use crate::storage::sample::{done, invoices, text_of, value};

fn uploads() -> Spec {
    Spec::named("uploads")
}

fn sell(books: &mut Books, data: &str, group: Option<&str>) -> Issued {
    let enqueue = upload().map(|plain| Enqueue {
        group: group.map(Into::into),
        ..plain
    });
    let call = Issue {
        data: value(data),
        enqueue,
        ..Issue::default()
    };
    books.issue_with(call).unwrap()
}

fn amend(books: &mut Books, data: &'static str) {
    let call = move |series: &Series, view: &mut View| {
        series.amend(
            view,
            &Locator::Text("1".into()),
            value(data),
            "typo",
            upload().as_ref(),
        )
    };
    books.run(call).unwrap();
}

fn job(store: &mut MemoryStore, id: i64) -> Option<Job> {
    done(
        store
            .run(move |view| queue::get(view, &uploads(), id))
            .unwrap(),
    )
    .unwrap()
}

fn carried(store: &mut MemoryStore, id: i64) -> Carried {
    job(store, id).unwrap().payload.read().unwrap()
}

fn claim(store: &mut MemoryStore) -> Vec<queue::Ticket> {
    let call = |view: &mut View| {
        queue::claim(
            view,
            &uploads(),
            Wanted::First(9),
            None,
            &Default::default(),
        )
    };
    let attempt = done(store.run(call).unwrap()).unwrap();
    attempt.claims.iter().map(|claim| claim.ticket).collect()
}

fn complete(store: &mut MemoryStore, ticket: queue::Ticket) {
    store
        .run(move |view| queue::settle(view, &uploads(), ticket, &COMPLETE))
        .unwrap();
}

fn copies_of(store: &MemoryStore, data: &str) -> usize {
    let values = store.records.values();
    values
        .filter(|stored| text_of(&stored.value) == Some(data))
        .count()
}

#[test]
fn the_data_is_stored_once_and_each_job_carries_the_document_as_it_stood() {
    let mut books = Books::plain();
    let issued = sell(&mut books, "basket", None).found.document;
    let voided = books.void("1", upload()).unwrap();
    assert_eq!(copies_of(&books.store, "basket"), 1);
    for (id, document) in [(1, issued), (2, voided)] {
        let carried = carried(&mut books.store, id);
        assert_eq!(
            (text_of(&carried.value), carried.document.clone()),
            (Some("basket"), Some(document))
        );
    }
}

#[test]
fn an_amendment_changes_what_no_earlier_job_sends() {
    let mut books = Books::plain();
    sell(&mut books, "first", None);
    amend(&mut books, "second");
    amend(&mut books, "third");
    for (id, data) in [(1, "first"), (2, "second"), (3, "third")] {
        let carried = carried(&mut books.store, id);
        assert_eq!(text_of(&carried.value), Some(data));
        assert_eq!(carried.document.unwrap().corrections.amendments, id - 1);
        assert_eq!(copies_of(&books.store, data), 1);
    }
}

#[test]
fn a_later_job_waits_for_the_first_in_whichever_group_and_state() {
    for (group, is_running) in [
        (None, false),
        (None, true),
        (Some("till 1"), false),
        (Some("till 1"), true),
    ] {
        let mut books = Books::plain();
        sell(&mut books, "basket", group);
        let mut held = if is_running {
            claim(&mut books.store)
        } else {
            Vec::new()
        };
        amend(&mut books, "corrected");
        books.void("1", upload()).unwrap();
        for id in 1..=3 {
            held.extend(claim(&mut books.store));
            let ticket = held.pop().unwrap();
            assert_eq!((ticket.id, held.len()), (id, 0), "{group:?}");
            complete(&mut books.store, ticket);
        }
    }
}

#[test]
fn a_documents_group_is_kept_apart_from_one_that_the_app_has_named_alike() {
    let mut books = Books::plain();
    let own = [NewJob {
        group: Some("invoices/1".into()),
        ..NewJob::default()
    }];
    books
        .store
        .run(move |view| queue::add(view, &uploads(), &own))
        .unwrap();
    sell(&mut books, "basket", None);
    let held = claim(&mut books.store);
    books.void("1", upload()).unwrap();
    complete(&mut books.store, held[1]);
    assert_eq!(job(&mut books.store, 3).unwrap().state, JobState::Ready);
}

#[test]
fn prune_takes_the_finished_jobs_and_every_copy_of_the_data() {
    let mut books = Books::plain();
    sell(&mut books, "first", None);
    amend(&mut books, "second");
    while let Some(ticket) = claim(&mut books.store).pop() {
        complete(&mut books.store, ticket);
    }
    assert_eq!(books.prune("2027-01-01"), 1);
    assert!(job(&mut books.store, 1).is_none() && job(&mut books.store, 2).is_none());
    assert_eq!(
        ["first", "second"].map(|data| copies_of(&books.store, data)),
        [0, 0]
    );
}

#[test]
fn prune_takes_the_copy_in_a_job_of_an_earlier_format() {
    let mut store = sample();
    for id in [1, 2] {
        store
            .run(move |view| queue::cancel(view, &Spec::named("upload"), id))
            .unwrap();
    }
    assert_eq!(copies_of(&store, "two coffees"), 2);
    let pruner = Pruner::new(invoices(), &Filter::default(), date("2027-01-01").unwrap());
    run_fold(&mut store, pruner, |_| {}).unwrap();
    assert_eq!(copies_of(&store, "two coffees"), 0);
    assert!(
        !store
            .records
            .contains_key(&Key::new(kind::PAYLOAD).text("upload").number(2))
    );
}

#[test]
fn a_void_that_had_no_job_gets_one_from_a_repeat_and_only_once() {
    let mut books = Books::plain();
    sell(&mut books, "basket", None);
    let voided = books.void("1", None).unwrap();
    for _ in 0..2 {
        assert_eq!(books.void("1", upload()).unwrap(), voided);
    }
    assert!(job(&mut books.store, 2).is_some() && job(&mut books.store, 3).is_none());
    assert_eq!(carried(&mut books.store, 2).document, Some(voided));

    let tickets = claim(&mut books.store);
    assert_eq!(tickets.len(), 1, "the void waits for the sale");
    complete(&mut books.store, tickets[0]);
    assert_eq!(books.prune("2999-01-01"), 0);
}

#[test]
fn a_prune_under_way_spares_a_document_whose_void_has_just_got_its_job() {
    let mut books = Books::plain();
    books.issue(&[]).unwrap();
    books.void("1", None).unwrap();
    let (scanning, mut pruner) = (books.pruner("2999-01-01"), books.pruner("2999-01-01"));
    pruner.absorb(books.store.run(move |view| scanning.decide(view)).unwrap());
    books.void("1", upload()).unwrap();
    assert_eq!(books.fold(pruner).unwrap().pruned, 0);
}
