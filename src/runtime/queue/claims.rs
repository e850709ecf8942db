//! The claims that this session holds, and their settling. The store decides whether a claim is valid.
//! This list only serves to abort the claims' signals, and to tell a worker what its handler did.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::claim::{Claim, End, State};
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::queue::{self, Claimed, Hindrance, Settlement, Spec, Ticket};
use crate::engine::store::notice::Notice;
use crate::engine::{Code, Error, Ruling, View};
use crate::platform::{task, time};
use crate::runtime::commit::{Access, Call, Committer, Joined, Operation, Pending};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::news::News;

pub struct Settle {
    pub spec: Spec,
    pub ticket: Ticket,
    pub outcome: Settlement,
}

impl Operation for Settle {
    type Reply = ();

    fn decide(&self, view: &mut View) -> Ruling<()> {
        queue::settle(view, &self.spec, self.ticket, &self.outcome)
    }
}

pub struct Claims {
    life: Rc<Life>,
    news: Rc<News>,
    pub(super) committer: Rc<Committer>,
    held: RefCell<Vec<Rc<Claim>>>,
    /// Claims whose jobs went back to the queue because an earlier job of their group failed or was
    /// released. Each entry lasts until its batch's handler has ended.
    sent_back: RefCell<Vec<Weak<Claim>>>,
    attempts_under_way: Cell<usize>,
    /// Revocations that arrived during an attempt to claim. They may concern claims that the attempt has
    /// yet to deliver, so they are applied again when it ends.
    early_revocations: RefCell<Vec<Notice>>,
}

