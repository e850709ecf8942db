//! What head office's clock says of the device's. It confirms a clock that the guard doubts, and makes one
//! that is over a day out suspect.

use super::clock_guard;
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::{Ruling, View};

const DAY_MS: i64 = 86_400_000;
/// A clock that is wrong by over a day counts as set once it has moved at least this much towards the truth.
const SLACK_MS: i64 = 3_600_000;

/// Both clocks at the latest exchange, kept as an addition of the header.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub server_ms: i64,
    device_ms: i64,
    /// A person has confirmed the device's clock against the server's.
    pub is_overruled: bool,
}

codec! { struct Comparison { server_ms, device_ms, is_overruled } }

/// Compares the clocks. The server read its own at some moment between `sent_at_ms` and now, which may be
/// long apart if the device slept.
pub(crate) fn hear_server_time(view: &mut View, sent_at_ms: i64, server_ms: i64) -> Ruling<()> {
    let device_ms = view.now();
    if (device_ms - sent_at_ms).abs() > SLACK_MS {
        return Ok(());
    }
    let mut heard = Comparison {
        server_ms,
        device_ms,
        is_overruled: false,
    };
    heard.is_overruled = Comparison::get(view)?.is_some_and(|earlier| {
        earlier.is_overruled && (earlier.skew_ms() - heard.skew_ms()).abs() < SLACK_MS
    });
    if !heard.is_overruled {
        let agrees = heard.skew_ms().abs() <= DAY_MS;
        clock_guard::accept(view, if agrees { device_ms } else { server_ms })?;
    }
    save(view, Some(&heard))
}

/// Whether the device's clock is still as wrong as head office found it.
pub(crate) fn is_clock_disputed(view: &mut View) -> Ruling<bool> {
    let comparison = Comparison::get(view)?.filter(|_| !view.trusts_clock());
    Ok(comparison.is_some_and(|comparison| comparison.disputes(view.now())))
}

/// Whether head office has found the clock right within the last day.
pub(super) fn is_clock_confirmed(view: &mut View) -> Ruling<bool> {
    Ok(Comparison::get(view)?.is_some_and(|comparison| {
        comparison.skew_ms().abs() <= DAY_MS
            && (0..DAY_MS).contains(&(view.now() - comparison.device_ms))
    }))
}

/// Notes that a write has gone by the clock. If head office disputes the clock, a person has confirmed it.
/// If the clock has been set since, the dispute is forgotten, or it would return once the true time had
/// caught up with the wrong one.
pub(super) fn note_clock_used(view: &mut View) -> Ruling<()> {
    match Comparison::get(view)?.filter(|comparison| comparison.skew_ms().abs() > DAY_MS) {
        Some(comparison) if comparison.disputes(view.now()) => {
            let is_overruled = true;
            save(
                view,
                Some(&Comparison {
                    is_overruled,
                    ..comparison
                }),
            )
        }
        Some(Comparison {
            is_overruled: false,
            ..
        }) => save(view, None),
        _ => Ok(()),
    }
}

impl Comparison {
    pub fn get(view: &mut View) -> Ruling<Option<Self>> {
        let key = header::key();
        Ok((view.additions::<Header>(key)?).get(Feature::SERVER_TIME, key)?)
    }

    pub fn disputes(&self, now_ms: i64) -> bool {
        match self.skew_ms() {
            skew_ms if skew_ms > DAY_MS => now_ms > self.device_ms - SLACK_MS,
            skew_ms if skew_ms < -DAY_MS => now_ms < self.server_ms - SLACK_MS,
            _ => false,
        }
    }

    /// How far the device's clock was ahead.
    fn skew_ms(&self) -> i64 {
        self.device_ms.saturating_sub(self.server_ms)
    }
}

fn save(view: &mut View, comparison: Option<&Comparison>) -> Ruling<()> {
    view.set_addition::<Header>(header::key(), Feature::SERVER_TIME, comparison)
}
