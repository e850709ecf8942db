//! Tasks, and waiting for promises.

use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::platform::{Alarm, Callback};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Promise, js_name = resolve)]
    fn to_promise(value: &JsValue) -> Result<Thenable, JsValue>;
    type Thenable;
    #[wasm_bindgen(method, catch)]
    fn then(this: &Thenable, on_value: &Function, on_thrown: &Function)
    -> Result<Promise, JsValue>;
}

/// What a JavaScript function returned or threw.
pub type Returned = Result<JsValue, JsValue>;

pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Holds a promise's outcome once it has settled. Dropping this frees our memory, even if the promise
/// never settles.
pub struct Awaited {
    outcome: Rc<RefCell<Option<Returned>>>,
    _callbacks: [Callback; 2],
}

/// Starts in a microtask.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    spawn_local(task);
}

/// JavaScript's `await`.
pub async fn settled(returned: Returned) -> Returned {
    let alarm = Alarm::new();
    let awaited = Awaited::new(returned, alarm.clone());
    loop {
        match awaited.take() {
            Some(outcome) => return outcome,
            None => alarm.wait().await,
        }
    }
}

impl Awaited {
    /// `alarm` rings when the promise settles.
    pub fn new(returned: Returned, alarm: Rc<Alarm>) -> Self {
        let outcome = Rc::new(RefCell::new(None));
        let settled = outcome.clone();
        let settle = Rc::new(move |returned: Returned| {
            settled.replace(Some(returned));
            alarm.ring();
        });
        let callback = |as_outcome: fn(JsValue) -> Returned| {
            let settle = settle.clone();
            Callback::new(move |value| settle(as_outcome(value)))
        };
        let (on_value, on_thrown) = (callback(Ok), callback(Err));
        let then = |value| to_promise(&value)?.then(&on_value.function, &on_thrown.function);
        if let Err(thrown) = returned.and_then(then) {
            settle(Err(thrown));
        }
        let _callbacks = [on_value, on_thrown];
        Self {
            outcome,
            _callbacks,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.outcome.borrow().is_some()
    }

    pub fn take(&self) -> Option<Returned> {
        self.outcome.take()
    }
}
