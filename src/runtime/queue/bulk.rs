//! The calls on any number of jobs, which work in chunks so that no task is long.

use std::ops::Range;
use std::rc::Rc;

use super::Queues;
use crate::engine::limits::{CHUNK_CHILDREN, CHUNK_ITEMS};
use crate::engine::queue::{self, Added, NewJob, Retried, Spec};
use crate::engine::{Error, Ruling, View};
use crate::runtime::commit::{Access, Call, Joined, Operation};

pub struct Add {
    pub spec: Spec,
    all: Rc<[NewJob]>,
    part: Range<usize>,
}

impl Add {
    pub fn jobs(&self) -> &[NewJob] {
        &self.all[self.part.clone()]
    }
}

impl Operation for Add {
    type Reply = Vec<Added>;

    fn decide(&self, view: &mut View) -> Ruling<Vec<Added>> {
        queue::add(view, &self.spec, self.jobs())
    }
}

pub struct RetrySome {
    pub spec: Spec,
    pub delayed: bool,
    pub after: i64,
}

impl Operation for RetrySome {
    type Reply = Retried;

    fn decide(&self, view: &mut View) -> Ruling<Retried> {
        queue::retry_some(view, &self.spec, self.delayed, self.after)
    }
}

pub struct Hurry {
    pub spec: Spec,
    pub after: i64,
}

impl Operation for Hurry {
    type Reply = Retried;

    fn decide(&self, view: &mut View) -> Ruling<Retried> {
        queue::end_backoffs(view, &self.spec, self.after)
    }
}

impl Queues {
    /// Adds every job in one commit, or none.
    pub async fn add(
        &self,
        name: &'static str,
        spec: &Spec,
        jobs: Rc<[NewJob]>,
        joined: Option<&Rc<Joined>>,
    ) -> Result<Vec<Added>, Error> {
        let add = |part| Add {
            spec: spec.clone(),
            all: jobs.clone(),
            part,
        };
        let length = match jobs.iter().any(|job| job.after.is_some()) {
            true => CHUNK_CHILDREN,
            false => CHUNK_ITEMS,
        };
        // A call in chunks needs a transaction of its own.
        if joined.is_some() || jobs.len() <= length {
            let call = Call::of(name, Access::Write, add(0..jobs.len()));
            return self.committer.run_in(joined, call).await;
        }
        let starts = (0..jobs.len()).step_by(length);
        let chunks = starts.map(|start| add(start..jobs.len().min(start + length)));
        let replies = self.committer.run(Call::in_chunks(name, chunks)).await?;
        let mut added = Vec::new();
        for reply in &replies {
            if let Some(chunk) = reply.downcast_ref::<Vec<Added>>() {
                added.extend_from_slice(chunk);
            }
        }
        Ok(added)
    }

    /// Retries all dead jobs, or all `delayed` ones, and counts them.
    pub fn retry_all(
        &self,
        spec: &Spec,
        delayed: bool,
    ) -> impl Future<Output = Result<usize, Error>> {
        self.by_id(Box::new(move |after| {
            let spec = spec.clone();
            Call::of(
                "queue.retryAll",
                Access::Upkeep,
                RetrySome {
                    spec,
                    delayed,
                    after,
                },
            )
        }))
    }

    /// Makes ready the jobs that wait out a backoff.
    pub(super) fn end_backoffs(&self, spec: &Spec) -> impl Future<Output = Result<usize, Error>> {
        self.by_id(Box::new(|after| {
            let spec = spec.clone();
            Call::of("queue.work", Access::Upkeep, Hurry { spec, after })
        }))
    }

    async fn by_id(
        &self,
        chunk_after: Box<dyn Fn(i64) -> Call<Retried> + '_>,
    ) -> Result<usize, Error> {
        let (mut count, mut next) = (0, Some(0));
        while let Some(after) = next {
            let retried = self.committer.run(chunk_after(after)).await?;
            (count, next) = (count + retried.count, retried.last_id);
        }
        Ok(count)
    }
}
