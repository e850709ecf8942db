//! Taking claims and waiting for them: the one loop behind `claim`, `work` and `drain`.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::JsValue;
use web_sys::AbortSignal;

use super::{Access, Call, Claim, Db, Joined};
use crate::engine::batch::{Reply, Rule, rule};
use crate::engine::header::Kind;
use crate::engine::notice::Notice;
use crate::engine::queue::{
    self, Attempt, Declined, Failure, Job, Outcome, Payload, Progress, Spec, Wanted,
};
use crate::engine::{Code, Error, SessionId, Step, Tx};
use crate::host::{Alarm, Listener, time};

#[derive(Clone, Default)]
pub struct Wait {
    pub wait_ms: i64,
    pub signal: Option<AbortSignal>,
}

pub(super) struct Claimer {
    db: Rc<Db>,
    spec: Spec,
    pub alarm: Rc<Alarm>,
    /// Asked when the claim is decided, so that a worker takes no more than it can run then.
    wanted: Rc<dyn Fn() -> Wanted>,
    pub is_trailing: bool,
    pub declined: Rc<RefCell<Declined>>,
    /// The last attempt, less its claims.
    pub last: Attempt,
    last_at_ms: Option<i64>,
    hears_every_change: bool,
}

impl Db {
    /// Fails with a coded error or with the signal's reason.
    pub async fn claim(
        self: &Rc<Self>,
        spec: &Spec,
        wanted: Wanted,
        wait: Wait,
    ) -> Result<Vec<Claim>, JsValue> {
        // Even a claim that is given back at once would have ended its job's deduplication.
        let asked = wait.clone();
        let still_wanted = move || asked.check().map_or(Wanted::First(0), |()| wanted);
        let mut claimer = Claimer::new(self, spec, Alarm::new(), Rc::new(still_wanted));
        let _listener = wait.ring(&claimer.alarm);
        let deadline_ms = time::deadline_ms(wait.wait_ms);
        loop {
            wait.check()?;
            let claims = claimer.attempt().await;
            if let Err(reason) = wait.check() {
                claimer.give_back(claims.unwrap_or_default()).await;
                return Err(reason);
            }
            let claims = claims?;
            if !claims.is_empty() {
                return Ok(claims);
            }
            // A claim by id waits for the job's holder, and for nothing else.
            let may_wait = matches!(wanted, Wanted::First(_)) || claimer.last.refusal.is_some();
            if may_wait && time::steady_ms() < deadline_ms {
                self.check_open()?;
                claimer.wait(deadline_ms).await;
                self.check_open()?;
            } else if !self.probe(claimer.holders()).await? {
                return claimer
                    .last
                    .refusal
                    .map_or(Ok(Vec::new()), |refusal| Err(refusal.into()));
            }
        }
    }

    pub async fn settled(
        self: &Rc<Self>,
        spec: &Spec,
        id: i64,
        wait: Wait,
    ) -> Result<Option<Job>, JsValue> {
        let alarm = Alarm::new();
        let _listener = wait.ring(&alarm);
        self.ring_on(
            Notice::Settled {
                queue: spec.name.to_string(),
                id,
            },
            &alarm,
        );
        loop {
            wait.check()?;
            let job = self.job(spec, id, None).await?;
            if job.as_ref().is_none_or(|job| job.state.is_settled()) {
                return Ok(job);
            }
            self.check_open()?;
            alarm.wait().await;
            self.check_open()?;
        }
    }

    pub async fn job(
        self: &Rc<Self>,
        spec: &Spec,
        id: i64,
        joined: Option<&Rc<Joined>>,
    ) -> Result<Option<Job>, Error> {
        let spec = spec.clone();
        self.caught_up("queue.get", joined, move |tx| queue::get(tx, &spec, id))
            .await
    }

    pub async fn counts(self: &Rc<Self>, spec: &Spec) -> Result<queue::Counts, Error> {
        let spec = spec.clone();
        self.caught_up("queue.counts", None, move |tx| queue::counts(tx, &spec))
            .await
    }

    /// Repeats a queue rule until it has made every due job ready.
    pub async fn caught_up<R: 'static>(
        self: &Rc<Self>,
        name: &'static str,
        joined: Option<&Rc<Joined>>,
        call: impl Fn(&mut Tx) -> Step<Progress<R>> + 'static,
    ) -> Result<R, Error> {
        let rule: Rule = rule(call);
        loop {
            if let Progress::Done(reply) = self
                .run(
                    Call::from_rule(name, Access::MostlyRead, rule.clone()),
                    joined,
                )
                .await?
            {
                return Ok(reply);
            }
        }
    }
}

impl Wait {
    pub(super) fn check(&self) -> Result<(), JsValue> {
        self.signal
            .as_ref()
            .filter(|signal| signal.aborted())
            .map_or(Ok(()), |signal| Err(signal.reason()))
    }

    pub(super) fn ring(&self, alarm: &Rc<Alarm>) -> Option<Listener> {
        self.signal
            .as_ref()
            .map(|signal| alarm.ring_on(signal, "abort"))
    }
}

