//! What the simulator does to the device and its tabs.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::schedule::{self, device};
pub use super::schedule::{Tab, trace};
pub use super::store::{Landed, Observed, begin_for_app, records, take_landed};
use super::{locks, page, store};
use crate::platform::PageEvent;

/// The odds of each fault, as one in so many. Zero is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub lost_message: u32,
    pub failed_request: u32,
    pub full_disk: u32,
    /// The connection is lost after `commit()` has been called, and the transaction may or may not land.
    pub lost_connection: u32,
    /// The tab dies once `commit()` has been called: before `complete`, or just after.
    pub death_at_commit: u32,
}

/// Starts a new simulated device with an empty store. Kill the old tabs first, or they are never freed.
pub fn reset(seed: u64, has_web_locks: bool) {
    schedule::replace_device(seed);
    locks::set_available(has_web_locks);
}

pub fn set_faults(faults: Faults) {
    device().faults.set(faults);
}

/// How often each fault has struck since this was last asked.
pub fn take_tally() -> BTreeMap<&'static str, u64> {
    device().tally.take()
}

/// Runs the next event. If none is due by `until_ms`, moves the clock to that time and returns false.
pub fn step(until_ms: i64) -> bool {
    device().step(until_ms)
}

/// Changes the device's clock, and not the steady one.
pub fn move_clock(by_ms: i64) {
    device()
        .clock_offset_ms
        .update(|offset_ms| offset_ms + by_ms);
}

pub fn set_online(is_online: bool, tabs: &[Rc<Tab>]) {
    page::set_online(is_online, tabs);
}

/// Makes a page, or a worker if `is_page` is false. A worker gets no page events and has no
/// `localStorage`.
pub fn new_tab(id: u64, is_page: bool) -> Rc<Tab> {
    Rc::new(Tab {
        id,
        is_page,
        ..Tab::default()
    })
}

impl Tab {
    /// Runs `action` in this tab now, with the microtasks that follow from it.
    pub fn run<R>(self: &Rc<Self>, action: impl FnOnce() -> R) -> R {
        device().run_in(self, action)
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead.get()
    }

    pub fn is_frozen(&self) -> bool {
        self.is_frozen.get()
    }

    pub fn dispatch(self: &Rc<Self>, event: PageEvent) {
        trace(Some(self), || format!("{event:?}"));
        self.run(|| self.page.dispatch(event));
    }

    /// Stops the tab's event loop. A page gets the `freeze` event first, and a worker gets no warning.
    pub fn freeze(self: &Rc<Self>) {
        self.dispatch(PageEvent::Freeze);
        self.is_frozen.set(true);
    }

    pub fn resume(self: &Rc<Self>) {
        self.is_frozen.set(false);
        self.dispatch(PageEvent::Resume);
        self.held
            .take()
            .into_iter()
            .for_each(|action| self.run(action));
    }

    /// Makes the tab's timers fire only on multiples of `period_ms`. Zero turns throttling off.
    pub fn throttle(&self, period_ms: i64) {
        self.throttle_ms.set(period_ms);
    }

    /// Ends the tab with no warning, as a crash does.
    pub fn kill(self: &Rc<Self>) {
        if self.is_dead.replace(true) {
            return;
        }
        trace(Some(self), || "dies".into());
        locks::release_all(self);
        store::abandon_transactions(self);
        // Run in the tab once more, only to free its memory. Code in a dead tab has no effect outside
        // it.
        self.run(|| {
            store::end_connections(self);
            self.tasks.clear();
            self.held.take();
            self.locals.clear();
        });
    }
}
