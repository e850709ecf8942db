//! An event listener that lasts as long as its owner.

use std::rc::Rc;

use js_sys::{Array, Function, Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::platform::{Alarm, Callback, Held, Holding};

#[wasm_bindgen]
extern "C" {
    type Target;
    #[wasm_bindgen(method, catch, js_name = addEventListener)]
    fn add(
        this: &Target,
        event: &JsValue,
        listener: &Function,
        options: &JsValue,
    ) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeEventListener)]
    fn remove(this: &Target, event: &JsValue, listener: &Function) -> Result<(), JsValue>;
}

pub struct Listener {
    target: Target,
    event: JsValue,
    callback: Callback,
    _held: Held,
}

impl Listener {
    /// Adds a listener. It never fires if `target` is not an event target, such as `document` in a
    /// worker.
    pub fn new(target: &JsValue, event: &str, callback: impl Fn(JsValue) + 'static) -> Self {
        Self::with(target, event, Callback::new(callback))
    }

    pub fn ringing(target: &JsValue, event: &str, alarm: &Rc<Alarm>) -> Self {
        let alarm = alarm.clone();
        Self::new(target, event, move |_| alarm.ring())
    }

    fn with(target: &JsValue, event: &str, callback: Callback) -> Self {
        let target: Target = target.clone().unchecked_into();
        let event = event.into();
        if target.is_object() {
            _ = target.add(&event, &callback.function, &JsValue::FALSE);
        }
        let parts = Array::of3(&target, &event, &callback.function);
        Self {
            _held: Held::new(Holding::Listener, &parts),
            target,
            event,
            callback,
        }
    }
}

impl Callback {
    /// Listens for one event. For a short-lived target this is cheaper than a `Listener`, because
    /// nothing has to remove it.
    pub fn listen_once(&self, target: &JsValue, event: &str) {
        thread_local!(static ONCE: Object = {
            let options = Object::new();
            _ = Reflect::set(&options, &"once".into(), &JsValue::TRUE);
            options
        });
        let target: &Target = target.unchecked_ref();
        _ = ONCE.with(|once| target.add(&event.into(), &self.function, once));
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.target.is_object() {
            _ = self.target.remove(&self.event, &self.callback.function);
        }
    }
}
