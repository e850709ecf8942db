//! Users' values. They stay in JavaScript and never enter wasm memory.

use std::rc::Rc;

use js_sys::JsString;
use wasm_bindgen::prelude::*;

use super::error::caused;
use crate::engine::{Code, Error, Opaque};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = structuredClone)]
    fn structured_clone(value: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = String)]
    fn to_string(value: &JsValue) -> Result<JsString, JsValue>;
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = stringify)]
    pub fn to_json(value: &JsValue) -> Result<JsValue, JsValue>;
}

const DESCRIPTION_LENGTH: u32 = 80;

/// A copy, so that changing the value after the call changes nothing. `None` for `undefined`.
pub fn copy(value: &JsValue, name: &dyn Fn() -> String) -> Result<Option<Opaque>, Error> {
    if value.is_undefined() {
        return Ok(None);
    }
    let copy = if value.is_string() {
        Ok(value.clone())
    } else {
        structured_clone(value)
    };
    Ok(Some(Rc::new(
        copy.map_err(|thrown| not_storable(&name(), thrown))?,
    )))
}

pub fn not_storable(name: &str, thrown: JsValue) -> Error {
    let message = format!("{name} cannot be stored. Use plain data, Dates, binary data or Blobs.");
    caused(Code::InvalidArgument, &message, thrown)
}

pub fn from_opaque(value: Option<&Opaque>) -> JsValue {
    value
        .and_then(|value| value.downcast_ref::<JsValue>())
        .cloned()
        .unwrap_or_default()
}

/// A short account of any value, for a message.
pub fn describe(value: &JsValue) -> String {
    if value.is_function() {
        return "a function".into();
    }
    let json = (value.is_string() || value.is_object())
        .then(|| to_json(value).ok())
        .flatten();
    let json = json.and_then(|json| json.dyn_into::<JsString>().ok());
    // JSON says too little of a Map, an invalid Date and their like.
    let json = json.filter(|json| *json != "{}" && *json != "null");
    match json.or_else(|| to_string(value).ok()) {
        Some(text) if text.length() > DESCRIPTION_LENGTH => {
            String::from(text.slice(0, DESCRIPTION_LENGTH)) + "…"
        }
        Some(text) => text.into(),
        None => "an object".into(),
    }
}
