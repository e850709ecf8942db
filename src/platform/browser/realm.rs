//! Finds an object's class where `instanceof` fails. Each frame has its own copy of every class. So does
//! a test runner's sandbox, where IndexedDB returns objects of Node's classes.

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["Object", "prototype", "toString"], js_name = call)]
    fn type_tag(object: &JsValue) -> Result<JsValue, JsValue>;
}

/// Whether `Object.prototype.toString` gives `tag` for the value, such as "[object Object]".
pub fn has_tag(value: &JsValue, tag: &str) -> bool {
    type_tag(value).is_ok_and(|found| found == tag)
}

/// `dyn_ref` that also takes another realm's object, by its tag.
pub fn cast<'a, T: JsCast>(value: &'a JsValue, tag: &str) -> Option<&'a T> {
    (value.has_type::<T>() || has_tag(value, tag)).then(|| value.unchecked_ref())
}

/// The bytes of a `Uint8Array`. Any other value gives an empty vector.
pub fn bytes(value: &JsValue) -> Vec<u8> {
    cast(value, "[object Uint8Array]")
        .filter(|_| ArrayBuffer::is_view(value))
        .map(Uint8Array::to_vec)
        .unwrap_or_default()
}
