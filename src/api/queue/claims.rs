//! `Queue`: its claims and its workers.
//!
//! The package adds some parameters that the app does not see. `wrap` is
//! `(job, token, signal) => Claim`. A claim's methods are called on its queue's target, with the claim's
//! `id` and `token`.

use std::rc::Rc;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::JsValue;

use super::{arguments as read, reply as queue_reply};
use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::method::{
    Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Target, Task, task,
};
use crate::api::binding::reply;
use crate::api::binding::reply::Reply;
use crate::engine::Error;
use crate::engine::limits::CLAIMS_HELD;
use crate::engine::queue::{Hindrance, Settlement, Spec, Step, Ticket, Wanted};
use crate::platform::error::failure;
use crate::platform::property;
use crate::platform::task::Returned;
use crate::platform::value::{self, from_opaque};
use crate::runtime::queue::{Batching, Claim, Worker};

pub const METHODS: &[Method] = &[
    CLAIM_MANY,
    CLAIM_BY_ID,
    COMPLETE,
    FAIL,
    RELEASE,
    DISPOSE,
    SENDING,
    HINDER,
    CHECKPOINT,
    BEGIN_STEP,
    FINISH_STEP,
    WORK,
    WORK_BATCHES,
    RUN,
    STOP,
    DRAIN,
    DRAIN_BATCHES,
];

const WAIT_OPTIONS: OptionNames = OptionNames::Always(&["waitMs", "signal"]);
const WORK_OPTIONS: OptionNames =
    OptionNames::Always(&["concurrency", "timeoutMs", "requireOnline", "signal"]);
const BATCH_OPTIONS: OptionNames = OptionNames::Always(&[
    "size",
    "lingerMs",
    "concurrency",
    "timeoutMs",
    "requireOnline",
    "signal",
]);

const CLAIM_MANY: Method = Method {
    name: "queue.claimMany",
    parameters: &["wrap", "max"],
    options: WAIT_OPTIONS,
    body: Body::Task(|given| {
        claim(
            given,
            Wanted::First(given.argument("max").count(CLAIMS_HELD)?),
        )
    }),
};

/// Gives an array of at most one claim.
const CLAIM_BY_ID: Method = Method {
    name: "queue.claimById",
    parameters: &["wrap", "id"],
    options: WAIT_OPTIONS,
    body: Body::Task(|given| claim(given, Wanted::Id(read::job_id(given)?))),
};

const COMPLETE: Method = Method {
    name: "claim.complete",
    parameters: &["id", "token", "result"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let result = given.argument("result").copy()?;
        settle(given, Settlement::Complete { result })
    }),
};

const FAIL: Method = Method {
    name: "claim.fail",
    parameters: &["id", "token", "error"],
    options: OptionNames::Always(&["details", "retry", "delayMs", "tx"]),
    body: Body::Task(|given| {
        let outcome = Settlement::Fail {
            failure: failure(&given.argument("error").value),
            details: given.options.get("details").copy()?,
            retry: given
                .options
                .read("retry", Argument::boolean)?
                .unwrap_or(true),
            delay_ms: given.options.read("delayMs", Argument::duration_ms)?,
        };
        settle(given, outcome)
    }),
};

const RELEASE: Method = Method {
    name: "claim.release",
    parameters: &["id", "token"],
    options: OptionNames::Always(&["delayMs", "tx"]),
    body: Body::Task(|given| {
        let delay_ms = given
            .options
            .read("delayMs", Argument::duration_ms)?
            .unwrap_or(0);
        settle(given, Settlement::Release { delay_ms })
    }),
};

const DISPOSE: Method = Method {
    name: "claim.dispose",
    parameters: &["id", "token"],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let ((handle, spec, _), ticket) = (given.parts::<Spec>()?, ticket(given)?);
        task(async move {
            handle.queues.claims.dispose(&spec, ticket).await?;
            NOTHING
        })
    }),
};

/// Only `sender` calls this method and `HINDER`: see pkg/src/sender-port.ts.
const SENDING: Method = Method {
    name: "claim.sending",
    parameters: &["id", "token", "bodyMs"],
    options: NO_OPTIONS,
    body: Body::Now(|given| {
        let (handle, spec, _) = given.parts::<Spec>()?;
        let body_ms = given.argument("bodyMs").duration_ms()?;
        handle
            .queues
            .claims
            .note_sending(&spec, ticket(given)?, body_ms);
        NOTHING
    }),
};

