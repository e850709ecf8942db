//! Counts a handle's calls, workers and handlers that are at work, so that `idle` can wait for none.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::platform::Alarm;

#[derive(Default)]
pub struct Activity {
    at_work: Cell<i32>,
    /// How many have ended. The count wraps round, and only its changes matter.
    ended: Cell<u32>,
    waiters: RefCell<Vec<Rc<Alarm>>>,
}

/// While it lives, a call, worker or handler that has begun does not count as being at work.
pub struct Rest<'a>(&'a Activity);

impl Activity {
    pub fn begin(&self) {
        self.count(1);
    }

    pub fn end(&self) {
        self.ended.update(|ended| ended.wrapping_add(1));
        self.count(-1);
    }

    /// Marks a wait that only another commit, or time, can end.
    pub fn rest(&self) -> Rest<'_> {
        self.count(-1);
        Rest(self)
    }

    pub fn ended(&self) -> u32 {
        self.ended.get()
    }

    /// If anything is at work, `alarm` rings once nothing is.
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
