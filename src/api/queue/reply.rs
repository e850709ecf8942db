//! Jobs and queues as JavaScript values.

use js_sys::Array;

use wasm_bindgen::JsValue;

use crate::api::binding::reply::{Reply, number, optional_date};
use crate::api::binding::reply_document::{self, bundled_document};
use crate::engine::queue::{Carried, Failure, Health, Job, JobState, MILLION, Summary, Workflow};
use crate::engine::{Deferred, Error, Opaque};
use crate::platform::value::from_opaque;
use crate::platform::zones::HostLocale;

/// Converts a job, and fails if one of the app's values in it is damaged. A dead or cancelled job is
/// returned anyway, so that the app can inspect a job that died of its damage.
pub fn job(job: &Job) -> Result<JsValue, Error> {
    match job.damage() {
        Some(error) if !matches!(job.state, JobState::Dead | JobState::Cancelled) => Err(error),
        _ => Ok(listed_job(job)),
    }
}

/// Converts a job without ever failing. A damaged value is left out, and `unreadable` says so. If the
/// stored last error is damaged, `lastError` describes that damage instead.
pub fn listed_job(job: &Job) -> JsValue {
    let Carried {
        document,
        value,
        is_bundle,
        personal,
    } = job.payload.read().unwrap_or_default();
    let (value, personal) = personal.unpack(value, &HostLocale);
    let payload = match &document {
        Some(enqueued) if is_bundle => bundled_document(enqueued, value.as_ref()),
        Some(enqueued) => reply_document::whole_document(enqueued, value.as_ref(), &personal),
        None => from_opaque(value.as_ref()),
    };
    let readable = |deferred: &Option<Deferred>| {
        let (_, value) = deferred.as_ref()?.read::<()>().ok()?;
        Some(from_opaque(value.as_ref()))
    };
    let values = |inputs: &Vec<Deferred>| inputs.iter().map(value_of).collect::<Array>().into();
    Reply::new()
        .number("id", job.id)
        .text("uid", &uuid(job.uid))
        .text("state", job.state.as_str())
        .with("payload", payload)
        .number("priority", job.priority)
        .text_or_null("group", &job.group)
        .number("failures", job.failures)
        .number("crashes", job.crashes)
        .date("createdAt", job.created_ms)
        .with("runAt", optional_date(job.run_at_ms))
        .with(
            "lastError",
            job.last_error.as_ref().map_or(JsValue::NULL, last_error),
        )
        .maybe("result", readable(&job.result))
        .maybe("progress", readable(&job.progress))
        .maybe("inputs", job.inputs.as_ref().map(values))
        .maybe("unreadable", job.damage().map(damage))
        .into()
}

/// Undefined if it cannot be read.
fn value_of(deferred: &Deferred) -> JsValue {
    from_opaque(deferred.read::<()>().unwrap_or_default().1.as_ref())
}

fn last_error(deferred: &Deferred) -> JsValue {
    match deferred.read::<Failure>() {
        Ok((read, details)) => failure(&read.name, &read.message, details),
        Err(error) => damage(error),
    }
}

fn damage(error: Error) -> JsValue {
    failure(error.code.as_str(), &error.message, None)
}

fn failure(name: &str, message: &str, details: Option<Opaque>) -> JsValue {
    let details = details.map(|details| from_opaque(Some(&details)));
    Reply::new()
        .text("name", name)
        .text("message", message)
        .maybe("details", details)
        .into()
}

pub fn health(health: &Health) -> JsValue {
    let oldest = health.oldest.as_ref();
    let error = oldest.and_then(|oldest| oldest.last_error.as_ref());
    let paused = health.pause.map(|pause| {
        Reply::new()
            .text("cause", pause.cause.as_str())
            .with("until", optional_date(pause.until_ms))
    });
    Reply::new()
        .number("unfinished", health.unfinished)
        .number("dead", health.dead)
        .with(
            "oldestAt",
            optional_date(oldest.map(|oldest| oldest.created_ms)),
        )
        .with("lastError", error.map_or(JsValue::NULL, last_error))
        .with("paused", paused.map_or(JsValue::NULL, JsValue::from))
        .into()
}

pub fn optional_job(found: Option<Job>) -> Result<JsValue, JsValue> {
    Ok(found
        .as_ref()
        .map(job)
        .transpose()?
        .unwrap_or(JsValue::NULL))
}

pub fn uuid(bits: u128) -> String {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let (first, second, third) = (high >> 32, high >> 16 & 0xffff, high & 0xffff);
    format!(
        "{first:08x}-{second:04x}-{third:04x}-{:04x}-{:012x}",
        low >> 48,
        low << 16 >> 16
    )
}

pub fn queue_status(
    Summary {
        name,
        options,
        throttle,
        ..
    }: &Summary,
) -> JsValue {
    let backoff = Reply::new()
        .number("baseMs", options.base_ms)
        .number("maxMs", options.max_ms)
        .with(
            "jitter",
            (options.jitter_millionths as f64 / MILLION).into(),
        )
        .into();
    let rate = throttle.rate.map(|rate| {
        Reply::new()
            .number("max", rate.max)
            .number("perMs", rate.per_ms)
            .into()
    });
    let options = Reply::new()
        .number("maxAttempts", options.max_attempts)
        .number("maxCrashes", options.max_crashes)
        .with("backoff", backoff)
        .number("keepDone", options.keep_done)
        .maybe("rate", rate)
        .maybe("maxRunning", throttle.max_running.map(number));
    Reply::new()
        .text("name", name)
        .with("options", options.into())
        .into()
}

pub fn workflow(workflow: &Workflow) -> JsValue {
    let (parents, steps) = (Array::new(), Array::new());
    for parent in &workflow.parents {
        parents.push(
            &Reply::new()
                .text("queue", &parent.queue)
                .number("id", parent.id),
        );
    }
    for name in &workflow.steps {
        steps.push(&(**name).into());
    }
    Reply::new()
        .with("parents", parents.into())
        .with("steps", steps.into())
        .into()
}
