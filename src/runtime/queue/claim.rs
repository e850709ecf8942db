//! One claim that this session holds, and how far its settling has come.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use crate::engine::Error;
use crate::engine::queue::{Claimed, Job, Settlement, Spec, Ticket};
use crate::platform::{Aborter, Alarm, Signal};

pub struct Claim {
    pub job: Job,
    pub ticket: Ticket,
    pub(super) spec: Spec,
    aborter: Aborter,
    /// Aborts the batch's signal, which happens whenever the signal of any claim in the batch aborts.
    batch_aborter: Option<Rc<Aborter>>,
    /// Rings when the state changes. The claims of a batch share one.
    pub(super) alarm: Rc<Alarm>,
    pub(super) state: RefCell<State>,
    /// A hook, set by a worker, that sees each settlement of this claim and may replace it with another.
    pub(super) review: OnceCell<Box<dyn Fn(Settlement) -> Settlement>>,
    /// The steady time from which the handler's timeout counts, if later than the handler's start.
    pub(super) active_ms: Cell<i64>,
    /// Set when `sender` runs the job. A failure that would be retried then counts as an outage, which
    /// never makes the job dead.
    pub(super) is_sending: Cell<bool>,
    pub(super) steps_begun: RefCell<Vec<Rc<str>>>,
}

pub(super) enum State {
    /// The claim is not being settled. If an earlier settlement failed to commit, `setback` is its
    /// error.
    Held {
        setback: Option<Error>,
    },
    /// This many settlements are on their way, or in a transaction that has not ended.
    Settling(u32),
    Ended(End),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Done,
    Failed,
    Released,
    /// The job went back because the one ahead of it in its batch failed or was released.
    SentBack,
    Lost,
}

impl Claim {
    /// `earlier` is a claim that was taken in the same attempt. In a batch, the new claim shares its
    /// alarm and its batch signal.
    pub(super) fn new(
        spec: &Spec,
        claimed: Claimed,
        is_batch: bool,
        earlier: Option<&Rc<Self>>,
    ) -> Rc<Self> {
        let (batch_aborter, alarm) = match earlier.filter(|_| is_batch) {
            Some(earlier) => (earlier.batch_aborter.clone(), earlier.alarm.clone()),
            None => (is_batch.then(Rc::default), Alarm::new()),
        };
        Rc::new(Self {
            job: claimed.job,
            ticket: claimed.ticket,
            spec: spec.clone(),
            aborter: Aborter::default(),
            batch_aborter,
            alarm,
            state: RefCell::new(State::Held { setback: None }),
            review: OnceCell::new(),
            active_ms: Cell::new(i64::MIN),
            is_sending: Cell::default(),
            steps_begun: RefCell::default(),
        })
    }

    pub fn batch_signal(&self) -> Option<Signal> {
        self.batch_aborter.as_deref().map(Aborter::signal)
    }

    pub(super) fn is(&self, queue: &str, token: i64) -> bool {
        self.ticket.token == token && *self.spec.name == *queue
    }

    /// Whether this claim follows `other` in one group of one batch.
    pub(super) fn is_behind(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.alarm, &other.alarm)
            && self.job.id > other.job.id
            && self.job.group.is_some()
            && self.job.group == other.job.group
    }

    pub fn signal(&self) -> Signal {
        self.aborter.signal()
    }

    pub(super) fn abort(&self, reason: Error) {
        self.aborter.abort(reason.clone().into());
        if let Some(aborter) = &self.batch_aborter {
            aborter.abort(reason.into());
        }
    }

    pub(super) fn end(&self) -> Option<End> {
        match *self.state.borrow() {
            State::Ended(end) => Some(end),
            _ => None,
        }
    }

    pub(super) fn is_settling(&self) -> bool {
        matches!(*self.state.borrow(), State::Settling(_))
    }

    pub(super) fn take_setback(&self) -> Option<Error> {
        match &mut *self.state.borrow_mut() {
            State::Held { setback } => setback.take(),
            _ => None,
        }
    }
}
