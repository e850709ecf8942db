//! What the clock guard should remember, and which clocks it should refuse.

use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Error};

use crate::world::World;

#[derive(Default)]
pub enum ClockModel {
    #[default]
    Unread,
    /// The latest reading of the device's clock that was accepted.
    Accepted(i64),
    /// After a misdated void the guard goes by every counter's dates, which native tests cover.
    Disowned,
}

/// How a series counts days.
pub struct Calendar {
    pub day_at: fn(i64) -> Day,
    pub most_days_ahead: i32,
}

impl World {
    /// For a call that takes its day from the clock. Tells whether the guard refused it, and
    /// remembers the clock of a call that succeeded.
    pub fn guard_refuses<T>(
        &mut self,
        calendar: &Calendar,
        is_confirmed: bool,
        reply: &Result<T, Error>,
    ) -> bool {
        let is_refused = self.check_refusal(calendar, is_confirmed, reply);
        let days_ahead = self.days_ahead(calendar);
        if reply.is_ok() && days_ahead.is_none_or(|days| days > 0 || is_confirmed && days < 0) {
            self.clock = ClockModel::Accepted(self.now_ms);
        }
        is_refused
    }

    /// `prune` remembers no clock. With no reading it goes by times of issue, which native tests cover.
    pub fn guard_refuses_pruning<T>(
        &mut self,
        calendar: &Calendar,
        is_confirmed: bool,
        reply: &Result<T, Error>,
    ) -> bool {
        match self.clock {
            ClockModel::Unread if !is_confirmed => reply.as_ref().is_err_and(is_refusal),
            _ => self.check_refusal(calendar, is_confirmed, reply),
        }
    }

    fn days_ahead(&self, calendar: &Calendar) -> Option<i32> {
        let ClockModel::Accepted(latest_ms) = self.clock else {
            return None;
        };
        Some((calendar.day_at)(self.now_ms).since((calendar.day_at)(latest_ms)))
    }

    fn check_refusal<T>(
        &mut self,
        calendar: &Calendar,
        is_confirmed: bool,
        reply: &Result<T, Error>,
    ) -> bool {
        let is_refused = reply.as_ref().is_err_and(is_refusal);
        let days_ahead = self.days_ahead(calendar);
        let is_suspect = match self.clock {
            ClockModel::Disowned => is_refused,
            _ => days_ahead.is_some_and(|days| !(-1..=calendar.most_days_ahead).contains(&days)),
        };
        assert_eq!(
            is_refused,
            is_suspect && !is_confirmed,
            "{days_ahead:?} days ahead"
        );
        self.count("clock refused", is_refused.into());
        is_refused
    }

    pub fn note_misdated(&mut self, calendar: &Calendar, day: Day) {
        if matches!(self.clock, ClockModel::Accepted(latest_ms) if (calendar.day_at)(latest_ms) == day)
        {
            self.clock = ClockModel::Disowned;
        }
    }
}

fn is_refusal(error: &Error) -> bool {
    error.code == Code::DateSuspect && error.message.starts_with("The device's clock")
}
