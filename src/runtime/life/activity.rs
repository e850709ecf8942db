//! Counts a handle's calls, workers and handlers that are at work, so that `idle` can wait until there
//! are none.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::platform::Alarm;

#[derive(Default)]
pub struct Activity {
    at_work: Cell<i32>,
    /// How many calls, workers and handlers have ended. The count wraps round, and only its changes
    /// matter.
    ended: Cell<u32>,
    waiters: RefCell<Vec<Rc<Alarm>>>,
}

/// While this guard exists, the call, worker or handler that holds it does not count as being at work.
pub struct Rest<'a>(&'a Activity);

impl Activity {
    pub fn begin(&self) {
        self.count(1);
    }

    pub fn end(&self) {
        self.ended.update(|ended| ended.wrapping_add(1));
        self.count(-1);
    }

    /// Stops counting the caller as at work. Use this for a wait that only another commit, or time, can
    /// end.
    pub fn rest(&self) -> Rest<'_> {
        self.count(-1);
        Rest(self)
    }

    pub fn ended(&self) -> u32 {
        self.ended.get()
    }

    /// Returns whether anything is at work. If so, `alarm` will ring when all work has stopped.
    pub fn is_at_work(&self, alarm: &Rc<Alarm>) -> bool {
        let is_at_work = self.at_work.get() > 0;
        if is_at_work {
            self.waiters.borrow_mut().push(alarm.clone());
        }
        is_at_work
    }

    fn count(&self, change: i32) {
        self.at_work.update(|count| count + change);
        if self.at_work.get() <= 0 {
            self.waiters.take().iter().for_each(|alarm| alarm.ring());
        }
    }
}

impl Drop for Rest<'_> {
    fn drop(&mut self) {
        self.0.count(1);
    }
}
