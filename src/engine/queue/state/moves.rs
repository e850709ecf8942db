//! Moves a job between states. Every move goes through here, so cards and sets always agree.

use std::rc::Rc;

use super::job::{Card, Due, JobState};
use super::root::{Index, Queue};
use super::set::Member;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::queue::Failure;
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::record::damaged;
use crate::engine::{Opaque, Ruling};

/// While the queue is busy, the records of forgotten jobs are deleted in batches of this size. A job is
/// *forgotten* once it is no longer kept, and is hidden from then on.
const FORGOTTEN_AT_ONCE: usize = 32;
/// Bounds the work of one call after `keepDone` is lowered. Later writes forget the rest.
const MOST_FORGOTTEN: usize = CHUNK_ITEMS / 2;
/// Jobs that one call takes from each of `DueAfter` and `DueAt`. The count is small because each job
/// changes three sets, and may lie in a deck of its own.
const DUE_AT_ONCE: usize = CHUNK_ITEMS / 4;

impl Queue<'_, '_> {
    /// Takes a job out of its state, and ends its claim if it has one. `enter` must follow.
    pub fn leave(&mut self, id: i64, card: &Card) -> Ruling<()> {
        if card.state == JobState::Running {
            self.edit().running.retain(|running| running.id != id);
            // The end of this claim may let another job start, under `maxRunning` or in a signed-out
            // queue, which runs one job at a time.
            let is_limited = self.root.flow.throttle.max_running.is_some() || self.is_signed_out();
            if is_limited && self.root.set(Index::Ready).count() > 0 {
                self.wake_claimers();
            }
        }
        self.index(id, card, false)
    }

    pub fn enter(&mut self, id: i64, mut card: Card, state: JobState) -> Ruling<()> {
        card.state = state;
        if state.is_finished() {
            // Jobs that finish in id order share a rank, so the `Finished` set stores them as
            // a single run of ids.
            let last = self.root.last_finished;
            card.finish_rank = last.map_or(0, |last| last.rank + i64::from(id <= last.id));
            self.edit().last_finished = Some(Member {
                rank: card.finish_rank,
                id,
            });
        }
        if matches!(state, JobState::Ready | JobState::Delayed) {
            self.wake_claimers();
        }
        if state.is_settled() {
            self.view.notify(Notice::Settled {
                queue: self.name.into(),
                id,
            });
        }
        self.index(id, &card, true)?;
        self.put_card(id, Some(card))
    }

    /// Lets a job run as soon as its time and its parents allow.
    pub fn schedule(&mut self, id: i64, card: Card) -> Ruling<()> {
        let state = self.state_in_turn(&card);
        self.enter(id, card, state)
    }

    /// The state of a waiting job that its group does not hold back.
    pub fn state_in_turn(&self, card: &Card) -> JobState {
        if !card.flow.awaited.is_empty() {
            JobState::Blocked
        } else if self.device_ms(card.due) > Some(self.view.now()) {
            JobState::Delayed
        } else {
            JobState::Ready
        }
    }

    pub fn due_after(&self, delay_ms: i64) -> Due {
        if delay_ms > 0 {
            Due::After(self.now_ms().saturating_add(delay_ms))
        } else {
            Due::Now
        }
    }

    /// When the next delayed job or turn of a schedule falls due, by the device's clock.
    pub fn next_due_ms(&self) -> Option<i64> {
        let after = self.root.set(Index::DueAfter).first();
        let after_ms = after.map(|first| self.root.clock.to_device_ms(first.rank));
        let at_ms = self.root.set(Index::DueAt).first().map(|first| first.rank);
        let turns = self.root.flow.schedules.iter();
        let turns_ms = turns.map(|schedule| self.root.clock.to_device_ms(schedule.next_ms));
        turns_ms.chain(after_ms).chain(at_ms).min()
    }

    /// Makes due jobs ready, tells children that their parents have ended, and adds the jobs of
    /// schedules that are due. Gives false if some of this work is left for another call.
    pub fn catch_up(&mut self) -> Ruling<bool> {
        for (index, now_ms) in [
            (Index::DueAfter, self.now_ms()),
            (Index::DueAt, self.view.now()),
        ] {
            if self
                .root
                .set(index)
                .first()
                .is_none_or(|first| first.rank > now_ms)
            {
                continue;
            }
            let mut due = self.members(index, None, false, DUE_AT_ONCE)?;
            due.retain(|member| member.rank <= now_ms);
            due.iter().for_each(|member| self.want_card(member.id));
            self.for_each(&due, |queue, &Member { id, .. }| {
                let card = queue.card(id)?;
                queue.leave(id, &card)?;
                queue.enter(id, card, JobState::Ready)
            })?;
        }
        let has_told_all = self.tell_more_children()?;
        self.take_turns()?;
        let is_overdue = self
            .next_due_ms()
            .is_some_and(|due_ms| due_ms <= self.view.now());
        Ok(!is_overdue && has_told_all)
    }

