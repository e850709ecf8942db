//! An era: the days between two changes of a series, and the options that hold on them.

use crate::engine::Error;
use crate::engine::series::format::parse::Parsed;
use crate::engine::series::format::pieces::Format;
use crate::engine::series::format::token::Reading;
use crate::engine::series::options::SeriesOptions;
use crate::engine::store::locale::{Locale, is_same_zone};
use crate::engine::text::folding::trim;
use crate::engine::time::calendar::Day;
use crate::engine::time::period::Period;

/// No year, of any kind, is longer than 53 weeks.
const LONGEST_YEAR_DAYS: i32 = 371;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Era {
    /// How many changes come before this era. A series with no changes has only era 0.
    pub index: usize,
    /// The index of the first era with this format. Eras with one format share their known keys.
    pub format_index: usize,
    pub first_day: Day,
    /// The era's last day. If the store applied this change late, on the same day as the next change,
    /// the era is empty and `last_day` is before `first_day`.
    pub last_day: Day,
    pub format: Format,
    pub labels: Format,
    pub period: Option<Period>,
    /// `None` means the series' original time zone, which may be known only from the stored
    /// definition.
    pub zone: Option<String>,
    /// How long after midnight a day begins.
    pub day_start_ms: i64,
    pub extras: Vec<String>,
    pub start: i64,
}

impl Era {
    /// An era that covers every day. `options` must have passed [`SeriesOptions::clean`].
    pub(super) fn new(options: &SeriesOptions, locale: &dyn Locale) -> Result<Self, Error> {
        let format = options.define_format(locale)?;
        Ok(Self {
            index: 0,
            format_index: 0,
            first_day: Day::FIRST,
            last_day: Day::LAST,
            labels: Format::label(options.period, format.fiscal_start, locale),
            format,
            period: options.period,
            zone: options.time_zone.as_deref().map(|zone| trim(zone).into()),
            day_start_ms: options.day_start_minutes()? * 60_000,
            extras: options.extras.clone(),
            start: options.start.unwrap_or(1),
        })
    }

    pub fn holds(&self, day: Day) -> bool {
        (self.first_day..=self.last_day).contains(&day)
    }

    pub fn is_empty(&self) -> bool {
        self.first_day > self.last_day
    }

    pub fn label_of(&self, day: Day) -> String {
        self.labels.print(&[], day, 0)
    }

    /// The label of the period that a text names, if it names a day that exists.
    pub fn label_read(&self, parsed: &Parsed) -> Option<String> {
        let day = parsed.date.first_day(self.format.fiscal_start, Day::LAST)?;
        Some(self.label_of(day))
    }

    /// The first day of the period whose label was typed, whether or not the era has that day.
    pub(super) fn first_day_of(&self, typed: &str, locale: &dyn Locale) -> Option<Day> {
        self.period
            .and_then(|_| self.labels.first_day_read(typed, locale))
    }

    /// The first and the last day of the period `label` that fall within this era.
    pub fn days_of(&self, label: &str, locale: &dyn Locale) -> Option<(Day, Day)> {
        let (mut first, mut last) = (self.first_day, self.last_day);
        if !label.is_empty() || self.period.is_some() {
            let opening = self.first_day_of(label, locale)?;
            let mut closing = opening;
            // A binary search for the period's last day. The steps reach 511 days, more than any
            // period.
            for step in [256, 128, 64, 32, 16, 8, 4, 2, 1] {
                let further = closing.plus(step).min(Day::LAST);
                if self.label_of(further) == label {
                    closing = further;
                }
            }
            (first, last) = (first.max(opening), last.min(closing));
        }
        (first <= last).then_some((first, last))
    }

    /// The first day that fits the date in a text, from the era's first day up to `last`.
    pub fn first_fit(&self, date: &Reading, last: Day) -> Option<Day> {
        let fiscal_start = self.format.fiscal_start;
        let (first, last) = match date.has_year() {
            true => {
                let first = date.first_day(fiscal_start, Day::LAST)?;
                let last = last.min(first.plus(LONGEST_YEAR_DAYS));
                (first.max(self.first_day), last)
            }
            // With no year in the text, search eight years, which always hold a leap day and a week
            // 53.
            false => (
                self.first_day,
                last.min(self.first_day.plus(8 * LONGEST_YEAR_DAYS)),
            ),
        };
        let mut days = (0..=last.since(first)).map(|days| first.plus(days));
        days.find(|&day| date.fits(day, fiscal_start))
    }

    /// Whether one text would name one number of one counter in both eras.
    pub(super) fn prints_like(&self, other: &Self) -> bool {
        self.format == other.format && self.period == other.period
    }

    /// Whether both have the same options, however those were written.
    pub(super) fn has_options_of(&self, other: &Self, zone: &str, locale: &dyn Locale) -> bool {
        let [own_zone, other_zone] = [self, other].map(|era| era.zone.as_deref().unwrap_or(zone));
        self.prints_like(other)
            && self.day_start_ms == other.day_start_ms
            && self.extras == other.extras
            && self.start == other.start
            && is_same_zone(locale, own_zone, other_zone)
    }
}
