//! `Queue`: its claims and its workers.
//!
//! The package passes some parameters of its own. `wrap` is `(job, token, signal) => Claim`, and a
//! claim's methods are called on its queue with its `id` and `token`.

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::JsValue;

use super::argument::{Argument, Read};
use super::method::{Body, Given, Method, NO_OPTIONS, NOTHING, OptionNames, Target, Task, task};
use super::{queue_arguments as read, reply};
use crate::engine::limits::CLAIMS_HELD;
use crate::engine::queue::{Settlement, Spec, Ticket, Wanted};
use crate::platform::error::failure;
use crate::platform::task::Returned;
use crate::runtime::queue::{Claim, Worker};

pub const METHODS: &[Method] = &[
    CLAIM_MANY,
    CLAIM_BY_ID,
    COMPLETE,
    FAIL,
    RELEASE,
    DISPOSE,
    WORK,
    RUN,
    STOP,
    DRAIN,
];

const WAIT_OPTIONS: OptionNames = OptionNames::Always(&["waitMs", "signal"]);
const WORK_OPTIONS: OptionNames =
    OptionNames::Always(&["concurrency", "timeoutMs", "requireOnline", "signal"]);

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
    options: OptionNames::Always(&["retry", "delayMs", "tx"]),
    body: Body::Task(|given| {
        let outcome = Settlement::Fail {
            failure: failure(&given.argument("error").value),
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

/// Gives a worker that has yet to run.
const WORK: Method = Method {
    name: "queue.work",
    parameters: &["wrap", "handler"],
    options: WORK_OPTIONS,
    body: Body::Now(|given| {
        let (handle, worker) = (given.handle()?, worker(given)?);
        handle.life.check_open()?;
        Ok(Target::of(&handle, worker))
    }),
};

const RUN: Method = Method {
    name: "worker.run",
    parameters: &[],
    options: NO_OPTIONS,
    body: Body::Unguarded(|given| {
        let worker = given.subject::<Rc<Worker>>()?;
        task(async move {
            // It ends only because it was told to, or because the store did, which says so itself.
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
    body: Body::Task(|given| {
        let ((handle, spec, _), worker) = (given.parts::<Spec>()?, worker(given)?);
        task(async move {
            worker.run(true).await?;
            let counts = handle.queues.counts(&spec).await?;
            Ok(reply::object(&[
                ("done", worker.done.get().into()),
                ("failed", worker.failed.get().into()),
                ("remaining", reply::number(counts.remaining())),
                ("nextRunAt", reply::optional_date(counts.next_run_at_ms)),
            ]))
        })
    }),
};

fn claim(given: &Given, wanted: Wanted) -> Read<Task> {
    let (handle, spec, _) = given.parts::<Spec>()?;
    let (wrap, wait) = (
        given.argument("wrap").function()?,
        read::wait(&given.options)?,
    );
    task(async move {
        let claims = handle.queues.claim(&spec, wanted, wait).await?;
        let wrapped = claims.iter().map(|claim| wrap_claim(&wrap, claim));
        Ok(wrapped.collect::<Result<Array, _>>()?.into())
    })
}

fn settle(given: &Given, outcome: Settlement) -> Read<Task> {
    let ((handle, spec, joined), ticket) = (given.parts::<Spec>()?, ticket(given)?);
    task(async move {
        handle
            .queues
            .claims
            .settle(&spec, ticket, outcome, joined.as_ref())
            .await?;
        NOTHING
    })
}

fn worker(given: &Given) -> Read<Rc<Worker>> {
    let (handle, spec, _) = given.parts::<Spec>()?;
    let (wrap, handler) = (
        given.argument("wrap").function()?,
        given.argument("handler").function()?,
    );
    let handler =
        move |claim: &Rc<Claim>| handler.call1(&JsValue::UNDEFINED, &wrap_claim(&wrap, claim)?);
    Ok(Worker::new(
        &handle.queues,
        &spec,
        read::work_options(&given.options)?,
        Box::new(handler),
    ))
}

fn wrap_claim(wrap: &Function, claim: &Claim) -> Returned {
    let (job, token) = (reply::job(&claim.job)?, reply::number(claim.ticket.token));
    wrap.call3(&JsValue::UNDEFINED, &job, &token, &claim.signal().0)
}

fn ticket(given: &Given) -> Read<Ticket> {
    Ok(Ticket {
        id: read::job_id(given)?,
        token: given.argument("token").integer(0)?,
    })
}
