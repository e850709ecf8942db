//! Amending and erasing.

use counterfoil::engine::queue::{self, OptionsPatch, Settlement, Spec, Wanted};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, View};

use super::support::*;
use crate::storage::sample::{done, job, text_of, value};

fn with_sale(data: &str) -> Books {
    let mut books = Books::plain();
    let call = Issue {
        data: value(data),
        enqueue: upload(),
        ..with_ref(&[], "sale")
    };
    books.issue_with(call).unwrap();
    books
}

fn values(store: &MemoryStore) -> Vec<&str> {
    store
        .records
        .values()
        .filter_map(|stored| text_of(&stored.value))
        .collect()
}

fn complete_next(store: &mut MemoryStore, result: &str) {
    let spec = || Spec::named("uploads");
    let attempt = store
        .run(move |view| queue::claim(view, &spec(), Wanted::First(1), None, &Default::default()));
    let ticket = done(attempt.unwrap()).unwrap().claims[0].ticket;
    let outcome = Settlement::Complete {
        result: value(result),
    };
    store
        .run(move |view| queue::settle(view, &spec(), ticket, &outcome))
        .unwrap();
}

#[test]
fn an_amendment_replaces_the_data_alone_and_is_counted() {
    let mut books = Books::plain();
    let call = Issue {
        data: value("Mayer"),
        ..with_ref(&[], "sale")
    };
    let mut issued = books.issue_with(call.clone()).unwrap().found.document;
    books.amend("1", "Maier", None).unwrap();
    books.store.now_ms += 5;
    let amended = books.amend("1", "Meyer", None).unwrap().document;
    let latest = amended.corrections.amended.as_ref().unwrap();
    assert_eq!(
        (amended.corrections.amendments, latest.at_ms),
        (2, books.store.now_ms)
    );
    issued.corrections = amended.corrections.clone();
    assert_eq!(books.documents(), [issued]);
    assert_eq!(values(&books.store), ["Meyer"]);
    assert_eq!(
        text_of(&books.issue_with(call).unwrap().found.data),
        Some("Meyer")
    );
}

#[test]
fn a_void_or_erased_document_cannot_be_amended() {
    let mut books = Books::plain();
    books.numbers(2);
    books.void("1", None).unwrap();
    books.erase("2").unwrap();
    assert_fails(books.amend("1", "new", None), Code::Conflict, "is void");
    assert_fails(
        books.amend("2", "new", None),
        Code::Conflict,
        "has been erased",
    );
    assert_fails(books.amend("3", "new", None), Code::NotFound, "\"3\"");
}

#[test]
fn an_amendments_job_follows_the_issues_and_holds_back_prune() {
    let mut books = with_sale("old");
    let pruner = books.pruner("2027-01-01");
    complete_next(&mut books.store, "sent");
    let (series, mut amended) = (books.series.clone(), None);
    let amend_after_the_scan = |store: &mut MemoryStore| {
        let series = series.clone();
        amended.get_or_insert_with(|| {
            let amend = move |view: &mut View| {
                series.amend(view, &text("1"), value("new"), "typo", upload().as_ref())
            };
            store.run(amend).unwrap().document
        });
    };
    assert_eq!(
        run_fold(&mut books.store, pruner, amend_after_the_scan)
            .unwrap()
            .0
            .pruned,
        0
    );
    assert_eq!(books.prune("2027-01-01"), 0);
    let job = books
        .store
        .run(|view| queue::get(view, &Spec::named("uploads"), 2));
    let payload = done(job.unwrap()).unwrap().unwrap().payload.read().unwrap();
    assert_eq!(
        (&payload.document, text_of(&payload.value)),
        (&amended, Some("new"))
    );
    complete_next(&mut books.store, "sent");
    assert_eq!(books.prune("2027-01-01"), 1);
}

#[test]
fn erase_waits_for_every_job_and_then_leaves_the_data_nowhere() {
    let mut books = with_sale("secret 1");
    books.amend("1", "secret 2", upload()).unwrap();
    books.amend("1", "secret 3", upload()).unwrap();
    books.void("1", upload()).unwrap();
    books.misdate("1", upload()).unwrap();
    for _ in 0..5 {
        assert_fails(books.erase("1"), Code::Conflict, "unfinished job");
        complete_next(&mut books.store, "secret echo");
    }
    assert_eq!(values(&books.store).len(), 8);
    let erased = books.erase("1").unwrap();
    assert_eq!(values(&books.store), [""; 0]);
    let counts = books
        .store
        .run(|view| queue::counts(view, &Spec::named("uploads")));
    assert_eq!(done(counts.unwrap()).unwrap().by_state, [0; 7]);

    books.store.now_ms += 1;
    assert_eq!(books.erase("1").unwrap().document, erased.document);
    assert_eq!(
        (erased.document.reference.as_deref(), books.gaps()),
        (Some("sale"), vec![])
    );
    assert_eq!(books.documents(), [erased.document]);
}

#[test]
fn erase_reaches_a_job_that_is_forgotten_but_not_yet_deleted() {
    let mut books = with_sale("secret");
    let patch = OptionsPatch {
        keep_done: Some(0),
        ..OptionsPatch::default()
    };
    let add = move |view: &mut View| {
        queue::add(view, &Spec::new("uploads", patch), &[job("other", |_| {})])
    };
    books.store.run(add).unwrap();
    complete_next(&mut books.store, "secret echo");
    books.amend("1", "secret too", None).unwrap();
    assert_eq!(values(&books.store).len(), 3);
    books.erase("1").unwrap();
    assert_eq!(values(&books.store), ["other"]);
}

#[test]
fn erase_reaches_a_result_that_later_jobs_have_as_their_input() {
    let mut books = with_sale("secret");
    let parent = queue::Parent {
        queue: "uploads".into(),
        id: 1,
    };
    let child = [job("photo", |job| job.after = Some([parent].into()))];
    books
        .store
        .run(move |view| queue::add(view, &Spec::named("photos"), &child))
        .unwrap();
    complete_next(&mut books.store, "secret echo");
    assert_fails(
        books.erase("1"),
        Code::Conflict,
        "job 1 of the queue \"photos\"",
    );
    books
        .store
        .run(|view| queue::cancel(view, &Spec::named("photos"), 1))
        .unwrap();
    books.erase("1").unwrap();
    assert_eq!(values(&books.store), ["photo"]);
}

#[test]
fn a_document_does_not_grow_with_its_amendments() {
    let size = |amendments| {
        let mut books = with_sale("first");
        let patch = OptionsPatch {
            keep_done: Some(2),
            ..OptionsPatch::default()
        };
        books
            .store
            .run(move |view| queue::counts(view, &Spec::new("uploads", patch)))
            .unwrap();
        for _ in 0..amendments {
            complete_next(&mut books.store, "sent");
            books.amend("1", "next", upload()).unwrap();
        }
        let document = books
            .store
            .records
            .iter()
            .find(|(key, _)| key.to_string().starts_with("[nd"));
        document.unwrap().1.bytes.len()
    };
    assert_eq!(size(6), size(60));
}
