//! When a living session counts as silent: after unanswered asks, never by a lease running out.

pub struct Silence {
    limit_ms: i64,
    unanswered_ms: i64,
    last_ask_ms: Option<i64>,
}

impl Silence {
    pub fn new(limit_ms: i64) -> Self {
        Self {
            limit_ms,
            unanswered_ms: 0,
            last_ask_ms: None,
        }
    }

    /// How often to ask.
    pub fn interval_ms(&self) -> i64 {
        (self.limit_ms / 6).clamp(10, 1_000)
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.limit_ms);
    }

    /// Call it with each ask, on a steady clock. True once the asks have spanned the limit and one
    /// more, made after that, has gone unanswered too.
    pub fn ask(&mut self, now_ms: i64) -> bool {
        let is_silent = self.unanswered_ms >= self.limit_ms;
        if let Some(last_ask_ms) = self.last_ask_ms.replace(now_ms) {
            // A longer gap is the asker's own absence: asleep, frozen or throttled.
            self.unanswered_ms += (now_ms - last_ask_ms).clamp(0, 2 * self.interval_ms());
        }
        is_silent
    }
}
