//! Abort signals: the app's, and those that we give it.

use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal};

use super::Listener;

#[derive(Clone)]
pub struct Signal(pub AbortSignal);

pub struct Aborter(AbortController);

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
        Signal(self.0.signal())
    }

    pub fn abort(&self, reason: JsValue) {
        self.0.abort_with_reason(&reason);
    }
}

impl Default for Aborter {
    fn default() -> Self {
        Self(AbortController::new().expect("the loader has checked for AbortController"))
    }
}
