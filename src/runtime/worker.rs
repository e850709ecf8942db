//! `work` and `drain`: claiming as many jobs as there are free handlers, and settling each by what
//! its handler does.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::JsValue;

use super::claimer::Claimer;
use super::claims::{End, Hold};
use super::{Claim, Db, Wait};
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::notice::Notice;
use crate::engine::queue::{Declined, Outcome, Spec, Wanted};
use crate::engine::{Code, Error};
use crate::host::task::{self, Awaited, Returned};
use crate::host::{self, Alarm, error, time, value};
use crate::store::blames_value;

pub struct WorkOptions {
    pub concurrency: usize,
    pub timeout_ms: i64,
    pub requires_online: bool,
    /// Its signal stops the worker.
    pub wait: Wait,
}

pub struct Worker {
    db: Rc<Db>,
    spec: Spec,
    options: WorkOptions,
    handler: Box<dyn Fn(&Claim) -> Returned>,
    alarm: Rc<Alarm>,
    declined: Rc<RefCell<Declined>>,
    free_slots: Cell<isize>,
    /// Jobs that are running or being settled.
    active: Cell<usize>,
    is_stopping: Cell<bool>,
    pub done: Cell<u32>,
    pub failed: Cell<u32>,
}

impl Worker {
    pub fn new(
        db: &Rc<Db>,
        spec: &Spec,
        options: WorkOptions,
        handler: Box<dyn Fn(&Claim) -> Returned>,
    ) -> Rc<Self> {
        Rc::new(Self {
            db: db.clone(),
            spec: spec.clone(),
            free_slots: Cell::new(options.concurrency as isize),
            options,
            handler,
            alarm: Alarm::new(),
            declined: Rc::default(),
            active: Cell::default(),
            is_stopping: Cell::default(),
            done: Cell::default(),
            failed: Cell::default(),
        })
    }

    pub fn stop(&self) {
        self.is_stopping.set(true);
        self.alarm.ring();
    }

    /// Ends once every job that it started has been settled.
    pub async fn run(self: &Rc<Self>, until_empty: bool) -> Result<(), JsValue> {
        let outcome = self.dispatch(until_empty).await;
        while self.active.get() > 0 {
            self.alarm.wait().await;
        }
        outcome?;
        self.options.wait.check()
    }

    fn should_stop(&self) -> bool {
        self.is_stopping.get()
            || self.options.wait.check().is_err()
            || self.db.check_open().is_err()
    }

    fn is_offline(&self) -> bool {
        self.options.requires_online && !host::is_online()
    }

    fn capacity(&self) -> usize {
        if self.should_stop() || self.is_offline() {
            0
        } else {
            self.free_slots.get().max(0) as usize
        }
    }

    async fn dispatch(self: &Rc<Self>, until_empty: bool) -> Result<(), Error> {
        let worker = self.clone();
        let wanted = Rc::new(move || Wanted::First(worker.capacity()));
        let mut claimer = Claimer::new(&self.db, &self.spec, self.alarm.clone(), wanted);
        claimer.is_trailing = true;
        claimer.declined = self.declined.clone();
        let _listeners = (
            self.options.wait.ring(&self.alarm),
            self.alarm.ring_on(&js_sys::global(), "online"),
        );
        while !self.should_stop() {
            let may_finish = until_empty && self.active.get() == 0;
            if self.capacity() == 0 {
                if may_finish {
                    break;
                }
                self.alarm
                    .wait_until(if self.is_offline() {
                        time::deadline_ms(WORKER_PAUSE_MS)
                    } else {
                        i64::MAX
                    })
                    .await;
                continue;
            }
            match claimer.attempt().await {
                Ok(claims) if self.should_stop() => claimer.give_back(claims).await,
                Ok(claims) if !claims.is_empty() => {
                    claims.into_iter().for_each(|claim| self.start(claim))
                }
                Ok(_) if may_finish => {
                    if !self.db.probe(claimer.holders()).await? {
                        break;
                    }
                }
                // The network went away after the check above.
                Ok(_) if self.is_offline() => {}
                Ok(_) => {
                    let rest_ends_ms = self.declined.borrow().rest_ends_ms();
                    claimer.wait(rest_ends_ms.unwrap_or(i64::MAX)).await
                }
                Err(error) if until_empty => return Err(error),
                Err(error) => {
                    self.db.report_unless_passing(&error);
                    self.pause(&|| self.should_stop(), &self.alarm).await;
                }
            }
        }
        self.db.check_open()
    }

    async fn pause(&self, is_cut_short: &dyn Fn() -> bool, alarm: &Rc<Alarm>) {
        let deadline_ms = time::deadline_ms(WORKER_PAUSE_MS);
        while !is_cut_short() && time::steady_ms() < deadline_ms {
            alarm.wait_until(deadline_ms).await;
        }
    }

