//! The handle's line to the store: its connection, and the one transaction in flight on it.

use std::cell::RefCell;
use std::rc::Rc;

use crate::engine::{Code, Error};
use crate::platform::Alarm;
use crate::platform::store::{Connection, Mode, Transaction};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

enum Traffic {
    None,
    InFlight(Rc<Transaction>),
    /// We aborted the transaction, for a reason that is none of its calls' fault.
    Interrupted,
}

pub(super) struct Line {
    life: Rc<Life>,
    session: Rc<Session>,
    pub connection: Rc<Connection>,
    traffic: RefCell<Traffic>,
    /// Rings when the page wakes or the handle ends.
    alarm: Rc<Alarm>,
}

impl Line {
    pub fn new(life: &Rc<Life>, session: &Rc<Session>, connection: Rc<Connection>) -> Self {
        Self {
            life: life.clone(),
            session: session.clone(),
            connection,
            traffic: RefCell::new(Traffic::None),
            alarm: life.events.alarm(),
        }
    }

    /// Never begins while the page is frozen, when the transaction would block every other tab.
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
                self.traffic.replace(Traffic::InFlight(transaction.clone()));
                return Ok(transaction);
            }
            self.alarm.wait().await;
        }
    }

    /// Says that the transaction in flight has been dealt with.
    pub fn finish(&self) {
        self.traffic.replace(Traffic::None);
    }

    pub fn is_idle(&self) -> bool {
        matches!(*self.traffic.borrow(), Traffic::None)
    }

    pub fn in_flight(&self) -> Option<Rc<Transaction>> {
        match &*self.traffic.borrow() {
            Traffic::InFlight(transaction) => Some(transaction.clone()),
            _ => None,
        }
    }

    pub fn interrupt(&self) {
        let message = "The page was frozen or hidden, so the transaction rolled back.";
        let abort =
            |transaction: Rc<Transaction>| transaction.abort(Error::new(Code::Aborted, message));
        if self.in_flight().is_some_and(abort) {
            self.traffic.replace(Traffic::Interrupted);
        }
    }

    pub fn was_interrupted(&self) -> bool {
        matches!(*self.traffic.borrow(), Traffic::Interrupted)
    }
}
