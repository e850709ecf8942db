use counterfoil::engine::Code;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::notice::Notice;

use super::support::*;
use crate::support::assert_fails;

/// One job for each letter, in the group of that name. A dot is in none.
fn lettered(groups: &str) -> Jobs {
    let job = |letter: char| match letter {
        '.' => plain(),
        _ => grouped(&letter.to_string(), 0),
    };
    Jobs::of(&groups.chars().map(job).collect::<Vec<_>>())
}

fn ids_of(tickets: &[Ticket]) -> Vec<i64> {
    tickets.iter().map(|ticket| ticket.id).collect()
}

#[test]
fn a_batch_holds_its_jobs_in_the_order_in_which_one_worker_would_run_them() {
    let job = |index: i64| grouped(&(index * 7 % 3).to_string(), index * 5 % 4);
    let all: Vec<_> = (0..30).map(job).chain([ranked(2), ranked(-1)]).collect();
    let singly = Jobs::of(&all).drain();
    for size in [1, 5, 31, 100] {
        assert_eq!(ids_of(&Jobs::of(&all).batch(size)), singly[..size.min(32)]);
    }
}

#[test]
fn a_batch_ends_a_group_at_a_job_that_may_not_run_yet() {
    let in_group = |job| NewJob {
        group: Some("a".into()),
        ..job
    };
    for barrier in [delayed(Delay::ForMs(5)), child_of(&[1])] {
        let mut jobs = Jobs::of(&[plain(), plain(), barrier, plain()].map(in_group));
        assert_eq!(ids_of(&jobs.batch(9)), [1, 2]);
        assert!(jobs.batch(9).is_empty());
    }
}

#[test]
fn a_failure_sends_back_only_those_behind_it_and_counts_nothing_for_them() {
    let mut jobs = lettered("aaaab");
    let batch = jobs.batch(9);
    jobs.settle(batch[1], failure(true, Some(100))).unwrap();
    assert_eq!(jobs.states(), [Running, Blocked, Blocked, Blocked, Running]);
    assert_fails(jobs.settle(batch[2], COMPLETE), Code::ClaimLost, "job 3");
    jobs.settle(batch[0], COMPLETE).unwrap();
    assert_eq!(jobs.wait_ms(), Some(100));
    let failures: Vec<_> = jobs.list(None).iter().map(|job| job.failures).collect();
    assert_eq!(failures, [0, 1, 0, 0, 0]);
    jobs.store.now_ms += 100;
    assert_eq!(ids_of(&jobs.batch(9)), [2, 3, 4]);
}

#[test]
fn a_group_completes_in_order() {
    let mut jobs = lettered("aaa");
    let batch = jobs.batch(2);
    assert_fails(
        jobs.settle(batch[1], COMPLETE),
        Code::InvalidArgument,
        "ahead of it",
    );
    jobs.settle(batch[0], COMPLETE).unwrap();
    assert_eq!(jobs.states(), [Done, Running, Blocked]);
    jobs.settle(batch[1], COMPLETE).unwrap();
    assert_eq!(jobs.drain(), [3]);
}

#[test]
fn a_job_retried_into_the_middle_of_a_running_batch_waits_for_it() {
    let mut jobs = lettered("aaa");
    jobs.cancel(2);
    let batch = jobs.batch(9);
    jobs.retry(2);
    jobs.settle(batch[0], COMPLETE).unwrap();
    assert_eq!(jobs.states(), [Done, Blocked, Running]);
    jobs.settle(batch[1], COMPLETE).unwrap();
    assert_eq!(jobs.drain(), [2]);
}

#[test]
fn cancelling_a_job_revokes_those_behind_it() {
    let mut jobs = lettered("aaa");
    let batch = jobs.batch(9);
    jobs.cancel(2);
    let (queue, tokens) = ("outbox".into(), vec![batch[2].token]);
    assert!(jobs.store.notices.contains(&Notice::Revoked {
        queue,
        tokens,
        cancelled: true
    }));
    assert_eq!(jobs.states(), [Running, Cancelled, Blocked]);
}

#[test]
fn jobs_that_fail_together_come_back_together() {
    let mut jobs = lettered("..a");
    jobs.work(1, failure(true, Some(0)));
    for ticket in jobs.batch(9) {
        jobs.store.now_ms += 3;
        jobs.settle(ticket, failure(true, None)).unwrap();
    }
    jobs.store.now_ms += jobs.wait_ms().unwrap();
    assert_eq!(ids_of(&jobs.batch(9)), [1, 2, 3]);
}

#[test]
fn a_crash_counts_against_the_first_of_each_group_which_then_runs_alone() {
    let mut jobs = lettered("aaa.");
    let batch = jobs.batch(9);
    jobs.settle(batch[0], COMPLETE).unwrap();
    jobs.recover(1, Departure::Died);
    let crashes: Vec<_> = jobs.list(None).iter().map(|job| job.crashes).collect();
    assert_eq!(crashes, [0, 1, 0, 1]);
    jobs.add(&[plain(), plain()]);
    let mut batches = Vec::new();
    while let batch @ [_, ..] = &jobs.batch(9)[..] {
        batch
            .iter()
            .for_each(|&ticket| jobs.settle(ticket, COMPLETE).unwrap());
        batches.push(ids_of(batch));
    }
    assert_eq!(batches, [vec![2], vec![3], vec![4], vec![5, 6]]);
}

#[test]
fn a_batch_that_must_fill_holds_nothing_meanwhile() {
    let mut jobs = lettered("aa");
    let full = Wanted::Batch {
        size: 3,
        must_fill: true,
    };
    assert!(jobs.attempt(full).is_filling);
    assert_eq!(jobs.states(), [Ready, Blocked]);
    jobs.add(&[grouped("a", 0)]);
    assert_eq!(jobs.attempt(full).claims.len(), 3);
    assert!(!jobs.attempt(full).is_filling);
}
