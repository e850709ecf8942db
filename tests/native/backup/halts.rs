//! What a halt stops, what it lets through, and what is remembered of it.

use counterfoil::engine::halt::{self, Cause, Halt, PastHalt};
use counterfoil::engine::limits::{HALTS_KEPT, REASON_LENGTH};
use counterfoil::engine::queue::{self, NewJob, Spec};
use counterfoil::engine::series::{Range, SeriesOptions, When};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error};

use super::support::{halt_in_force, ids};
use crate::numbering::support::*;

fn halt(store: &mut MemoryStore, reason: &str) -> Result<(), Error> {
    let reason = reason.to_string();
    store.run(move |view| halt::halt(view, &reason))
}

fn resume(store: &mut MemoryStore, reason: &str) -> Result<(), Error> {
    let reason = reason.to_string();
    store.run(move |view| halt::resume(view, &reason))
}

#[test]
fn a_halt_refuses_every_draw_and_spends_nothing() {
    let mut books = Books::plain();
    books.numbers(2);
    halt(&mut books.store, "moving").unwrap();
    assert_fails(books.issue(&[]), Code::Halted, "moving");
    let next = books.store.run(|view| ids().next(view, &[]));
    assert_fails(next, Code::Halted, "resumeNumbering");
    let block = books.store.run(|view| ids().draw(view, &[], 5, 5));
    assert_fails(block, Code::Halted, "moving");

    resume(&mut books.store, "stayed").unwrap();
    assert_eq!(books.numbers(1), [3]);
    assert_eq!(books.store.run(|view| ids().next(view, &[])).unwrap(), 1);
}

#[test]
fn reads_replays_voids_advances_imports_and_queues_go_on_under_a_halt() {
    let mut books = Books::plain();
    books.issue_with(with_ref(&[], "sale")).unwrap();
    halt(&mut books.store, "moving").unwrap();
    assert!(books.issue_with(with_ref(&[], "sale")).unwrap().replayed);
    assert!(books.void("1", None).unwrap().voided.is_some());
    assert_eq!(books.import(vec![row("2")]).unwrap(), 1);
    let advance = books.run(|series, view| series.advance(view, &[], 9, &When::default(), None));
    advance.unwrap();
    let peeked = books.run(|series, view| series.peek(view, &Default::default()));
    assert_eq!(peeked.unwrap().0, 10);
    books.store.run(|view| ids().advance(view, &[], 4)).unwrap();
    let added = books.run(|_, view| queue::add(view, &Spec::named("mail"), &[NewJob::default()]));
    assert_eq!(added.unwrap()[0].id, 1);
}

#[test]
fn a_range_granted_under_a_halt_serves_after_it() {
    let mut books = Books::new(SeriesOptions {
        ranges: true,
        ..SeriesOptions::default()
    });
    halt(&mut books.store, "moving").unwrap();
    let range = Range {
        from: 50,
        to: 59,
        expires: None,
    };
    let grant = books.run(move |series, view| series.grant(view, &[], range, &When::default()));
    grant.unwrap();
    assert_fails(books.issue(&[]), Code::Halted, "moving");
    resume(&mut books.store, "stayed").unwrap();
    assert_eq!(books.numbers(1), [50]);
}

#[test]
fn a_second_halt_or_resume_changes_nothing() {
    let mut store = store();
    resume(&mut store, "nothing to resume").unwrap();
    assert_eq!(store.cost.requests, 1);

    let first = Halt {
        cause: Cause::Asked,
        reason: "first".into(),
        at_ms: store.now_ms,
    };
    halt(&mut store, " first\n").unwrap();
    store.now_ms += 5;
    halt(&mut store, "second").unwrap();
    assert_eq!(halt_in_force(&mut store), Some(first.clone()));

    resume(&mut store, "checked").unwrap();
    resume(&mut store, "again").unwrap();
    let past = PastHalt {
        halt: first,
        resumed_at_ms: store.now_ms,
        resume_reason: "checked".into(),
    };
    assert_eq!(store.run(halt::history).unwrap(), [past]);
    assert_eq!(halt_in_force(&mut store), None);
}

#[test]
fn a_reason_must_be_neither_blank_nor_too_long() {
    let mut store = store();
    let long = "é".repeat(REASON_LENGTH + 1);
    for change in [halt, resume] {
        assert_fails(change(&mut store, " "), Code::InvalidArgument, "blank");
        assert_fails(change(&mut store, &long), Code::LimitExceeded, "reason");
        change(&mut store, &long[2..]).unwrap();
    }
    assert_eq!(store.run(halt::history).unwrap().len(), 1);
}

#[test]
fn the_history_keeps_the_latest_halts() {
    let mut store = store();
    for turn in 0..=HALTS_KEPT {
        halt(&mut store, &turn.to_string()).unwrap();
        resume(&mut store, "on").unwrap();
    }
    let history = store.run(halt::history).unwrap();
    assert_eq!(history.len(), HALTS_KEPT);
    assert_eq!(history[0].halt.reason, "1");
}
