//! The platform of a tab or worker.
//!
//! The bindings have traps:
//!
//! - A `Closure` throws once it is dropped, and each is entered in a `FinalizationRegistry`. Use a
//!   `Callback`.
//! - `dyn_ref` is `instanceof` for most types, which fails for an object of another frame or from outside
//!   a test runner's sandbox. Use `realm`. Strings, functions and arrays are safe as they are.

mod callback;
pub mod channel;
pub mod error;
pub mod farewell;
mod holdings;
pub mod lifecycle;
mod listener;
pub mod locks;
pub mod mark;
pub mod persistence;
pub mod realm;
pub mod sendable;
mod signal;
pub mod size;
pub mod store;
pub mod task;
pub mod time;
pub mod value;
mod vendor;
pub mod zones;

use std::cell::RefCell;

use js_sys::Reflect;
use wasm_bindgen::prelude::*;

pub use callback::Callback;
pub use holdings::{Held, Holding};
pub use listener::Listener;
pub use signal::{Aborter, Signal};

/// Anything that the app gives or gets.
pub type Value = JsValue;

/// Declares a static of which each tab has its own, made by `Default`.
macro_rules! tab_local {
    ($name:ident: $kind:ty) => {
        thread_local!(static $name: $kind = Default::default());
    };
}
pub(crate) use tab_local;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn get_random_values(bytes: &mut [u8]);
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn log_error(error: &JsValue);
}

/// The most that one call of `getRandomValues` fills.
const RANDOM_CHUNK_BYTES: usize = 65_536;
const RANDOM_STOCK_BYTES: usize = 256;

/// Bytes that nothing can compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    bytes
        .chunks_mut(RANDOM_CHUNK_BYTES)
        .for_each(get_random_values);
    bytes
}

pub fn random() -> u64 {
    thread_local!(static UNUSED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    UNUSED.with_borrow_mut(|unused| {
        // Fetch random bytes in bulk. Every commit needs a random number, and the cost lies in each call
        // to the browser, not in the bytes.
        if unused.is_empty() {
            *unused = noise(RANDOM_STOCK_BYTES);
        }
        let taken = unused.drain(unused.len() - size_of::<u64>()..);
        taken.fold(0, |number, byte| number << 8 | u64::from(byte))
    })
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

pub fn on_online(callback: Box<dyn Fn()>) -> Listener {
    Listener::new(&js_sys::global(), "online", move |_| callback())
}
