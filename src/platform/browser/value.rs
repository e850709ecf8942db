//! Users' values. They stay in JavaScript and never enter wasm memory.

use std::rc::Rc;

use js_sys::{JsString, Reflect};
use wasm_bindgen::prelude::*;

use super::error::caused;
use crate::engine::limits::VALUE_DEPTH;
use crate::engine::{Code, Error, Opaque};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = structuredClone)]
    fn structured_clone(value: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = stringify)]
    pub fn to_json(value: &JsValue) -> Result<JsValue, JsValue>;
}

#[wasm_bindgen(module = "/src/platform/browser/value.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = isDeeperThan)]
    fn is_deeper_than(value: &JsValue, limit: usize) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_name = isLiteral)]
    pub fn is_literal(value: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_name = holdsBlob)]
    pub fn holds_blob(value: &JsValue) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch, js_name = withFreshBlobs)]
    pub fn with_fresh_blobs(value: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    fn sketch(value: &JsValue, length: u32) -> Result<JsString, JsValue>;
}

const DESCRIPTION_LENGTH: u32 = 80;

/// A copy, so that changing the value after the call changes nothing. `None` for `undefined`.
pub fn copy(value: &JsValue, name: &dyn Fn() -> String) -> Result<Option<Opaque>, Error> {
    if value.is_undefined() {
        return Ok(None);
    }
    if value.is_string() || value.is_null() {
        return Ok(Some(Rc::new(value.clone())));
    }
    let copy = structured_clone(value).and_then(|copy| match copy.is_null() {
        // Chromium gives null, and throws nothing, when it runs out of stack in rebuilding a value.
        true => Err("The browser could not copy it.".into()),
        false => Ok(copy),
    });
    // Measure the copy if copying worked, so that the original's getters run only once.
    if is_deeper_than(copy.as_ref().unwrap_or(value), VALUE_DEPTH).unwrap_or(false) {
        let message = format!("{} is nested more than {VALUE_DEPTH} deep.", name());
        return Err(Error::new(Code::LimitExceeded, message));
    }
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
    match sketch(value, DESCRIPTION_LENGTH) {
        Ok(text) if text.length() > DESCRIPTION_LENGTH => {
            String::from(text.slice(0, DESCRIPTION_LENGTH)) + "…"
        }
        Ok(text) => text.into(),
        Err(_) => "an object".into(),
    }
}

/// An object that is no instance of a class, in whichever realm it was made.
pub fn is_plain(value: &JsValue) -> bool {
    let prototype = |value: &JsValue| Reflect::get_prototype_of(value).map(JsValue::from);
    value.is_object()
        && prototype(value)
            .is_ok_and(|own| own.is_null() || prototype(&own).is_ok_and(|next| next.is_null()))
}
