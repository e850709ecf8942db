//! Calls that have not yet entered a transaction, in call order. Only these calls can fail with BUSY, so
//! BUSY always means that nothing was written.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::call::{self, Access, AnyCall, Sharing};
use crate::engine::limits::COHORT_CALLS;
use crate::engine::store::cohort::Rule;
use crate::engine::{Code, Error};
use crate::platform::store::Mode;
use crate::platform::time::{self, Timer};
use crate::runtime::peers::session::Session;

pub(super) struct Backlog {
    session: Rc<Session>,
    busy_timeout_ms: i64,
    calls: RefCell<VecDeque<AnyCall>>,
    /// When one of this handle's cohorts last got the store, or the page last woke, on the steady clock.
    /// The BUSY timeout restarts from this time, because a call that waited behind this handle's own
    /// work, or in a sleeping page, was not being blocked by another transaction.
    progress_ms: Cell<i64>,
    busy_timer: RefCell<Option<Timer>>,
}

impl Backlog {
    pub fn new(session: &Rc<Session>, busy_timeout_ms: i64) -> Rc<Self> {
        Rc::new(Self {
            session: session.clone(),
            busy_timeout_ms,
            calls: RefCell::default(),
            progress_ms: Cell::default(),
            busy_timer: RefCell::default(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.calls.borrow().is_empty()
    }

    pub fn push(self: &Rc<Self>, mut call: AnyCall) {
        call.since_ms = time::steady_ms();
        self.calls.borrow_mut().push_back(call);
        self.watch_for_busy();
    }

    /// Puts calls ahead of the others, to run again.
    pub fn put_back(self: &Rc<Self>, calls: Vec<AnyCall>) {
        for call in calls.into_iter().rev() {
            self.calls.borrow_mut().push_front(call);
        }
        self.watch_for_busy();
    }

    pub fn reject_all(&self, error: &Error) {
        self.busy_timer.take();
        call::reject(self.calls.take(), error);
    }

    pub fn restart_busy_wait(self: &Rc<Self>) {
        self.progress_ms.set(time::steady_ms());
        self.watch_for_busy();
    }

    /// The names of the waiting calls, each once.
    pub fn names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for call in &*self.calls.borrow() {
            if !names.contains(&call.name) {
                names.push(call.name);
            }
        }
        names
    }

    /// The mode of the transaction that the next cohort needs.
    pub fn mode(&self) -> Mode {
        let calls = self.calls.borrow();
        let mut cohort = calls.iter().take(self.cohort_size(Mode::Write));
        match calls.front().map(|call| call.access) {
            Some(Access::Borrow) => Mode::WriteAll,
            Some(Access::Delete) => Mode::Delete,
            _ if cohort.any(|call| call.access.writes()) => Mode::Write,
            _ => Mode::Read,
        }
    }

    /// The first rule of each call that `take_cohort` would take now.
    pub fn rules(&self, mode: Mode) -> Vec<Rule> {
        let (calls, size) = (self.calls.borrow(), self.cohort_size(mode));
        let mut rules = Vec::new();
        for is_trailing in [false, true] {
            for call in calls.iter().take(size) {
                if (call.sharing == Sharing::Trailing) == is_trailing
                    && let Some(chunk) = call.chunks.first()
                {
                    rules.push(chunk.rule.clone());
                }
            }
        }
        rules
    }

    pub fn take_cohort(&self, mode: Mode) -> Vec<AnyCall> {
        self.progress_ms.set(time::steady_ms());
        let (mut cohort, mut trailing) = (Vec::new(), Vec::new());
        for _ in 0..self.cohort_size(mode) {
            match self.calls.borrow_mut().pop_front() {
                Some(call) if call.sharing == Sharing::Trailing => trailing.push(call),
                call => cohort.extend(call),
            }
        }
        cohort.append(&mut trailing);
        cohort
    }

    fn cohort_size(&self, mode: Mode) -> usize {
        let (calls, mut may_write) = (self.calls.borrow(), false);
        for (index, call) in calls.iter().take(COHORT_CALLS).enumerate() {
            let fits = match call.access {
                Access::Read => true,
                Access::Scan => !may_write,
                Access::MostlyRead => mode != Mode::Delete,
                Access::Write | Access::Upkeep => matches!(mode, Mode::Write | Mode::WriteAll),
                Access::Delete => mode != Mode::Read,
                Access::Borrow => mode == Mode::WriteAll,
            };
            if !fits || call.is_alone() {
                return if fits && index == 0 { 1 } else { index };
            }
            may_write |= !matches!(call.access, Access::Read | Access::Scan);
        }
        calls.len().min(COHORT_CALLS)
    }

    /// How much longer the oldest call may wait.
    fn patience_ms(&self) -> Option<i64> {
        let since_ms = self
            .calls
            .borrow()
            .front()?
            .since_ms
            .max(self.progress_ms.get());
        Some(
            self.busy_timeout_ms
                .saturating_sub(time::steady_ms() - since_ms),
        )
    }

    fn watch_for_busy(self: &Rc<Self>) {
        if self.busy_timer.borrow().is_none()
            && let Some(patience_ms) = self.patience_ms()
        {
            let backlog = self.clone();
            let timer = Timer::new(
                patience_ms,
                Box::new(move || backlog.reject_blocked_calls()),
            );
            self.busy_timer.replace(Some(timer));
        }
    }

    fn reject_blocked_calls(self: &Rc<Self>) {
        let _timer = self.busy_timer.take();
        if !self.session.is_awake() {
            return;
        }
        while self
            .patience_ms()
            .is_some_and(|patience_ms| patience_ms <= 0)
        {
            let Some(call) = self.calls.borrow_mut().pop_front() else {
                break;
            };
            let busy = Error::new(
                Code::Busy,
                format!(
                    "{} waited {} ms behind another transaction. Nothing was written, so it is safe to \
                 try again.",
                    call.name, self.busy_timeout_ms
                ),
            );
            call.finish(Err(busy));
        }
        self.watch_for_busy();
    }
}
