//! Batches: jobs that one handler runs together, among them consecutive jobs of one group.
//!
//! A batch needs no rule of its own for settling. Its jobs are settled one by one, those behind a failure
//! are put back, and the root remembers the batch's backoff.

use crate::engine::Ruling;
use crate::engine::queue::state::job::{Card, JobState};
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::state::set::{Member, insert_in_order};
use crate::engine::store::codec::codec;
use crate::engine::store::notice::Notice;

/// The claims of a batch of several jobs, kept while any of them runs.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub first_token: i64,
    pub last_token: i64,
    /// When the backoff of the batch's first failed job ends, on the queue's clock. It is
    /// zero until a job fails.
    pub backoff_ends_ms: i64,
}

codec! { struct Batch { first_token, last_token, backoff_ends_ms } }

/// A job to take, and the next of its group if that may be taken with it.
pub(crate) type Pick = (i64, Option<i64>);

impl Batch {
    pub fn has(&self, token: i64) -> bool {
        (self.first_token..=self.last_token).contains(&token)
    }
}

impl Queue<'_, '_> {
    /// Picks up to `size` jobs, in the order in which one worker would run them singly. They come from
    /// the ready jobs in `heads` and from the jobs behind those in their groups. Also tells whether the
    /// batch could hold more.
    pub fn plan_batch(&mut self, heads: &[i64], size: usize) -> Ruling<(Vec<Pick>, bool)> {
        let mut line = Vec::new();
        self.for_each(heads, |queue, &id| {
            let card = queue.card(id)?;
            line.push(card.claim_order(id));
            // Each ready job may bring followers from its group. Ask for an equal share of their cards
            // now, so that one round fetches them.
            let share = size / heads.len();
            for member in queue.group_members(&card.group, Some(id), false, share)? {
                queue.want_card(member.id);
            }
            Ok(())
        })?;
        let mut picks = Vec::new();
        while picks.len() < size && !line.is_empty() {
            let Member { id, .. } = line.remove(0);
            let card = self.card(id)?;
            // A job that has crashed before runs alone, so that another crash does not affect
            // other jobs.
            if card.crashes > 0 {
                if picks.is_empty() {
                    picks.push((id, None));
                }
                return Ok((picks, false));
            }
            let mut follower = None;
            if let Some(next) = self.group_members(&card.group, Some(id), false, 1)?.pop() {
                let card = self.card(next.id)?;
                if card.state == JobState::Blocked && self.state_in_turn(&card) == JobState::Ready {
                    insert_in_order(&mut line, card.claim_order(next.id));
                    follower = Some(next.id);
                }
            }
            picks.push((id, follower));
        }
        let has_room = picks.len() < size;
        Ok((picks, has_room))
    }

    /// Puts back the running jobs behind one that did not complete, with no failure counted.
    pub fn send_back(&mut self, mut follower: Option<i64>, is_cancelled: bool) -> Ruling<()> {
        let mut tokens = Vec::new();
        while let Some(running) = follower.and_then(|id| self.root.holder(id)) {
            let mut card = self.card(running.id)?;
            follower = card.flow.follower.take();
            self.leave(running.id, &card)?;
            self.enter(running.id, card, JobState::Blocked)?;
            tokens.push(running.token);
        }
        // The holder needs a notice only after a cancel. In the other cases, the holder itself settled
        // the job ahead, or a recovery is revoking all its claims.
        if is_cancelled && !tokens.is_empty() {
            self.view.notify(Notice::Revoked {
                queue: self.name.into(),
                tokens,
                cancelled: true,
            });
        }
        Ok(())
    }

    /// The jobs of a batch wait out the backoff of the first to fail, and so come back together.
    pub fn shared_backoff_ms(&mut self, token: i64, own_ms: i64) -> i64 {
        let now_ms = self.now_ms();
        let batches = &mut self.edit().flow.batches;
        let Some(batch) = batches.iter_mut().find(|batch| batch.has(token)) else {
            return own_ms;
        };
        if batch.backoff_ends_ms <= now_ms {
            batch.backoff_ends_ms = now_ms + own_ms;
        }
        batch.backoff_ends_ms - now_ms
    }
}

impl Card {
    fn claim_order(&self, id: i64) -> Member {
        let rank = -self.priority;
        Member { rank, id }
    }
}
