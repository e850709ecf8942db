use counterfoil::engine::limits::STAMPS_KEPT;
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::store::stamp::Verdict::{self, *};

use super::support::*;
use crate::support::store;
use counterfoil::engine::Key;
use counterfoil::engine::store::kind;

/// Session 1 sends `call`, which lands or not. Each of `writers` repeats it before session 1 looks.
fn verdict(store: &mut MemoryStore, call: Rule, lands: bool, writers: &[u64]) -> Verdict {
    let rules = [call];
    store.session = 1;
    let (_, plan) = store.decide(&rules).unwrap();
    let evidence = plan.evidence.clone().unwrap();
    if lands {
        store.commit(plan).unwrap();
    }
    for &writer in writers {
        store.session = writer;
        store.run_cohort(&rules).unwrap();
    }
    store.run(move |view| evidence.verdict(view)).unwrap()
}

fn others(count: usize) -> Vec<u64> {
    (2..).take(count).collect()
}

#[test]
fn a_stamp_tells_whether_this_very_cohort_landed() {
    let mut store = store();
    for (lands, expected) in [(false, NotLanded), (true, Landed), (false, NotLanded)] {
        assert_eq!(verdict(&mut store, raising(1), lands, &[]), expected);
    }
}

#[test]
fn the_verdict_outlasts_any_number_of_cohorts_from_a_few_handles() {
    let writers = others(STAMPS_KEPT - 1).repeat(10);
    let mut store = store();
    for (lands, expected) in [(false, NotLanded), (true, Landed), (false, NotLanded)] {
        assert_eq!(verdict(&mut store, raising(1), lands, &writers), expected);
    }
}

#[test]
fn the_verdict_is_unknown_once_the_stamp_could_have_been_pushed_out() {
    for lands in [false, true] {
        assert_eq!(
            verdict(&mut store(), raising(1), lands, &others(STAMPS_KEPT)),
            Unknown
        );
    }
}

#[test]
fn a_cohort_that_changes_nothing_in_the_head_still_stamps_it() {
    let unstamped = rule(|view| {
        view.put(Key::new(kind::PAYLOAD), ());
        Ok(())
    });
    for (lands, expected) in [(false, NotLanded), (true, Landed)] {
        assert_eq!(
            verdict(&mut store(), unstamped.clone(), lands, &[2]),
            expected
        );
    }
}

#[test]
fn a_cohort_that_only_reads_writes_no_stamp() {
    let (_, plan) = store()
        .decide(&[rule(|view| view.envelope(&tally_key(1)))])
        .unwrap();
    assert!(plan.writes.is_empty() && plan.evidence.is_none());
}
