//! Keys and records as IndexedDB holds them.
//!
//! A record is a `Uint8Array`, or `[Uint8Array, value]` when it carries a user's value.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::engine::store::record::Stored;
use crate::engine::{Key, Opaque, Part};
use crate::platform::realm;
use crate::platform::value::from_opaque;

const RECENT_TEXTS: usize = 32;

pub fn key_to_js(key: &Key) -> JsValue {
    let parts = Array::new();
    for part in key.parts() {
        parts.push(&part_to_js(&part));
    }
    if key.is_end() {
        // An array sorts after every number and text.
        parts.push(&Array::new());
    }
    parts.into()
}

pub fn part_to_js(part: &Part) -> JsValue {
    match part {
        Part::Number(number) => (*number as f64).into(),
        Part::Text(text) => text_to_js(text),
    }
}

/// Converts a text, through a cache of recent ones. Most keys use the same few kinds and names, and a
/// look-up costs less than making a new JavaScript string.
fn text_to_js(text: &str) -> JsValue {
    thread_local!(static RECENT: RefCell<Vec<(String, JsValue)>> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        if let Some((_, value)) = recent.iter().find(|(known, _)| known == text) {
            return value.clone();
        }
        if recent.len() == RECENT_TEXTS {
            recent.clear();
        }
        let value = JsValue::from(text);
        recent.push((text.into(), value.clone()));
        value
    })
}

pub fn key_from_js(key: JsValue) -> Key {
    let parts = key.dyn_into::<Array>().unwrap_or_default();
    parts
        .iter()
        .fold(Key::from_parts(&[]), |key, part| match part.as_f64() {
            Some(number) => key.number(number as i64),
            None => key.text(&part.as_string().unwrap_or_default()),
        })
}

pub fn stored_to_js(stored: &Stored) -> JsValue {
    let bytes = Uint8Array::from(&stored.bytes[..]);
    match &stored.value {
        Some(value) => Array::of2(&bytes, &from_opaque(Some(value))).into(),
        None => bytes.into(),
    }
}

/// Anything of another shape gets no bytes, and so reads as damaged.
pub fn stored_from_js(stored: JsValue) -> Stored {
    let (bytes, value) = match stored.dyn_into::<Array>() {
        Ok(pair) if pair.length() == 2 => (pair.get(0), Some(Rc::new(pair.get(1)) as Opaque)),
        Ok(_) => (JsValue::UNDEFINED, None),
        Err(bytes) => (bytes, None),
    };
    let bytes = realm::bytes(&bytes);
    Stored { bytes, value }
}
