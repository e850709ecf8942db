//! The handle's session through the life of its page: freezing, leaving and coming back.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Db;
use crate::engine::batch::{Batch, rule};
use crate::engine::queue::{self, Departure};
use crate::engine::{Code, Error, SessionId};
use crate::host::{Listener, task, time};
use crate::session::lifecycle::{self, PageEvent};
use crate::session::{Message, Session, farewell};
use crate::store::Mode;

#[derive(Default)]
pub(super) struct Page {
    pub session_id: Cell<SessionId>,
    session: RefCell<Option<Session>>,
    listeners: RefCell<Vec<Listener>>,
    is_frozen: Cell<bool>,
    is_hidden: Cell<bool>,
    /// Between one session and the next.
    has_left: Cell<bool>,
}

impl Page {
    pub fn is_awake(&self) -> bool {
        !self.is_frozen.get() && !self.has_left()
    }

    pub fn has_left(&self) -> bool {
        self.has_left.get()
    }

    pub fn post(&self, message: &Message) {
        if let Some(session) = &*self.session.borrow() {
            session.channel.post(message);
        }
    }

    pub fn shut(&self) {
        self.session.take();
        self.listeners.take();
    }
}

impl Db {
    pub(super) async fn begin_session(self: &Rc<Self>) {
        let db = self.clone();
        let session = Session::begin(
            &self.database_name,
            Box::new(move |message| db.receive(message)),
        )
        .await;
        // The page may have gone, or come back twice, while the lock was being granted.
        if self.end.get().is_some()
            || self.page.is_hidden.get()
            || self.page.session.borrow().is_some()
        {
            return;
        }
        self.page.session_id.set(session.id);
        self.page.session.replace(Some(session));
        self.page.has_left.set(false);
        if self.page.listeners.borrow().is_empty() {
            let db = self.clone();
            self.page
                .listeners
                .replace(lifecycle::listen(Rc::new(move |event| {
                    db.on_page_event(event)
                })));
        }
    }

    /// Gives up every claim, spending nothing, and goes on under a new id.
    pub(super) fn renew_session(self: &Rc<Self>) {
        self.leave();
        self.rejoin();
    }

    /// Lets the others take back what this session holds, without waiting for anything.
    pub(super) fn say_farewell(&self) {
        let session = self.session_id();
        farewell::note(session);
        let mut batch = Batch::default();
        _ = batch.advance(
            &[rule(move |tx| queue::farewell(tx, session))],
            None,
            &self.env(),
        );
        if let Ok(transaction) = self.connection.begin(Mode::Write)
            && transaction.send(&[], &batch.finish(None).1.writes).is_ok()
        {
            transaction.commit();
        }
        self.page.post(&Message::Left(session));
    }

    fn on_page_event(self: &Rc<Self>, event: PageEvent) {
        match event {
            PageEvent::Freeze => {
                self.page.is_frozen.set(true);
                self.interrupt();
            }
            PageEvent::Resume => {
                self.page.is_frozen.set(false);
                self.wake();
            }
            PageEvent::Hide => {
                self.page.is_hidden.set(true);
                self.leave();
            }
            PageEvent::Show if self.page.is_hidden.replace(false) => self.rejoin(),
            PageEvent::Show => {}
        }
    }

    /// An unfinished transaction in a sleeping page would block every other tab.
    fn interrupt(&self) {
        self.broadcast_gathered();
        let reason = Error::new(
            Code::Aborted,
            "The page was frozen or hidden, so the transaction rolled back.",
        );
        if self
            .in_flight
            .borrow()
            .as_ref()
            .is_some_and(|transaction| transaction.abort(reason))
        {
            self.is_interrupted.set(true);
        }
    }

    /// A page in the back/forward cache would keep its lock, so it gives the lock up first.
    fn leave(&self) {
        if self.page.has_left.replace(true) {
            return;
        }
        self.interrupt();
        if self.may_hold_something() {
            self.say_farewell();
        }
        self.page.session.take();
        self.unwatch_all();
        self.lose_all_claims(&Error::new(
            Code::ClaimLost,
            "The claim was given back when the page was left.",
        ));
    }

    fn rejoin(self: &Rc<Self>) {
        let (db, earlier) = (self.clone(), self.session_id());
        task::spawn(async move {
            db.begin_session().await;
            db.recover_soon(earlier, Departure::Left);
            db.wake();
            if let Err(error) = db.recall_changes().await.and(db.check_sessions().await) {
                db.report_unless_passing(&error);
            }
        });
    }

    fn wake(self: &Rc<Self>) {
        self.backlog.borrow_mut().progress_ms = time::steady_ms();
        self.restart_silence();
        self.distrust();
        self.pump_alarm.ring();
        self.ring_all();
    }
}
