//! Calls that may have to be repeated while a queue catches up (as when delayed jobs have fallen due),
//! and waiting for a job to settle.

use std::rc::Rc;

use super::{Queues, Wait};
use crate::engine::limits::{LOOK_AGAIN_MS, WORKER_PAUSE_MS};
use crate::engine::queue::{
    self, Counts, Health, Job, Listing, Page, Progress, Spec, UNTOLD_CHILDREN,
};
use crate::engine::store::notice::Notice;
use crate::engine::{Error, Ruling, View};
use crate::platform::{Alarm, Value, time};
use crate::runtime::commit::{Access, Call, Joined, Operation};

#[derive(Clone)]
pub struct Get {
    pub spec: Spec,
    pub id: i64,
}

impl Operation for Get {
    type Reply = Progress<Option<Job>>;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        queue::get(view, &self.spec, self.id)
    }
}

#[derive(Clone)]
pub struct Count(pub Spec);

impl Operation for Count {
    type Reply = Progress<Counts>;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        queue::counts(view, &self.0)
    }
}

#[derive(Clone)]
pub struct List {
    pub spec: Spec,
    pub listing: Listing,
}

impl Operation for List {
    type Reply = Progress<Page>;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        queue::list(view, &self.spec, &self.listing)
    }
}

#[derive(Clone)]
pub struct CheckHealth(pub Spec);

impl Operation for CheckHealth {
    type Reply = Progress<Health>;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        queue::health(view, &self.0)
    }
}

#[derive(Clone)]
pub struct Retry {
    pub spec: Spec,
    pub id: i64,
}

impl Operation for Retry {
    type Reply = Progress<bool>;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply> {
        queue::retry(view, &self.spec, self.id)
    }
}

impl Queues {
    pub async fn retry(
        &self,
        spec: &Spec,
        id: i64,
        joined: Option<&Rc<Joined>>,
    ) -> Result<bool, Error> {
        let retry = Retry {
            spec: spec.clone(),
            id,
        };
        self.caught_up("queue.retry", Access::Upkeep, joined, retry)
            .await
    }

    pub async fn health(&self, spec: &Spec) -> Result<Health, Error> {
        self.caught_up(
            "queue.health",
            Access::MostlyRead,
            None,
            CheckHealth(spec.clone()),
        )
        .await
    }

    pub fn get(
        &self,
        spec: &Spec,
        id: i64,
        joined: Option<&Rc<Joined>>,
    ) -> impl Future<Output = Result<Option<Job>, Error>> {
        let spec = spec.clone();
        self.caught_up("queue.get", Access::MostlyRead, joined, Get { spec, id })
    }

    pub fn counts(&self, spec: &Spec) -> impl Future<Output = Result<Counts, Error>> {
        self.caught_up(
            "queue.counts",
            Access::MostlyRead,
            None,
            Count(spec.clone()),
        )
    }

    pub async fn list(&self, spec: &Spec, mut listing: Listing) -> Result<Page, Error> {
        let mut jobs = Vec::new();
        loop {
            let list = List {
                spec: spec.clone(),
                listing: listing.clone(),
            };
            let mut page = self
                .caught_up("queue.list", Access::MostlyRead, None, list)
                .await?;
            (listing.after, listing.limit) = (page.next, listing.limit - page.jobs.len());
            jobs.append(&mut page.jobs);
            if page.next.is_none() || listing.limit == 0 {
                return Ok(Page { jobs, ..page });
            }
        }
    }

    /// Fails with a coded error or with the signal's reason.
    pub async fn settled(&self, spec: &Spec, id: i64, wait: Wait) -> Result<Option<Job>, Value> {
        let (alarm, queue) = (Alarm::new(), String::from(&*spec.name));
        let _listener = wait.ring_on_abort(&alarm);
        for id in [id, UNTOLD_CHILDREN] {
            let queue = queue.clone();
            self.life
                .events
                .ring_on(Some(Notice::Settled { queue, id }), &alarm);
        }
        let mut is_first_look = true;
        loop {
            wait.check()?;
            let pause_ms = match self.get(spec, id, None).await {
                Ok(job) if job.as_ref().is_none_or(|job| job.state.is_settled()) => return Ok(job),
                Err(error) if is_first_look || !error.code.may_pass() => return Err(error.into()),
                // Retry soon, because the notice that prompted this read will not come again.
                Err(_) => WORKER_PAUSE_MS,
                Ok(_) => LOOK_AGAIN_MS,
            };
            is_first_look = false;
            self.life.check_open()?;
            let _rest = self.life.activity.rest();
            alarm.wait_until(time::deadline_ms(pause_ms)).await;
            self.life.check_open()?;
        }
    }

    /// Repeats a call until the queue has caught up.
    async fn caught_up<R: 'static>(
        &self,
        name: &'static str,
        access: Access,
        joined: Option<&Rc<Joined>>,
        look: impl Operation<Reply = Progress<R>> + Clone,
    ) -> Result<R, Error> {
        loop {
            let call = Call::of(name, access, look.clone());
            if let Progress::Done(reply) = self.committer.run_in(joined, call).await? {
                return Ok(reply);
            }
        }
    }
}
