//! One run of a worker's handler, and settling its job by what the handler did.

use std::cell::Cell;
use std::rc::Rc;

use super::claims::{Claim, Claims, End};
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::queue::Settlement;
use crate::engine::{Code, Error};
use crate::platform::store::blames_value;
use crate::platform::task::{Awaited, Returned};
use crate::platform::{Alarm, Value, error, time, value};
use crate::runtime::life::Life;

/// A worker's free handlers.
pub(super) struct Slots {
    /// Below zero when a failed settlement took its slot back after the next job had filled it.
    free: Cell<isize>,
    alarm: Rc<Alarm>,
}

impl Slots {
    /// `alarm` rings when one is freed.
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
    pub claim: &'a Rc<Claim>,
}

impl Run<'_> {
    pub async fn finish(&self, handler: &dyn Fn(&Rc<Claim>) -> Returned, timeout_ms: i64) {
        let outcome = self.handle(handler, timeout_ms).await;
        self.settle(outcome).await;
    }

    /// Runs the handler, and gives how to settle the job if that is still to be done.
    async fn handle(
        &self,
        handler: &dyn Fn(&Rc<Claim>) -> Returned,
        timeout_ms: i64,
    ) -> Option<Settlement> {
        let claim = self.claim;
        if self.is_over() {
            return None;
        }
        self.life.events.ring_on(None, &claim.alarm);
        let deadline_ms = time::deadline_ms(timeout_ms);
        let awaited = Awaited::new(handler(claim), claim.alarm.clone());
        let returned = loop {
            match awaited.take() {
                Some(Ok(result)) => break Ok(result),
                // Failing because the store is closing must spend no attempt.
                _ if !self.life.is_open() => return None,
                Some(thrown) => break thrown,
                None if time::steady_ms() < deadline_ms => {
                    claim.alarm.wait_until(deadline_ms).await
                }
                None => {
                    let timeout = Error::new(
                        Code::Timeout,
                        format!("The handler ran past {timeout_ms} ms."),
                    );
                    claim.abort(timeout.clone());
                    break Err(timeout.into());
                }
            }
        };
        claim.take_setback();
        while claim.is_settling() {
            claim.alarm.wait().await;
        }
        self.outcome(returned)
    }

    fn outcome(&self, returned: Returned) -> Option<Settlement> {
        match (self.claim.end(), returned, self.claim.take_setback()) {
            (Some(End::Lost), ..) | (Some(_), Ok(_), _) => None,
            (Some(_), Err(thrown), _) => {
                let message = format!(
                    "The handler of job {} failed after settling it.",
                    self.claim.job.id
                );
                self.life
                    .events
                    .report(&error::caused(Code::ClaimLost, &message, thrown));
                None
            }
            (None, Err(thrown), _) => Some(fail(&thrown, true)),
            // The handler settled the job in a transaction that rolled back after it had returned.
            (None, Ok(_), Some(setback)) => Some(fail(&setback.into(), true)),
            (None, Ok(result), None) => Some(
                match value::copy(&result, &|| "The handler's result".into()) {
                    Ok(result) => Settlement::Complete { result },
                    Err(error) => self.give_up(error),
                },
            ),
        }
    }

    /// Running the handler again would repeat its effects and meet the same error.
    fn give_up(&self, error: Error) -> Settlement {
        self.life.events.report(&error);
        fail(&error.into(), false)
    }

    /// Frees the slot as the settlement goes out, so that the next claim shares its transaction.
    /// A settlement that fails takes the slot back, and is retried without running the handler.
    async fn settle(&self, mut outcome: Option<Settlement>) {
        let Claim {
            spec,
            ticket,
            alarm,
            ..
        } = &**self.claim;
        loop {
            let settled = outcome
                .clone()
                .map(|outcome| self.claims.settle(spec, *ticket, outcome, None));
            self.slots.give_back();
            let Some(settled) = settled else { return };
            let Err(error) = settled.await else { return };
            if self.is_over() {
                return;
            }
            self.slots.take();
            if blames_value(&error) && matches!(outcome, Some(Settlement::Complete { .. })) {
                outcome = Some(self.give_up(error));
                continue;
            }
            self.life.report_setback(&error);
            _ = self
                .life
                .wait_for(alarm, WORKER_PAUSE_MS, &|| self.is_over())
                .await;
        }
    }

    fn is_over(&self) -> bool {
        self.claim.end().is_some() || !self.life.is_open()
    }
}

fn fail(thrown: &Value, retry: bool) -> Settlement {
    Settlement::Fail {
        failure: error::failure(thrown),
        retry,
        delay_ms: None,
    }
}
