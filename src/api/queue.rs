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
            let items = page.jobs.iter().map(reply::listed_job).collect::<Array>();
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
        let id = read::job_id(id).and_then(|id| self.alone(id));
        self.one_rule("queue.retry", Access::Tidy, id, |tx, spec, id| {
            Ok(queue::retry(tx, spec, id)?.into())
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

    pub fn cancel(&self, id: &JsValue, options: JsValue) -> Promise {
        let id = read::job_id(id).and_then(|id| Ok((admit(&self.db, options)?, id)));
        self.one_rule("queue.cancel", Access::Tidy, id, |tx, spec, id| {
            Ok(queue::cancel(tx, spec, id)?.into())
        })
    }

    pub fn pause(&self, options: JsValue) -> Promise {
        let options = Argument::new("options", options);
        let for_ms = options
            .fields(&["forMs"])
            .and_then(|options| self.alone(options.read("forMs", Argument::timeout_ms)?));
        self.one_rule("queue.pause", Access::Tidy, for_ms, |tx, spec, for_ms| {
            queue::pause(tx, spec, for_ms).map(|()| JsValue::UNDEFINED)
        })
    }

    pub fn resume(&self) -> Promise {
        self.one_rule(
            "queue.resume",
            Access::Tidy,
            self.alone(()),
            |tx, spec, ()| queue::resume(tx, spec).map(|()| JsValue::UNDEFINED),
        )
    }

    #[wasm_bindgen(js_name = isPaused)]
    pub fn is_paused(&self) -> Promise {
        self.one_rule(
            "queue.isPaused",
            Access::MostlyRead,
            self.alone(()),
            |tx, spec, ()| Ok(queue::is_paused(tx, spec)?.into()),
        )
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

    /// Admits a call that takes no `tx`.
    fn alone<A>(&self, argument: A) -> Read<(Option<Rc<Joined>>, A)> {
        self.db.check_open().map(|()| (None, argument))
    }

    fn one_rule<A: Copy + 'static>(
        &self,
        name: &'static str,
        access: Access,
        admitted: Read<(Option<Rc<Joined>>, A)>,
        rule: fn(&mut Tx, &Spec, A) -> Step<JsValue>,
    ) -> Promise {
        one_rule(&self.db, name, access, &|| {
            let ((joined, argument), spec) = (admitted.clone()?, self.spec.clone());
            let rule: Replying = Box::new(move |tx| rule(tx, &spec, argument));
            Ok((joined, rule))
        })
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
