//! Whether a handle is open, closing or ended, and the calls that closing waits for.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::activity::Activity;
use super::events::Events;
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::{Code, Error};
use crate::platform::{Alarm, locks, time};

enum Stage {
    Open,
    /// No new call or wait may begin. Those already made still finish.
    Closing,
    /// The handle has ended for good, with CLOSED, STORE_LOST or NEWER_FORMAT.
    Ended(Error),
}

type EndHook = Box<dyn FnOnce(&Error)>;
/// Gets the error that calls now fail with, and whether the handle has ended or is only closing.
type ClosingHook = Box<dyn Fn(&Error, bool)>;

pub struct Life {
    pub events: Events,
    pub(crate) activity: Activity,
    stage: RefCell<Stage>,
    open_calls: Cell<usize>,
    hook: Cell<Option<EndHook>>,
    closing_hook: OnceCell<ClosingHook>,
}

/// A call whose caller still awaits it. `close` waits until it is dropped.
pub struct OpenCall(Rc<Life>);

impl Life {
    pub(crate) fn new() -> Rc<Self> {
        Rc::new(Self {
            events: Events::default(),
            activity: Activity::default(),
            stage: RefCell::new(Stage::Open),
            open_calls: Cell::new(0),
            hook: Cell::new(None),
            closing_hook: OnceCell::new(),
        })
    }

    pub(crate) fn on_end(&self, hook: EndHook) {
        self.hook.set(Some(hook));
    }

    /// Sets a hook that hears when the handle closes or ends. The package uses it to avoid reopening
    /// such a handle after a crash.
    pub fn on_closing(&self, hook: ClosingHook) {
        if let Err(error) = self.check_open() {
            hook(&error, self.ending().is_some());
        }
        self.closing_hook.get_or_init(|| hook);
    }

    /// Fails if the handle is closing or has ended, when no new call or wait may begin.
    pub fn check_open(&self) -> Result<(), Error> {
        match &*self.stage.borrow() {
            Stage::Open => Ok(()),
            Stage::Closing => Err(closed()),
            Stage::Ended(error) => Err(error.clone()),
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(*self.stage.borrow(), Stage::Open)
    }

    pub(crate) fn ending(&self) -> Option<Error> {
        match &*self.stage.borrow() {
            Stage::Ended(error) => Some(error.clone()),
            _ => None,
        }
    }

    pub fn open_call(self: &Rc<Self>) -> OpenCall {
        self.open_calls.update(|count| count + 1);
        self.activity.begin();
        OpenCall(self.clone())
    }

    pub(crate) fn has_open_calls(&self) -> bool {
        self.open_calls.get() > 0
    }

    /// False if the handle was closing or had ended already.
    pub(crate) fn begin_closing(&self) -> bool {
        let was_open = self.is_open();
        if was_open {
            self.stage.replace(Stage::Closing);
            self.tell_closing(&closed(), false);
        }
        was_open
    }

    /// Fails the handle, its calls, its claims and its waiters, for good.
    pub(crate) fn end(&self, error: Error) {
        if self.ending().is_some() {
            return;
        }
        self.stage.replace(Stage::Ended(error.clone()));
        self.tell_closing(&error, false);
        if let Some(hook) = self.hook.take() {
            hook(&error);
        }
        self.events.end(&error);
        self.tell_closing(&error, true);
    }

    fn tell_closing(&self, error: &Error, has_ended: bool) {
        self.closing_hook
            .get()
            .inspect(|hook| hook(error, has_ended));
    }

    /// Reports the failure of background work that will be tried again. BUSY is not reported, because it
    /// is normal for such work.
    pub(crate) fn report_setback(&self, error: &Error) {
        if error.code != Code::Busy && self.is_open() {
            self.events.report(error);
        }
    }

    /// Repeats background work, with pauses, until it succeeds, fails for good, or the handle closes.
    pub(crate) async fn persist(&self, attempt: impl AsyncFn() -> Result<(), Error>) {
        let alarm = self.events.alarm();
        while let Err(error) = attempt().await {
            self.report_setback(&error);
            if !error.code.may_pass()
                || self
                    .wait_for(&alarm, WORKER_PAUSE_MS, &|| false)
                    .await
                    .is_err()
            {
                return;
            }
        }
    }

    /// Takes a lock that only keeps tabs from repeating each other's work. After `wait_ms` it is stolen,
    /// because its holder is stuck and would hold up every later turn too.
    pub(crate) async fn take_lock(
        &self,
        name: &str,
        alarm: &Rc<Alarm>,
        wait_ms: i64,
    ) -> Result<locks::Exclusive, Error> {
        self.check_open()?;
        let lock = locks::Exclusive::request(name, alarm);
        self.wait_for(alarm, wait_ms, &|| lock.is_answered())
            .await?;
        Ok(match lock.is_answered() {
            true => lock,
            false => locks::Exclusive::steal(name, alarm),
        })
    }

    /// Waits until `is_done` is true or `wait_ms` has passed, and fails if the handle closes first.
    /// `alarm` must ring whenever `is_done` may have changed, and on [`Events::ring_all`].
    pub(crate) async fn wait_for(
        &self,
        alarm: &Rc<Alarm>,
        wait_ms: i64,
        is_done: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let deadline_ms = time::deadline_ms(wait_ms);
        while !is_done() && time::steady_ms() < deadline_ms {
            self.check_open()?;
            alarm.wait_until(deadline_ms).await;
        }
        Ok(())
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        let life = &self.0;
        life.open_calls.update(|count| count - 1);
        life.activity.end();
        if !life.is_open() && !life.has_open_calls() {
            life.events.ring_all();
        }
    }
}

pub(crate) fn closed() -> Error {
    Error::new(Code::Closed, "The store has been closed.")
}
