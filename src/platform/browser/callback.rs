//! A JavaScript function that runs Rust code for as long as its owner lives, and then does nothing.
//!
//! A `Closure` for each would throw once it is dropped, and costs the garbage collector far more.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Dispatcher;
    #[wasm_bindgen(method)]
    fn bind(this: &Dispatcher, receiver: &JsValue, id: f64) -> Function;
}

/// As a `dyn Fn`, each would be in the wasm with two more ways to call it.
trait Body {
    fn run(&self, argument: JsValue) -> JsValue;
}

impl<F: Fn(JsValue) -> JsValue> Body for F {
    fn run(&self, argument: JsValue) -> JsValue {
        self(argument)
    }
}

pub struct Callback {
    id: f64,
    pub function: Function,
}

thread_local! {
    static LAST_ID: Cell<f64> = const { Cell::new(0.0) };
    /// In the order of their ids.
    static BODIES: RefCell<Vec<(f64, Rc<dyn Body>)>> = const { RefCell::new(Vec::new()) };
    static DISPATCHER: Dispatcher =
        Closure::<dyn Fn(f64, JsValue) -> JsValue>::new(dispatch).into_js_value().unchecked_into();
}

impl Callback {
    pub fn new(body: impl Fn(JsValue) + 'static) -> Self {
        Self::returning(move |argument| {
            body(argument);
            JsValue::UNDEFINED
        })
    }

    pub fn returning(body: impl Fn(JsValue) -> JsValue + 'static) -> Self {
        Self::of(Rc::new(body))
    }

    #[inline(never)]
    fn of(body: Rc<dyn Body>) -> Self {
        let id = LAST_ID.replace(LAST_ID.get() + 1.0);
        BODIES.with_borrow_mut(|bodies| bodies.push((id, body)));
        let function = DISPATCHER.with(|dispatcher| dispatcher.bind(&JsValue::NULL, id));
        Self { id, function }
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        // Dropped outside the borrow, since a body may own other callbacks.
        let _body = place_of(self.id).map(|at| BODIES.with_borrow_mut(|bodies| bodies.remove(at)));
    }
}

fn dispatch(id: f64, argument: JsValue) -> JsValue {
    let body = place_of(id).map(|at| BODIES.with_borrow(|bodies| bodies[at].1.clone()));
    body.map_or(JsValue::UNDEFINED, |body| body.run(argument))
}

fn place_of(id: f64) -> Option<usize> {
    BODIES.with_borrow(|bodies| bodies.binary_search_by(|(own, _)| own.total_cmp(&id)).ok())
}
