//! The way in for calls, and what the rest of the runtime may do to committing.

use std::rc::Rc;

use super::backlog::Backlog;
use super::ballast::{self, Ballast};
use super::call::{AnyCall, Call, Pending};
use super::commit_loop::Pump;
use super::connector::Line;
use super::decider::Decider;
use super::joined::Joined;
use crate::engine::store::header::{self, Admission};
use crate::engine::{Code, Error};
use crate::platform::error::caused;
use crate::platform::store::{Connection, Loss, Mode, RawTransaction, Transaction};
use crate::runtime::Settings;
use crate::runtime::halt::mark_keeper::MarkKeeper;
use crate::runtime::life::stage::Life;
use crate::runtime::peers::news::News;
use crate::runtime::peers::session::Session;

pub struct Committer {
    pub(super) pump: Rc<Pump>,
}

impl Committer {
    pub(in crate::runtime) fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        news: &Rc<News>,
        connection: Rc<Connection>,
        settings: Settings,
    ) -> Rc<Self> {
        let busy_timeout_ms = settings.busy_timeout_ms;
        let pump = Rc::new(Pump {
            life: life.clone(),
            session: session.clone(),
            news: news.clone(),
            backlog: Backlog::new(session, busy_timeout_ms),
            line: Line::new(life, session, connection),
            decider: Decider::new(life, session, settings.trusts_clock),
            ballast: Ballast::default(),
            busy_timeout_ms,
            state: Default::default(),
            loan_alarm: life.events.alarm(),
        });
        Rc::new(Self { pump })
    }

    /// Makes a call in the next group commit.
    pub fn run<R: 'static>(&self, call: Call<R>) -> Pending<R> {
        self.run_in(None, call)
    }

    /// Makes a call in `joined`, or else in the next group commit.
    #[inline(never)]
    pub fn run_in<R: 'static>(&self, joined: Option<&Rc<Joined>>, call: Call<R>) -> Pending<R> {
        let (request, pending) = call.split();
        self.submit(joined, request);
        pending
    }

    /// For a call's `tx`.
    pub fn join(&self, raw: &RawTransaction) -> Result<Rc<Joined>, Error> {
        Joined::find_or_serve(raw, &self.pump.session.database_name)
    }

    pub fn store_id(&self) -> String {
        let admission = self.pump.decider.admission.borrow();
        admission
            .as_ref()
            .map(|admission| admission.store_id.clone())
            .unwrap_or_default()
    }

    /// Whether memory, such as a sequence's cache, may answer for the store.
    pub(in crate::runtime) fn is_trusted(&self) -> bool {
        self.pump.decider.is_trusted.get()
    }

    pub(in crate::runtime) fn mark_keeper(&self) -> &Rc<MarkKeeper> {
        &self.pump.decider.mark_keeper
    }

    /// Stops memory from answering for the store, and reads the header again.
    pub(in crate::runtime) fn distrust(&self) {
        self.pump.distrust();
    }

    pub(in crate::runtime) fn check_store(&self) -> Pending<()> {
        self.pump.check_store()
    }

    /// From now on, every transaction checks the header against `admission`.
    pub(in crate::runtime) fn admit(&self, admission: Admission, has_ballast: bool) {
        self.pump.decider.admission.replace(Some(admission));
        self.pump.ballast.0.set(match has_ballast {
            true => ballast::State::Stored,
            false => ballast::State::Absent,
        });
    }

    /// Whether this handle must run `onCreate`, or is running it.
    pub(in crate::runtime) fn is_creator(&self) -> bool {
        let admission = self.pump.decider.admission.borrow();
        admission
            .as_ref()
            .is_some_and(|admission| admission.creator.is_some())
    }

    /// Before it is admitted, an `open` may already have made itself the creator.
    pub(in crate::runtime) fn may_be_creator(&self) -> bool {
        self.is_creator() || self.pump.decider.admission.borrow().is_none()
    }

    pub(in crate::runtime) fn end_creation(&self) {
        if let Some(admission) = &mut *self.pump.decider.admission.borrow_mut() {
            admission.creator = None;
        }
    }

    pub(in crate::runtime) fn note_ballast_spent(&self) {
        self.pump.ballast.0.set(ballast::State::Spent);
    }

    pub(in crate::runtime) fn is_in_flight(&self) -> bool {
        !self.pump.line.is_idle()
    }

    /// Takes a turn like any call. Other calls wait until the loan ends, or the handle does.
    pub(in crate::runtime) fn borrow_transaction(
        &self,
        name: &'static str,
    ) -> Pending<Rc<Transaction>> {
        self.run(Call::borrowing(name))
    }

    /// Ends after the calls that have been made so far.
    pub(in crate::runtime) async fn flush(&self) {
        if self.pump.is_running() {
            _ = self.check_store().await;
        }
    }

    /// Commits a call that reads nothing, at once and past the backlog, as a closing page must.
    pub(in crate::runtime) fn write_blindly(&self, call: Call<()>) {
        let Ok(transaction) = self.pump.line.connection.begin(Mode::Write) else {
            return;
        };
        let plan = self
            .pump
            .decider
            .decide_blindly(&transaction, &call.0.chunks);
        if transaction.send(&[], &plan.writes).is_ok() {
            transaction.commit();
        }
    }

    /// Rolls back the transaction in flight, whose calls run again when the page wakes.
    pub(in crate::runtime) fn interrupt(&self) {
        self.pump.line.interrupt();
    }

    pub(in crate::runtime) fn wake(&self) {
        self.pump.backlog.restart_busy_wait();
        self.distrust();
    }

    pub(in crate::runtime) fn watch_connection(&self) {
        let weak = Rc::downgrade(&self.pump);
        let on_loss = move |loss| weak.upgrade().iter().for_each(|pump| on_loss(pump, loss));
        self.pump.line.connection.on_loss(Box::new(on_loss));
    }

    pub(in crate::runtime) fn end(&self, error: &Error) {
        let Pump { line, backlog, .. } = &*self.pump;
        line.in_flight()
            .inspect(|transaction| _ = transaction.abort(error.clone()));
        line.connection.disconnect();
        backlog.reject_all(error);
    }

    #[expect(clippy::boxed_local, reason = "its callers hold a box")]
    fn submit(&self, joined: Option<&Rc<Joined>>, request: Box<AnyCall>) {
        match joined.filter(|_| self.pump.life.ending().is_none()) {
            Some(joined) => joined.submit(&self.pump, *request),
            None => self.pump.submit(*request),
        }
    }
}

fn on_loss(pump: &Rc<Pump>, loss: Loss) {
    match loss {
        Loss::Deleted => pump.life.end(header::lost()),
        // Asking the app for its database in the middle of an upgrade could block that upgrade.
        Loss::Upgraded => pump.decider.is_trusted.set(false),
        Loss::Closed => {
            let reason = caused(
                Code::Storage,
                "The connection to IndexedDB was lost.",
                "closed".into(),
            );
            pump.line
                .in_flight()
                .inspect(|transaction| transaction.abandon(reason));
            pump.distrust();
        }
    }
}
