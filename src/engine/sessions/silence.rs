//! Decides when a living session counts as silent. A session is silent once it has left other sessions'
//! asks unanswered for long enough. There is no lease that could run out.

pub struct Silence {
    limit_ms: i64,
    unanswered_ms: i64,
    last_ask_ms: Option<i64>,
    was_last_gap_long: bool,
}

impl Silence {
    pub fn new(limit_ms: i64) -> Self {
        Self {
            limit_ms,
            unanswered_ms: 0,
            last_ask_ms: None,
            was_last_gap_long: false,
        }
    }

    /// How often to ask.
    pub fn interval_ms(&self) -> i64 {
        (self.limit_ms / 6).clamp(10, 1_000)
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.limit_ms);
    }

    /// Call this with each ask, using a steady clock. Gives true once the unanswered asks span the
    /// limit, and one further ask has gone unanswered too.
    pub fn ask(&mut self, now_ms: i64) -> bool {
        let is_silent = self.unanswered_ms >= self.limit_ms;
        if let Some(last_ask_ms) = self.last_ask_ms.replace(now_ms) {
            // One long gap between asks means that this tab was asleep or frozen, so the gap does not
            // count in full. Several in a row mean that this tab is hidden and its timers are throttled.
            // It still hears answers then, so those gaps do count.
            let (gap_ms, usual_ms) = ((now_ms - last_ask_ms).max(0), 2 * self.interval_ms());
            let is_throttled = std::mem::replace(&mut self.was_last_gap_long, gap_ms > usual_ms);
            self.unanswered_ms += if is_throttled {
                gap_ms
            } else {
                gap_ms.min(usual_ms)
            };
        }
        is_silent
    }
}
