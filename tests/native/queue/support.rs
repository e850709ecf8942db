//! A queue on a store in memory.

use std::rc::Rc;

pub use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, *};
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::memory::{MemoryStore, spilled};
use counterfoil::engine::{Deferred, Error, Key, Opaque, Record, Ruling, SessionId, View};

use crate::support::store;

pub const HOUR_MS: i64 = 3_600_000;
pub const COMPLETE: Settlement = Settlement::Complete { result: None };

pub struct Jobs {
    pub store: MemoryStore,
    pub spec: Spec,
}

pub fn plain() -> NewJob {
    carrying("payload")
}

pub fn carrying(text: &'static str) -> NewJob {
    NewJob {
        value: Some(Rc::new(text)),
        ..NewJob::default()
    }
}

pub fn ranked(priority: i64) -> NewJob {
    NewJob {
        priority,
        ..plain()
    }
}

pub fn delayed(delay: Delay) -> NewJob {
    NewJob { delay, ..plain() }
}

pub fn grouped(group: &str, priority: i64) -> NewJob {
    NewJob {
        group: Some(group.into()),
        ..ranked(priority)
    }
}

/// A job that waits for those of the queue "outbox".
pub fn child_of(ids: &[i64]) -> NewJob {
    let parent = |&id| Parent {
        queue: "outbox".into(),
        id,
    };
    NewJob {
        after: Some(ids.iter().map(parent).collect()),
        ..plain()
    }
}

pub fn value(text: &'static str) -> Option<Opaque> {
    Some(Rc::new(text))
}

pub fn giving(result: &'static str) -> Settlement {
    Settlement::Complete {
        result: value(result),
    }
}

pub fn failure(retry: bool, delay_ms: Option<i64>) -> Settlement {
    let failure = Failure {
        name: "Error".into(),
        message: "The server is down.".into(),
    };
    Settlement::Fail {
        failure,
        details: None,
        retry,
        delay_ms,
    }
}

pub fn hindered(by: Hindrance) -> Settlement {
    let failure = Failure {
        name: "Error".into(),
        message: "The server turned it away.".into(),
    };
    Settlement::Hindered {
        failure,
        details: None,
        by,
    }
}

/// The user's value beside a record.
pub fn text<T: Record>(deferred: &Deferred) -> &'static str {
    *deferred.read::<T>().unwrap().1.unwrap().downcast().unwrap()
}

pub fn payload_text(job: &Job) -> &'static str {
    *job.payload
        .read()
        .unwrap()
        .value
        .unwrap()
        .downcast()
        .unwrap()
}

pub fn ids(jobs: &[Job]) -> Vec<i64> {
    jobs.iter().map(|job| job.id).collect()
}

impl Jobs {
    pub fn of(jobs: &[NewJob]) -> Self {
        Self::with(|_| {}, jobs)
    }

    pub fn with(set_options: impl Fn(&mut OptionsPatch), jobs: &[NewJob]) -> Self {
        let mut patch = OptionsPatch::default();
        set_options(&mut patch);
        let mut queue = Self {
            store: store(),
            spec: Spec::new("outbox", patch),
        };
        queue.add(jobs);
        queue
    }

