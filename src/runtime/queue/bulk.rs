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
        // A chunked call needs a transaction of its own, so with `tx` all jobs are added in one piece.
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
    pub async fn retry_all(&self, spec: &Spec, delayed: bool) -> Result<usize, Error> {
        let chunk_after = |after| RetrySome {
            spec: spec.clone(),
            delayed,
            after,
        };
        self.in_id_order("queue.retryAll", chunk_after).await
    }

    /// Makes ready the jobs that wait out a backoff.
    pub(super) async fn end_backoffs(&self, spec: &Spec) -> Result<usize, Error> {
        let chunk_after = |after| Hurry {
            spec: spec.clone(),
            after,
        };
        self.in_id_order("queue.work", chunk_after).await
    }

    async fn in_id_order<O: Operation<Reply = Retried>>(
        &self,
        name: &'static str,
        chunk_after: impl Fn(i64) -> O,
    ) -> Result<usize, Error> {
        let (mut count, mut next) = (0, Some(0));
        while let Some(after) = next {
            let call = Call::of(name, Access::Upkeep, chunk_after(after));
            let retried = self.committer.run(call).await?;
            (count, next) = (count + retried.count, retried.last_id);
        }
        Ok(count)
    }
}
