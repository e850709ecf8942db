//! The clock that delays and pauses run on: the device's, except that it never goes back.
//!
//! When the device's clock is set back, one stored offset makes up the difference, so no
//! delay has to be rewritten.

use crate::engine::store::codec::codec;

/// The offset ignores steps back up to this size. Tabs' clocks differ a little, and making up for each
/// such gap would make this clock run fast.
const SLACK_MS: i64 = 1_000;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    offset_ms: i64,
    latest_ms: Option<i64>,
}

codec! { struct Clock { offset_ms, latest_ms } }

impl Clock {
    /// Moves the clock to the present. A caller that has waited on a timer passes
    /// `reached_ms`, the earliest that the present can be. Tells whether the offset changed,
    /// in which case the clock must be stored.
    pub fn advance(&mut self, device_ms: i64, reached_ms: Option<i64>) -> bool {
        let floor_ms = self.latest_ms.max(reached_ms).unwrap_or(device_ms);
        let behind_ms = floor_ms.saturating_sub(self.now_ms(device_ms));
        if behind_ms > SLACK_MS {
            self.offset_ms += behind_ms;
        }
        self.latest_ms = Some(floor_ms.max(self.now_ms(device_ms)));
        behind_ms > SLACK_MS
    }

    pub fn now_ms(&self, device_ms: i64) -> i64 {
        device_ms + self.offset_ms
    }

    pub fn to_device_ms(self, time_ms: i64) -> i64 {
        time_ms - self.offset_ms
    }
}
