//! Futures as promises.

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;

use super::argument::Read;
use crate::engine::{Step, Tx};
use crate::host::task::{Boxed, Returned};
use crate::runtime::{Access, Call, Db, Joined};

/// Runs `body` at once, up to its first wait. So arguments are read and copied before the caller
/// can change them, and calls reach the store in the order in which they were made.
pub fn promise(body: impl Future<Output = Returned> + 'static) -> Promise {
    start(None, Box::pin(body))
}

/// A promise that `close` waits for.
pub fn call(db: &Rc<Db>, body: impl Future<Output = Returned> + 'static) -> Promise {
    start(Some(db), Box::pin(body))
}

/// A rule that makes its own reply. That is wasted on each rerun, so it does not suit a hot path.
pub type Replying = Box<dyn Fn(&mut Tx) -> Step<JsValue>>;

/// A call that is one rule. All such calls share one future, which keeps the wasm small.
pub fn one_rule(
    db: &Rc<Db>,
    name: &'static str,
    access: Access,
    read_arguments: &dyn Fn() -> Read<(Option<Rc<Joined>>, Replying)>,
) -> Promise {
    let pending = read_arguments()
        .map(|(joined, rule)| db.run(Call::new(name, access, rule), joined.as_ref()));
    call(db, async move { Ok(pending?.await?) })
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
