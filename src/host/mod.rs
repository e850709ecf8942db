//! Plumbing over the JavaScript host: events, timers, tasks, errors and users' values.

mod alarm;
pub mod error;
mod listener;
pub mod realm;
pub mod size;
pub mod task;
pub mod time;
pub mod value;
pub mod zones;

use js_sys::Reflect;
use wasm_bindgen::prelude::*;

pub use alarm::Alarm;
pub use listener::Listener;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn get_random_values(bytes: &mut [u8]);
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn log_error(error: &JsValue);
}

/// The most that one call of `getRandomValues` fills.
const RANDOM_CHUNK_BYTES: usize = 65_536;

pub fn fill_random(bytes: &mut [u8]) {
    bytes
        .chunks_mut(RANDOM_CHUNK_BYTES)
        .for_each(get_random_values);
}

pub fn random() -> u64 {
    let mut bytes = [0; 8];
    fill_random(&mut bytes);
    u64::from_le_bytes(bytes)
}

/// `undefined` where the object is missing or its getter throws.
pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn global(name: &str) -> JsValue {
    property(&js_sys::global(), name)
}

pub fn is_online() -> bool {
    property(&global("navigator"), "onLine") != JsValue::FALSE
}
