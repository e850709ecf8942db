//! One entry of the option `changes`.

use crate::engine::series::options::SeriesOptions;
use crate::engine::store::codec::codec;
use crate::engine::time::calendar::Day;
use crate::engine::time::period::Period;

/// What a series does differently from a day on. A field that is `None` stays as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub from: Day,
    pub format: Option<String>,
    /// `Some(None)` removes the period, so that numbers no longer start again.
    pub period: Option<Option<Period>>,
    pub fiscal_year_start: Option<String>,
    pub time_zone: Option<String>,
    pub day_starts_at: Option<String>,
    pub extras: Option<Vec<String>>,
    pub start: Option<i64>,
}

codec! {
    struct Change { from, format, period, fiscal_year_start, time_zone, day_starts_at, extras, start }
}

impl Change {
    /// An entry that changes nothing.
    pub fn on(from: Day) -> Self {
        Self {
            from,
            format: None,
            period: None,
            fiscal_year_start: None,
            time_zone: None,
            day_starts_at: None,
            extras: None,
            start: None,
        }
    }

    pub(super) fn apply_to(&self, options: &mut SeriesOptions) {
        for (option, given) in [
            (&mut options.format, &self.format),
            (&mut options.fiscal_year_start, &self.fiscal_year_start),
            (&mut options.time_zone, &self.time_zone),
            (&mut options.day_starts_at, &self.day_starts_at),
        ] {
            if given.is_some() {
                option.clone_from(given);
            }
        }
        if let Some(extras) = &self.extras {
            options.extras.clone_from(extras);
        }
        options.period = self.period.unwrap_or(options.period);
        options.start = self.start.or(options.start);
    }
}
