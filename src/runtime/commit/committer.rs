//! The interface to the commit loop. The rest of the runtime submits calls and controls commits here.

use std::rc::Rc;

use super::backlog::Backlog;
use super::ballast::{self, Ballast};
use super::call::{AnyCall, Call, Pending};
use super::commit_loop::CommitLoop;
use super::compactor::Compactor;
use super::connector::Connector;
use super::decider::{CommitWatcher, Decider};
use super::joined::Joined;
use crate::engine::store::header::{self, Admission};
use crate::engine::{Code, Error};
use crate::platform::error::caused;
use crate::platform::store::{Connection, Loss, Mode, RawTransaction, Transaction};
use crate::runtime::Settings;
use crate::runtime::life::stage::Life;
use crate::runtime::peers::news::News;
use crate::runtime::peers::session::Session;

pub struct Committer {
    pub(super) commit_loop: Rc<CommitLoop>,
}

impl Committer {
    pub(in crate::runtime) fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        news: &Rc<News>,
        connection: Rc<Connection>,
        settings: Settings,
        watcher: Rc<dyn CommitWatcher>,
    ) -> Rc<Self> {
        let busy_timeout_ms = settings.busy_timeout_ms;
        let commit_loop = Rc::new(CommitLoop {
            life: life.clone(),
            session: session.clone(),
            news: news.clone(),
            backlog: Backlog::new(session, busy_timeout_ms),
            connector: Connector::new(life, session, connection),
            decider: Decider::new(life, session, settings, watcher),
            ballast: Ballast::default(),
            compactor: Compactor::default(),
            busy_timeout_ms,
            state: Default::default(),
            loan_alarm: life.events.alarm(),
        });
        Rc::new(Self { commit_loop })
    }

    /// Makes a call in the next group commit.
    pub fn run<R: 'static>(&self, call: Call<R>) -> Pending<R> {
        self.run_in(None, call)
    }

    /// Makes a call in `joined`, or else in the next group commit.
    pub fn run_in<R: 'static>(&self, joined: Option<&Rc<Joined>>, call: Call<R>) -> Pending<R> {
        let (call, pending) = call.split();
        self.submit(joined, call);
        pending
    }

    /// Joins the transaction that a call was given as `tx`.
    pub fn join(&self, raw: &RawTransaction) -> Result<Rc<Joined>, Error> {
        Joined::find_or_serve(raw, &self.commit_loop.session.database_name)
    }

    pub fn store_id(&self) -> String {
        let admission = self.commit_loop.decider.admission.borrow();
        admission
            .as_ref()
            .map(|admission| admission.store_id.clone())
            .unwrap_or_default()
    }

    /// Whether memory, such as a sequence's cache, may answer for the store.
    pub(in crate::runtime) fn is_trusted(&self) -> bool {
        self.commit_loop.decider.is_trusted.get()
    }

    /// Stops memory from answering for the store, and reads the header again.
    pub(in crate::runtime) fn distrust(&self) {
        self.commit_loop.distrust();
    }

    pub(in crate::runtime) fn check_store(&self) -> Pending<()> {
        self.commit_loop.check_store()
    }

    /// Records that the handle has opened. Every later transaction checks the header against
    /// `admission`.
    pub(in crate::runtime) fn admit(&self, admission: Admission, has_ballast: bool) {
        self.commit_loop.decider.admission.replace(Some(admission));
        self.commit_loop.ballast.0.set(match has_ballast {
            true => ballast::State::Stored,
            false => ballast::State::Absent,
        });
    }

    /// Whether this handle must run `onCreate`, or is running it.
    pub(in crate::runtime) fn is_creator(&self) -> bool {
        let admission = self.commit_loop.decider.admission.borrow();
        admission
            .as_ref()
            .is_some_and(|admission| admission.creator.is_some())
    }

    /// Whether the store may name this handle as the one that runs `onCreate`. That is possible while
    /// `open` is under way, because the store records the creator before the handle has its admission.
    pub(in crate::runtime) fn may_be_creator(&self) -> bool {
        self.is_creator() || self.commit_loop.decider.admission.borrow().is_none()
    }

    pub(in crate::runtime) fn end_creation(&self) {
        if let Some(admission) = &mut *self.commit_loop.decider.admission.borrow_mut() {
            admission.creator = None;
        }
    }

    pub(in crate::runtime) fn note_ballast_spent(&self) {
        self.commit_loop.ballast.0.set(ballast::State::Spent);
    }

    pub(in crate::runtime) fn is_in_flight(&self) -> bool {
        !self.commit_loop.connector.is_idle()
    }

    /// Borrows a transaction, which takes its turn like any call. Other calls wait until the loan ends, or the handle does.
    pub(in crate::runtime) fn borrow_transaction(
        &self,
        name: &'static str,
    ) -> Pending<Rc<Transaction>> {
        self.run(Call::borrowing(name))
    }

    /// Waits until the calls that have been made so far have finished.
    pub(in crate::runtime) async fn flush(&self) {
        if self.commit_loop.is_running() {
            _ = self.check_store().await;
        }
    }

    /// Commits a call that reads nothing, at once and ahead of the backlog. A closing page needs this,
    /// because it cannot wait for a read.
    pub(in crate::runtime) fn write_blindly(&self, call: Call<()>) {
        let Ok(transaction) = self.commit_loop.connector.connection.begin(Mode::Write) else {
            return;
        };
        let plan = self
            .commit_loop
            .decider
            .decide_blindly(&transaction, &call.0.chunks);
        if transaction.send(&[], &plan.writes).is_ok() {
            transaction.commit();
        }
    }

    /// Rolls back the transaction in flight, whose calls run again when the page wakes.
    pub(in crate::runtime) fn interrupt(&self) {
        self.commit_loop.connector.interrupt();
    }

    pub(in crate::runtime) fn wake(&self) {
        self.commit_loop.backlog.restart_busy_wait();
        self.distrust();
    }

    pub(in crate::runtime) fn watch_connection(&self) {
        let weak = Rc::downgrade(&self.commit_loop);
        let on_loss = move |loss| {
            weak.upgrade()
                .iter()
                .for_each(|commit_loop| on_loss(commit_loop, loss))
        };
        self.commit_loop
            .connector
            .connection
            .on_loss(Box::new(on_loss));
    }

    pub(in crate::runtime) fn end(&self, error: &Error) {
        let CommitLoop {
            connector, backlog, ..
        } = &*self.commit_loop;
        connector
            .in_flight()
            .inspect(|transaction| _ = transaction.abort(error.clone()));
        connector.connection.disconnect();
        backlog.reject_all(error);
    }

    fn submit(&self, joined: Option<&Rc<Joined>>, call: AnyCall) {
        match joined.filter(|_| self.commit_loop.life.ending().is_none()) {
            // The successor of a wiped store is opened by a transaction that may be queued behind this one.
            Some(_) if self.commit_loop.decider.admission.borrow().is_none() => {
                let message = "The store was wiped a moment ago. Repeat the transaction.";
                call.finish(Err(Error::new(Code::StoreLost, message)));
            }
            Some(joined) => joined.submit(&self.commit_loop, call),
            None => self.commit_loop.submit(call),
        }
    }
}

fn on_loss(commit_loop: &Rc<CommitLoop>, loss: Loss) {
    match loss {
        Loss::Deleted => commit_loop.life.end(header::lost()),
        // Do not reconnect yet: asking the app for its database during an upgrade could block the
        // upgrade.
        Loss::Upgraded => commit_loop.decider.is_trusted.set(false),
        Loss::Closed => {
            let reason = caused(
                Code::Storage,
                "The connection to IndexedDB was lost.",
                "closed".into(),
            );
            commit_loop
                .connector
                .in_flight()
                .inspect(|transaction| transaction.abandon(reason));
            commit_loop.distrust();
        }
    }
}
