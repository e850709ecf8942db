//! The engine's replies as JavaScript values.

use js_sys::{Array, Date, Object, Reflect};
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, preserve};
use wasm_bindgen::JsValue;

#[cfg(feature = "numbering")]
pub use super::reply_document::document;
use super::reply_document::enqueued_document;
use crate::engine::limits::MAX_TIME_MS;
#[cfg(feature = "numbering")]
use crate::engine::numbering::Place;
use crate::engine::queue::{Failure, Job, JobState, Payload};
use crate::engine::{Error, Part};
use crate::platform::store::codec::part_to_js;
use crate::platform::value::from_opaque;

/// Goes into a serialised reply as it is.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Raw(#[serde(with = "preserve")] pub JsValue);

/// `None` becomes `null`. Give numbers as `f64`: the serialiser's checks on `i64` only add code.
pub fn to_js<T: Serialize>(reply: &T) -> JsValue {
    const SERIALIZER: Serializer = Serializer::new().serialize_missing_as_null(true);
    reply.serialize(&SERIALIZER).unwrap_or_default()
}

/// For an object whose field names are not fixed.
pub fn object(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in fields {
        _ = Reflect::set(&object, &JsValue::from(*name), value);
    }
    object.into()
}

/// `i64::MAX` is Infinity.
pub fn number(number: i64) -> JsValue {
    JsValue::from(if number == i64::MAX {
        f64::INFINITY
    } else {
        number as f64
    })
}

pub fn date(time_ms: i64) -> JsValue {
    Date::new(&number(time_ms.min(MAX_TIME_MS))).into()
}

pub fn optional_date(time_ms: Option<i64>) -> JsValue {
    time_ms.map_or(JsValue::NULL, date)
}

pub fn page(items: Array, next: Option<String>) -> JsValue {
    object(&[
        ("items", items.into()),
        ("next", next.map_or(JsValue::NULL, JsValue::from)),
    ])
}

pub fn key(fields: &[(String, Part)]) -> JsValue {
    let fields: Vec<_> = fields
        .iter()
        .map(|(name, part)| (name.as_str(), part_to_js(part)))
        .collect();
    object(&fields)
}

#[cfg(feature = "numbering")]
pub fn period(place: &Place) -> JsValue {
    place.period().map_or(JsValue::NULL, JsValue::from)
}

/// Fails if the payload or the result is damaged, unless the job is dead or cancelled: one that
/// died of its damage must be open to inspection.
pub fn job(job: &Job) -> Result<JsValue, Error> {
    match damage(job) {
        Some(error) if !matches!(job.state, JobState::Dead | JobState::Cancelled) => Err(error),
        _ => Ok(listed_job(job)),
    }
}

/// A damaged payload or result is left out, and `unreadable` says so. Damage to the last error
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
        unreadable: Option<Raw>,
    }
    let (payload, value) = job.payload.read::<Payload>().unwrap_or_default();
    let result = job
        .result
        .as_ref()
        .and_then(|deferred| deferred.read::<()>().ok());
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
        last_error: job
            .last_error
            .as_ref()
            .map(|deferred| match deferred.read::<Failure>() {
                Ok((read, _)) => failure(&read.name, &read.message),
                Err(error) => failure(error.code.as_str(), &error.message),
            }),
        result: result.map(|(_, value)| Raw(from_opaque(value.as_ref()))),
        unreadable: damage(job).map(|error| failure(error.code.as_str(), &error.message)),
    })
}

fn damage(job: &Job) -> Option<Error> {
    let of_result = || job.result.as_ref()?.read::<()>().err();
    job.payload.read::<Payload>().err().or_else(of_result)
}

fn failure(name: &str, message: &str) -> Raw {
    Raw(object(&[
        ("name", name.into()),
        ("message", message.into()),
    ]))
}

pub fn optional_job(found: Option<Job>) -> Result<JsValue, JsValue> {
    Ok(found
        .as_ref()
        .map(job)
        .transpose()?
        .unwrap_or(JsValue::NULL))
}

fn uuid(bits: u128) -> String {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let (first, second, third) = (high >> 32, high >> 16 & 0xffff, high & 0xffff);
    format!(
        "{first:08x}-{second:04x}-{third:04x}-{:04x}-{:012x}",
        low >> 48,
        low << 16 >> 16
    )
}
