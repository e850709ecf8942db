//! The jobs that carry a series' documents.

use counterfoil::engine::queue::{self, Delay, JobState, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Key};

use super::support::*;

fn upload() -> Option<Enqueue> {
    Some(Enqueue {
        queue: Spec::named("uploads"),
        priority: 0,
        delay: Delay::None,
        group: None,
    })
}

#[test]
fn a_void_is_enqueued_once_and_behind_its_issue() {
    let mut books = Books::plain();
    let call = Issue {
        enqueue: upload(),
        ..with_ref(&[], "sale")
    };
    assert_eq!(books.issue_with(call.clone()).unwrap().job_id, Some(1));
    assert_eq!(books.issue_with(call).unwrap().job_id, None);
    let voided = books.void("1", upload()).unwrap();
    books.store.now_ms += 1;
    assert_eq!(books.void("1", upload()).unwrap(), voided);
    let mut job = |id| match books
        .store
        .run(move |view| queue::get(view, &Spec::named("uploads"), id))
    {
        Ok(queue::Progress::Done(job)) => job,
        _ => panic!("the job cannot be read"),
    };
    let second = job(2).unwrap();
    assert_eq!(second.state, JobState::Blocked);
    assert_eq!(second.payload.read().unwrap().document, Some(voided));
    assert!(job(3).is_none());
}

#[test]
fn prune_stops_at_an_unfinished_job_even_one_added_after_its_scan() {
    let mut books = Books::plain();
    books.numbers(3);
    books
        .issue_with(Issue {
            enqueue: upload(),
            ..Issue::default()
        })
        .unwrap();
    books.numbers(1);
    let (pruner, series) = (books.pruner("2027-01-01"), books.series.clone());
    let void_second = |store: &mut MemoryStore| {
        let series = series.clone();
        store
            .run(move |view| {
                series.void(view, &Locator::Text("2".into()), "late", upload().as_ref())
            })
            .unwrap();
    };
    assert_eq!(
        run_fold(&mut books.store, pruner, void_second)
            .unwrap()
            .0
            .pruned,
        1
    );
    books
        .store
        .run(|view| queue::cancel(view, &Spec::named("uploads"), 2))
        .unwrap();
    assert_eq!(books.prune("2027-01-01"), 2);
    assert_eq!(books.texts(), ["4", "5"]);
}

#[test]
fn prune_keeps_a_document_whose_job_deck_is_lost() {
    let mut books = Books::plain();
    let call = Issue {
        enqueue: upload(),
        ..Issue::default()
    };
    books.issue_with(call).unwrap();
    let deck = Key::new(kind::DECK).text("uploads").number(0);
    books.store.spill_head().remove(&deck).unwrap();
    let pruner = books.pruner("2027-01-01");
    assert_fails(
        books.fold(pruner).map(drop),
        Code::Corrupt,
        &deck.to_string(),
    );
    assert_eq!(books.texts(), ["1"]);
}