impl Claims {
    pub(in crate::runtime) fn new(
        life: &Rc<Life>,
        news: &Rc<News>,
        committer: &Rc<Committer>,
    ) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            news: news.clone(),
            committer: committer.clone(),
            held: RefCell::default(),
            sent_back: RefCell::default(),
            attempts_under_way: Cell::default(),
            early_revocations: RefCell::default(),
        })
    }

    pub fn settle(
        self: &Rc<Self>,
        spec: &Spec,
        ticket: Ticket,
        mut outcome: Settlement,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<()> {
        let claim = self.find(&spec.name, ticket.token);
        if let Some(review) = claim.as_ref().and_then(|claim| claim.review.get()) {
            outcome = review(outcome);
        }
        if claim.as_ref().is_some_and(|claim| claim.is_sending.get())
            && let Settlement::Fail {
                failure,
                details,
                retry: true,
                delay_ms,
            } = outcome
        {
            let by = Hindrance::Outage { delay_ms };
            outcome = Settlement::Hindered {
                failure,
                details,
                by,
            };
        }
        let (name, end) = match outcome {
            Settlement::Complete { .. } => ("claim.complete", End::Done),
            Settlement::Release { .. }
            | Settlement::Hindered {
                by: Hindrance::SignedOut,
                ..
            } => ("claim.release", End::Released),
            _ => ("claim.fail", End::Failed),
        };
        let spec = spec.clone();
        let mut call = Call::of(
            name,
            Access::Upkeep,
            Settle {
                spec,
                ticket,
                outcome,
            },
        );
        if let Some(claim) = claim {
            claim.state.replace_with(|state| match state {
                State::Settling(count) => State::Settling(*count + 1),
                _ => State::Settling(1),
            });
            let claims = self.clone();
            call = call.on_end(move |ending| claims.after_settling(&claim, end, ending));
        }
        self.committer.run_in(joined, call)
    }

    /// Notes that `sender` runs this claim, and with it any batch that the claim is in. The handler's
    /// timeout is put off by the time that the request's body needs.
    pub fn note_sending(&self, spec: &Spec, ticket: Ticket, body_ms: i64) {
        let Some(claim) = self.find(&spec.name, ticket.token) else {
            return;
        };
        claim.active_ms.set(time::deadline_ms(body_ms));
        for other in self.held.borrow().iter() {
            if Rc::ptr_eq(&other.alarm, &claim.alarm) {
                other.is_sending.set(true);
            }
        }
    }

    /// Whether the job went back to the queue with an earlier job of its group. A handler may fail or
    /// release each job of its batch in turn, and must get no error for those that have already gone
    /// back.
    pub fn was_sent_back(&self, spec: &Spec, ticket: Ticket) -> bool {
        let sent_back = self.sent_back.borrow();
        let mut claims = sent_back.iter().filter_map(Weak::upgrade);
        claims.any(|claim| claim.is(&spec.name, ticket.token))
    }

    /// Releases a claim that is still held. A claim that has ended is no error.
    pub async fn dispose(self: &Rc<Self>, spec: &Spec, ticket: Ticket) -> Result<(), Error> {
        let Some(claim) = self
            .find(&spec.name, ticket.token)
            .filter(|_| self.life.is_open())
        else {
            return Ok(());
        };
        match self.settle_for_good(&claim, Settlement::RELEASE).await {
            Err(error) if error.code != Code::ClaimLost => Err(error),
            _ => Ok(()),
        }
    }

    /// Settles a claim that nobody else will settle. The future gives the result of the first try. If
    /// that fails, more tries follow in the background, since the job would otherwise stay running for
    /// as long as this tab lives.
    pub(super) fn settle_for_good(
        self: &Rc<Self>,
        claim: &Rc<Claim>,
        outcome: Settlement,
    ) -> impl Future<Output = Result<(), Error>> + use<> {
        let first = self.settle(&claim.spec, claim.ticket, outcome.clone(), None);
        let (claims, claim) = (self.clone(), claim.clone());
        async move {
            let Err(error) = first.await else {
                return Ok(());
            };
            if claim.end() == Some(End::SentBack) {
                return Ok(());
            }
            task::spawn(async move {
                let alarm = claims.life.events.alarm();
                while claims
                    .life
                    .wait_for(&alarm, WORKER_PAUSE_MS, &|| false)
                    .await
                    .is_ok()
                    && claim.end().is_none()
                {
                    _ = claims
                        .settle(&claim.spec, claim.ticket, outcome.clone(), None)
                        .await;
                }
            });
            Err(error)
        }
    }

    pub(in crate::runtime) fn is_empty(&self) -> bool {
        self.held.borrow().is_empty()
    }

    pub(super) fn begin_attempt(&self) {
        self.attempts_under_way.update(|count| count + 1);
    }

    /// Records the claims that an attempt took. Call this in the task that learns of the commit, so that
    /// no revocation of those claims is missed.
    pub(super) fn end_attempt(
        &self,
        spec: &Spec,
        taken: Vec<Claimed>,
        is_batch: bool,
    ) -> Vec<Rc<Claim>> {
        let mut claims = Vec::new();
        for claimed in taken {
            claims.push(Claim::new(spec, claimed, is_batch, claims.first()));
        }
        self.held.borrow_mut().extend(claims.iter().cloned());
        self.news.is_known_holder.set(!self.is_empty());
        self.attempts_under_way.update(|count| count - 1);
        self.early_revocations
            .take()
            .iter()
            .for_each(|notice| self.revoke(notice));
        claims
    }

    pub(in crate::runtime) fn revoke(&self, notice: &Notice) {
        let Notice::Revoked {
            queue,
            tokens,
            cancelled,
        } = notice
        else {
            return;
        };
        if self.attempts_under_way.get() > 0 {
            self.early_revocations.borrow_mut().push(notice.clone());
        }
        let why = match cancelled {
            true => "the job was cancelled",
            false => "this tab went silent",
        };
        for claim in tokens.iter().filter_map(|&token| self.find(queue, token)) {
            self.lose(&claim, claim.ticket.lost(why));
        }
    }

    /// Tells every handler to stop. The claims stay valid, so settlements already made still count.
    pub(in crate::runtime) fn abort_signals(&self, reason: &Error) {
        let held = self.held.borrow().clone();
        held.iter().for_each(|claim| claim.abort(reason.clone()));
    }

    pub(in crate::runtime) fn lose_all(&self, reason: &Error) {
        self.held
            .take()
            .iter()
            .for_each(|claim| self.lose(claim, reason.clone()));
    }

    pub(super) fn find(&self, queue: &str, token: i64) -> Option<Rc<Claim>> {
        let is_it = |claim: &&Rc<Claim>| claim.is(queue, token);
        self.held.borrow().iter().find(is_it).cloned()
    }

    fn end(&self, claim: &Rc<Claim>, end: End) {
        let mut sent_back = self.sent_back.borrow_mut();
        sent_back.retain(|claim| claim.strong_count() > 0);
        self.held.borrow_mut().retain(|other| {
            let is_sent_back = matches!(end, End::Failed | End::Released) && other.is_behind(claim);
            if is_sent_back {
                other.state.replace(State::Ended(End::SentBack));
                sent_back.push(Rc::downgrade(other));
            }
            !is_sent_back && !Rc::ptr_eq(other, claim)
        });
        self.news.is_known_holder.set(!self.is_empty());
        claim.state.replace(State::Ended(end));
        claim.alarm.ring();
    }

    fn lose(&self, claim: &Rc<Claim>, reason: Error) {
        if claim.end().is_none() {
            self.end(claim, End::Lost);
            claim.abort(reason);
        }
    }

    fn after_settling(&self, claim: &Rc<Claim>, end: End, ending: Result<(), Error>) {
        let State::Settling(count) = *claim.state.borrow() else {
            return;
        };
        match ending {
            Ok(()) => self.end(claim, end),
            // Another settlement is still under way and may yet roll back, so this failure does not
            // prove that the claim is lost.
            Err(_) if count > 1 => drop(claim.state.replace(State::Settling(count - 1))),
            Err(error) if error.code == Code::ClaimLost => self.lose(claim, error),
            Err(error) => drop(claim.state.replace(State::Held {
                setback: Some(error),
            })),
        }
        claim.alarm.ring();
    }
}
