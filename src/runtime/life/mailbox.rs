//! One value, handed from one task to another.

use std::cell::RefCell;
use std::rc::Rc;

use crate::platform::Alarm;

pub(crate) struct Mailbox<T> {
    value: RefCell<Option<T>>,
    alarm: Rc<Alarm>,
}

impl<T> Mailbox<T> {
    /// `alarm` rings when the value comes.
    pub fn new(alarm: Rc<Alarm>) -> Rc<Self> {
        Rc::new(Self {
            value: RefCell::new(None),
            alarm,
        })
    }

    pub fn put(&self, value: T) {
        self.value.replace(Some(value));
        self.alarm.ring();
    }

    pub fn is_full(&self) -> bool {
        self.value.borrow().is_some()
    }

    pub fn take(&self) -> Option<T> {
        self.value.take()
    }

    pub async fn receive(self: Rc<Self>) -> T {
        loop {
            match self.take() {
                Some(value) => return value,
                None => self.alarm.wait().await,
            }
        }
    }
}
