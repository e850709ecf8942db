//! Taking claims and waiting for them: the one loop behind `claim`, `work` and `drain`.

use std::cell::RefCell;
use std::rc::Rc;

use super::run::{fail, give_up};
use super::{Claim, Queues, Wait};
use crate::engine::limits::{LOOK_AGAIN_MS, WORKER_PAUSE_MS};
use crate::engine::queue::{self, Attempt, Declined, Progress, Settlement, Spec, Wanted};
use crate::engine::store::definitions::Kind;
use crate::engine::store::notice::Notice;
use crate::engine::{Error, Ruling, SessionId, View};
use crate::platform::{Alarm, Value, task, time};
use crate::runtime::commit::{Access, Call, Operation};

/// One attempt to claim.
#[derive(Clone)]
pub struct Take {
    pub spec: Spec,
    /// Gives what to claim. It is called only when the rule runs, so that a worker takes no more jobs
    /// than it can run at that moment.
    wanted: Rc<dyn Fn() -> Wanted>,
    pub reached_ms: Option<i64>,
    /// Whether this is a worker's first attempt.
    pub is_starting: bool,
    declined: Rc<RefCell<Declined>>,
}

#[derive(Clone)]
pub struct Taken {
    pub session: SessionId,
    pub wanted: Wanted,
    pub declined: Rc<Vec<i64>>,
    pub progress: Progress<Attempt>,
}

impl Operation for Take {
    type Reply = Taken;

    fn decide(&self, view: &mut View) -> Ruling<Taken> {
        let (wanted, declined) = ((self.wanted)(), self.declined.borrow());
        if self.is_starting {
            queue::hasten_probe(view, &self.spec)?;
        }
        let progress = queue::claim(view, &self.spec, wanted, self.reached_ms, &declined)?;
        Ok(Taken {
            session: view.session(),
            wanted,
            declined: declined.passed_over(),
            progress,
        })
    }
}

pub(super) struct Claimer {
    queues: Rc<Queues>,
    take: Take,
    alarm: Rc<Alarm>,
    /// A worker's claim runs last in its commit, so that it sees the slots that were freed.
    is_trailing: bool,
    /// The last attempt, without its claims.
    pub last: Attempt,
    last_at_ms: Option<i64>,
    /// While this is set, every change to the queue rings `alarm`. It is set only while a claim has been
    /// refused or a batch is filling.
    on_change: Option<Rc<Alarm>>,
}

impl Queues {
    /// Fails with a coded error or with the signal's reason.
    pub async fn claim(
        self: &Rc<Self>,
        spec: &Spec,
        wanted: Wanted,
        wait: Wait,
    ) -> Result<Vec<Rc<Claim>>, Value> {
        // Claim nothing once the caller has aborted. Even a claim that is given back at once would end
        // its job's deduplication.
        let asked = wait.clone();
        let still_wanted = move || asked.check().map_or(Wanted::First(0), |()| wanted);
        let (alarm, queue) = (Alarm::new(), String::from(&*spec.name));
        self.life
            .events
            .ring_on(Some(Notice::Claimable { queue }), &alarm);
        let _listener = wait.ring_on_abort(&alarm);
        let mut claimer = Claimer::new(self, spec, alarm, Rc::new(still_wanted), None);
        let deadline_ms = time::deadline_ms(wait.wait_ms);
        loop {
            wait.check()?;
            let claims = claimer.attempt().await;
            if let Err(reason) = wait.check() {
                claimer.give_back(claims.unwrap_or_default()).await;
                return Err(reason);
            }
            let may_wait = time::steady_ms() < deadline_ms;
            let next_look_ms = match claims {
                Ok(claims) if !claims.is_empty() => return Ok(claims),
                Ok(_) => deadline_ms,
                // Only a failure of the first attempt goes to the caller. Later attempts are made on the
                // runtime's own initiative, so a passing failure is retried.
                Err(error) if may_wait && claimer.last_at_ms.is_some() && error.code.may_pass() => {
                    deadline_ms.min(time::deadline_ms(WORKER_PAUSE_MS))
                }
                Err(error) => return Err(error.into()),
            };
            // A claim by id waits only if it was refused, as when another claim holds the job.
            if may_wait && (matches!(wanted, Wanted::First(_)) || claimer.last.refusal.is_some()) {
                self.life.check_open()?;
                claimer.wait(next_look_ms).await;
                self.life.check_open()?;
            } else if !self.liveness.probe(&claimer.last.holders).await? {
                return claimer
                    .last
                    .refusal
                    .map_or(Ok(Vec::new()), |refusal| Err(refusal.into()));
            }
        }
    }
}

impl Claimer {
    /// Only a worker passes `declined`: the jobs that its handler keeps releasing.
    pub fn new(
        queues: &Rc<Queues>,
        spec: &Spec,
        alarm: Rc<Alarm>,
        wanted: Rc<dyn Fn() -> Wanted>,
        declined: Option<Rc<RefCell<Declined>>>,
    ) -> Self {
        Self {
            queues: queues.clone(),
            is_trailing: declined.is_some(),
            take: Take {
                spec: spec.clone(),
                wanted,
                reached_ms: None,
                is_starting: declined.is_some(),
                declined: declined.unwrap_or_default(),
            },
            alarm,
            last: Attempt::default(),
            last_at_ms: None,
            on_change: None,
        }
    }