impl Claimer {
    pub fn new(db: &Rc<Db>, spec: &Spec, alarm: Rc<Alarm>, wanted: Rc<dyn Fn() -> Wanted>) -> Self {
        db.ring_on(
            Notice::Claimable {
                queue: spec.name.to_string(),
            },
            &alarm,
        );
        let (db, spec, last) = (db.clone(), spec.clone(), Attempt::default());
        Self {
            db,
            spec,
            alarm,
            wanted,
            is_trailing: false,
            declined: Rc::default(),
            last,
            last_at_ms: None,
            hears_every_change: false,
        }
    }

    pub fn holders(&self) -> &[SessionId] {
        &self.last.holders
    }

    pub async fn attempt(&mut self) -> Result<Vec<Claim>, Error> {
        loop {
            let Some((attempt, mut claims)) = self.submit().await? else {
                continue;
            };
            attempt
                .holders
                .iter()
                .for_each(|&holder| self.db.watch(holder));
            if attempt.is_paused {
                // The handler that paused the queue released its job for that reason alone.
                self.declined.take();
            }
            (self.last, self.last_at_ms) = (attempt, Some(time::steady_ms()));
            let count = claims.len();
            claims.retain(|claim| self.is_usable(claim));
            if count == 0 || !claims.is_empty() {
                return Ok(claims);
            }
        }
    }

    /// Until another attempt may fare better. It does no IndexedDB work.
    pub async fn wait(&mut self, deadline_ms: i64) {
        if self.last.refusal.is_some() && !std::mem::replace(&mut self.hears_every_change, true) {
            // Any settlement may lift a refusal. One may have been missed, so look once more.
            let name = self.spec.name.to_string();
            return self.db.ring_on(
                Notice::Changed {
                    kind: Kind::Queue,
                    name,
                },
                &self.alarm,
            );
        }
        let retry_ms = self.last.retry_in_ms.zip(self.last_at_ms);
        let retry_ms = retry_ms.map_or(i64::MAX, |(in_ms, at_ms)| at_ms.saturating_add(in_ms));
        self.alarm.wait_until(deadline_ms.min(retry_ms)).await;
    }

    pub async fn give_back(&self, claims: Vec<Claim>) {
        let release = |claim: &Claim| {
            self.db.settle(
                &self.spec,
                claim.hold.ticket,
                Outcome::Release { delay_ms: 0 },
                None,
            )
        };
        for released in claims.iter().map(release).collect::<Vec<_>>() {
            if let Err(error) = released.await {
                self.db.report_unless_passing(&error);
            }
        }
    }

    /// `None` means try again.
    async fn submit(&self) -> Result<Option<(Attempt, Vec<Claim>)>, Error> {
        // Our own steady clock shows how far the queue's has come, whatever the device's says.
        let reached_ms = self.last_at_ms.filter(|_| self.last.retry_in_ms.is_some());
        let reached_ms = reached_ms.map(|at_ms| self.last.clock_ms + time::steady_ms() - at_ms);
        let (spec, wanted) = (self.spec.clone(), self.wanted.clone());
        self.declined.borrow_mut().advance_to(time::steady_ms());
        let declined = self.declined.clone();
        let call = Call::new("queue.claim", Access::Tidy, move |tx| {
            let progress = queue::claim(tx, &spec, wanted(), reached_ms, &declined.borrow())?;
            Ok((tx.session(), progress))
        });
        let (mut request, pending) = call.split();
        request.is_trailing = self.is_trailing;

        // Claims are held from the moment of the commit, so that no revocation can slip past.
        let claims = Rc::new(RefCell::new(Vec::new()));
        let (db, spec, held, on_reply) = (
            self.db.clone(),
            self.spec.clone(),
            claims.clone(),
            request.on_reply.take(),
        );
        request.on_reply = Some(Box::new(move |mut reply: Result<Reply, Error>| {
            let decided = reply.as_mut().ok().and_then(|reply| reply.downcast_mut());
            if let Some::<&mut (SessionId, Progress<Attempt>)>((session, progress)) = decided {
                match progress {
                    Progress::Done(attempt)
                        if *session == db.session_id() && !db.page.has_left() =>
                    {
                        let claimed = std::mem::take(&mut attempt.claims);
                        held.replace(
                            claimed
                                .into_iter()
                                .filter_map(|one| db.hold(&spec, one))
                                .collect(),
                        );
                    }
                    // Claims that committed for a session that has left go back with its others.
                    _ => *progress = Progress::CatchingUp,
                }
            }
            if let Some(on_reply) = on_reply {
                on_reply(reply);
            }
        }));
        self.db.submit(request, None);
        Ok(match pending.await?.1 {
            Progress::Done(attempt) => Some((attempt, claims.take())),
            Progress::CatchingUp => None,
        })
    }

    /// A job whose payload is damaged is made dead, or it would stop the queue.
    fn is_usable(&self, claim: &Claim) -> bool {
        let Err(error) = claim.job.payload.read::<Payload>() else {
            return true;
        };
        let failure = Failure {
            name: Code::Corrupt.as_str().into(),
            message: error.message.clone(),
        };
        let outcome = Outcome::Fail {
            failure,
            retry: false,
            delay_ms: None,
        };
        self.db.settle(&self.spec, claim.hold.ticket, outcome, None);
        self.db.report(&error);
        false
    }
}
