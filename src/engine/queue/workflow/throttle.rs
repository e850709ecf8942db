//! `rate` and `maxRunning`. Both are decided in the claim's transaction, so they need no leader.
//!
//! A rate keeps about 64 counts in place of every start, because each claim rewrites the root that holds
//! them.

use crate::engine::queue::limits::RATE_SLOTS;
use crate::engine::queue::state::root::Queue;
use crate::engine::store::codec::codec;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Throttle {
    pub rate: Option<Rate>,
    pub max_running: Option<i64>,
}

codec! { struct Throttle { rate, max_running } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub max: i64,
    pub per_ms: i64,
}

codec! { struct Rate { max, per_ms } }

impl Queue<'_, '_> {
    /// How many jobs, or batches, may start now.
    pub fn starts_allowed(&self) -> i64 {
        let max_running = self.root.flow.throttle.max_running;
        let room = max_running.map_or(i64::MAX, |most| most - self.count_running());
        room.min(self.rate_room().0).max(0)
    }

    /// The starts that the rate allows now, and if that is none, how long until it allows one.
    pub fn rate_room(&self) -> (i64, Option<i64>) {
        let Some(rate) = self.root.flow.throttle.rate else {
            return (i64::MAX, None);
        };
        let mut room = rate.max;
        for &(time_ms, count) in self.root.flow.starts.iter().rev() {
            let left_ms = time_ms + rate.per_ms - self.now_ms();
            if left_ms <= 0 {
                break;
            }
            room -= count;
            if room <= 0 {
                return (0, Some(left_ms));
            }
        }
        (room, None)
    }

    /// Counts starts against the rate. All starts in one slot of time are treated as made at the time of
    /// the latest, which can make a job wait longer but never exceeds the rate.
    pub fn note_starts(&mut self, mut count: i64) {
        let Some(rate) = self.root.flow.throttle.rate else {
            return;
        };
        let (now_ms, slot_ms) = (self.now_ms(), (rate.per_ms / RATE_SLOTS).max(1));
        let starts = &mut self.edit().flow.starts;
        starts.retain(|&(time_ms, _)| time_ms + rate.per_ms > now_ms);
        let mut latest_ms = now_ms;
        // The clock may be a little behind that of the tab which wrote last.
        if let Some((time_ms, earlier)) = starts.pop_if(|last| last.0 / slot_ms >= now_ms / slot_ms)
        {
            (latest_ms, count) = (time_ms.max(now_ms), count + earlier);
        }
        starts.push((latest_ms, count));
    }

    /// Counts the running jobs for `maxRunning`. A whole batch counts as one.
    fn count_running(&self) -> i64 {
        let running = &self.root.running;
        let mut count = running.len();
        for batch in &self.root.flow.batches {
            let members = running.iter().filter(|running| batch.has(running.token));
            count -= members.count().saturating_sub(1);
        }
        count as i64
    }
}
