//! Tasks, and promises as futures.

use std::pin::Pin;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Promise, js_name = resolve)]
    fn to_promise(value: &JsValue) -> Result<Promise, JsValue>;
}

/// What a JavaScript function returned or threw.
pub type Returned = Result<JsValue, JsValue>;

pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Starts in a microtask. Boxing keeps one copy of the executor's code in the wasm.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    spawn_local::<Boxed<()>>(Box::pin(task));
}

/// JavaScript's `await`.
pub async fn settled(returned: Returned) -> Returned {
    JsFuture::from(to_promise(&returned?)?).await
}
