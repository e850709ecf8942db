//! `work` and `drain`: claiming as many jobs, or batches, as there are free handlers.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::claim::End;
use super::claimer::Claimer;
use super::connectivity::Connectivity;
use super::permit::Permit;
use super::run::{Run, Slots};
use super::standby::Standby;
use super::{Claim, Queues, Wait};
use crate::engine::Error;
use crate::engine::limits::WORKER_PAUSE_MS;
use crate::engine::queue::{Declined, Settlement, Spec, Wanted};
use crate::platform::task::{self, Returned};
use crate::platform::{self, Alarm, Value, time};

pub struct WorkOptions {
    pub concurrency: usize,
    pub timeout_ms: i64,
    pub requires_online: bool,
    /// The signal in `wait` stops the worker.
    pub wait: Wait,
    pub batching: Option<Batching>,
}

pub struct Batching {
    pub size: usize,
    pub linger_ms: i64,
    /// Picks one job's result out of what the handler returned, or the reason that the job failed.
    pub result_at: fn(&Value, usize) -> Returned,
}

/// Gets one claim, or those of a batch.
pub type Handler = Box<dyn Fn(&[Rc<Claim>]) -> Returned>;

pub struct Worker {
    queues: Rc<Queues>,
    spec: Spec,
    options: WorkOptions,
    handler: Handler,
    alarm: Rc<Alarm>,
    slots: Slots,
    declined: Rc<RefCell<Declined>>,
    /// `None` unless the worker has the option `requireOnline`.
    connectivity: Option<Rc<Connectivity>>,
    /// Handlers that are running, or whose jobs are being settled.
    active: Cell<usize>,
    /// Whether the last handler to finish must wake the worker. This is needed only when draining or
    /// stopping. At other times it would cause a needless look at the queue.
    awaits_handlers: Cell<bool>,
    is_stopping: Cell<bool>,
    /// When the worker stops waiting for a batch to fill, on the steady clock. `i64::MAX` until the
    /// worker finds a job.
    linger_ends_ms: Cell<i64>,
    pub done: Cell<u32>,
    pub failed: Cell<u32>,
}

impl Worker {
    pub fn new(
        queues: &Rc<Queues>,
        spec: &Spec,
        options: WorkOptions,
        handler: Handler,
    ) -> Rc<Self> {
        let alarm = queues.life.events.alarm();
        Rc::new(Self {
            queues: queues.clone(),
            spec: spec.clone(),
            slots: Slots::new(options.concurrency, &alarm),
            connectivity: options.requires_online.then(|| Connectivity::new(&alarm)),
            options,
            handler,
            alarm,
            declined: Rc::default(),
            active: Cell::default(),
            awaits_handlers: Cell::default(),
            is_stopping: Cell::default(),
            linger_ends_ms: Cell::new(i64::MAX),
            done: Cell::default(),
            failed: Cell::default(),
        })
    }

    pub fn stop(&self) {
        self.is_stopping.set(true);
        self.alarm.ring();
    }

    /// Runs the worker, and returns once every job that it started has been settled.
    pub async fn run(self: &Rc<Self>, until_empty: bool) -> Result<(), Value> {
        // `drain` is a call, and so already counts as activity.
        let activity = (!until_empty).then_some(&self.queues.life.activity);
        activity.inspect(|activity| activity.begin());
        self.awaits_handlers.set(until_empty);
        let outcome = self.dispatch(until_empty).await;
        self.awaits_handlers.set(true);
        self.poll_network(false);
        while self.active.get() > 0 {
            self.alarm.wait().await;
        }
        activity.inspect(|activity| activity.end());
        outcome?;
        self.options.wait.check()
    }

    fn should_stop(&self) -> bool {
        self.is_stopping.get() || self.options.wait.check().is_err() || !self.queues.life.is_open()
    }

    fn is_offline(&self) -> bool {
        self.connectivity
            .as_ref()
            .is_some_and(|network| network.is_offline())
    }

    fn poll_network(&self, is_polling: bool) {
        self.connectivity
            .iter()
            .for_each(|network| network.set_polling(is_polling));
    }

    fn capacity(&self) -> usize {
        match self.should_stop() || self.is_offline() {
            true => 0,
            false => self.slots.free(),
        }
    }

    fn wanted(&self) -> Wanted {
        match (self.capacity(), &self.options.batching) {
            (1.., Some(batching)) => Wanted::Batch {
                size: batching.size,
                must_fill: batching.linger_ms > 0 && time::steady_ms() < self.linger_ends_ms.get(),
            },
            (count, _) => Wanted::First(count),
        }
    }