/// Gives the job back and pauses its queue. With `forMs`, the pause is a rate limit of that length.
/// Without it, the queue is paused because the user is signed out.
const HINDER: Method = Method {
    name: "claim.hinder",
    parameters: &["id", "token", "error"],
    options: OptionNames::Always(&["details", "forMs"]),
    body: Body::Task(|given| {
        let for_ms = given.options.read("forMs", Argument::duration_ms)?;
        let outcome = Settlement::Hindered {
            failure: failure(&given.argument("error").value),
            details: given.options.get("details").copy()?,
            by: for_ms.map_or(Hindrance::SignedOut, |for_ms| Hindrance::RateLimit {
                for_ms,
            }),
        };
        settle(given, outcome)
    }),
};

const CHECKPOINT: Method = Method {
    name: "claim.checkpoint",
    parameters: &["id", "token", "progress"],
    options: OptionNames::Always(&["tx"]),
    body: Body::Task(|given| {
        let ((handle, spec, joined), ticket) = (given.parts::<Spec>()?, ticket(given)?);
        let progress = given.argument("progress").copy()?;
        task(async move {
            let claims = &handle.queues.claims;
            claims
                .checkpoint(&spec, ticket, progress, joined.as_ref())
                .await?;
            NOTHING
        })
    }),
};

/// Gives `{ result }` if the step has finished, and otherwise `{ uid }`. The package then calls
/// `work` itself, so that `close` does not wait for it.
const BEGIN_STEP: Method = Method {
    name: "claim.step",
    parameters: &["id", "token", "name", "work"],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let ((handle, spec, _), ticket) = (given.parts::<Spec>()?, ticket(given)?);
        let name = read::name(given)?;
        given.argument("work").function()?;
        task(async move {
            let step = match handle.queues.claims.begin_step(&spec, ticket, name).await? {
                Step::Finished(stored) => {
                    let result = from_opaque(stored.read::<()>()?.1.as_ref());
                    Reply::new().with("result", result)
                }
                Step::ToRun { uid } => Reply::new().text("uid", &queue_reply::uuid(uid)),
            };
            Ok(step.into())
        })
    }),
};

/// Gives the stored copy of `result`, which is what a later attempt would get.
const FINISH_STEP: Method = Method {
    name: "claim.finishStep",
    parameters: &["id", "token", "name", "result"],
    options: NO_OPTIONS,
    body: Body::Task(|given| {
        let ((handle, spec, _), ticket) = (given.parts::<Spec>()?, ticket(given)?);
        let (name, result) = (read::name(given)?, given.argument("result").value);
        let result = value::copy(&result, &|| format!("The result of step \"{name}\""));
        task(async move {
            handle
                .queues
                .claims
                .finish_step(&spec, ticket, name, &result)
                .await?;
            Ok(from_opaque(result?.as_ref()))
        })
    }),
};

/// Gives a worker that has yet to run.
const WORK: Method = Method {
    name: "queue.work",
    parameters: &["wrap", "handler"],
    options: WORK_OPTIONS,
    body: Body::Now(|given| work(given, None)),
};

const WORK_BATCHES: Method = Method {
    name: "queue.workBatches",
    parameters: &["wrap", "handler"],
    options: BATCH_OPTIONS,
    body: Body::Now(|given| work(given, Some(batching(given)?))),
};

const RUN: Method = Method {
    name: "worker.run",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let worker = given.subject::<Rc<Worker>>()?;
        task(async move {
            // Ignore the error. A worker ends only when it is stopped or its handle ends, and the handle
            // reports its own end.
            _ = worker.run(false).await;
            NOTHING
        })
    }),
};

const STOP: Method = Method {
    name: "worker.stop",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Now(|given| {
        given.subject::<Rc<Worker>>()?.stop();
        NOTHING
    }),
};

const DRAIN: Method = Method {
    name: "queue.drain",
    parameters: &["wrap", "handler"],
    options: WORK_OPTIONS,
    body: Body::Task(|given| drain(given, None)),
};

const DRAIN_BATCHES: Method = Method {
    name: "queue.drainBatches",
    parameters: &["wrap", "handler"],
    options: BATCH_OPTIONS,
    body: Body::Task(|given| drain(given, Some(batching(given)?))),
};

fn work(given: &Given, batching: Option<Batching>) -> Returned {
    let (handle, worker) = (given.handle()?, worker(given, batching)?);
    handle.life.check_open()?;
    Ok(Target::of(&handle, worker))
}

