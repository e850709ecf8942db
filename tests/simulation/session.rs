//! A tab: its calls, its claims, and workers that sleep unless a notice or a timer wakes them.

use std::collections::BTreeSet;

use counterfoil::engine::SessionId;
use counterfoil::engine::forecast::Forecast;
use counterfoil::engine::limits::TIMER_MS;
use counterfoil::engine::notice::Notice;
use counterfoil::engine::queue::{Attempt, Departure, Ticket};
use counterfoil::engine::stamp::Evidence;

use crate::call::Call;
use crate::queue_calls::{self, QUEUES};
use crate::world::World;

pub struct Session {
    pub id: SessionId,
    pub is_frozen: bool,
    pub forecast: Forecast,
    pub pending: Vec<Call>,
    /// A batch whose outcome the session does not know, and the truth.
    pub doubt: Option<(Evidence, bool)>,
    /// By queue. Some have been taken away without the session's knowing.
    pub claims: Vec<(usize, Ticket)>,
    /// Sessions that it has heard to hold claims.
    pub watched: BTreeSet<SessionId>,
    pub workers: [Worker; 2],
}

#[derive(Default)]
pub enum Worker {
    #[default]
    Awake,
    Claiming,
    Asleep {
        until_ms: Option<i64>,
        /// The queue's clock less the steady one.
        lead_ms: i64,
        /// It lost a notice or the clock jumped, so it may oversleep.
        is_excused: bool,
    },
}

impl Session {
    pub fn start(world: &mut World) -> Self {
        Self {
            id: world.new_value() + 1,
            is_frozen: false,
            forecast: Forecast::default(),
            pending: vec![queue_calls::look_around()],
            doubt: None,
            claims: Vec::new(),
            watched: BTreeSet::new(),
            workers: Default::default(),
        }
    }

    /// Adds the calls that the acting session makes unprompted.
    pub fn plan(world: &mut World) {
        for other in world.session().watched.clone() {
            let departure = match world.living(other).map(|other| other.is_frozen) {
                None => Departure::Died,
                Some(true) if world.one_in(4) => Departure::Silent,
                Some(_) => continue,
            };
            world.session().watched.remove(&other);
            world.submit(queue_calls::recover(other, departure));
        }
        for (queue, ticket) in std::mem::take(&mut world.session().claims) {
            if world.has_faults && world.one_in(2) {
                world.session().claims.push((queue, ticket));
            } else {
                let call = queue_calls::settle(world, queue, ticket);
                world.submit(call);
            }
        }
        for queue in 0..QUEUES.len() {
            let steady_ms = world.steady_ms;
            let worker = &mut world.session().workers[queue];
            if worker.is_due(steady_ms) {
                let reached_ms = match std::mem::replace(worker, Worker::Claiming) {
                    Worker::Asleep { lead_ms, .. } => Some(steady_ms + lead_ms),
                    _ => None,
                };
                let call = queue_calls::work(world, queue, reached_ms);
                world.submit(call);
            }
        }
    }

    pub fn has_work(&self, world: &World) -> bool {
        self.doubt.is_some()
            || !self.pending.is_empty()
            || !self.claims.is_empty()
            || self
                .workers
                .iter()
                .any(|worker| worker.is_due(world.steady_ms))
            || self
                .watched
                .iter()
                .any(|&other| world.living(other).is_none())
    }

    pub fn hear(&mut self, notice: &Notice) {
        match notice {
            Notice::Claimable { queue } => {
                let worker =
                    &mut self.workers[QUEUES.iter().position(|name| name == queue).unwrap()];
                if let Worker::Asleep { .. } = worker {
                    *worker = Worker::Awake;
                }
            }
            Notice::Holding { session } => drop(self.watched.insert(*session)),
            _ => {}
        }
    }

    pub fn excuse_workers(&mut self) {
        for worker in &mut self.workers {
            if let Worker::Asleep { is_excused, .. } = worker {
                *is_excused = true;
            }
        }
    }

    pub fn wake_excused_workers(&mut self) {
        for worker in &mut self.workers {
            if let Worker::Asleep {
                is_excused: true, ..
            } = worker
            {
                *worker = Worker::Awake;
            }
        }
    }

    pub fn next_timer_ms(&self) -> Option<i64> {
        self.workers.iter().filter_map(Worker::timer_ms).min()
    }
}

impl Worker {
    /// Timers are capped only while the clock may jump: draining can span months.
    pub fn after(attempt: &Attempt, world: &World) -> Self {
        let longest_ms = if world.has_faults { TIMER_MS } else { i64::MAX };
        match attempt.claims.is_empty() {
            false => Self::Awake,
            true => Self::Asleep {
                until_ms: attempt
                    .retry_in_ms
                    .map(|wait_ms| world.steady_ms + wait_ms.min(longest_ms)),
                lead_ms: attempt.clock_ms - world.steady_ms,
                is_excused: false,
            },
        }
    }

    pub fn assert_awake_by(&self, claimable_ms: i64) {
        if let Self::Asleep {
            until_ms,
            is_excused: false,
            ..
        } = self
        {
            assert!(
                until_ms.is_some_and(|until_ms| until_ms <= claimable_ms),
                "a job is claimable at {claimable_ms}, and a worker sleeps until {until_ms:?}"
            );
        }
    }

    fn is_due(&self, steady_ms: i64) -> bool {
        matches!(self, Self::Awake)
            || self
                .timer_ms()
                .is_some_and(|until_ms| until_ms <= steady_ms)
    }

    fn timer_ms(&self) -> Option<i64> {
        match self {
            Self::Asleep { until_ms, .. } => *until_ms,
            _ => None,
        }
    }
}
