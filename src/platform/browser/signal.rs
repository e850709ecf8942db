//! Abort signals: the app's, and those that we give it.

use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

use super::{Held, Holding, Listener};

#[derive(Clone)]
pub struct Signal(pub AbortSignal);

pub struct Aborter {
    controller: AbortController,
    _held: Held,
}

impl Signal {
    /// `None` until it aborts.
    pub fn reason(&self) -> Option<JsValue> {
        self.0.aborted().then(|| self.0.reason())
    }

    pub fn on_abort(&self, callback: Box<dyn Fn()>) -> Listener {
        Listener::new(&self.0, "abort", move |_| callback())
    }
}

impl Aborter {
    pub fn signal(&self) -> Signal {
        Signal(self.controller.signal())
    }

    pub fn abort(&self, reason: JsValue) {
        self.controller.abort_with_reason(&reason);
    }
}

impl Default for Aborter {
    fn default() -> Self {
        let controller =
            AbortController::new().expect("the loader has checked for AbortController");
        Self {
            _held: Held::new(Holding::AbortController, &controller),
            controller,
        }
    }
}
