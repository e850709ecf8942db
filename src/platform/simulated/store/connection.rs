//! A handle's connection.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use super::database::RawTransaction;
use super::{DATABASE_NAME, Loss, Mode, Transaction};
use crate::engine::{Code, Error};
use crate::platform::Alarm;
use crate::platform::simulated::schedule::{Tab, device, tab};

/// The device has one database.
pub struct Source;

#[derive(Default)]
pub struct Connection {
    is_open: Cell<bool>,
    on_loss: OnceCell<Box<dyn Fn(Loss)>>,
}

#[derive(Default)]
struct Connections(RefCell<Vec<Weak<Connection>>>);

impl Connection {
    pub fn new(_source: Source, _is_strict: bool, _timeout_ms: i64) -> Rc<Self> {
        let connection = Rc::default();
        let all = tab().locals.get::<Connections>();
        all.0.borrow_mut().push(Rc::downgrade(&connection));
        connection
    }

    pub fn twin(&self) -> Rc<Self> {
        Self::new(Source, true, 0)
    }

    /// The device's database is never deleted.
    pub fn forbid_creating(&self) {}

    pub fn on_loss(&self, callback: Box<dyn Fn(Loss)>) {
        self.on_loss.get_or_init(|| callback);
    }

    pub async fn database_name(self: &Rc<Self>) -> Result<String, Error> {
        Ok(DATABASE_NAME.into())
    }

    pub async fn connect(self: &Rc<Self>) -> Result<(), Error> {
        if !self.is_open.get() {
            let alarm = Alarm::new();
            let opened = alarm.clone();
            device().soon(Some(&tab()), Box::new(move || opened.ring()));
            alarm.wait().await;
            self.is_open.set(true);
        }
        Ok(())
    }

    pub fn begin(self: &Rc<Self>, mode: Mode) -> Result<Rc<Transaction>, Error> {
        if !self.is_open.get() {
            return Err(Error::new(Code::Storage, "The connection is closed."));
        }
        Ok(Transaction::new(RawTransaction::begin(
            mode,
            Rc::downgrade(self),
        )))
    }

    pub fn disconnect(&self) {
        self.is_open.set(false);
    }

    pub async fn delete(&self) -> Result<(), Error> {
        Ok(())
    }

    pub(super) fn lose(&self, loss: Loss) {
        self.disconnect();
        self.on_loss.get().inspect(|on_loss| on_loss(loss));
    }
}

/// Ends the tab's handles so that they can be freed. Until a handle ends, its parts keep each other
/// alive.
pub fn end_connections(tab: &Tab) {
    let all = tab.locals.get::<Connections>().0.take();
    all.iter()
        .filter_map(Weak::upgrade)
        .for_each(|connection| connection.lose(Loss::Deleted));
}
