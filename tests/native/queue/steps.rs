use counterfoil::engine::queue::limits::STEPS;
use counterfoil::engine::queue::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::support::assert_fails;

impl Jobs {
    fn checkpoint(&mut self, ticket: Ticket, progress: &'static str) -> Result<(), Error> {
        self.run(move |view, spec| checkpoint(view, spec, ticket, &value(progress)))
    }

    /// The step's stored result, or else its uid.
    fn begin(&mut self, ticket: Ticket, name: &str) -> Result<Result<&'static str, u128>, Error> {
        let name = name.to_string();
        Ok(
            match self.run(move |view, spec| begin_step(view, spec, ticket, &name))? {
                Step::Finished(result) => Ok(text::<()>(&result)),
                Step::ToRun { uid } => Err(uid),
            },
        )
    }

    fn finish(&mut self, ticket: Ticket, name: &str, result: &'static str) -> Result<(), Error> {
        let name = name.into();
        self.run(move |view, spec| finish_step(view, spec, ticket, &name, &value(result)))
    }

    fn progress(&mut self, id: i64) -> Option<&'static str> {
        self.get(id)?.progress.as_ref().map(text::<()>)
    }
}

#[test]
fn progress_and_steps_outlive_a_crash_a_failure_and_a_retry() {
    let mut jobs = Jobs::of(&[plain()]);
    let ticket = jobs.expect_claim(1);
    assert_eq!(jobs.progress(1), None);
    jobs.checkpoint(ticket, "10%").unwrap();
    jobs.checkpoint(ticket, "20%").unwrap();
    jobs.finish(ticket, "reserve", "seat 4").unwrap();
    jobs.finish(ticket, "charge", "paid").unwrap();
    jobs.recover(1, Departure::Died);
    jobs.work(1, failure(false, None));
    jobs.retry(1);
    let ticket = jobs.expect_claim(1);
    assert_eq!(jobs.progress(1), Some("20%"));
    assert_eq!(jobs.begin(ticket, "charge").unwrap(), Ok("paid"));
    assert_eq!(jobs.begin(ticket, "reserve").unwrap(), Ok("seat 4"));
    assert!(jobs.begin(ticket, "ship").unwrap().is_err());
}

#[test]
fn a_holder_whose_claim_was_taken_stores_nothing() {
    let mut jobs = Jobs::of(&[plain()]);
    let stale = jobs.expect_claim(1);
    jobs.recover(1, Departure::Silent);
    let ticket = jobs.expect_claim(1);
    jobs.checkpoint(ticket, "new").unwrap();
    assert_fails(jobs.checkpoint(stale, "old"), Code::ClaimLost, "job 1");
    assert_fails(jobs.begin(stale, "send"), Code::ClaimLost, "job 1");
    assert_fails(jobs.finish(stale, "send", "old"), Code::ClaimLost, "job 1");
    assert_eq!(
        (jobs.progress(1), jobs.records(kind::STEP)),
        (Some("new"), 0)
    );
}

#[test]
fn a_steps_uid_is_its_own_and_the_same_on_every_attempt() {
    let mut jobs = Jobs::of(&[plain(), plain()]);
    let uids_of = |jobs: &mut Jobs| {
        let mut uids = Vec::new();
        for ticket in jobs.claim(2) {
            uids.push(jobs.get(ticket.id).unwrap().uid);
            uids.extend(["a", "b"].map(|name| jobs.begin(ticket, name).unwrap().unwrap_err()));
        }
        jobs.recover(1, Departure::Died);
        uids
    };
    let uids = uids_of(&mut jobs);
    assert_eq!(uids_of(&mut jobs), uids);
    assert_eq!(std::collections::BTreeSet::from_iter(&uids).len(), 6);
    // The 64-bit FNV-1a of "a", outside the version's bits.
    assert_eq!((uids[0] ^ uids[1]) >> 64, 0xaf63_dc4c_8601_0c8c);
}

#[test]
fn a_new_payload_or_forgetting_the_job_deletes_its_progress_and_steps() {
    let mut jobs = Jobs::with(|options| options.keep_done = Some(0), &[plain()]);
    let stored = |jobs: &Jobs| jobs.records(kind::STEP) + jobs.records(kind::PROGRESS);
    for outcome in [Settlement::RELEASE, COMPLETE] {
        let ticket = jobs.expect_claim(1);
        assert!(jobs.begin(ticket, "send").unwrap().is_err() && jobs.progress(1).is_none());
        jobs.checkpoint(ticket, "half").unwrap();
        jobs.finish(ticket, "send", "sent").unwrap();
        assert_eq!(stored(&jobs), 3);
        jobs.settle(ticket, outcome).unwrap();
        jobs.update(
            1,
            Changes {
                payload: value("new"),
                ..Changes::default()
            },
        )
        .unwrap();
        assert_eq!(stored(&jobs), 0);
    }
}

#[test]
fn a_step_past_the_limit_is_refused_before_its_work() {
    let mut jobs = Jobs::of(&[plain()]);
    let ticket = jobs.expect_claim(1);
    for index in 0..STEPS {
        jobs.finish(ticket, &index.to_string(), "done").unwrap();
    }
    assert_fails(jobs.begin(ticket, "more"), Code::LimitExceeded, "steps");
    assert_fails(
        jobs.finish(ticket, "more", "done"),
        Code::LimitExceeded,
        "steps",
    );
    assert_eq!(jobs.begin(ticket, "0").unwrap(), Ok("done"));
}
