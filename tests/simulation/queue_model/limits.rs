//! What a queue's rate, `maxRunning`, batches and schedules should allow.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::Throttle;

use super::{QueueModel, SLACK_MS};

/// How much longer than the rate's window a start may count, for the clock's slack and a slot.
const LENIENCE_MS: i64 = SLACK_MS + 500;

impl QueueModel {
    pub fn set_throttle(&mut self, throttle: Throttle) {
        self.throttle = throttle;
        if throttle.rate.is_none() {
            self.starts.clear();
        }
    }

    /// How many starts the queue must allow now, and how many it may.
    pub fn starts_allowed(&self) -> RangeInclusive<usize> {
        let running = self.jobs.values().filter(|job| job.state == Running);
        let running = BTreeSet::from_iter(running.map(|job| job.batch)).len();
        let most_running = self
            .throttle
            .max_running
            .map_or(usize::MAX, |most| most as usize);
        let room = most_running.saturating_sub(running);
        let Some(rate) = self.throttle.rate else {
            return room..=room;
        };
        let left = |counts: &dyn Fn(i64, bool) -> bool| {
            let starts = self.starts.iter();
            let made = starts.filter(|start| counts(self.now_ms() - start.0, start.1));
            room.min((rate.max as usize).saturating_sub(made.count()))
        };
        left(&|age_ms, _| age_ms < rate.per_ms + LENIENCE_MS)..=left(&|age_ms, is_counted| {
            is_counted && age_ms < rate.per_ms
        })
    }

    pub fn note_start(&mut self) {
        let Some(rate) = self.throttle.rate else {
            return;
        };
        let now_ms = self.now_ms();
        for (time_ms, is_counted) in &mut self.starts {
            *is_counted &= now_ms - *time_ms < rate.per_ms;
        }
        self.starts.push((now_ms, true));
    }

    /// The jobs of a batch, and whether it has room for more.
    pub fn batch_from(&self, mut line: Vec<i64>, size: usize) -> (Vec<i64>, bool) {
        let mut batch = Vec::new();
        while batch.len() < size && !line.is_empty() {
            line.sort_by_key(|&id| (-self.jobs[&id].priority, id));
            let id = line.remove(0);
            if self.jobs[&id].crashes > 0 {
                return (if batch.is_empty() { vec![id] } else { batch }, false);
            }
            batch.push(id);
            let next = self.group_of(id).into_iter().find(|&other| other > id);
            line.extend(next.filter(|&next| {
                self.state(next) == Some(Blocked) && self.waiting_state(next) == Ready
            }));
        }
        let has_room = batch.len() < size;
        (batch, has_room)
    }

    pub fn shared_backoff_ms(&mut self, id: i64, own_ms: i64) -> i64 {
        let (batch, now_ms) = (self.job(id).batch, self.now_ms());
        let ends_ms = self.backoffs_end_ms.entry(batch).or_insert(now_ms);
        if *ends_ms <= now_ms {
            *ends_ms = now_ms + own_ms;
        }
        *ends_ms - now_ms
    }

    /// The times of the turns that a worker should have taken.
    pub fn overdue_turns(&self, device_ms: i64) -> impl Iterator<Item = i64> {
        let now_ms = device_ms + self.offset_ms;
        let turns = self.schedules.iter().map(|(schedule, _)| schedule.next_ms);
        turns.filter(move |&turn_ms| turn_ms <= now_ms && self.barred_until_ms() <= Some(now_ms))
    }
}