    pub async fn attempt(&mut self) -> Result<Vec<Rc<Claim>>, Error> {
        loop {
            let Some((attempt, mut claims)) = self.submit().await? else {
                continue;
            };
            self.take.is_starting = false;
            attempt
                .holders
                .iter()
                .for_each(|&holder| self.queues.liveness.watch(holder));
            if attempt.is_paused {
                // Forget the declined jobs: a handler that paused the queue released its job only
                // because of the pause.
                self.take.declined.take();
            }
            (self.last, self.last_at_ms) = (attempt, Some(time::steady_ms()));
            let (count, mut damaged) = (claims.len(), Vec::<Rc<Claim>>::new());
            claims.retain(|claim| {
                if damaged.iter().any(|ahead| claim.is_behind(ahead)) {
                    return false;
                }
                let is_usable = self.is_usable(claim);
                damaged.extend((!is_usable).then(|| claim.clone()));
                is_usable
            });
            if count == 0 || !claims.is_empty() {
                return Ok(claims);
            }
        }
    }

    /// Waits, with no IndexedDB work, until another attempt may fare better or a wake-up may have been lost.
    pub async fn wait(&mut self, deadline_ms: i64) {
        if self.last.refusal.is_none() && !self.last.is_filling {
            self.on_change = None;
        } else if self.on_change.is_none() {
            // Listen for every change: any settlement may lift a refusal, and a job that joins a group
            // may fill a batch without waking any worker. A change may already have been missed, so
            // return and let the caller look again.
            let alarm = self.alarm.clone();
            let on_change = Alarm::calling(Box::new(move || alarm.ring()));
            let (kind, name) = (Kind::Queue, String::from(&*self.take.spec.name));
            let events = &self.queues.life.events;
            events.ring_on(Some(Notice::Changed { kind, name }), &on_change);
            self.on_change = Some(on_change);
            return;
        }
        let retry_ms = self.last.retry_in_ms.zip(self.last_at_ms);
        let retry_ms = retry_ms.map_or(i64::MAX, |(in_ms, at_ms)| at_ms.saturating_add(in_ms));
        let rest_ends_ms = self
            .take
            .declined
            .borrow()
            .rest_ends_ms()
            .unwrap_or(i64::MAX);
        let ends_ms = [deadline_ms, retry_ms, rest_ends_ms];
        let end_ms = ends_ms
            .into_iter()
            .fold(time::deadline_ms(LOOK_AGAIN_MS), i64::min);
        // Waiting for a batch to fill counts as work, because there are jobs to run and `idle` must wait
        // for them.
        let _rest = (!self.last.is_filling).then(|| self.queues.life.activity.rest());
        self.alarm.wait_until(end_ms).await;
    }

    pub async fn give_back(&self, claims: Vec<Rc<Claim>>) {
        let release = |claim| {
            self.queues
                .claims
                .settle_for_good(claim, Settlement::RELEASE)
        };
        for released in claims.iter().map(release).collect::<Vec<_>>() {
            if let Err(error) = released.await {
                self.queues.life.report_setback(&error);
            }
        }
    }

    /// Makes one attempt. `None` means that the queue is catching up, and the caller must try again.
    async fn submit(&mut self) -> Result<Option<(Attempt, Vec<Rc<Claim>>)>, Error> {
        // Work out the queue's time from the steady clock, which is right even if the device's clock has
        // been changed.
        let reached_ms = self.last_at_ms.filter(|_| self.last.retry_in_ms.is_some());
        self.take.reached_ms =
            reached_ms.map(|at_ms| self.last.clock_ms + time::steady_ms() - at_ms);
        self.take
            .declined
            .borrow_mut()
            .advance_to(time::steady_ms());

        let claims = Rc::new(RefCell::new(Vec::new()));
        let (queues, spec, held) = (self.queues.clone(), self.take.spec.clone(), claims.clone());
        let hold = move |taken: Option<&mut Taken>| {
            let is_batch = matches!(
                taken,
                Some(Taken {
                    wanted: Wanted::Batch { .. },
                    ..
                })
            );
            let claimed = match taken {
                // The session that took these claims has left. Recovering that session gives them back,
                // so ignore them and try again.
                Some(taken)
                    if taken.session != queues.session.id() || queues.session.has_left() =>
                {
                    taken.progress = Progress::CatchingUp;
                    Vec::new()
                }
                Some(Taken {
                    progress: Progress::Done(attempt),
                    ..
                }) => std::mem::take(&mut attempt.claims),
                _ => Vec::new(),
            };
            held.replace(queues.claims.end_attempt(&spec, claimed, is_batch));
        };
        let mut call = Call::of("queue.claim", Access::Upkeep, self.take.clone()).on_reply(hold);
        if self.is_trailing {
            call = call.trailing();
        }
        self.queues.claims.begin_attempt();
        Ok(match self.queues.committer.run(call).await?.progress {
            Progress::Done(attempt) => Some((attempt, claims.take())),
            Progress::CatchingUp => None,
        })
    }

    /// Checks a claimed job for damage, and settles it if it cannot be run. A job with damaged payload,
    /// progress or inputs is made dead, or it would stop the queue. A job that the browser only failed
    /// to read is tried again after its backoff.
    fn is_usable(&self, claim: &Rc<Claim>) -> bool {
        let Some(error) = claim.job.damage() else {
            return true;
        };
        let failure = match give_up(&error) {
            Settlement::GiveUp(failure) if claim.job.may_read_later() => fail(failure),
            given_up => given_up,
        };
        let buried = self.queues.claims.settle_for_good(claim, failure);
        task::spawn(async move { _ = buried.await });
        self.queues.life.events.report(&error);
        false
    }
}
