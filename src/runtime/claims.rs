//! The claims that this session holds, and their settling. The store decides whether a claim is
//! valid; this is for aborting signals, and for telling a worker what its handler did.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use web_sys::{AbortController, AbortSignal};

use super::{Access, Call, Db, Joined, Pending};
use crate::engine::notice::Notice;
use crate::engine::queue::{self, Claimed, Job, Outcome, Spec, Ticket};
use crate::engine::{Code, Error};
use crate::host::{self, Alarm};

pub struct Claim {
    pub job: Job,
    pub hold: Rc<Hold>,
}

pub struct Hold {
    pub ticket: Ticket,
    queue: Rc<str>,
    controller: AbortController,
    /// Rings when any of the fields below changes.
    pub(super) alarm: Rc<Alarm>,
    /// Settlements on their way, or in a transaction that has not ended.
    pub(super) settling: Cell<u32>,
    /// Why the latest of them did not commit.
    pub(super) setback: Cell<Option<Error>>,
    pub(super) end: Cell<Option<End>>,
    /// Set by a worker with `requireOnline`.
    pub(super) spares_offline_failure: Cell<bool>,
    /// Set by a worker, to hear that its handler released the job with no delay.
    pub(super) on_release: OnceCell<Box<dyn Fn()>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Done,
    Failed,
    Released,
    Lost,
}

#[derive(Default)]
pub(super) struct Claims {
    held: RefCell<Vec<Rc<Hold>>>,
    /// Heard while our own commit was in flight, perhaps ahead of the claims that they revoke.
    early_revocations: RefCell<Vec<Notice>>,
}

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.held.borrow().is_empty()
    }

    fn find(&self, queue: &str, token: i64) -> Option<Rc<Hold>> {
        self.held
            .borrow()
            .iter()
            .find(|hold| hold.ticket.token == token && *hold.queue == *queue)
            .cloned()
    }

    fn end(&self, hold: &Rc<Hold>, end: End) {
        self.held
            .borrow_mut()
            .retain(|other| !Rc::ptr_eq(other, hold));
        hold.end.set(hold.end.get().or(Some(end)));
        hold.alarm.ring();
    }

    fn lose(&self, hold: &Rc<Hold>, reason: Error) {
        if hold.end.get().is_none() {
            self.end(hold, End::Lost);
            hold.abort(reason);
        }
    }
}

impl Hold {
    pub fn signal(&self) -> AbortSignal {
        self.controller.signal()
    }

    pub(super) fn abort(&self, reason: Error) {
        self.controller.abort_with_reason(&reason.into());
    }
}

impl Db {
    pub fn settle(
        self: &Rc<Self>,
        spec: &Spec,
        ticket: Ticket,
        mut outcome: Outcome,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<()> {
        let hold = self.claims.find(&spec.name, ticket.token);
        if let (Outcome::Release { delay_ms: 0 }, Some(hold)) = (&outcome, &hold) {
            hold.on_release.get().inspect(|on_release| on_release());
        }
        if let Outcome::Fail {
            retry: true,
            delay_ms,
            ..
        } = outcome
            && hold
                .as_ref()
                .is_some_and(|hold| hold.spares_offline_failure.get())
            && !host::is_online()
        {
            outcome = Outcome::Release {
                delay_ms: delay_ms.unwrap_or(0),
            };
        }
        let (name, end) = match outcome {
            Outcome::Complete { .. } => ("claim.complete", End::Done),
            Outcome::Fail { .. } => ("claim.fail", End::Failed),
            Outcome::Release { .. } => ("claim.release", End::Released),
        };
        let spec = spec.clone();
        let mut call = Call::new(name, Access::Tidy, move |tx| {
            queue::settle(tx, &spec, ticket, &outcome)
        });
        if let Some(hold) = hold {
            hold.settling.update(|count| count + 1);
            let db = self.clone();
            call.0.on_end = Some(Box::new(move |ending| {
                db.after_settling(&hold, end, ending)
            }));
        }
        self.run(call, joined)
    }

    /// Whether disposing of a claim has anything to release.
    pub fn is_unsettled(&self, spec: &Spec, ticket: Ticket) -> bool {
        self.claims.find(&spec.name, ticket.token).is_some()
    }

    pub(super) fn hold(&self, spec: &Spec, claimed: Claimed) -> Option<Claim> {
        let hold = Rc::new(Hold {
            ticket: claimed.ticket,
            queue: spec.name.clone(),
            controller: AbortController::new().ok()?,
            alarm: Alarm::new(),
            settling: Cell::default(),
            setback: Cell::default(),
            end: Cell::default(),
            spares_offline_failure: Cell::default(),
            on_release: OnceCell::new(),
        });
        self.claims.held.borrow_mut().push(hold.clone());
        Some(Claim {
            job: claimed.job,
            hold,
        })
    }

    pub(super) fn revoke(&self, notice: &Notice) {
        if self.in_flight.borrow().is_some() {
            self.claims
                .early_revocations
                .borrow_mut()
                .push(notice.clone());
        }
        let Notice::Revoked {
            queue,
            tokens,
            cancelled,
        } = notice
        else {
            return;
        };
        let why = if *cancelled {
            "the job was cancelled"
        } else {
            "this tab went silent"
        };
        for hold in tokens
            .iter()
            .filter_map(|&token| self.claims.find(queue, token))
        {
            self.claims.lose(&hold, hold.ticket.lost(why));
        }
    }

    pub(super) fn apply_early_revocations(&self) {
        self.claims
            .early_revocations
            .take()
            .iter()
            .for_each(|notice| self.revoke(notice));
    }

    /// The claims stay valid, so settlements already made still count.
    pub(super) fn abort_signals(&self, reason: &Error) {
        let held = self.claims.held.borrow().clone();
        held.iter().for_each(|hold| hold.abort(reason.clone()));
    }

    pub(super) fn lose_all_claims(&self, reason: &Error) {
        self.claims
            .held
            .take()
            .iter()
            .for_each(|hold| self.claims.lose(hold, reason.clone()));
    }

    fn after_settling(&self, hold: &Rc<Hold>, end: End, ending: Result<(), Error>) {
        hold.settling.update(|count| count - 1);
        match ending {
            Ok(()) => self.claims.end(hold, end),
            // Behind a settlement that may yet roll back, the claim is not lost for sure.
            Err(error) if error.code == Code::ClaimLost && hold.settling.get() == 0 => {
                self.claims.lose(hold, error)
            }
            Err(error) => hold.setback.set(Some(error)),
        }
        hold.alarm.ring();
    }
}
