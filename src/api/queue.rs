//! `Queue`, its claims and its workers.

use std::rc::Rc;

use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Fields, Read};
use super::promise::{NOTHING, call, promise};
use super::{queue_arguments as read, reply};
use crate::engine::batch::rule;
use crate::engine::limits::{CHUNK_ITEMS, CLAIMS_HELD, JOBS_ADDED, MAX_SAFE_INTEGER};
use crate::engine::queue::{self, Added, JobState, NewJob, Outcome, Spec, Ticket, Wanted};
use crate::engine::{Code, Step, Tx};
use crate::host::error::failure;
use crate::host::task::Returned;
use crate::runtime::{Access, Call, Claim, Db, Joined, Pending, Wait, Worker};

/// Methods that give claims take `wrap`: `(job, token, signal) => Claim`.
#[wasm_bindgen]
#[derive(Clone)]
pub struct RawQueue {
    pub(super) db: Rc<Db>,
    pub(super) spec: Spec,
}

#[wasm_bindgen]
pub struct RawWorker {
    worker: Rc<Worker>,
    stopped: Promise,
}

#[wasm_bindgen]
impl RawQueue {
    pub fn duplicate(&self) -> Self {
        self.clone()
    }

    /// Gives the id, negated if the job was deduplicated.
    pub fn add(&self, payload: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let options = Argument::new("options", options);
            let options = options.fields(&[
                "priority", "delayMs", "runAt", "group", "dedupe", "replace", "tx",
            ])?;
            let job = [NewJob {
                value: Argument::new("payload", payload).copy()?,
                ..read::job_options(&options)?
            }];
            let joined = options.admit(&this.db)?;
            let added = this.run("queue.add", Access::Write, joined, move |tx, spec| {
                queue::add(tx, spec, &job)
            });
            Ok(added.await?.first().map(signed_id).unwrap_or_default())
        })
    }

    /// Gives ids as `add` does.
    #[wasm_bindgen(js_name = addMany)]
    pub fn add_many(&self, jobs: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let jobs = Argument::new("jobs", jobs);
            let jobs: Rc<[NewJob]> = jobs
                .items(JOBS_ADDED)?
                .iter()
                .map(read::listed_job)
                .collect::<Read<Vec<_>>>()?
                .into();
            let joined = this.admit(options)?;
            let name = "queue.addMany";
            if joined.is_some() || jobs.len() <= CHUNK_ITEMS {
                let added = this.run(name, Access::Write, joined, move |tx, spec| {
                    queue::add(tx, spec, &jobs)
                });
                return Ok(added.await?.iter().map(signed_id).collect::<Array>().into());
            }
            let step = |start: usize| {
                let (jobs, spec, end) = (
                    jobs.clone(),
                    this.spec.clone(),
                    jobs.len().min(start + CHUNK_ITEMS),
                );
                rule(move |tx| queue::add(tx, &spec, &jobs[start..end]))
            };
            let steps = (0..jobs.len()).step_by(CHUNK_ITEMS).map(step).collect();
            let replies = this.db.run(Call::in_steps(name, steps), None).await?;
            let added = replies
                .iter()
                .filter_map(|reply| reply.downcast_ref::<Vec<Added>>());
            Ok(added.flatten().map(signed_id).collect::<Array>().into())
        })
    }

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
        self.claim(wrap, job_id(id).map(Wanted::Id), options)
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

    pub fn get(&self, id: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let (id, joined) = (job_id(id)?, this.admit(options)?);
            reply::optional_job(this.db.job(&this.spec, id, joined.as_ref()).await?)
        })
    }

    pub fn list(&self, options: JsValue) -> Promise {
        self.call(async move |Self { db, spec }| {
            let listing = read::listing(&Argument::new("options", options))?;
            db.check_open()?;
            let page = db
                .caught_up("queue.list", None, move |tx| {
                    queue::list(tx, &spec, listing)
                })
                .await?;
            let items = page.jobs.iter().map(reply::job).collect::<Read<Array>>()?;
            Ok(reply::page(items, page.next.map(|next| next.to_string())))
        })
    }

    pub fn counts(&self) -> Promise {
        self.call(async move |Self { db, spec }| {
            db.check_open()?;
            let counts = db.counts(&spec).await?;
            let mut fields = Vec::from(
                JobState::ALL.map(|state| (state.as_str(), reply::number(counts.of(state)))),
            );
            fields.push(("unfinished", reply::number(counts.unfinished())));
            Ok(reply::object(&fields))
        })
    }

    pub fn settled(&self, id: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let (id, wait) = (job_id(id)?, this.wait(options, &["signal"])?);
            reply::optional_job(this.db.settled(&this.spec, id, wait).await?)
        })
    }

    pub fn retry(&self, id: JsValue) -> Promise {
        self.answer(|| {
            let id = job_id(id)?;
            self.db.check_open()?;
            Ok(
                self.run("queue.retry", Access::Tidy, None, move |tx, spec| {
                    queue::retry(tx, spec, id).map(Some)
                }),
            )
        })
    }

    #[wasm_bindgen(js_name = retryAll)]
    pub fn retry_all(&self, state: JsValue) -> Promise {
        self.call(async move |this| {
            let state = Argument::new("state", state);
            let delayed = state.is_given() && state.choice(&["dead", "delayed"])? == 1;
            this.db.check_open()?;
            let (mut count, mut next) = (0, Some(0));
            while let Some(after) = next {
                let retry =
                    move |tx: &mut Tx, spec: &Spec| queue::retry_some(tx, spec, delayed, after);
                let retried = this
                    .run("queue.retryAll", Access::Tidy, None, retry)
                    .await?;
                (count, next) = (count + retried.count, retried.last_id);
            }
            Ok(count.into())
        })
    }

    pub fn cancel(&self, id: JsValue, options: JsValue) -> Promise {
        self.answer(|| {
            let (id, joined) = (job_id(id)?, self.admit(options)?);
            Ok(
                self.run("queue.cancel", Access::Tidy, joined, move |tx, spec| {
                    queue::cancel(tx, spec, id).map(Some)
                }),
            )
        })
    }

    pub fn pause(&self, options: JsValue) -> Promise {
        self.answer(|| {
            let options = Argument::new("options", options);
            let for_ms = options
                .fields(&["forMs"])?
                .read("forMs", Argument::timeout_ms)?;
            self.db.check_open()?;
            Ok(
                self.run("queue.pause", Access::Tidy, None, move |tx, spec| {
                    queue::pause(tx, spec, for_ms).map(|()| None)
                }),
            )
        })
    }

    pub fn resume(&self) -> Promise {
        self.answer(|| {
            self.db.check_open()?;
            Ok(self.run("queue.resume", Access::Tidy, None, |tx, spec| {
                queue::resume(tx, spec).map(|()| None)
            }))
        })
    }

    #[wasm_bindgen(js_name = isPaused)]
    pub fn is_paused(&self) -> Promise {
        self.answer(|| {
            self.db.check_open()?;
            Ok(self.run("queue.isPaused", Access::Tidy, None, |tx, spec| {
                queue::is_paused(tx, spec).map(Some)
            }))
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
    pub(super) fn new(db: Rc<Db>, spec: Spec) -> Self {
        Self { db, spec }
    }

    fn call(&self, body: impl AsyncFnOnce(Self) -> Returned + 'static) -> Promise {
        let this = self.clone();
        call(&self.db, async move { body(this).await })
    }

    /// For calls that give a boolean or nothing.
    fn answer(&self, make: impl FnOnce() -> Read<Pending<Option<bool>>>) -> Promise {
        self.when_answered(make())
    }

    fn when_answered(&self, made: Read<Pending<Option<bool>>>) -> Promise {
        call(&self.db, async move { Ok(made?.await?.into()) })
    }

    fn run<R: 'static>(
        &self,
        name: &'static str,
        access: Access,
        joined: Option<Rc<Joined>>,
        rule: impl Fn(&mut Tx, &Spec) -> Step<R> + 'static,
    ) -> Pending<R> {
        let spec = self.spec.clone();
        self.db.run(
            Call::new(name, access, move |tx| rule(tx, &spec)),
            joined.as_ref(),
        )
    }

    fn admit(&self, options: JsValue) -> Read<Option<Rc<Joined>>> {
        Argument::new("options", options)
            .fields(&["tx"])?
            .admit(&self.db)
    }

    fn wait(&self, options: JsValue, names: &[&str]) -> Read<Wait> {
        let wait = read::wait(&Argument::new("options", options).fields(names)?)?;
        self.db.check_open().map(|()| wait)
    }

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

fn job_id(id: JsValue) -> Read<i64> {
    Argument::new("id", id).integer(-MAX_SAFE_INTEGER)
}

/// A number crosses to JavaScript far faster than an object, which matters for 100,000 of them.
fn signed_id(added: &Added) -> JsValue {
    reply::number(if added.deduped { -added.id } else { added.id })
}