    pub fn rule<R: 'static>(&self, call: impl Fn(&mut View, &Spec) -> Ruling<R> + 'static) -> Rule {
        let spec = self.spec.clone();
        rule(move |view| call(view, &spec))
    }

    pub fn run<R: 'static>(
        &mut self,
        call: impl Fn(&mut View, &Spec) -> Ruling<R> + 'static,
    ) -> Result<R, Error> {
        let spec = self.spec.clone();
        self.store.run(move |view| call(view, &spec))
    }

    /// Repeats a call until it has caught up with the jobs that fell due.
    pub fn caught_up<R: 'static>(
        &mut self,
        call: impl Fn(&mut View, &Spec) -> Ruling<Progress<R>> + Clone + 'static,
    ) -> R {
        for _ in 0..1_000 {
            if let Progress::Done(reply) = self.run(call.clone()).unwrap() {
                return reply;
            }
        }
        panic!("the queue never caught up");
    }

    pub fn add(&mut self, jobs: &[NewJob]) -> Vec<Added> {
        let jobs = jobs.to_vec();
        self.run(move |view, spec| queue::add(view, spec, &jobs))
            .unwrap()
    }

    pub fn attempt(&mut self, wanted: Wanted) -> Attempt {
        self.caught_up(move |view, spec| claim(view, spec, wanted, None, &Default::default()))
    }

    pub fn claim(&mut self, count: usize) -> Vec<Ticket> {
        let claims = self.attempt(Wanted::First(count)).claims;
        claims.iter().map(|claim| claim.ticket).collect()
    }

    #[track_caller]
    pub fn expect_claim(&mut self, id: i64) -> Ticket {
        let ticket = self.claim(1).pop();
        assert_eq!(ticket.map(|ticket| ticket.id), Some(id));
        ticket.unwrap()
    }

    /// Asserts that nothing can be claimed, and gives how long until that may change.
    #[track_caller]
    pub fn wait_ms(&mut self) -> Option<i64> {
        let attempt = self.attempt(Wanted::First(1));
        assert_eq!(attempt.claims.first().map(|claim| claim.job.id), None);
        attempt.retry_in_ms
    }

    pub fn settle(&mut self, ticket: Ticket, outcome: Settlement) -> Result<(), Error> {
        self.run(move |view, spec| settle(view, spec, ticket, &outcome))
    }

    /// Claims the next job, which must be `id`, and settles it.
    #[track_caller]
    pub fn work(&mut self, id: i64, outcome: Settlement) {
        let ticket = self.expect_claim(id);
        self.settle(ticket, outcome).unwrap();
    }

    pub fn batch(&mut self, size: usize) -> Vec<Ticket> {
        let must_fill = false;
        let claims = self.attempt(Wanted::Batch { size, must_fill }).claims;
        claims.iter().map(|claim| claim.ticket).collect()
    }

    /// Turns to another queue of the store, or to the same one with other options.
    pub fn switch(&mut self, name: &str, set_options: impl Fn(&mut OptionsPatch)) -> &mut Self {
        let mut patch = OptionsPatch::default();
        set_options(&mut patch);
        self.spec = Spec::new(name, patch);
        self
    }

    pub fn try_add(&mut self, job: NewJob) -> Result<Vec<Added>, Error> {
        self.run(move |view, spec| queue::add(view, spec, std::slice::from_ref(&job)))
    }

    pub fn update(&mut self, id: i64, changes: Changes) -> Result<bool, Error> {
        self.run(move |view, spec| update(view, spec, id, &changes))
    }

    /// Completes up to `count` jobs together, and gives their ids.
    pub fn complete(&mut self, count: usize) -> Vec<i64> {
        let tickets = self.claim(count);
        let ids = tickets.iter().map(|ticket| ticket.id).collect();
        self.run(move |view, spec| {
            tickets
                .iter()
                .try_for_each(|&ticket| settle(view, spec, ticket, &COMPLETE))
        })
        .unwrap();
        ids
    }

    /// Completes jobs one at a time until none is ready, and gives their order.
    pub fn drain(&mut self) -> Vec<i64> {
        std::iter::from_fn(|| self.complete(1).pop())
            .take(10_000)
            .collect()
    }

    pub fn get(&mut self, id: i64) -> Option<Job> {
        self.caught_up(move |view, spec| get(view, spec, id))
    }

    pub fn counts(&mut self) -> Counts {
        self.caught_up(counts)
    }

    pub fn health(&mut self) -> Health {
        self.caught_up(health)
    }

    pub fn list(&mut self, state: Option<JobState>) -> Vec<Job> {
        let listing = Listing {
            state,
            limit: 10_000,
            ..Listing::default()
        };
        self.caught_up(move |view, spec| list(view, spec, &listing))
            .jobs
    }

    /// Those of all kept jobs, by id.
    pub fn states(&mut self) -> Vec<JobState> {
        self.list(None).iter().map(|job| job.state).collect()
    }

    pub fn retry(&mut self, id: i64) -> bool {
        self.caught_up(move |view, spec| retry(view, spec, id))
    }

    pub fn cancel(&mut self, id: i64) -> bool {
        self.run(move |view, spec| cancel(view, spec, id)).unwrap()
    }

    pub fn pause(&mut self, for_ms: Option<i64>) {
        self.run(move |view, spec| pause(view, spec, for_ms))
            .unwrap();
    }

    pub fn recover(&mut self, session: SessionId, departure: Departure) {
        self.store
            .run(move |view| recover(view, session, departure))
            .unwrap();
    }

    pub fn records(&self, kind: &str) -> usize {
        spilled(&self.store.records)
            .range(Key::new(kind)..Key::new(kind).end())
            .count()
    }
}
