//! Tasks, and waiting for promises.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::platform::Alarm;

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

/// What a promise settles with. Once this is dropped, a promise that never settles holds no memory
/// of ours, which it would if each had closures of its own.
pub struct Awaited(Rc<Waiter>);

struct Waiter {
    id: f64,
    outcome: RefCell<Option<Returned>>,
    alarm: Rc<Alarm>,
}

thread_local! {
    static LAST_ID: Cell<f64> = const { Cell::new(0.0) };
    /// In the order of their ids.
    static WAITERS: RefCell<Vec<Rc<Waiter>>> = const { RefCell::new(Vec::new()) };
    /// `(id, value)` and `(id, thrown)`.
    static CALLBACKS: [Function; 2] = [Ok, Err].map(|outcome: fn(JsValue) -> Returned| {
        let settle = move |id: f64, value: JsValue| settle(id, outcome(value));
        Closure::<dyn Fn(f64, JsValue)>::new(settle).into_js_value().unchecked_into()
    });
}

/// Starts in a microtask. Boxing keeps one copy of the executor's code in the wasm.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    spawn_local::<Boxed<()>>(Box::pin(task));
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
    /// `alarm` rings when it settles.
    pub fn new(returned: Returned, alarm: Rc<Alarm>) -> Self {
        let id = LAST_ID.replace(LAST_ID.get() + 1.0);
        let outcome = RefCell::new(None);
        let waiter = Rc::new(Waiter { id, outcome, alarm });
        WAITERS.with_borrow_mut(|waiters| waiters.push(waiter.clone()));
        let [on_value, on_thrown] = CALLBACKS.with(|callbacks| {
            callbacks
                .each_ref()
                .map(|callback| callback.bind1(&JsValue::NULL, &id.into()).unchecked_into())
        });
        if let Err(thrown) =
            returned.and_then(|value| to_promise(&value)?.then(&on_value, &on_thrown))
        {
            settle(id, Err(thrown));
        }
        Self(waiter)
    }

    pub fn is_settled(&self) -> bool {
        self.0.outcome.borrow().is_some()
    }

    pub fn take(&self) -> Option<Returned> {
        self.0.outcome.take()
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        take_waiter(self.0.id);
    }
}

fn settle(id: f64, outcome: Returned) {
    if let Some(waiter) = take_waiter(id) {
        waiter.outcome.replace(Some(outcome));
        waiter.alarm.ring();
    }
}

fn take_waiter(id: f64) -> Option<Rc<Waiter>> {
    WAITERS.with_borrow_mut(|waiters| {
        let index = waiters.binary_search_by(|waiter| waiter.id.total_cmp(&id));
        Some(waiters.remove(index.ok()?))
    })
}
