//! `Queue`: its claims and its workers.
//!
//! Methods that give claims take `wrap`: `(job, token, signal) => Claim`.

use std::rc::Rc;

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::promise::{NOTHING, call, promise};
use super::queue::RawQueue;
use super::{queue_arguments as read, reply};
use crate::engine::Code;
use crate::engine::limits::CLAIMS_HELD;
use crate::engine::queue::{Outcome, Ticket, Wanted};
use crate::host::error::failure;
use crate::host::task::Returned;
use crate::runtime::{Claim, Worker};

#[wasm_bindgen]
pub struct RawWorker {
    worker: Rc<Worker>,
    stopped: Promise,
}

#[wasm_bindgen]
impl RawQueue {
    /// Gives an array of claims.
    #[wasm_bindgen(js_name = claimMany)]
    pub fn claim_many(&self, wrap: Function, max: JsValue, options: JsValue) -> Promise {
        self.claim(
            wrap,
            Argument::new("max", max)
                .count(CLAIMS_HELD)
                .map(Wanted::First),
            options,
        )
    }

    /// Gives an array of at most one claim.
    #[wasm_bindgen(js_name = claimById)]
    pub fn claim_by_id(&self, wrap: Function, id: JsValue, options: JsValue) -> Promise {
        self.claim(wrap, read::job_id(&id).map(Wanted::Id), options)
    }

    pub fn complete(&self, id: f64, token: f64, result: JsValue, options: JsValue) -> Promise {
        let outcome = |_: &Fields| {
            Ok(Outcome::Complete {
                result: Argument::new("result", result.clone()).copy()?,
            })
        };
        self.settle(ticket(id, token), options, &["tx"], &outcome)
    }

    pub fn fail(&self, id: f64, token: f64, error: JsValue, options: JsValue) -> Promise {
        self.settle(
            ticket(id, token),
            options,
            &["retry", "delayMs", "tx"],
            &|options| {
                Ok(Outcome::Fail {
                    failure: failure(&error),
                    retry: options.read("retry", Argument::boolean)?.unwrap_or(true),
                    delay_ms: options.read("delayMs", Argument::duration_ms)?,
                })
            },
        )
    }

    pub fn release(&self, id: f64, token: f64, options: JsValue) -> Promise {
        self.settle(ticket(id, token), options, &["delayMs", "tx"], &|options| {
            Ok(Outcome::Release {
                delay_ms: options.read("delayMs", Argument::duration_ms)?.unwrap_or(0),
            })
        })
    }

    /// Releases the claim unless it has ended, and then does not mind that it has.
    pub fn dispose(&self, id: f64, token: f64) -> Promise {
        self.call(async move |this| {
            let ticket = ticket(id, token);
            if this.db.check_open().is_err() || !this.db.is_unsettled(&this.spec, ticket) {
                return NOTHING;
            }
            match this
                .db
                .settle(&this.spec, ticket, Outcome::Release { delay_ms: 0 }, None)
                .await
            {
                Err(error) if error.code != Code::ClaimLost => Err(error.into()),
                _ => NOTHING,
            }
        })
    }

    pub fn work(
        &self,
        wrap: Function,
        handler: JsValue,
        options: JsValue,
    ) -> Result<RawWorker, JsValue> {
        let worker = self.worker(wrap, handler, options)?;
        let running = worker.clone();
        let stopped = promise(async move {
            // It ends only because it was told to, or because the store did, which says so itself.
            _ = running.run(false).await;
            NOTHING
        });
        Ok(RawWorker { worker, stopped })
    }

    pub fn drain(&self, wrap: Function, handler: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let worker = this.worker(wrap, handler, options)?;
            worker.run(true).await?;
            let counts = this.db.counts(&this.spec).await?;
            Ok(reply::object(&[
                ("done", worker.done.get().into()),
                ("failed", worker.failed.get().into()),
                ("remaining", reply::number(counts.remaining())),
                ("nextRunAt", reply::optional_date(counts.next_run_at_ms)),
            ]))
        })
    }
}

#[wasm_bindgen]
impl RawWorker {
    pub fn stop(&self) -> Promise {
        self.worker.stop();
        self.stopped.clone()
    }
}

impl RawQueue {
    fn claim(&self, wrap: Function, wanted: Read<Wanted>, options: JsValue) -> Promise {
        self.call(async move |this| {
            let (wanted, wait) = (wanted?, this.wait(options, &["waitMs", "signal"])?);
            let claims = this.db.claim(&this.spec, wanted, wait).await?;
            Ok(claims
                .iter()
                .map(|claim| wrap_claim(&wrap, claim))
                .collect::<Result<Array, _>>()?
                .into())
        })
    }

    fn settle(
        &self,
        ticket: Ticket,
        options: JsValue,
        names: &[&str],
        outcome: &dyn Fn(&Fields) -> Read<Outcome>,
    ) -> Promise {
        let options = Argument::new("options", options);
        let made = options.fields(names).and_then(|options| {
            let outcome = outcome(&options)?;
            Ok(self.db.settle(
                &self.spec,
                ticket,
                outcome,
                options.admit(&self.db)?.as_ref(),
            ))
        });
        call(&self.db, async move {
            made?.await?;
            NOTHING
        })
    }

    fn worker(&self, wrap: Function, handler: JsValue, options: JsValue) -> Read<Rc<Worker>> {
        let handler = Argument::new("handler", handler).function()?;
        let options = read::work_options(&Argument::new("options", options))?;
        self.db.check_open()?;
        let handle =
            move |claim: &Claim| handler.call1(&JsValue::UNDEFINED, &wrap_claim(&wrap, claim)?);
        Ok(Worker::new(&self.db, &self.spec, options, Box::new(handle)))
    }
}

fn wrap_claim(wrap: &Function, Claim { job, hold }: &Claim) -> Returned {
    wrap.call3(
        &JsValue::UNDEFINED,
        &reply::job(job)?,
        &reply::number(hold.ticket.token),
        &hold.signal(),
    )
}

fn ticket(id: f64, token: f64) -> Ticket {
    Ticket {
        id: id as i64,
        token: token as i64,
    }
}
