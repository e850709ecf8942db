//! Records whose loss must not pass for a job or a group that has ended.

use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::{Code, Key};

use super::support::*;
use crate::support::assert_fails;

#[test]
fn a_job_whose_deck_is_lost_is_corrupt_rather_than_absent() {
    let mut jobs = Jobs::of(&[plain()]);
    let deck = Key::new(kind::DECK).text("outbox").number(0);
    jobs.store.spill_head().remove(&deck).unwrap();
    for reply in [
        jobs.run(|view, spec| get(view, spec, 1)).map(drop),
        jobs.run(|view, spec| cancel(view, spec, 1)).map(drop),
        jobs.run(|view, spec| retry(view, spec, 1)).map(drop),
    ] {
        assert_fails(reply, Code::Corrupt, &deck.to_string());
    }
}

#[test]
fn finishing_a_job_whose_group_is_lost_is_corrupt_and_changes_nothing() {
    let mut jobs = Jobs::of(&[grouped("g", 0), grouped("g", 0)]);
    let ticket = jobs.expect_claim(1);
    let group = Key::new(kind::GROUP).text("outbox").text("g");
    jobs.store.spill_head().remove(&group).unwrap();
    for reply in [
        jobs.settle(ticket, COMPLETE),
        jobs.run(|view, spec| cancel(view, spec, 2)).map(drop),
    ] {
        assert_fails(reply, Code::Corrupt, &group.to_string());
    }
    assert_eq!(jobs.states(), [Running, Blocked]);
}
