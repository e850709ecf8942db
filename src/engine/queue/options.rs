//! A queue's stored options, and the handle's changes to them.

use std::cell::Cell;
use std::rc::Rc;

use super::{Rate, Throttle};
use crate::engine::limits::MAX_TIME_MS;
use crate::engine::store::codec::codec;

/// Jitter is a fraction, stored in millionths because records hold only whole numbers.
pub const MILLION: f64 = 1e6;

/// A queue's stored options. In any of them, `i64::MAX` stands for Infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub max_attempts: i64,
    pub max_crashes: i64,
    pub base_ms: i64,
    pub max_ms: i64,
    pub jitter_millionths: i64,
    pub keep_done: i64,
}

codec! {
    struct Options {
        max_attempts, max_crashes, base_ms, max_ms, jitter_millionths, keep_done,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OptionsPatch {
    pub max_attempts: Option<i64>,
    pub max_crashes: Option<i64>,
    pub base_ms: Option<i64>,
    pub max_ms: Option<i64>,
    pub jitter_millionths: Option<i64>,
    pub keep_done: Option<i64>,
    /// `Some(None)` lifts the limit, in `rate` and in `max_running`.
    pub rate: Option<Option<Rate>>,
    pub max_running: Option<Option<i64>>,
}

/// A queue's name, and the options that one handle gave for it.
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: Rc<str>,
    patch: Rc<OptionsPatch>,
    /// Whether the handle's options have been stored. A handle stores them only once, or two handles
    /// with different options would overwrite each other for ever.
    pub(super) is_stored: Rc<Cell<bool>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_attempts: i64::MAX,
            max_crashes: 10,
            base_ms: 1_000,
            max_ms: 300_000,
            jitter_millionths: 200_000,
            keep_done: 100,
        }
    }
}

impl Options {
    pub(super) fn patched(self, patch: &OptionsPatch) -> Self {
        Self {
            max_attempts: patch.max_attempts.unwrap_or(self.max_attempts),
            max_crashes: patch.max_crashes.unwrap_or(self.max_crashes),
            base_ms: patch.base_ms.unwrap_or(self.base_ms),
            max_ms: patch.max_ms.unwrap_or(self.max_ms),
            jitter_millionths: patch.jitter_millionths.unwrap_or(self.jitter_millionths),
            keep_done: patch.keep_done.unwrap_or(self.keep_done),
        }
    }

    pub(super) fn backoff_ms(&self, failures: i64, random: u64) -> i64 {
        // The shift stops at 62, since one more doubling would reach the sign bit.
        let doubled_ms = self
            .base_ms
            .saturating_mul(1 << (failures - 1).clamp(0, 62));
        let full_ms = doubled_ms.min(self.max_ms).min(MAX_TIME_MS);
        let share = self.jitter_millionths as f64 / MILLION * (random as f64 / u64::MAX as f64);
        full_ms - (full_ms as f64 * share) as i64
    }
}

impl Throttle {
    pub(super) fn patched(self, patch: &OptionsPatch) -> Self {
        Self {
            rate: patch.rate.unwrap_or(self.rate),
            max_running: patch.max_running.unwrap_or(self.max_running),
        }
    }
}

impl Spec {
    pub fn new(name: &str, patch: OptionsPatch) -> Self {
        let is_stored = Rc::new(Cell::new(patch == OptionsPatch::default()));
        Self {
            name: name.into(),
            patch: Rc::new(patch),
            is_stored,
        }
    }

    pub fn named(name: &str) -> Self {
        Self::new(name, OptionsPatch::default())
    }

    pub(super) fn pending_patch(&self) -> Option<&OptionsPatch> {
        (!self.is_stored.get()).then_some(&self.patch)
    }
}
