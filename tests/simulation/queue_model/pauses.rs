//! When a queue should give out no job, or only a probe.

use counterfoil::engine::queue::limits::{PROBE_CHOICES, SHORTEST_PROBE_WAIT_MS};
use counterfoil::engine::queue::{Pause, PauseCause};

use super::QueueModel;

#[derive(Default)]
pub(super) struct ServerPauses {
    /// While the queue is signed out, the last token from before that.
    signed_out_since: Option<i64>,
    probes: i64,
    next_probe_ms: i64,
    stale_through_token: i64,
    rate_limited_until_ms: Option<i64>,
    rate_limited_id: Option<i64>,
}

impl QueueModel {
    pub fn is_signed_out(&self) -> bool {
        self.server.signed_out_since.is_some()
    }

    pub fn pause(&self) -> Option<Pause> {
        let now_ms = Some(self.now_ms());
        let cause = if self.paused_until_ms > now_ms {
            PauseCause::Asked
        } else if self.is_signed_out() {
            PauseCause::SignedOut
        } else if self.server.rate_limited_until_ms > now_ms {
            PauseCause::RateLimited
        } else {
            return None;
        };
        let until_ms = self
            .last_pause_end_ms()
            .max(now_ms)
            .filter(|&end_ms| end_ms != i64::MAX);
        let until_ms = until_ms.map(|end_ms| end_ms - self.offset_ms);
        Some(Pause { cause, until_ms })
    }

    /// Until when no claim takes anything. No time ends the wait for a probe that is running.
    pub fn barred_until_ms(&self) -> Option<i64> {
        let mut holders = self.jobs.values().filter_map(|job| job.holder);
        match holders.any(|(_, token)| self.is_probe(token)) {
            true => Some(i64::MAX),
            false => self.last_pause_end_ms(),
        }
    }

    pub fn is_barred(&self) -> bool {
        self.barred_until_ms() > Some(self.now_ms())
    }

    /// The first `count` of the ready `ids`, as probes and rate limits reorder them.
    pub fn choose(&self, mut ids: Vec<i64>, count: usize) -> Vec<i64> {
        if self.is_signed_out() && !ids.is_empty() {
            ids = vec![ids[self.server.probes as usize % ids.len().min(PROBE_CHOICES)]];
        }
        if ids.len() > count {
            ids.retain(|&id| Some(id) != self.server.rate_limited_id);
        }
        ids.truncate(count);
        ids
    }

    pub fn resume(&mut self) {
        self.paused_until_ms = None;
        (
            self.server.signed_out_since,
            self.server.rate_limited_until_ms,
        ) = (None, None);
        self.server.stale_through_token = self.last_token;
    }

    pub fn hasten_probe(&mut self) {
        (self.server.probes, self.server.next_probe_ms) = (0, self.now_ms());
    }

    pub(super) fn note_claim(&mut self, id: i64) {
        self.server
            .rate_limited_id
            .take_if(|limited| *limited == id);
        self.plan_probe(self.server.probes + 1);
    }

    pub fn note_success(&mut self, token: i64) {
        if self.is_probe(token) {
            (
                self.server.signed_out_since,
                self.server.stale_through_token,
            ) = (None, token - 1);
        }
    }

    pub fn note_signed_out(&mut self, token: i64) {
        if token > self.server.stale_through_token && !self.is_signed_out() {
            self.server.signed_out_since = Some(self.last_token);
            self.plan_probe(0);
        }
    }

    pub fn note_rate_limit(&mut self, id: i64, for_ms: i64) {
        let until_ms = self
            .server
            .rate_limited_until_ms
            .max(Some(self.now_ms() + for_ms));
        (
            self.server.rate_limited_until_ms,
            self.server.rate_limited_id,
        ) = (until_ms, Some(id));
    }

    /// A write drops a rate limit that has ended, so a clock that then falls a little behind cannot revive it.
    pub(super) fn drop_ended_rate_limit(&mut self, now_ms: i64) {
        self.server
            .rate_limited_until_ms
            .take_if(|until_ms| *until_ms <= now_ms);
    }

    pub fn backoff_ms(&self, failures: i64) -> i64 {
        (self.options.base_ms << (failures - 1).min(20)).min(self.options.max_ms)
    }

    fn plan_probe(&mut self, probes: i64) {
        let wait_ms = self.backoff_ms(probes + 1).max(SHORTEST_PROBE_WAIT_MS);
        (self.server.probes, self.server.next_probe_ms) = (probes, self.now_ms() + wait_ms);
    }

    fn is_probe(&self, token: i64) -> bool {
        self.server
            .signed_out_since
            .is_some_and(|since| token > since)
    }

    fn last_pause_end_ms(&self) -> Option<i64> {
        let probe_ms = self.is_signed_out().then_some(self.server.next_probe_ms);
        self.paused_until_ms
            .max(self.server.rate_limited_until_ms)
            .max(probe_ms)
    }
}
