//! Which era of a series a row belongs to, and the day that an undated row gets there.

use super::cells::Cell;
use super::dates::Dates;
use super::rows::Import;
use crate::engine::Error;
use crate::engine::series::changes::era::Era;
use crate::engine::series::format::parse::Parsed;
use crate::engine::store::locale::Locale;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;

impl Import {
    /// Reads a date cell. A time on the wall clock goes by the start of day that holds on its date.
    pub(super) fn date_in(&self, cell: &Cell, dates: &Dates) -> Result<Date, Error> {
        let mut era = &self.timeline.eras[0];
        if self.timeline.has_changes()
            && let Date::Day(day) = dates.read(cell, self.today, 0)?
        {
            era = self.timeline.at(day);
        }
        dates.read(cell, self.today, era.day_start_ms)
    }

    /// The index of the era that could have printed the text, or else of the latest that has the
    /// row's period. Eras that are yet to begin come last.
    pub(super) fn era_of_undated(
        &self,
        text: &str,
        label: Option<&str>,
        locale: &dyn Locale,
    ) -> usize {
        if !self.timeline.has_changes() {
            return 0;
        }
        let current = self.timeline.at(self.today).index;
        let (begun, ahead) = self.timeline.eras.split_at(current + 1);
        let mut eras: Vec<&Era> = begun.iter().rev().chain(ahead).collect();
        eras.retain(|era| {
            label.map_or(!era.is_empty(), |label| {
                era.days_of(label, locale).is_some()
            })
        });
        let holds = |era: &Era, parsed: Option<Parsed>| {
            let day = parsed.and_then(|parsed| self.day_read(era, &parsed));
            day.is_some_and(|day| era.holds(day))
        };
        let exact = eras
            .iter()
            .find(|era| holds(era, era.format.parse(text, locale)));
        let loose = || (eras.iter()).find(|era| holds(era, era.format.parse_typed(text, locale)));
        let found = exact.or_else(loose).or(eras.first());
        found.map_or(current, |era| era.index)
    }

    /// The era's day that is closest to today.
    pub(super) fn today_in(&self, era: &Era) -> Day {
        self.today.max(era.first_day).min(era.last_day)
    }

    /// The day for an undated row: today if its text allows that, or else the first day that it
    /// allows. The day lies in the era wherever the text allows that too.
    pub(super) fn day_read(&self, era: &Era, parsed: &Parsed) -> Option<Day> {
        let (today, fiscal_start) = (self.today_in(era), era.format.fiscal_start);
        let may_be_today = today == self.today || !parsed.date.has_year();
        if may_be_today && parsed.date.fits(today, fiscal_start) {
            return Some(today);
        }
        let first = parsed.date.first_day(fiscal_start, today)?;
        match first < era.first_day {
            true => era.first_fit(&parsed.date, era.last_day).or(Some(first)),
            false => Some(first),
        }
    }
}
