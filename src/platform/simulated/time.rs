//! Clocks and timers.

use std::cell::Cell;
use std::rc::Rc;

use super::schedule::{Turn, device, tab};
use crate::engine::limits::TIMER_MS;

/// The device's clock, which may jump.
pub fn now_ms() -> i64 {
    steady_ms() + device().clock_offset_ms.get()
}

pub fn steady_ms() -> i64 {
    device().steady_ms.get()
}

pub fn deadline_ms(wait_ms: i64) -> i64 {
    steady_ms().saturating_add(wait_ms)
}

/// A timer that is cancelled when dropped, even if it fell due while its tab was frozen.
pub struct Timer {
    turn: Turn,
    is_cancelled: Rc<Cell<bool>>,
}

impl Timer {
    pub fn new(delay_ms: i64, callback: Box<dyn Fn()>) -> Self {
        let (tab, now_ms) = (tab(), steady_ms());
        let due_ms = now_ms + delay_ms.clamp(1, TIMER_MS);
        let due_ms = (due_ms as u64).next_multiple_of(tab.throttle_ms.get().max(1) as u64) as i64;
        let is_cancelled = Rc::new(Cell::new(false));
        let was_cancelled = is_cancelled.clone();
        let fire = move || {
            if !was_cancelled.get() {
                callback();
            }
        };
        let turn = device().after(due_ms - now_ms, Some(&tab), Box::new(fire));
        Self { turn, is_cancelled }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.is_cancelled.set(true);
        device().cancel(self.turn);
    }
}
