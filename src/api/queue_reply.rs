//! Jobs and queues as JavaScript values.

use js_sys::Array;
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::reply::{Raw, date, number, object, optional_date, to_js};
use super::reply_document::enqueued_document;
use crate::engine::queue::{Failure, Job, JobState, MILLION, Payload, Summary};
use crate::engine::{Deferred, Error, Opaque};
use crate::platform::value::from_opaque;

/// Fails if one of the app's values is damaged, unless the job is dead or cancelled: one that
/// died of its damage must be open to inspection.
pub fn job(job: &Job) -> Result<JsValue, Error> {
    match job.damage() {
        Some(error) if !matches!(job.state, JobState::Dead | JobState::Cancelled) => Err(error),
        _ => Ok(listed_job(job)),
    }
}

/// A damaged value is left out, and `unreadable` says so. Damage to the last error
/// shows as that error.
pub fn listed_job(job: &Job) -> JsValue {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields<'a> {
        id: f64,
        uid: &'a str,
        state: &'a str,
        payload: Raw,
        priority: f64,
        group: Option<&'a str>,
        failures: f64,
        crashes: f64,
        created_at: Raw,
        run_at: Raw,
        last_error: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        progress: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        inputs: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        unreadable: Option<Raw>,
    }
    let (payload, value) = job.payload.read::<Payload>().unwrap_or_default();
    let readable = |deferred: &Option<Deferred>| {
        let (_, value) = deferred.as_ref()?.read::<()>().ok()?;
        Some(Raw(from_opaque(value.as_ref())))
    };
    to_js(&Fields {
        id: job.id as f64,
        uid: &uuid(job.uid),
        state: job.state.as_str(),
        payload: Raw(match &payload.document {
            Some(enqueued) => enqueued_document(enqueued, value.as_ref()),
            None => from_opaque(value.as_ref()),
        }),
        priority: job.priority as f64,
        group: job.group.as_deref(),
        failures: job.failures as f64,
        crashes: job.crashes as f64,
        created_at: Raw(date(job.created_ms)),
        run_at: Raw(optional_date(job.run_at_ms)),
        last_error: job.last_error.as_ref().map(last_error),
        result: readable(&job.result),
        progress: readable(&job.progress),
        inputs: job
            .inputs
            .as_ref()
            .map(|inputs| Raw(inputs.iter().map(value_of).collect::<Array>().into())),
        unreadable: job.damage().map(damage),
    })
}

/// Undefined if it cannot be read.
fn value_of(deferred: &Deferred) -> JsValue {
    from_opaque(deferred.read::<()>().unwrap_or_default().1.as_ref())
}

fn last_error(deferred: &Deferred) -> Raw {
    match deferred.read::<Failure>() {
        Ok((read, details)) => failure(&read.name, &read.message, details),
        Err(error) => damage(error),
    }
}

fn damage(error: Error) -> Raw {
    failure(error.code.as_str(), &error.message, None)
}

fn failure(name: &str, message: &str, details: Option<Opaque>) -> Raw {
    let fields = [
        ("name", name.into()),
        ("message", message.into()),
        ("details", from_opaque(details.as_ref())),
    ];
    Raw(object(&fields[..2 + usize::from(details.is_some())]))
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
    let backoff = object(&[
        ("baseMs", number(options.base_ms)),
        ("maxMs", number(options.max_ms)),
        (
            "jitter",
            (options.jitter_millionths as f64 / MILLION).into(),
        ),
    ]);
    let mut fields = vec![
        ("maxAttempts", number(options.max_attempts)),
        ("maxCrashes", number(options.max_crashes)),
        ("backoff", backoff),
        ("keepDone", number(options.keep_done)),
    ];
    if let Some(rate) = throttle.rate {
        let rate = object(&[("max", number(rate.max)), ("perMs", number(rate.per_ms))]);
        fields.push(("rate", rate));
    }
    if let Some(count) = throttle.max_running {
        fields.push(("maxRunning", number(count)));
    }
    object(&[("name", name.into()), ("options", object(&fields))])
}