    fn start(self: &Rc<Self>, claim: Claim) {
        self.free_slots.update(|count| count - 1);
        self.active.update(|count| count + 1);
        claim
            .hold
            .spares_offline_failure
            .set(self.options.requires_online);
        let (declined, id, priority) = (self.declined.clone(), claim.job.id, claim.job.priority);
        _ = claim.hold.on_release.set(Box::new(move || {
            declined
                .borrow_mut()
                .note_release(id, priority, time::steady_ms())
        }));
        let worker = self.clone();
        task::spawn(async move {
            let outcome = worker.handle(&claim).await;
            worker.settle(&claim.hold, outcome).await;
            match claim.hold.end.get() {
                Some(End::Done) => worker.done.update(|count| count.saturating_add(1)),
                Some(End::Failed) => worker.failed.update(|count| count.saturating_add(1)),
                _ => {}
            }
            worker.active.update(|count| count - 1);
            if worker.active.get() == 0 {
                worker.alarm.ring();
            }
        });
    }

    /// Runs the handler, and gives how to settle the job if that is still to be done.
    async fn handle(&self, claim: &Claim) -> Option<Outcome> {
        let hold = &claim.hold;
        if hold.end.get().is_some() || self.db.check_open().is_err() {
            return None;
        }
        self.db.ring_on(Notice::Header, &hold.alarm);
        let deadline_ms = time::deadline_ms(self.options.timeout_ms);
        let returned = Awaited::new((self.handler)(claim), hold.alarm.clone());
        let returned = loop {
            match returned.take() {
                Some(Ok(result)) => break Ok(result),
                // Failing because the store is closing must spend no attempt.
                _ if self.db.check_open().is_err() => return None,
                Some(thrown) => break thrown,
                None if time::steady_ms() < deadline_ms => hold.alarm.wait_until(deadline_ms).await,
                None => {
                    let message = format!("The handler ran past {} ms.", self.options.timeout_ms);
                    let timeout = Error::new(Code::Timeout, message);
                    hold.abort(timeout.clone());
                    break Err(timeout.into());
                }
            }
        };
        hold.setback.take();
        while hold.settling.get() > 0 && hold.end.get().is_none() {
            hold.alarm.wait().await;
        }
        self.outcome(hold, returned)
    }

    fn outcome(&self, hold: &Hold, returned: Returned) -> Option<Outcome> {
        let fail = |thrown: &JsValue, retry| Outcome::Fail {
            failure: error::failure(thrown),
            retry,
            delay_ms: None,
        };
        match (hold.end.get(), returned, hold.setback.take()) {
            (Some(End::Lost), ..) | (Some(_), Ok(_), _) => None,
            (Some(_), Err(thrown), _) => {
                let message = format!(
                    "The handler of job {} failed after settling it.",
                    hold.ticket.id
                );
                self.db
                    .report(&error::caused(Code::ClaimLost, &message, thrown));
                None
            }
            (None, Err(thrown), _) => Some(fail(&thrown, true)),
            // The handler settled the job in a transaction that rolled back after it had returned.
            (None, Ok(_), Some(setback)) => Some(fail(&setback.into(), true)),
            (None, Ok(result), None) => Some(
                match value::copy(&result, &|| "The handler's result".into()) {
                    Ok(result) => Outcome::Complete { result },
                    Err(error) => self.give_up(error),
                },
            ),
        }
    }

    /// Running the handler again would repeat its effects and meet the same error.
    fn give_up(&self, error: Error) -> Outcome {
        self.db.report(&error);
        Outcome::Fail {
            failure: error::failure(&error.into()),
            retry: false,
            delay_ms: None,
        }
    }

    /// Frees the slot as the settlement goes out, so that the next claim shares its transaction.
    /// A settlement that fails takes the slot back, and is retried without running the handler.
    async fn settle(&self, hold: &Hold, mut outcome: Option<Outcome>) {
        loop {
            let settled = outcome
                .clone()
                .map(|outcome| self.db.settle(&self.spec, hold.ticket, outcome, None));
            self.free_slots.update(|count| count + 1);
            self.alarm.ring();
            let Some(settled) = settled else { return };
            let Err(error) = settled.await else { return };
            let is_over = || hold.end.get().is_some() || self.db.check_open().is_err();
            if is_over() {
                return;
            }
            self.free_slots.update(|count| count - 1);
            if blames_value(&error) && matches!(outcome, Some(Outcome::Complete { .. })) {
                outcome = Some(self.give_up(error));
                continue;
            }
            self.db.report_unless_passing(&error);
            self.pause(&is_over, &hold.alarm).await;
        }
    }
}
