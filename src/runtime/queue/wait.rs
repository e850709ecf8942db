//! How long a caller waits, and the signal that ends its wait.

use std::rc::Rc;

use crate::platform::{Alarm, Listener, Signal, Value};

#[derive(Clone, Default)]
pub struct Wait {
    pub wait_ms: i64,
    pub signal: Option<Signal>,
}

impl Wait {
    /// Fails with the signal's reason.
    pub(super) fn check(&self) -> Result<(), Value> {
        self.signal
            .as_ref()
            .and_then(Signal::reason)
            .map_or(Ok(()), Err)
    }

    pub(super) fn ring_on_abort(&self, alarm: &Rc<Alarm>) -> Option<Listener> {
        let alarm = alarm.clone();
        Some(
            self.signal
                .as_ref()?
                .on_abort(Box::new(move || alarm.ring())),
        )
    }
}
