//! Erasing a job whose result other jobs have as an input.

use counterfoil::engine::queue::*;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::support::assert_fails;

/// Job 1 of "outbox" is done, and job 1 of "photos" has its result as an input.
fn family(keep_done: i64) -> Jobs {
    let mut jobs = Jobs::with(|options| options.keep_done = Some(keep_done), &[plain()]);
    jobs.switch("photos", |_| {}).add(&[child_of(&[1])]);
    jobs.switch("outbox", |_| {}).work(1, giving("secret"));
    jobs.switch("photos", |_| {});
    jobs
}

fn erase_parent(jobs: &mut Jobs) -> Result<(), Error> {
    jobs.run(|view, _| erase(view, "outbox", 1))
}

fn holds_secret(jobs: &Jobs) -> bool {
    let records = jobs.store.records.values();
    let mut values = records.filter_map(|record| record.value.as_ref());
    values.any(|value| value.downcast_ref() == Some(&"secret"))
}

#[test]
fn erase_reaches_the_input_that_a_dropped_job_left() {
    let mut jobs = family(0);
    assert!(jobs.run(|view, _| is_stored(view, "outbox", 1)).unwrap());
    assert_fails(erase_parent(&mut jobs), Code::Conflict, "\"photos\"");
    jobs.work(1, COMPLETE);
    assert!(holds_secret(&jobs));
    erase_parent(&mut jobs).unwrap();
    assert!(!holds_secret(&jobs));
}

#[test]
fn a_job_whose_input_was_erased_cannot_be_retried() {
    for keep_done in [100, 0] {
        let mut jobs = family(keep_done);
        jobs.cancel(1);
        erase_parent(&mut jobs).unwrap();
        assert!(!jobs.retry(1));
    }
}
