//! Futures as promises.

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;

use crate::host::task::{Boxed, Returned};
use crate::runtime::Db;

/// Runs `body` at once, up to its first wait. So arguments are read and copied before the caller
/// can change them, and calls reach the store in the order in which they were made.
pub fn promise(body: impl Future<Output = Returned> + 'static) -> Promise {
    start(None, Box::pin(body))
}

/// A promise that `close` waits for.
pub fn call(db: &Rc<Db>, body: impl Future<Output = Returned> + 'static) -> Promise {
    start(Some(db), Box::pin(body))
}

fn start(db: Option<&Rc<Db>>, mut body: Boxed<'static, Returned>) -> Promise {
    let open_promise = db.map(Db::open_promise);
    match body.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(Ok(value)) => Promise::resolve(&value),
        Poll::Ready(Err(error)) => Promise::reject(&error),
        Poll::Pending => future_to_promise(async move {
            let _open_promise = open_promise;
            body.await
        }),
    }
}

pub const NOTHING: Returned = Ok(JsValue::UNDEFINED);
