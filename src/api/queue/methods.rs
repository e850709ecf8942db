//! `Queue`: adding jobs, reading them, and managing them. These methods are called on a [`Spec`].

use js_sys::Array;
use wasm_bindgen::JsValue;

use super::{arguments as read, reply as queue_reply};
use crate::api::binding::argument::Argument;
use crate::api::binding::method::{Body, Method, NO_OPTIONS, OptionNames, rule, task};
use crate::api::binding::reply;
use crate::api::binding::reply::Reply;
use crate::engine::queue::{self, Added, JobState, Spec};
use crate::runtime::commit::{Access, Call};

pub const METHODS: &[Method] = &[
    ADD, ADD_MANY, GET, WORKFLOW, LIST, COUNTS, HEALTH, SETTLED, UPDATE, RETRY, RETRY_ALL, CANCEL,
    PAUSE, RESUME, IS_PAUSED,
];

/// Gives the id, negated if the job was deduplicated. The package passes `targetOf`, for `after`.
const ADD: Method = Method {
    name: "queue.add",
    parameters: &["targetOf", "payload"],
    options: OptionNames::Always(&[
        "priority", "delayMs", "runAt", "group", "dedupe", "replace", "after", "tx",
    ]),
    body: Body::Task(|given| {
        let (handle, spec, joined) = given.parts::<Spec>()?;
        let job = read::new_job(given, &given.argument("payload"), &given.options)?;
        task(async move {
            let added = handle
                .queues
                .add(ADD.name, &spec, [job].into(), joined.as_ref());
            Ok(added.await?.first().map(signed_id).unwrap_or_default())
        })
    }),
};

/// Gives ids as `add` does.
const ADD_MANY: Method = Method {
    name: "queue.addMany",
    parameters: &["targetOf", "jobs"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let (handle, spec, joined) = given.parts::<Spec>()?;
        let jobs = read::listed_jobs(given)?;
        task(async move {
            let added = handle
                .queues
                .add(ADD_MANY.name, &spec, jobs.into(), joined.as_ref());
            Ok(added.await?.iter().map(signed_id).collect::<Array>().into())
        })
    }),
};

/// Only the inspector calls this: see pkg/src/inspector-port.ts.
const WORKFLOW: Method = Method {
    name: "queue.workflow",
    parameters: &["id"],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Read, |given| {
        let (spec, id) = (given.subject::<Spec>()?, read::job_id(given)?);
        rule(move |view| {
            Ok(queue_reply::workflow(&queue::workflow(
                view, &spec.name, id,
            )?))
        })
    }),
};

const GET: Method = Method {
    name: "queue.get",
    parameters: &["id"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let ((handle, spec, joined), id) = (given.parts::<Spec>()?, read::job_id(given)?);
        task(async move {
            if joined.is_none() {
                handle.queues.watch_due(&spec.name);
            }
            queue_reply::optional_job(handle.queues.get(&spec, id, joined.as_ref()).await?)
        })
    }),
};

const LIST: Method = Method {
    name: "queue.list",
    parameters: &[],
    options: OptionNames::Always(&["state", "group", "limit", "after", "reverse"]),
    body: Body::Task(|given| {
        let ((handle, spec, _), listing) = (given.parts::<Spec>()?, read::listing(&given.options)?);
        task(async move {
            handle.queues.watch_due(&spec.name);
            let page = handle.queues.list(&spec, listing).await?;
            let items = page.jobs.iter().map(queue_reply::listed_job).collect();
            Ok(reply::page(items, page.next.map(|next| format!("{next}"))))
        })
    }),
};

const COUNTS: Method = Method {
    name: "queue.counts",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, spec, _) = given.parts::<Spec>()?;
        task(async move {
            handle.queues.watch_due(&spec.name);
            let counts = handle.queues.counts(&spec).await?;
            let mut fields = Reply::new();
            for state in JobState::ALL {
                fields = fields.number(state.as_str(), counts.of(state));
            }
            Ok(fields.number("unfinished", counts.unfinished()).into())
        })
    }),
};

const HEALTH: Method = Method {
    name: "queue.health",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, spec, _) = given.parts::<Spec>()?;
        task(async move {
            handle.queues.watch_due(&spec.name);
            Ok(queue_reply::health(&handle.queues.health(&spec).await?))
        })
    }),
};

const SETTLED: Method = Method {
    name: "queue.settled",
    parameters: &["id"],
    options: OptionNames::Always(&["signal"]),
    body: Body::Task(|given| {
        let (handle, spec, _) = given.parts::<Spec>()?;
        let (id, wait) = (read::job_id(given)?, read::wait(&given.options)?);
        task(
            async move { queue_reply::optional_job(handle.queues.settled(&spec, id, wait).await?) },
        )
    }),
};

const UPDATE: Method = Method {
    name: "queue.update",
    parameters: &["id", "changes"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Write, |given| {
        let (spec, id) = (given.subject::<Spec>()?, read::job_id(given)?);
        let changes = read::changes(&given.argument("changes"))?;
        rule(move |view| Ok(queue::update(view, &spec, id, &changes)?.into()))
    }),
};

const RETRY: Method = Method {
    name: "queue.retry",
    parameters: &["id"],
    options: OptionNames::IfPlain(&["tx"]),
    body: Body::Task(|given| {
        let ((handle, spec, joined), id) = (given.parts::<Spec>()?, read::job_id(given)?);
        task(async move {
            Ok(handle
                .queues
                .retry(&spec, id, joined.as_ref())
                .await?
                .into())
        })
    }),
};

const RETRY_ALL: Method = Method {
    name: "queue.retryAll",
    parameters: &["state"],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let ((handle, spec, _), state) = (given.parts::<Spec>()?, given.argument("state"));
        let delayed = state.is_given() && state.choice(&["dead", "delayed"])? == 1;
        task(async move { Ok(handle.queues.retry_all(&spec, delayed).await?.into()) })
    }),
};

const CANCEL: Method = Method {
    name: "queue.cancel",
    parameters: &["id"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Rule(Access::Upkeep, |given| {
        let (spec, id) = (given.subject::<Spec>()?, read::job_id(given)?);
        rule(move |view| Ok(queue::cancel(view, &spec, id)?.into()))
    }),
};

const PAUSE: Method = Method {
    name: "queue.pause",
    parameters: &[],
    options: OptionNames::Always(&["forMs"]),
    body: Body::Rule(Access::Upkeep, |given| {
        let (spec, for_ms) = (
            given.subject::<Spec>()?,
            given.options.read("forMs", Argument::timeout_ms)?,
        );
        rule(move |view| queue::pause(view, &spec, for_ms).map(|()| JsValue::UNDEFINED))
    }),
};

const RESUME: Method = Method {
    name: "queue.resume",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Rule(Access::Upkeep, |given| {
        let spec = given.subject::<Spec>()?;
        rule(move |view| queue::resume(view, &spec).map(|()| JsValue::UNDEFINED))
    }),
};

const IS_PAUSED: Method = Method {
    name: "queue.isPaused",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let (handle, spec, _) = given.parts::<Spec>()?;
        task(async move {
            handle.queues.watch_due(&spec.name);
            let call = Call::new(IS_PAUSED.name, Access::MostlyRead, move |view| {
                queue::is_paused(view, &spec)
            });
            Ok(handle.committer.run(call).await?.into())
        })
    }),
};

/// Encodes an added job as its id, negated if it was deduplicated. A number reaches JavaScript far
/// faster than an object, which matters when 100,000 jobs are added.
fn signed_id(added: &Added) -> JsValue {
    reply::number(if added.deduped { -added.id } else { added.id })
}