    async fn dispatch(self: &Rc<Self>, until_empty: bool) -> Result<(), Error> {
        let (queues, worker) = (&self.queues, self.clone());
        let wanted = Rc::new(move || worker.wanted());
        let declined = Some(self.declined.clone());
        let mut claimer = Claimer::new(queues, &self.spec, self.alarm.clone(), wanted, declined);
        let standby = queues.standbys.add(&self.spec.name, &self.alarm);
        let _listener = self.options.wait.ring_on_abort(&self.alarm);
        while !self.should_stop() {
            let may_finish = until_empty && self.active.get() == 0;
            if self.capacity() == 0 {
                if may_finish {
                    break;
                }
                standby.step_out();
                self.poll_network(self.is_offline());
                let _rest = queues.life.activity.rest();
                self.alarm.wait().await;
                continue;
            }
            let permit = Rc::new(Permit::new());
            match self.look(&mut claimer, &standby).await {
                Ok(claims) if self.should_stop() => claimer.give_back(claims).await,
                Ok(claims) if !claims.is_empty() => {
                    let size = self
                        .options
                        .batching
                        .as_ref()
                        .map_or(1, |batching| batching.size);
                    claims
                        .chunks(size)
                        .for_each(|jobs| self.start(jobs.to_vec(), permit.clone()))
                }
                Ok(_) if may_finish && !claimer.last.leaves_waiting() => {
                    if !queues.liveness.probe(&claimer.last.holders).await? {
                        break;
                    }
                }
                // The network went away after the check above.
                Ok(_) if self.is_offline() => {}
                Ok(_) => {
                    if !until_empty {
                        standby.line_up();
                    }
                    self.poll_network(claimer.last.retry_in_ms.is_some());
                    let lingers = claimer.last.is_filling.then(|| self.linger_ends_ms.get());
                    claimer.wait(lingers.unwrap_or(i64::MAX)).await;
                }
                Err(error) if until_empty => return Err(error),
                Err(error) => {
                    standby.step_out();
                    queues.life.report_setback(&error);
                    _ = queues
                        .life
                        .wait_for(&self.alarm, WORKER_PAUSE_MS, &|| self.should_stop())
                        .await;
                }
            }
        }
        queues.life.check_open()
    }

    async fn look(
        &self,
        claimer: &mut Claimer,
        standby: &Standby,
    ) -> Result<Vec<Rc<Claim>>, Error> {
        if let Some(network) = self
            .connectivity
            .as_ref()
            .filter(|network| network.is_back())
        {
            // The network is back, so end the jobs' backoffs. `navigator.onLine` stays true on a network
            // with no internet, so jobs may have failed and backed off during the outage.
            self.queues.end_backoffs(&self.spec).await?;
            network.acknowledge();
        }
        let is_awaited = standby.begin_look();
        let claims = claimer.attempt().await?;
        if let Some(batching) = &self.options.batching {
            self.linger_ends_ms
                .update(|ends_ms| match claimer.last.leaves_waiting() {
                    true => ends_ms.min(time::deadline_ms(batching.linger_ms)),
                    false => i64::MAX,
                });
        }
        if is_awaited && claims.is_empty() && !claimer.last.leaves_claimable {
            standby.tell_emptied(claimer.last.retry_in_ms);
        }
        Ok(claims)
    }

    fn start(self: &Rc<Self>, jobs: Vec<Rc<Claim>>, permit: Rc<Permit>) {
        self.queues.life.activity.begin();
        self.slots.take();
        self.active.update(|count| count + 1);
        for claim in &jobs {
            _ = claim.review.set(self.review_of(claim));
        }
        let worker = self.clone();
        task::spawn(async move {
            let Queues {
                life, committer, ..
            } = &*worker.queues;
            permit.renew_if_lapsed(life, committer).await;
            let run = Run {
                life: &worker.queues.life,
                claims: &worker.queues.claims,
                slots: &worker.slots,
                options: &worker.options,
                jobs: &jobs,
                alarm: &jobs[0].alarm,
            };
            run.finish(&*worker.handler).await;
            for claim in &jobs {
                match claim.end() {
                    Some(End::Done) => worker.done.update(|count| count.saturating_add(1)),
                    Some(End::Failed) => worker.failed.update(|count| count.saturating_add(1)),
                    _ => {}
                }
            }
            worker.active.update(|count| count - 1);
            if worker.active.get() == 0 && worker.awaits_handlers.get() {
                worker.alarm.ring();
            }
            worker.queues.life.activity.end();
        });
    }

    /// Makes the hook that sees each settlement of a claim. The hook notes the jobs that the handler
    /// releases, and with `requireOnline` turns a failure while offline into a release.
    fn review_of(&self, claim: &Claim) -> Box<dyn Fn(Settlement) -> Settlement> {
        let (declined, requires_online) = (self.declined.clone(), self.options.requires_online);
        let (id, priority) = (claim.job.id, claim.job.priority);
        Box::new(move |outcome| match outcome {
            Settlement::Release { delay_ms: 0 } => {
                declined
                    .borrow_mut()
                    .note_release(id, priority, time::steady_ms());
                outcome
            }
            Settlement::Fail {
                retry: true,
                delay_ms,
                ..
            } if requires_online && !platform::is_online() => {
                let delay_ms = delay_ms.unwrap_or(0);
                Settlement::Release { delay_ms }
            }
            _ => outcome,
        })
    }
}
