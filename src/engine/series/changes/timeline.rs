//! The timeline: a series' eras in order. The timeline turns a moment into a day, and a day into a
//! period.
//!
//! Labels sort in the order of time only within an era, and one label may come back in a later era,
//! where its counter runs on. So compare periods by their days, never by their labels.

use super::entry::Change;
use super::era::Era;
use crate::engine::Error;
use crate::engine::limits::{self, check_length};
use crate::engine::series::options::SeriesOptions;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;

pub(crate) struct Timeline {
    /// Oldest first, and never empty. Each day lies in exactly one.
    pub eras: Vec<Era>,
    /// The index of the latest era that has had a document.
    pub(super) used: usize,
}

impl Timeline {
    /// Builds the eras from a handle's own options, and refuses changes that are invalid.
    pub fn declared(options: &SeriesOptions, locale: &dyn Locale) -> Result<Self, Error> {
        let (mut resolved, mut previous) = (options.clone(), Day::FIRST);
        let mut entries = Vec::new();
        for (index, change) in options.changes.iter().enumerate() {
            if change.from <= previous {
                return Err(Error::invalid(format!(
                    "changes[{index}].from must be after {previous}, since the oldest comes first."
                )));
            }
            previous = change.from;
            change.apply_to(&mut resolved);
            (resolved.clean(locale))
                .and_then(|()| resolved.define_format(locale))
                .map_err(|error| {
                    Error::new(
                        error.code,
                        format!("In changes[{index}], {}", error.message),
                    )
                })?;
            entries.push((change.clone(), change.from));
        }
        let timeline = Self::new(options, &entries, locale)?;
        timeline.refuse_foreseen_repeats(options, locale)?;
        Ok(timeline)
    }

    /// Each entry comes with the day from which it applies.
    pub(super) fn new(
        options: &SeriesOptions,
        entries: &[(Change, Day)],
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        let mut options = options.clone();
        options.time_zone = None;
        let mut eras = vec![Era::new(&options, locale)?];
        for (change, first_day) in entries {
            change.apply_to(&mut options);
            let (mut era, index) = (Era::new(&options, locale)?, eras.len());
            let has_format = |other: &Era| other.format.pieces == era.format.pieces;
            era.format_index = eras.iter().position(has_format).unwrap_or(index);
            (era.index, era.first_day) = (index, *first_day);
            eras[index - 1].last_day = first_day.plus(-1);
            eras.push(era);
        }
        Ok(Self { eras, used: 0 })
    }

    pub fn has_changes(&self) -> bool {
        self.eras.len() > 1
    }

    pub fn has_periods(&self) -> bool {
        self.eras.iter().any(|era| era.period.is_some())
    }

    pub fn at(&self, day: Day) -> &Era {
        let begun = self.eras.iter().rfind(|era| era.first_day <= day);
        begun.unwrap_or(&self.eras[0])
    }

    /// The day on which `date` falls. `zone` is the series' original time zone. An era begins when its
    /// first day starts in its own zone and at its own start of day. The previous day is lengthened or
    /// shortened to end at that moment, so days never run backwards.
    pub fn day_of(&self, date: Date, zone: &str, locale: &dyn Locale) -> Result<Day, Error> {
        for era in self.eras.iter().rev().filter(|era| !era.is_empty()) {
            let zone = era.zone.as_deref().unwrap_or(zone);
            let day = date.day_in(zone, era.day_start_ms, locale)?;
            if day >= era.first_day {
                return Ok(day.min(era.last_day));
            }
        }
        Ok(Day::FIRST)
    }

    /// A period's label as it is stored, from the label as it was typed.
    pub fn label(&self, typed: &str, locale: &dyn Locale) -> Result<String, Error> {
        check_length("period", typed, limits::NAME_LENGTH)?;
        let read = |era: &Era| Some(era.label_of(era.first_day_of(typed, locale)?));
        self.eras.iter().find_map(read).ok_or_else(|| {
            let accepted = match self.eras.iter().rfind(|era| era.period.is_some()) {
                Some(era) => format!(
                    "a label such as \"{}\"",
                    era.label_of(Day::first_of(2026, 3))
                ),
                None => "left out in a series without periods".into(),
            };
            Error::invalid(format!("period must be {accepted}, not {}.", quote(typed)))
        })
    }

    /// The first and the last day of a period, or `None` if no day lies in it.
    pub fn days_of(&self, label: &str, locale: &dyn Locale) -> Option<(Day, Day)> {
        let parts = self
            .eras
            .iter()
            .filter_map(|era| era.days_of(label, locale));
        parts.reduce(|(first, _), (_, last)| (first, last))
    }

    /// The least and the greatest label of any day from `first` to `last`.
    pub fn labels_between(&self, first: Day, last: Day) -> (String, String) {
        let mut least = self.at(first).label_of(first);
        let mut greatest = self.at(last).label_of(last);
        for era in &self.eras {
            let (first, last) = (first.max(era.first_day), last.min(era.last_day));
            if first <= last {
                least = least.min(era.label_of(first));
                greatest = greatest.max(era.label_of(last));
            }
        }
        (least, greatest)
    }

    /// The first number of a counter that is created without a document, and so without a day to pick
    /// an era. The lowest `start` of the period's eras is the safe choice, since `advance` ignores
    /// numbers below the start.
    pub fn least_start(&self, label: &str, locale: &dyn Locale) -> i64 {
        let has_label = |era: &&Era| self.has_changes() && era.days_of(label, locale).is_some();
        let starts = self.eras.iter().filter(has_label).map(|era| era.start);
        starts.min().unwrap_or(self.eras[0].start)
    }
}
