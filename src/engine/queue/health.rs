//! Whether a queue's work is getting through, and if not, why.

use super::limits::SEARCHED_AT_ONCE;
use super::state::root::{Index, Queue};
use super::state::set::Member;
use super::{Pause, Progress, Spec};
use crate::engine::store::kind;
use crate::engine::{Deferred, Ruling, View};

#[derive(Clone)]
pub struct Health {
    pub unfinished: i64,
    pub dead: i64,
    pub oldest: Option<Oldest>,
    pub pause: Option<Pause>,
}

/// The unfinished job that was added first.
#[derive(Clone)]
pub struct Oldest {
    pub id: i64,
    pub created_ms: i64,
    /// The record of the job's last error. It decodes as a `Failure`, and its user's value is the
    /// error's details.
    pub last_error: Option<Deferred>,
}

/// Due jobs are not made ready here, since that changes nothing in the reply and there may be many.
pub fn health(view: &mut View, spec: &Spec) -> Ruling<Progress<Health>> {
    let mut queue = Queue::load(view, spec)?;
    if !queue.tell_more_children()? {
        return queue.save(Progress::CatchingUp);
    }
    let mut oldest = None;
    if let Some(id) = queue.oldest_unfinished()? {
        let (card, error_key) = (queue.card(id)?, queue.job_key(kind::LAST_ERROR, id));
        oldest = Some(Oldest {
            id,
            created_ms: card.created_ms,
            last_error: card.has_error.then(|| queue.view.deferred(error_key)),
        });
    }
    let count = |index| queue.root.set(index).count();
    let health = Health {
        unfinished: count(Index::Kept) - count(Index::Finished),
        dead: count(Index::Dead),
        oldest,
        pause: queue.current_pause(),
    };
    queue.save(Progress::Done(health))
}

impl Queue<'_, '_> {
    /// The id of the oldest unfinished job. Ready jobs are ordered by priority, so the oldest
    /// need not be first in any set. If few finished jobs are kept, this walks all jobs by id
    /// and skips the finished ones. Otherwise it compares the first job of each state, and of
    /// each priority among the ready jobs.
    fn oldest_unfinished(&mut self) -> Ruling<Option<i64>> {
        let finished = self.root.set(Index::Finished).count() as usize;
        if finished <= SEARCHED_AT_ONCE {
            let done = self.members(Index::Done, None, false, finished)?;
            let cancelled = self.members(Index::Cancelled, None, false, finished)?;
            let is_finished = |job| {
                [&done, &cancelled]
                    .iter()
                    .any(|set| set.binary_search(job).is_ok())
            };
            let kept = self.members(Index::Kept, None, false, finished + 1)?;
            return Ok(kept.iter().find(|job| !is_finished(job)).map(|job| job.id));
        }
        let sets = [Index::Delayed, Index::Blocked, Index::Dead];
        let firsts = sets
            .iter()
            .filter_map(|&index| self.root.set(index).first());
        let running = self.root.running.first().map(|running| running.id);
        let mut ids: Vec<_> = firsts.map(|first| first.id).chain(running).collect();
        let mut after = None;
        while let Some(first) = self.members(Index::Ready, after, false, 1)?.pop() {
            ids.push(first.id);
            after = Some(Member {
                id: i64::MAX,
                ..first
            });
        }
        Ok(ids.into_iter().min())
    }
}
