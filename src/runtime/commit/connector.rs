//! A handle's connection to the store, and the one transaction in flight on it.

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::{Code, Error};
use crate::platform::Alarm;
use crate::platform::store::{Connection, Mode, Transaction};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

enum Progress {
    None,
    InFlight(Rc<Transaction>),
    /// This handle aborted the transaction because the page was frozen or left. No call was at fault.
    Interrupted,
}

pub(super) struct Connector {
    life: Rc<Life>,
    session: Rc<Session>,
    pub connection: Rc<Connection>,
    progress: RefCell<Progress>,
    /// Rings when the page wakes or the handle ends.
    alarm: Rc<Alarm>,
}

impl Connector {
    pub fn new(life: &Rc<Life>, session: &Rc<Session>, connection: Rc<Connection>) -> Self {
        Self {
            life: life.clone(),
            session: session.clone(),
            connection,
            progress: RefCell::new(Progress::None),
            alarm: life.events.alarm(),
        }
    }

    /// Begins a transaction, first waiting for the page to be awake. A transaction in a frozen page
    /// would block every other tab.
    pub async fn begin(&self, mode: Mode) -> Result<Rc<Transaction>, Error> {
        loop {
            if let Some(error) = self.life.ending() {
                return Err(error);
            }
            if self.session.is_awake() {
                self.connection.connect().await?;
            }
            if self.session.is_awake() {
                let transaction = self.connection.begin(mode)?;
                self.progress
                    .replace(Progress::InFlight(transaction.clone()));
                return Ok(transaction);
            }
            self.alarm.wait().await;
        }
    }

    /// Says that the transaction in flight has been dealt with.
    pub fn finish(&self) {
        self.progress.replace(Progress::None);
    }

    pub fn is_idle(&self) -> bool {
        matches!(*self.progress.borrow(), Progress::None)
    }

    pub fn in_flight(&self) -> Option<Rc<Transaction>> {
        match &*self.progress.borrow() {
            Progress::InFlight(transaction) => Some(transaction.clone()),
            _ => None,
        }
    }

    pub fn interrupt(&self) {
        let message = "The page was frozen or hidden, so the transaction rolled back.";
        let abort =
            |transaction: Rc<Transaction>| transaction.abort(Error::new(Code::Aborted, message));
        if self.in_flight().is_some_and(abort) {
            self.progress.replace(Progress::Interrupted);
        }
    }

    pub fn was_interrupted(&self) -> bool {
        matches!(*self.progress.borrow(), Progress::Interrupted)
    }
}
