//! The engine's replies as JavaScript values.

use js_sys::{Array, Date, Object, Reflect};
use wasm_bindgen::JsValue;

pub use super::reply_builder::Reply;
pub use super::reply_document::{document, whole_document};
use crate::engine::Part;
use crate::engine::limits::MAX_TIME_MS;
use crate::engine::series::Place;
use crate::platform::store::codec::part_to_js;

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
    Reply::new()
        .with("items", items.into())
        .with("next", next.map_or(JsValue::NULL, JsValue::from))
        .into()
}

pub fn key(fields: &[(String, Part)]) -> JsValue {
    let object = Object::new();
    for (name, part) in fields {
        _ = Reflect::set(&object, &name.into(), &part_to_js(part));
    }
    object.into()
}

pub fn period(place: &Place) -> JsValue {
    place.period().map_or(JsValue::NULL, JsValue::from)
}

pub fn texts(texts: &[String]) -> JsValue {
    texts.iter().map(JsValue::from).collect::<Array>().into()
}
