//! How much memory a user's value takes, roughly.

use js_sys::{Array, ArrayBuffer, JsString, Object, Set};
use wasm_bindgen::prelude::*;

use super::{property, realm};

/// What any value takes, apart from its contents.
const SLOT_BYTES: usize = 16;

/// Estimates a value's size in bytes, and stops counting at `enough`. A Blob counts as empty, since its
/// bytes stay on disk.
pub fn size_of(value: &JsValue, enough: usize) -> usize {
    // Count each object once, since a value may contain itself, or the same part many times.
    let seen = Set::new(&JsValue::UNDEFINED);
    let mut uncounted = vec![Array::of1(value)];
    let mut bytes = 0_usize;
    while let Some(values) = uncounted.pop() {
        for value in values.iter() {
            let mut contents = 0;
            if value.is_string() {
                contents = value.unchecked_ref::<JsString>().length() as usize;
            } else if value.is_object() && !seen.has(&value) {
                seen.add(&value);
                match buffer_bytes(&value) {
                    Some(length) => contents = length,
                    None => uncounted.push(members(value)),
                }
            }
            bytes = bytes.saturating_add(SLOT_BYTES).saturating_add(contents);
            if bytes >= enough {
                return bytes;
            }
        }
    }
    bytes
}

/// The size of an ArrayBuffer, or of the whole buffer behind a view, since IndexedDB stores all of it.
fn buffer_bytes(object: &JsValue) -> Option<usize> {
    let buffer = match ArrayBuffer::is_view(object) {
        true => property(object, "buffer"),
        false => object.clone(),
    };
    Some(realm::cast::<ArrayBuffer>(&buffer, "[object ArrayBuffer]")?.byte_length() as usize)
}

fn members(object: JsValue) -> Array {
    if object.is_array() {
        object.unchecked_into()
    } else if realm::has_tag(&object, "[object Map]") || realm::has_tag(&object, "[object Set]") {
        Array::from(&object)
    } else {
        Object::values(object.unchecked_ref::<Object>())
    }
}
