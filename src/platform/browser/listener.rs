//! An event listener that lasts as long as its owner.

use std::rc::Rc;

use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use crate::platform::{Alarm, Held, Holding};

#[wasm_bindgen]
extern "C" {
    type Target;
    #[wasm_bindgen(method, catch, js_name = addEventListener)]
    fn add(this: &Target, event: &JsValue, listener: &Function) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeEventListener)]
    fn remove(this: &Target, event: &JsValue, listener: &Function) -> Result<(), JsValue>;
}

pub struct Listener {
    target: Target,
    event: JsValue,
    callback: Closure<dyn Fn(JsValue)>,
    _held: Held,
}

impl Listener {
    /// Never fires if `target` is no event target, as `document` is not in a worker.
    pub fn new(target: &JsValue, event: &str, callback: impl Fn(JsValue) + 'static) -> Self {
        Self::boxed(target, event, Box::new(callback))
    }

    pub fn ringing(target: &JsValue, event: &str, alarm: &Rc<Alarm>) -> Self {
        let alarm = alarm.clone();
        Self::new(target, event, move |_| alarm.ring())
    }

    fn boxed(target: &JsValue, event: &str, callback: Box<dyn Fn(JsValue)>) -> Self {
        let target: Target = target.clone().unchecked_into();
        let (event, callback) = (event.into(), Closure::wrap(callback));
        if target.is_object() {
            _ = target.add(&event, callback.as_ref().unchecked_ref());
        }
        let parts = Array::of3(&target, &event, callback.as_ref());
        Self {
            _held: Held::new(Holding::Listener, &parts),
            target,
            event,
            callback,
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.target.is_object() {
            _ = self
                .target
                .remove(&self.event, self.callback.as_ref().unchecked_ref());
        }
    }
}
