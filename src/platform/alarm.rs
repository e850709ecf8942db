//! The one way to wait: anything may ring an alarm, and its one waiter then checks what changed.

use std::cell::Cell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use super::time::{Timer, steady_ms};

#[derive(Default)]
pub struct Alarm {
    has_rung: Cell<bool>,
    waker: Cell<Option<Waker>>,
    callback: Option<Box<dyn Fn()>>,
}

impl Alarm {
    pub fn new() -> Rc<Self> {
        Rc::default()
    }

    /// An alarm that calls back instead of waking a task. `callback` must only note something or
    /// ring another alarm.
    pub fn calling(callback: Box<dyn Fn()>) -> Rc<Self> {
        let callback = Some(callback);
        Rc::new(Self {
            callback,
            ..Self::default()
        })
    }

    pub fn ring(&self) {
        self.callback.iter().for_each(|callback| callback());
        self.has_rung.set(true);
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    /// Sets a timer that rings the alarm at `deadline_ms`. Returns `None` for `i64::MAX`, which means
    /// never.
    pub fn ring_at(self: &Rc<Self>, deadline_ms: i64) -> Option<Timer> {
        let alarm = self.clone();
        (deadline_ms < i64::MAX)
            .then(|| Timer::new(deadline_ms - steady_ms(), Box::new(move || alarm.ring())))
    }

    /// Waits for a ring. Returns at once if the alarm has rung since the last wait, so no ring is
    /// missed.
    pub fn wait(&self) -> impl Future<Output = ()> {
        poll_fn(|context| {
            if self.has_rung.take() {
                return Poll::Ready(());
            }
            self.waker.set(Some(context.waker().clone()));
            Poll::Pending
        })
    }

    pub async fn wait_until(self: &Rc<Self>, deadline_ms: i64) {
        let _timer = self.ring_at(deadline_ms);
        self.wait().await;
    }
}