    pub fn record_failure(
        &mut self,
        id: i64,
        card: &mut Card,
        failure: Failure,
        details: Option<Opaque>,
    ) {
        card.has_error = true;
        let key = self.job_key(kind::LAST_ERROR, id);
        self.view.replace(key, Rc::new(failure), details);
    }

    pub fn report_death(&mut self, id: i64, failure: &Failure) {
        self.report_stall(format!(
            "Job {id} of the queue \"{}\" is dead, and waits for retry or cancel. {}: {}",
            self.name, failure.name, failure.message
        ));
    }

    pub fn free_dedupe_key(&mut self, card: &mut Card) {
        if let Some(dedupe) = card.dedupe.take() {
            self.view.delete(self.key(kind::DEDUPE).text(&dedupe));
        }
    }

    /// Hides the finished jobs beyond `keepDone` at once, and deletes their records in bulk.
    pub fn forget_old_jobs(&mut self) -> Ruling<()> {
        while self.root.forgotten.len() < MOST_FORGOTTEN
            && self.root.set(Index::Finished).count() > self.root.options.keep_done
            && let Some(oldest) = self.root.set(Index::Finished).first()
        {
            self.toggle(Index::Finished, oldest, false)?;
            if !self.toggle(Index::Done, Member::unranked(oldest.id), false)? {
                self.toggle(Index::Cancelled, Member::unranked(oldest.id), false)?;
            }
            self.toggle(Index::Kept, Member::unranked(oldest.id), false)?;
            self.edit().forgotten.push(oldest.id);
        }
        let is_idle = self.root.running.is_empty() && self.root.set(Index::Ready).count() == 0;
        if is_idle || self.root.forgotten.len() >= FORGOTTEN_AT_ONCE {
            self.delete_forgotten()?;
        }
        Ok(())
    }

    /// Hides a finished job at once, if it is still kept. `delete_forgotten` then deletes its records.
    pub fn forget(&mut self, id: i64) -> Ruling<()> {
        if let Some(card) = self.find_card(id)? {
            self.leave(id, &card)?;
            self.toggle(Index::Kept, Member::unranked(id), false)?;
            self.edit().forgotten.push(id);
        }
        Ok(())
    }

    pub fn delete_forgotten(&mut self) -> Ruling<()> {
        let ids = std::mem::take(&mut self.edit().forgotten);
        ids.iter().for_each(|&id| self.want_card(id));
        for &id in &ids {
            let card = self.card(id)?;
            self.want_parents(id, &card);
        }
        for &id in &ids {
            let card = self.card(id)?;
            let gates = self.gates_joined(id, &card)?;
            self.want_gates(&gates);
        }
        for id in ids {
            let mut card = self.card(id)?;
            self.drop_progress_and_steps(id, &mut card);
            for number in self.gates_joined(id, &card)? {
                self.toggle_gate(number, id, false)?;
            }
            self.delete_parents(id, &card);
            let records = [
                (kind::PAYLOAD, self.has_payload_record(id, &card)?),
                (kind::RESULT, card.has_result),
                (kind::LAST_ERROR, card.has_error),
            ];
            for (kind, is_stored) in records {
                if is_stored {
                    self.view.delete(self.job_key(kind, id));
                }
            }
            self.put_card(id, None)?;
        }
        Ok(())
    }

    /// Puts a job into the sets that its card calls for, or takes it out of them.
    fn index(&mut self, id: i64, card: &Card, present: bool) -> Ruling<()> {
        let rank = if card.state == JobState::Ready {
            -card.priority
        } else {
            0
        };
        let by_time = match (card.state, card.due) {
            (JobState::Delayed, Due::After(time_ms)) => Some((Index::DueAfter, time_ms)),
            (JobState::Delayed, Due::At(time_ms)) => Some((Index::DueAt, time_ms)),
            (JobState::Done | JobState::Cancelled, _) => Some((Index::Finished, card.finish_rank)),
            _ => None,
        };
        for (index, rank) in [Index::of(card.state).zip(Some(rank)), by_time]
            .into_iter()
            .flatten()
        {
            if !self.toggle(index, Member { rank, id }, present)? {
                return Err(damaged(&self.deck_key(id)).into());
            }
        }
        Ok(())
    }
}

impl Index {
    /// The set that holds the jobs in `state`. Running jobs have none, since `Root::running` lists them.
    pub fn of(state: JobState) -> Option<Self> {
        Some(match state {
            JobState::Ready => Self::Ready,
            JobState::Delayed => Self::Delayed,
            JobState::Blocked => Self::Blocked,
            JobState::Done => Self::Done,
            JobState::Dead => Self::Dead,
            JobState::Cancelled => Self::Cancelled,
            JobState::Running => return None,
        })
    }
}
