//! What an operator does to a queue: retry, cancel, pause.

use super::Spec;
use super::job::{Due, JobState, Row};
use super::root::{Index, Queue, UNTIL_RESUMED};
use super::set::Member;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::notice::Notice;
use crate::engine::{Step, Tx};

/// One chunk of `retryAll`.
#[derive(Clone, Debug)]
pub struct Retried {
    pub count: usize,
    /// Pass it as `after` for the next chunk. `None` at the end.
    pub last_id: Option<i64>,
}

pub fn retry(tx: &mut Tx, spec: &Spec, id: i64) -> Step<bool> {
    let mut queue = Queue::load(tx, spec)?;
    let row = queue.find_row(id)?.filter(|row| {
        matches!(
            row.state,
            JobState::Dead | JobState::Cancelled | JobState::Delayed
        )
    });
    let Some(row) = row else {
        return queue.save(false);
    };
    queue.revive(id, row)?;
    queue.save(true)
}

/// Retries the next chunk of dead jobs, or of `delayed` ones.
/// Going by id keeps a job that fails again meanwhile from being retried for ever.
pub fn retry_some(tx: &mut Tx, spec: &Spec, delayed: bool, after: i64) -> Step<Retried> {
    let mut queue = Queue::load(tx, spec)?;
    let index = if delayed { Index::Delayed } else { Index::Dead };
    let members = queue.members(index, Some(Member::unranked(after)), false, CHUNK_ITEMS)?;
    queue.for_each(&members, &mut |queue, member| {
        let row = queue.row(member.id)?;
        queue.want_group(row.group.as_deref());
        queue.revive(member.id, row)
    })?;
    let last_id = members.get(CHUNK_ITEMS - 1).map(|last| last.id);
    queue.save(Retried {
        count: members.len(),
        last_id,
    })
}

/// Makes ready those of the next chunk of delayed jobs that wait out a backoff. Their failures still
/// count, and a delay that the app chose stands.
pub fn end_backoffs(tx: &mut Tx, spec: &Spec, after: i64) -> Step<Retried> {
    let mut queue = Queue::load(tx, spec)?;
    let members = queue.members(
        Index::Delayed,
        Some(Member::unranked(after)),
        false,
        CHUNK_ITEMS,
    )?;
    let mut count = 0;
    queue.for_each(&members, &mut |queue, member| {
        let row = queue.row(member.id)?;
        if !row.is_backing_off() {
            return Ok(());
        }
        count += 1;
        queue.leave(member.id, &row)?;
        queue.schedule(
            member.id,
            Row {
                due: Due::Now,
                ..row
            },
        )
    })?;
    let last_id = members.get(CHUNK_ITEMS - 1).map(|last| last.id);
    queue.save(Retried { count, last_id })
}

pub fn cancel(tx: &mut Tx, spec: &Spec, id: i64) -> Step<bool> {
    let mut queue = Queue::load(tx, spec)?;
    let Some(mut row) = queue.find_row(id)?.filter(|row| !row.state.is_finished()) else {
        return queue.save(false);
    };
    if let Some(holder) = queue.root.holder(id) {
        let tokens = vec![holder.token];
        queue.tx.notify(Notice::Revoked {
            queue: queue.name.into(),
            tokens,
            cancelled: true,
        });
    }
    queue.leave(id, &row)?;
    queue.free_dedupe_key(&mut row);
    row.due = Due::Now;
    queue.place(id, row, Some(JobState::Cancelled))?;
    queue.save(true)
}

/// A pause never shortens one in force: a Retry-After must not end an operator's pause.
pub fn pause(tx: &mut Tx, spec: &Spec, for_ms: Option<i64>) -> Step<()> {
    let mut queue = Queue::load(tx, spec)?;
    let until_ms = for_ms.map_or(UNTIL_RESUMED, |for_ms| {
        queue.now_ms().saturating_add(for_ms)
    });
    queue.edit().paused_until_ms = queue.root.paused_until_ms.max(Some(until_ms));
    queue.save(())
}

pub fn resume(tx: &mut Tx, spec: &Spec) -> Step<()> {
    let mut queue = Queue::load(tx, spec)?;
    if queue.root.paused_until_ms.is_some() {
        queue.edit().paused_until_ms = None;
        queue.wake_claimers();
    }
    queue.save(())
}

impl Queue<'_, '_> {
    fn revive(&mut self, id: i64, row: Row) -> Step<()> {
        self.leave(id, &row)?;
        self.place(
            id,
            Row {
                failures: 0,
                crashes: 0,
                due: Due::Now,
                ..row
            },
            None,
        )
    }
}
