//! Abort signals.

use std::cell::OnceCell;
use std::rc::Rc;

use super::page::Listeners;
use super::{Listener, Value};

#[derive(Clone, Default)]
pub struct Signal(Rc<(OnceCell<Value>, Listeners<()>)>);

#[derive(Default)]
pub struct Aborter(Signal);

impl Signal {
    /// `None` until it aborts.
    pub fn reason(&self) -> Option<Value> {
        self.0.0.get().cloned()
    }

    pub fn on_abort(&self, callback: Box<dyn Fn()>) -> Listener {
        self.0.1.add(Box::new(move |()| callback()))
    }
}

impl Aborter {
    pub fn signal(&self) -> Signal {
        self.0.clone()
    }

    pub fn abort(&self, reason: Value) {
        let (slot, listeners) = &*self.0.0;
        if slot.set(reason).is_ok() {
            listeners.dispatch(());
        }
    }
}
