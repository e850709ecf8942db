use counterfoil::engine::Code;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;

use super::support::*;
use crate::support::assert_fails;

#[test]
fn a_silent_holder_loses_only_its_own_job_and_is_fenced_out() {
    let mut jobs = Jobs::of(&[plain(), plain()]);
    let uid = jobs.get(1).unwrap().uid;
    let late = jobs.expect_claim(1);
    jobs.store.session = 2;
    jobs.expect_claim(2);
    jobs.recover(1, Departure::Silent);
    assert_eq!(jobs.states(), [Ready, Running]);
    let retaken = jobs.expect_claim(1);
    jobs.recover(1, Departure::Silent);
    let job = jobs.get(1).unwrap();
    assert_eq!((job.uid, job.crashes, job.failures), (uid, 1, 0));
    assert_fails(jobs.settle(late, COMPLETE), Code::ClaimLost, "taken over");
    jobs.settle(retaken, COMPLETE).unwrap();
}

#[test]
fn a_job_that_keeps_crashing_its_session_dies() {
    let mut jobs = Jobs::with(|options| options.max_crashes = Some(2), &[plain()]);
    for (departure, state) in [
        (Departure::Died, Ready),
        (Departure::Left, Ready),
        (Departure::Silent, Dead),
    ] {
        jobs.expect_claim(1);
        jobs.recover(1, departure);
        assert_eq!(jobs.states(), [state]);
    }
    let error = jobs.get(1).unwrap().last_error.unwrap();
    assert_eq!(error.read::<Failure>().unwrap().0.name, "Crashed");
    jobs.retry(1);
    assert_eq!(jobs.get(1).unwrap().crashes, 0);
}

#[test]
fn a_session_that_said_farewell_counts_no_crash() {
    let mut jobs = Jobs::with(|options| options.max_crashes = Some(1), &[plain(), plain()]);
    jobs.expect_claim(1);
    jobs.store.run(|view| farewell(view, 1)).unwrap();
    jobs.store.session = 2;
    jobs.expect_claim(2);
    assert_eq!(
        jobs.store.run(sessions_to_check).unwrap(),
        [(1, true), (2, false)]
    );
    jobs.recover(1, Departure::Died);
    jobs.recover(2, Departure::Died);
    assert_eq!(jobs.states(), [Ready, Dead]);
    assert_eq!(jobs.records(kind::FAREWELL), 0);
}

#[test]
fn one_recovery_frees_a_sessions_jobs_in_every_queue() {
    let mut jobs = Jobs::of(&[]);
    for name in ["mail", "photos"] {
        jobs.spec = Spec::named(name);
        jobs.add(&[plain()]);
        jobs.expect_claim(1);
    }
    jobs.recover(1, Departure::Died);
    for name in ["mail", "photos"] {
        jobs.spec = Spec::named(name);
        assert_eq!(jobs.states(), [Ready]);
    }
}
