//! The engine's replies as JavaScript values.

use js_sys::{Array, Date, Object, Reflect};
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, preserve};
use wasm_bindgen::JsValue;

#[cfg(feature = "numbering")]
pub use super::reply_document::document;
use crate::engine::Part;
use crate::engine::limits::MAX_TIME_MS;
#[cfg(feature = "numbering")]
use crate::engine::numbering::Place;
use crate::platform::store::codec::part_to_js;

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
