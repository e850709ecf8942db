//! One run of a worker's handler, and settling its jobs by what the handler did.

use std::cell::Cell;
use std::rc::Rc;

use super::WorkOptions;
use super::claim::{Claim, End};
use super::claims::Claims;
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::queue::{Failure, Settlement};
use crate::engine::{Code, Error};
use crate::platform::store::blames_value;
use crate::platform::task::{Awaited, Returned};
use crate::platform::{Alarm, error, time, value};
use crate::runtime::life::stage::Life;

/// A worker's free handlers.
pub(super) struct Slots {
    /// The number of free slots. It goes below zero if a failed settlement takes its slot back after the
    /// next job has already filled it.
    free: Cell<isize>,
    alarm: Rc<Alarm>,
}

impl Slots {
    /// `alarm` rings when a slot is freed.
    pub fn new(count: usize, alarm: &Rc<Alarm>) -> Self {
        Self {
            free: Cell::new(count as isize),
            alarm: alarm.clone(),
        }
    }

    pub fn free(&self) -> usize {
        self.free.get().max(0) as usize
    }

    pub fn take(&self) {
        self.free.update(|count| count - 1);
    }

    fn give_back(&self) {
        self.free.update(|count| count + 1);
        self.alarm.ring();
    }
}

pub(super) struct Run<'a> {
    pub life: &'a Life,
    pub claims: &'a Rc<Claims>,
    pub slots: &'a Slots,
    pub options: &'a WorkOptions,
    /// One claim, or those of a batch.
    pub jobs: &'a [Rc<Claim>],
    /// The alarm that the claims share.
    pub alarm: &'a Rc<Alarm>,
}

/// How the jobs that the handler left unsettled are to be settled.
type Outcomes<'a> = Vec<(&'a Claim, Settlement)>;

impl<'a> Run<'a> {
    pub async fn finish(&self, handler: &dyn Fn(&[Rc<Claim>]) -> Returned) {
        let returned = self.handle(handler).await;
        let outcomes = returned.map(|returned| self.outcomes(&returned));
        self.settle(outcomes.unwrap_or_default()).await;
    }

    /// Runs the handler, and returns what it returned or threw. Returns `None` if the jobs are no longer
    /// this worker's to settle.
    async fn handle(&self, handler: &dyn Fn(&[Rc<Claim>]) -> Returned) -> Option<Returned> {
        if self.is_over() {
            return None;
        }
        self.life.events.ring_on(None, self.alarm);
        let (started_ms, timeout_ms) = (time::steady_ms(), self.options.timeout_ms);
        let awaited = Awaited::new(handler(self.jobs), self.alarm.clone());
        let returned = loop {
            let active_ms = self.jobs.iter().map(|claim| claim.active_ms.get());
            let deadline_ms = active_ms
                .fold(started_ms, i64::max)
                .saturating_add(timeout_ms);
            match awaited.take() {
                Some(Ok(result)) => break Ok(result),
                // A handler that fails because the store is closing must not use up one of the job's
                // attempts.
                _ if !self.life.is_open() => return None,
                Some(thrown) => break thrown,
                None if time::steady_ms() < deadline_ms => self.alarm.wait_until(deadline_ms).await,
                None => {
                    let timeout = Error::new(
                        Code::Timeout,
                        format!("The handler ran past {timeout_ms} ms."),
                    );
                    self.jobs
                        .iter()
                        .for_each(|claim| claim.abort(timeout.clone()));
                    break Err(timeout.into());
                }
            }
        };
        self.jobs
            .iter()
            .for_each(|claim| drop(claim.take_setback()));
        while self.jobs.iter().any(|claim| claim.is_settling()) {
            self.alarm.wait().await;
        }
        Some(returned)
    }

