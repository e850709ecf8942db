//! What an operator does to a queue: retry and cancel.

use super::state::job::{Card, Due, JobState};
use super::state::root::{Index, Queue};
use super::state::set::Member;
use super::{Progress, Spec};
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::store::notice::Notice;
use crate::engine::{Ruling, View};

/// One chunk of `retryAll`.
#[derive(Clone, Debug)]
pub struct Retried {
    pub count: usize,
    /// The id to pass as `after` for the next chunk, or `None` if this chunk is the last.
    pub last_id: Option<i64>,
}

pub fn retry(view: &mut View, spec: &Spec, id: i64) -> Ruling<Progress<bool>> {
    let mut queue = Queue::load(view, spec)?;
    let card = queue.find_card(id)?.filter(|card| {
        matches!(
            card.state,
            JobState::Dead | JobState::Cancelled | JobState::Delayed
        )
    });
    let Some(card) = card else {
        return queue.save(Progress::Done(false));
    };
    // Every child must be told of the cancel before it is undone. Otherwise some children would be dead
    // and others not.
    if card.state == JobState::Cancelled && !queue.tell_more_children_of(&card)? {
        return queue.save(Progress::CatchingUp);
    }
    let is_revived = queue.revive(id, card)?;
    queue.save(Progress::Done(is_revived))
}

/// Retries the next chunk of dead jobs, or of `delayed` ones.
/// Going by id keeps a job that fails again meanwhile from being retried for ever.
pub fn retry_some(view: &mut View, spec: &Spec, delayed: bool, after: i64) -> Ruling<Retried> {
    let mut queue = Queue::load(view, spec)?;
    let index = if delayed { Index::Delayed } else { Index::Dead };
    let members = queue.members(index, Some(Member::unranked(after)), false, CHUNK_ITEMS)?;
    let mut count = 0;
    queue.for_each(&members, |queue, member| {
        let card = queue.card(member.id)?;
        queue.want_group(card.group.as_deref());
        count += usize::from(queue.revive(member.id, card)?);
        Ok(())
    })?;
    let last_id = members.get(CHUNK_ITEMS - 1).map(|last| last.id);
    queue.save(Retried { count, last_id })
}

/// Looks at the next chunk of delayed jobs, and ends the delay of those that are waiting out a backoff.
/// Their failures still count, and a delay that the app chose is left alone.
pub fn end_backoffs(view: &mut View, spec: &Spec, after: i64) -> Ruling<Retried> {
    let mut queue = Queue::load(view, spec)?;
    let members = queue.members(
        Index::Delayed,
        Some(Member::unranked(after)),
        false,
        CHUNK_ITEMS,
    )?;
    let mut count = 0;
    queue.for_each(&members, |queue, member| {
        let mut card = queue.card(member.id)?;
        if !card.is_backing_off() {
            return Ok(());
        }
        count += 1;
        queue.leave(member.id, &card)?;
        card.due = Due::Now;
        queue.schedule(member.id, card)
    })?;
    let last_id = members.get(CHUNK_ITEMS - 1).map(|last| last.id);
    queue.save(Retried { count, last_id })
}

pub fn cancel(view: &mut View, spec: &Spec, id: i64) -> Ruling<bool> {
    let mut queue = Queue::load(view, spec)?;
    let Some(card) = queue.unfinished_card(id)? else {
        return queue.save(false);
    };
    if let Some(holder) = queue.root.holder(id) {
        let tokens = vec![holder.token];
        queue.view.notify(Notice::Revoked {
            queue: queue.name.into(),
            tokens,
            cancelled: true,
        });
    }
    queue.cancel(id, card)?;
    queue.save(true)
}

impl Queue<'_, '_> {
    pub fn cancel(&mut self, id: i64, mut card: Card) -> Ruling<()> {
        self.leave(id, &card)?;
        self.free_dedupe_key(&mut card);
        card.due = Due::Now;
        let (gates, ending) = (card.flow.gates.clone(), Some(JobState::Cancelled));
        self.place(id, card, ending)?;
        self.tell_gates(&gates, ending, &None)
    }

    /// Retries a job. Gives false for a job that could never run. Also gives false for a delayed job
    /// that is already due, since any read of the queue would have shown it as ready.
    fn revive(&mut self, id: i64, mut card: Card) -> Ruling<bool> {
        let is_due =
            card.state == JobState::Delayed && self.state_in_turn(&card) == JobState::Ready;
        if is_due || self.has_lost_parent(id, &card)? {
            return Ok(false);
        }
        if card.state == JobState::Cancelled {
            self.tell_gates(&card.flow.gates, None, &None)?;
        }
        self.leave(id, &card)?;
        (card.failures, card.crashes, card.due) = (0, 0, Due::Now);
        self.place(id, card, None)?;
        Ok(true)
    }
}
