//! `maxDaysAhead`: a date is suspect if it lies too far after the latest in the whole series.
//!
//! A date is nearly always close to its own counter's latest day, which is at hand. For other dates,
//! one record holds the latest day of the whole series. That record is only a cache of the counters,
//! and is made when it is first needed.

use super::counter::state::{Counter, OpenCounter};
use super::definition::Series;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::prefix;
use crate::engine::counters::table;
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::{Code, Error, Key, Record, Ruling, View};

/// Stored under `["na", series]`, and only while the stored options have `maxDaysAhead`.
struct LatestDay(Option<Day>);

codec! { struct LatestDay { 0 } }

impl Record for LatestDay {}

impl OpenCounter<'_> {
    pub(crate) fn check_days_ahead(&self, view: &mut View, day: Day, intent: Intent) -> Ruling<()> {
        let series = self.series;
        let Some(most_days) = series.options.max_days_ahead else {
            return Ok(());
        };
        let is_near = |latest: &Day| i64::from(day.since(*latest)) <= most_days;
        if self.counted.as_ref().is_some_and(is_near) {
            return Ok(());
        }
        let Some(latest) = series
            .latest_day(view, intent)?
            .filter(|latest| !is_near(latest))
        else {
            return Ok(());
        };
        Err(Error::new(Code::DateSuspect, format!(
            "{day} is more than {most_days} days after {latest}, the latest in the series {}. Check \
             the device's clock. If the date is right, pass confirmDate.",
            quote(&series.name)
        )).into())
    }
}

impl Series {
    pub(crate) fn raise_latest_day(&self, view: &mut View, day: Option<Day>) -> Ruling<()> {
        let key = self.latest_day_key();
        if self.options.max_days_ahead.is_some()
            && view
                .get::<LatestDay>(&key)?
                .is_some_and(|known| known.0 < day)
        {
            view.put(key, LatestDay(day));
        }
        Ok(())
    }

    pub(crate) fn forget_latest_day(&self, view: &mut View) {
        view.delete(self.latest_day_key());
    }

    fn latest_day(&self, view: &mut View, intent: Intent) -> Ruling<Option<Day>> {
        let key = self.latest_day_key();
        if let Some(known) = view.get::<LatestDay>(&key)? {
            return Ok(known.0);
        }
        let hits = table::records_under(view, prefix(kind::SERIES, &self.name, &[]))?;
        let mut latest = None;
        for hit in hits.iter().filter(|hit| table::is_counter(&hit.key)) {
            latest = latest.max(Counter::counted_in(hit)?.0);
        }
        if intent == Intent::Write {
            view.put(key, LatestDay(latest));
        }
        Ok(latest)
    }

    fn latest_day_key(&self) -> Key {
        prefix(kind::LATEST_DAY, &self.name, &[])
    }
}
