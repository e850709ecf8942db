use std::cell::Cell;
use std::rc::Rc;

use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::notice::Notice;
use counterfoil::engine::{Code, Error, Ruling};

use super::support::*;
use crate::support::{assert_fails, store};
use counterfoil::engine::Key;
use counterfoil::engine::store::cohort::Rule;
use counterfoil::engine::store::kind;

#[test]
fn a_bad_call_fails_alone_and_leaves_no_trace() {
    let (mut store, flag) = (store(), Rc::new(Cell::new(false)));
    let shared = flag.clone();
    let bad = rule(move |view| -> Ruling<i64> {
        raise(view, 1)?;
        raise(view, 2)?;
        view.notify(Notice::Header);
        view.raise_on_commit(&shared);
        Err(Error::invalid("It is bad.").into())
    });
    assert_eq!(
        replies(&mut store, &[raising(1), bad, raising(1)]),
        [Ok(1), Err(Code::InvalidArgument), Ok(2)]
    );
    assert!(!store.records.contains_key(&tally_key(2)));
    assert!(store.notices.is_empty() && !flag.get());
}

#[test]
fn calls_are_decided_in_order_though_an_earlier_one_needs_more_rounds() {
    let mut store = store();
    let slow = rule(|view| {
        let next = raise(view, 10)? + 10;
        raise(view, next)?;
        raise(view, 1)
    });
    assert_eq!(
        replies(&mut store, &[raising(1), slow, raising(1)]),
        [Ok(1), Ok(2), Ok(3)]
    );
    assert_eq!(store.cost.read_rounds, 2);
    assert_eq!(
        replies(&mut store, &[1, 10, 11].map(raising)),
        [Ok(4), Ok(2), Ok(2)]
    );
}

#[test]
fn calls_share_a_read_round_and_one_write_of_the_head() {
    let mut store = store();
    let rules: Vec<_> = (0..16).map(|call| raising(call % 4)).collect();
    store.run_cohort(&rules).unwrap();
    assert_eq!(
        (store.cost.requests, store.cost.read_rounds),
        (1 + 4 + 1, 1)
    );
}

#[test]
fn an_aborted_cohort_changes_neither_memory_nor_the_next_decision() {
    let (mut store, flag) = (store(), Rc::new(Cell::new(false)));
    let shared = flag.clone();
    let rules = [rule(move |view| {
        view.raise_on_commit(&shared);
        raise(view, 1)
    })];
    drop(store.decide(&rules).unwrap());
    assert!(!flag.get());
    assert_eq!(replies(&mut store, &rules), [Ok(1)]);
    assert!(flag.get());
}

#[test]
fn a_damaged_or_misplaced_record_fails_only_the_calls_that_read_it() {
    let mut store = store();
    store.run_cohort(&[1, 2].map(raising)).unwrap();
    let copy = store.spill_head()[&tally_key(1)].clone();
    store.records.insert(tally_key(3), copy);
    *store
        .records
        .get_mut(&tally_key(2))
        .unwrap()
        .bytes
        .last_mut()
        .unwrap() ^= 1;
    assert_eq!(
        replies(&mut store, &[3, 2, 1].map(raising)),
        [Err(Code::Corrupt), Err(Code::Corrupt), Ok(2)]
    );
}

/// The key of a record that never lies in the head.
fn note_key(number: i64) -> Key {
    Key::new(kind::PAYLOAD).number(number)
}

fn noting(number: i64) -> Rule {
    rule(move |view| {
        view.put(note_key(number), Tally(number));
        Ok(())
    })
}

#[test]
fn neighbouring_deletes_share_a_request_and_spare_what_lies_between() {
    let mut store = store();
    store.run_cohort(&[1, 2, 3, 4, 5, 6].map(noting)).unwrap();
    let delete = |number| {
        rule(move |view| {
            view.delete(note_key(number));
            Ok(())
        })
    };
    store.run_cohort(&[5, 1, 3, 2].map(delete)).unwrap();
    // The head is read, and written to carry the stamp.
    assert_eq!(store.cost.requests, 2 + 2);
    let kept: Vec<_> = store
        .records
        .keys()
        .filter_map(|key| key.last_number())
        .collect();
    assert_eq!(kept, [4, 6]);
}

#[test]
fn a_hole_among_late_reads_gives_no_record_to_the_wrong_call() {
    let mut store = store();
    store.run_cohort(&[1, 3].map(noting)).unwrap();
    let [first, missing, last] = store
        .run(|view| Ok([1, 2, 3].map(|number| view.deferred(note_key(number)))))
        .unwrap();
    assert_eq!(store.cost.requests, 2);
    assert_eq!(
        [first, last].map(|deferred| deferred.read::<Tally>().unwrap().0.0),
        [1, 3]
    );
    assert_fails(missing.read::<Tally>().map(drop), Code::Corrupt, "[qp, 2]");
}