fn drain(given: &Given, batching: Option<Batching>) -> Read<Task> {
    let ((handle, spec, _), worker) = (given.parts::<Spec>()?, worker(given, batching)?);
    task(async move {
        worker.run(true).await?;
        let counts = handle.queues.counts(&spec).await?;
        Ok(Reply::new()
            .with("done", worker.done.get().into())
            .with("failed", worker.failed.get().into())
            .number("remaining", counts.remaining())
            .with("nextRunAt", reply::optional_date(counts.next_run_at_ms))
            .into())
    })
}

fn batching(given: &Given) -> Read<Batching> {
    Ok(Batching {
        size: given.options.get("size").count(CLAIMS_HELD)?,
        linger_ms: given
            .options
            .read("lingerMs", Argument::duration_ms)?
            .unwrap_or(0),
        result_at,
    })
}

/// One job's share of what a batch's handler returned. An array must have an item for each job.
fn result_at(results: &JsValue, index: usize) -> Returned {
    if !results.is_array() {
        // A value that cannot be stored, such as a Response, would not complete a single job. Pass it
        // on, so that it fails the batch's jobs in the same way.
        let is_storable = Argument::new("", results.clone()).copy().is_ok();
        return Ok(if is_storable {
            JsValue::UNDEFINED
        } else {
            results.clone()
        });
    }
    let length = property(results, "length").as_f64().unwrap_or_default() as usize;
    if index >= length {
        let message =
            format!("The handler returned an array of {length}, with no result for jobs[{index}].");
        return Err(Error::invalid(message).into());
    }
    let result = Reflect::get(results, &index.into())?;
    // Recognise the items of `Promise.allSettled`, which have exactly two fields.
    let is_settled_as = |status: &str, field: &str| {
        result.is_object()
            && property(&result, "status") == status
            && Reflect::has(&result, &field.into()) == Ok(true)
            && Argument::new("", result.clone()).field_count() == 2
    };
    if is_settled_as("rejected", "reason") {
        Err(property(&result, "reason"))
    } else if is_settled_as("fulfilled", "value") {
        Ok(property(&result, "value"))
    } else {
        Ok(result)
    }
}

fn claim(given: &Given, wanted: Wanted) -> Read<Task> {
    let (handle, spec, _) = given.parts::<Spec>()?;
    let (wrap, wait) = (
        given.argument("wrap").function()?,
        read::wait(&given.options)?,
    );
    task(async move { wrap_claims(&wrap, &handle.queues.claim(&spec, wanted, wait).await?) })
}

fn settle(given: &Given, outcome: Settlement) -> Read<Task> {
    let ((handle, spec, joined), ticket) = (given.parts::<Spec>()?, ticket(given)?);
    task(async move {
        let claims = &handle.queues.claims;
        let is_completion = matches!(outcome, Settlement::Complete { .. });
        match claims.settle(&spec, ticket, outcome, joined.as_ref()).await {
            Err(error) if is_completion || !claims.was_sent_back(&spec, ticket) => {
                Err(error.into())
            }
            _ => NOTHING,
        }
    })
}

fn worker(given: &Given, batching: Option<Batching>) -> Read<Rc<Worker>> {
    let (handle, spec, _) = given.parts::<Spec>()?;
    let (wrap, handler) = (
        given.argument("wrap").function()?,
        given.argument("handler").function()?,
    );
    let handler = move |claims: &[Rc<Claim>]| match claims[0].batch_signal() {
        Some(signal) => {
            let batch = Reply::new().with("signal", signal.0.into()).into();
            handler.call2(&JsValue::UNDEFINED, &wrap_claims(&wrap, claims)?, &batch)
        }
        None => handler.call1(&JsValue::UNDEFINED, &wrap_claim(&wrap, &claims[0])?),
    };
    let mut options = read::work_options(&given.options)?;
    options.batching = batching;
    Ok(Worker::new(
        &handle.queues,
        &spec,
        options,
        Box::new(handler),
    ))
}

fn wrap_claims(wrap: &Function, claims: &[Rc<Claim>]) -> Returned {
    let wrapped = Array::new();
    for claim in claims {
        wrapped.push(&wrap_claim(wrap, claim)?);
    }
    Ok(wrapped.into())
}

fn wrap_claim(wrap: &Function, claim: &Claim) -> Returned {
    let (job, token) = (
        queue_reply::job(&claim.job)?,
        reply::number(claim.ticket.token),
    );
    wrap.call3(&JsValue::UNDEFINED, &job, &token, &claim.signal().0)
}

fn ticket(given: &Given) -> Read<Ticket> {
    Ok(Ticket {
        id: read::job_id(given)?,
        token: given.argument("token").integer(0)?,
    })
}
