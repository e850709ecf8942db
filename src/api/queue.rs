//! `Queue`: adding jobs, looking at them, and what an operator does.

use std::rc::Rc;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read, admit};
use super::promise::{Replying, call, one_rule};
use super::{queue_arguments as read, reply};
use crate::engine::batch::rule;
use crate::engine::limits::{CHUNK_ITEMS, JOBS_ADDED};
use crate::engine::queue::{self, Added, JobState, NewJob, Spec};
use crate::engine::{Step, Tx};
use crate::host::task::Returned;
use crate::runtime::{Access, Call, Db, Joined, Pending, Wait};

#[wasm_bindgen]
#[derive(Clone)]
pub struct RawQueue {
    pub(super) db: Rc<Db>,
    pub(super) spec: Spec,
}

#[wasm_bindgen]
impl RawQueue {
    /// For `enqueue`: reading a `RawQueue` from a `JsValue` uses it up.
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
            let joined = admit(&this.db, options)?;
            let name = "queue.addMany";
            // A call in steps needs a transaction of its own.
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

    pub fn get(&self, id: JsValue, options: JsValue) -> Promise {
        self.call(async move |this| {
            let (id, joined) = (read::job_id(&id)?, admit(&this.db, options)?);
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
            let (id, wait) = (read::job_id(&id)?, this.wait(options, &["signal"])?);
            reply::optional_job(this.db.settled(&this.spec, id, wait).await?)
        })
    }

    pub fn retry(&self, id: &JsValue) -> Promise {
        one_rule(&self.db, "queue.retry", Access::Tidy, &|| {
            let (spec, id) = (self.spec.clone(), read::job_id(id)?);
            let retry: Replying = Box::new(move |tx| Ok(queue::retry(tx, &spec, id)?.into()));
            self.db.check_open().map(|()| (None, retry))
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

    pub fn cancel(&self, id: &JsValue, options: &JsValue) -> Promise {
        one_rule(&self.db, "queue.cancel", Access::Tidy, &|| {
            let (spec, id) = (self.spec.clone(), read::job_id(id)?);
            let cancel: Replying = Box::new(move |tx| Ok(queue::cancel(tx, &spec, id)?.into()));
            Ok((admit(&self.db, options.clone())?, cancel))
        })
    }

    pub fn pause(&self, options: &JsValue) -> Promise {
        one_rule(&self.db, "queue.pause", Access::Tidy, &|| {
            let spec = self.spec.clone();
            let for_ms = Argument::new("options", options.clone())
                .fields(&["forMs"])?
                .read("forMs", Argument::timeout_ms)?;
            let pause: Replying =
                Box::new(move |tx| queue::pause(tx, &spec, for_ms).map(|()| JsValue::UNDEFINED));
            self.db.check_open().map(|()| (None, pause))
        })
    }

    pub fn resume(&self) -> Promise {
        one_rule(&self.db, "queue.resume", Access::Tidy, &|| {
            let spec = self.spec.clone();
            let resume: Replying =
                Box::new(move |tx| queue::resume(tx, &spec).map(|()| JsValue::UNDEFINED));
            self.db.check_open().map(|()| (None, resume))
        })
    }

    #[wasm_bindgen(js_name = isPaused)]
    pub fn is_paused(&self) -> Promise {
        one_rule(&self.db, "queue.isPaused", Access::Tidy, &|| {
            let spec = self.spec.clone();
            let is_paused: Replying = Box::new(move |tx| Ok(queue::is_paused(tx, &spec)?.into()));
            self.db.check_open().map(|()| (None, is_paused))
        })
    }
}

impl RawQueue {
    pub(super) fn new(db: Rc<Db>, spec: Spec) -> Self {
        Self { db, spec }
    }

    pub(super) fn call(&self, body: impl AsyncFnOnce(Self) -> Returned + 'static) -> Promise {
        let this = self.clone();
        call(&self.db, async move { body(this).await })
    }

    pub(super) fn wait(&self, options: JsValue, names: &[&str]) -> Read<Wait> {
        let wait = read::wait(&Argument::new("options", options).fields(names)?)?;
        self.db.check_open().map(|()| wait)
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
}

/// A number crosses to JavaScript far faster than an object, which matters for 100,000 of them.
fn signed_id(added: &Added) -> JsValue {
    reply::number(if added.deduped { -added.id } else { added.id })
}
