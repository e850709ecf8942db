use counterfoil::engine::store::kind;
use counterfoil::engine::sync::{backfill, outgoing};
use counterfoil::engine::{Code, Key};

use super::support::*;
use crate::support::assert_fails;

fn holds(books: &Books, words: &str) -> bool {
    let mut values = books.store.records.values();
    values.any(|stored| crate::chains::support::text(&stored.value).contains(words))
}

#[test]
fn each_event_carries_the_document_as_that_event_left_it() {
    let mut books = connected();
    books.sell();
    books.amend("R-1-1", "second", None).unwrap();
    books.amend("R-1-1", "third", None).unwrap();
    books.void("R-1-1", None).unwrap();
    assert_eq!(books.state().unsent, 4);
    let expected = [
        "Issue R-1-1 (10)",
        "Amend R-1-1 (second)",
        "Amend R-1-1 (third)",
        "Void R-1-1 (third) void",
    ];
    assert_eq!(books.deliver(), expected);
    assert_eq!(books.state().unsent, 0);
    assert!(!holds(&books, "second"));
}

#[test]
fn erased_data_is_neither_kept_nor_sent() {
    let mut books = connected();
    books.sell();
    books.amend("R-1-1", "secret", None).unwrap();
    books.amend("R-1-1", "secret too", None).unwrap();
    books.erase("R-1-1").unwrap();
    assert!(!holds(&books, "secret"));
    let kinds = ["Issue", "Amend", "Amend", "Erase"];
    assert_eq!(
        books.deliver(),
        kinds.map(|kind| format!("{kind} R-1-1 ()"))
    );
}

#[test]
fn an_event_has_the_version_that_wrote_it() {
    let mut books = connected();
    for version in [Some(3), None, Some(2)] {
        books.store.app_version = version;
        books.sell();
    }
    let versions: Vec<_> = books
        .send()
        .1
        .events
        .iter()
        .map(|event| event.version)
        .collect();
    assert_eq!(versions, [3, 1, 2]);
}

#[test]
fn numbers_past_the_events_are_reported_once() {
    let mut books = connected();
    (0..200).for_each(|_| _ = books.sell());
    let first = books.send_at_most(10);
    assert_eq!(
        (events(&first).len(), drawn(&first)),
        (10, vec!["1..200".into()])
    );
    assert_eq!(books.accept(&first), Next::SendMore);
    books.sell();
    assert_eq!(drawn(&books.send_at_most(10)), ["11..20", "201..201"]);
}

#[test]
fn a_server_that_stops_early_gets_the_rest_again() {
    let mut books = connected();
    (0..3).for_each(|_| _ = books.sell());
    let sent = books.send();
    assert_eq!(
        books.accept_with(&sent, |answer| answer.received = 1),
        Next::SendMore
    );
    let sent = books.send();
    assert_eq!(
        books.accept_with(&sent, |answer| answer.received = 1),
        Next::BackOff
    );
    assert_eq!(
        books.state().problem,
        Some(Problem::Failed(Failure::Server))
    );
    assert_eq!(books.deliver(), ["Issue R-1-2 (10)", "Issue R-1-3 (10)"]);
    assert_eq!(books.state().problem, None);
}

#[test]
fn an_answer_cannot_acknowledge_what_was_not_sent() {
    let mut books = connected();
    (0..3).for_each(|_| _ = books.sell());
    let sent = books.send_at_most(1);
    books.accept_with(&sent, |answer| answer.received = 3);
    assert_eq!(books.state().unsent, 2);
}

#[test]
fn prune_keeps_what_is_unsent() {
    let mut books = connected();
    (0..2).for_each(|_| _ = books.sell());
    assert_eq!(books.prune("2026-04-01"), 0);
    books.deliver();
    books.void("R-1-2", None).unwrap();
    assert_eq!(books.prune("2026-04-01"), 1);
    assert_eq!(books.deliver(), ["Void R-1-2 (10) void"]);
    assert_eq!(books.prune("2026-04-01"), 1);
}

#[test]
fn a_restored_server_gets_the_log_again_and_is_told_of_what_was_pruned() {
    let mut books = connected();
    (0..2).for_each(|_| _ = books.sell());
    books.deliver();
    books.prune("2026-04-01");
    books.sell();
    books.deliver();
    let sent = books.send();
    assert_eq!(
        books.accept_with(&sent, |answer| answer.received = 1),
        Next::Again
    );
    assert_eq!(books.prune("2026-04-01"), 0);
    let again = books.send();
    assert_eq!(events(&again), ["Lost", "Issue R-1-3 (10)"]);
    assert_eq!(drawn(&again), ["2..3"]);
}

#[test]
fn a_log_that_has_lost_a_page_is_made_anew_and_its_documents_stay_the_same() {
    let mut books = connected();
    books.sell();
    let origin = |sent: &Sent| format!("{:?}", sent.1.events[0].content);
    let before = books.send();
    books.store.spill_head();
    books
        .store
        .records
        .remove(&Key::new(kind::LOG).number(0))
        .unwrap();
    let read = books.store.run(|view| outgoing::read(view, "device", 500));
    assert_fails(read, Code::Corrupt, "damaged");
    books.store.run(backfill::start).unwrap();
    let after = books.send();
    assert_ne!(before.0.contact.log, after.0.contact.log);
    assert_eq!(origin(&before), origin(&after));
}

#[test]
fn head_office_hears_of_shared_numbers_that_were_imported_or_advanced_past() {
    let mut books = Books::new(SeriesOptions {
        ranges: true,
        ..SeriesOptions::default()
    });
    books.import([row("7")]).unwrap();
    books.register(1);
    assert_eq!(books.deliver(), ["Grant 7", "Issue 7 ()"]);
    books.import([row("9")]).unwrap();
    books.advance(40);
    assert_eq!(books.deliver(), ["Issue 9 ()", "Grant 9", "Grant 40"]);
}
