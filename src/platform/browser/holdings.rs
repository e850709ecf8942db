//! What this instance of the wasm holds in the browser. After a trap no `Drop` runs, so the package
//! lets go of whatever is listed here: see pkg/src/holdings.ts.

use js_sys::{Array, Set};
use wasm_bindgen::prelude::*;

/// The kinds of resource, in the order in which they are released. Aborting a signal runs the app's
/// code, so that comes last.
#[wasm_bindgen]
pub enum Holding {
    Transaction,
    /// `[target, event, callback]`.
    Listener,
    Timer,
    /// A request for a connection.
    Opening,
    /// A connection, a channel or a port.
    Closable,
    /// The function that releases the lock.
    Lock,
    AbortController,
}

thread_local!(static HOLDINGS: Set = Set::new(&JsValue::UNDEFINED));

/// A live set of `[kind, thing]`.
#[wasm_bindgen]
pub fn holdings() -> Set {
    HOLDINGS.with(Set::clone)
}

/// Keeps a resource in the list of holdings until this value is dropped.
pub struct Held(Array);

impl Held {
    pub fn new(kind: Holding, thing: &JsValue) -> Self {
        let entry = Array::of2(&kind.into(), thing);
        HOLDINGS.with(|holdings| holdings.add(&entry));
        Self(entry)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HOLDINGS.with(|holdings| holdings.delete(&self.0));
    }
}