    fn outcomes(&self, returned: &Returned) -> Outcomes<'a> {
        let is_any_lost = self.jobs.iter().any(|claim| claim.end() == Some(End::Lost));
        let mut outcomes = Outcomes::new();
        for (index, claim) in self.jobs.iter().enumerate() {
            match claim.end() {
                // A lost claim aborted the batch's signal and so stopped the handler. The other jobs are
                // not at fault, so they are released and not failed.
                None if is_any_lost && returned.is_err() => {
                    outcomes.push((claim, Settlement::RELEASE))
                }
                None => outcomes.push((claim, self.outcome(claim, index, returned))),
                Some(_) => {}
            }
        }
        if let (Err(thrown), true) = (returned, outcomes.is_empty() && !is_any_lost) {
            let id = self.jobs[0].job.id;
            let message = format!("The handler of job {id} failed after settling it.");
            let error = error::caused(Code::ClaimLost, &message, thrown.clone());
            self.life.events.report(&error);
        }
        outcomes
    }

    fn outcome(&self, claim: &Claim, index: usize, returned: &Returned) -> Settlement {
        let result = match (returned, claim.take_setback(), &self.options.batching) {
            (Err(thrown), ..) => return fail(error::failure(thrown)),
            // The handler settled the job in a transaction that rolled back after it had returned.
            (_, Some(setback), _) => return fail(error::failure(&setback.into())),
            (Ok(results), _, Some(batching)) => match (batching.result_at)(results, index) {
                Ok(result) => result,
                Err(reason) => return fail(error::failure(&reason)),
            },
            (Ok(result), ..) => result.clone(),
        };
        match value::copy(&result, &|| "The handler's result".into()) {
            Ok(result) => Settlement::Complete { result },
            Err(error) => self.report_and_give_up(error),
        }
    }

    fn report_and_give_up(&self, error: Error) -> Settlement {
        self.life.events.report(&error);
        Settlement::GiveUp(error::failure(&error.into()))
    }

    /// Frees the slot as the settlements go out, so that the next claim shares their transaction.
    /// A settlement that fails takes the slot back, and is retried without running the handler.
    async fn settle(&self, mut outcomes: Outcomes<'a>) {
        loop {
            let (mut sent, mut failing) = (Vec::new(), Vec::<&Claim>::new());
            for (index, (claim, outcome)) in outcomes.iter().enumerate() {
                // Skip a job that follows a failing job of its group. It goes back to the queue with
                // that job, and must not be counted as failed.
                if failing.iter().any(|ahead| claim.is_behind(ahead)) {
                    continue;
                }
                if !matches!(outcome, Settlement::Complete { .. }) {
                    failing.push(claim);
                }
                let settled = self
                    .claims
                    .settle(&claim.spec, claim.ticket, outcome.clone(), None);
                sent.push((index, settled));
            }
            self.slots.give_back();
            let mut first_refusal = None;
            for (index, settled) in sent {
                let refusal = settled
                    .await
                    .err()
                    .filter(|_| outcomes[index].0.end().is_none());
                first_refusal = first_refusal.or(refusal.map(|error| (index, error)));
            }
            if outcomes.is_empty() || self.is_over() {
                return;
            }
            self.slots.take();
            if let Some((index, error)) = first_refusal {
                let outcome = &mut outcomes[index].1;
                if blames_value(&error) && matches!(outcome, Settlement::Complete { .. }) {
                    *outcome = self.report_and_give_up(error);
                } else {
                    self.life.report_setback(&error);
                    let is_over = || self.is_over();
                    _ = self
                        .life
                        .wait_for(self.alarm, WORKER_PAUSE_MS, &is_over)
                        .await;
                }
            }
            outcomes.retain(|(claim, _)| claim.end().is_none());
        }
    }

    fn is_over(&self) -> bool {
        self.jobs.iter().all(|claim| claim.end().is_some()) || !self.life.is_open()
    }
}

/// Makes a job dead without retrying it. Use this for an error that another run would only meet again,
/// after repeating the handler's side effects.
pub(super) fn give_up(error: &Error) -> Settlement {
    let failure = Failure {
        name: error.code.as_str().into(),
        message: error.message.clone(),
    };
    Settlement::GiveUp(failure)
}

pub(super) fn fail(failure: Failure) -> Settlement {
    Settlement::Fail {
        failure,
        details: None,
        retry: true,
        delay_ms: None,
    }
}
