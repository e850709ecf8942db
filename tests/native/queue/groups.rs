use counterfoil::engine::queue::*;

use super::support::*;

fn group_of(count: usize) -> Jobs {
    Jobs::of(&vec![grouped("g", 0); count])
}

#[test]
fn one_member_of_each_group_runs_at_a_time() {
    let mut jobs = Jobs::of(&["a", "a", "b", "b"].map(|name| grouped(name, 0)));
    let held = jobs.claim(4);
    assert_eq!(jobs.states(), [Running, Blocked, Running, Blocked]);
    assert!(jobs.attempt(Wanted::Id(2)).claims.is_empty());
    jobs.settle(held[1], COMPLETE).unwrap();
    assert_eq!(jobs.states(), [Running, Blocked, Done, Ready]);
}

#[test]
fn only_the_priority_of_the_head_counts() {
    let mut jobs = Jobs::of(&[grouped("g", 0), grouped("g", 9), ranked(5), plain()]);
    assert_eq!(jobs.drain(), [3, 1, 2, 4]);
}

#[test]
fn a_failed_head_runs_again_before_the_next_member() {
    let mut jobs = group_of(2);
    jobs.work(1, failure(true, Some(5_000)));
    assert_eq!(jobs.wait_ms(), Some(5_000));
    jobs.store.now_ms += 5_000;
    assert_eq!(jobs.drain(), [1, 2]);
}

#[test]
fn a_dead_head_blocks_its_group_until_it_is_retried_or_cancelled() {
    let mut jobs = group_of(3);
    jobs.work(1, failure(false, None));
    assert_eq!(jobs.states(), [Dead, Blocked, Blocked]);
    jobs.retry(1);
    jobs.work(1, COMPLETE);
    jobs.work(2, failure(false, None));
    assert_eq!(jobs.wait_ms(), None);
    jobs.cancel(2);
    assert_eq!(jobs.drain(), [3]);
}

#[test]
fn a_retried_job_waits_for_the_running_member() {
    let mut jobs = group_of(3);
    jobs.cancel(1);
    let ticket = jobs.expect_claim(2);
    assert!(jobs.retry(1));
    assert_eq!(jobs.states(), [Blocked, Running, Blocked]);
    jobs.settle(ticket, failure(true, Some(0))).unwrap();
    assert_eq!(jobs.states(), [Ready, Blocked, Blocked]);
    assert_eq!(jobs.drain(), [1, 2, 3]);
}

#[test]
fn a_retried_job_takes_the_turn_from_a_member_that_has_not_started() {
    let mut jobs = group_of(2);
    jobs.cancel(1);
    assert_eq!(jobs.states(), [Cancelled, Ready]);
    jobs.retry(1);
    assert_eq!(jobs.states(), [Ready, Blocked]);
}

#[test]
fn a_member_still_waits_out_its_delay_when_its_turn_comes() {
    let later = NewJob {
        delay: Delay::ForMs(5_000),
        ..grouped("g", 0)
    };
    let mut jobs = Jobs::of(&[grouped("g", 0), later, grouped("g", 0)]);
    jobs.store.now_ms += 2_000;
    assert_eq!(jobs.drain(), [1]);
    assert_eq!(jobs.wait_ms(), Some(3_000));
}

#[test]
fn a_recovered_head_keeps_the_turn() {
    let mut jobs = group_of(2);
    jobs.expect_claim(1);
    jobs.recover(1, Departure::Died);
    assert_eq!(jobs.states(), [Ready, Blocked]);
}
