//! The parts of a date that a format can print.

use crate::engine::time::calendar::{Civil, Day};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Year,
    Quarter,
    Month,
    Day,
    IsoYear,
    IsoWeek,
    FiscalYear,
    FiscalYearEnd,
    FiscalQuarter,
}

/// The month and the day on which a fiscal year begins.
pub type FiscalStart = (i32, i32);
pub const NEW_YEAR: FiscalStart = (1, 1);

/// A year printed with two digits lies in the century that begins here.
pub const FIRST_SHORT_YEAR: i32 = 1980;

/// The width of a month that is printed by its name.
pub(crate) const NAMED: usize = 3;
pub(crate) const MONTH_NAMES: [&str; 12] = [
    "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC",
];

/// Each token's name, unit and least width.
pub(crate) const TOKENS: [(&str, Unit, usize); 17] = [
    ("YYYY", Unit::Year, 4),
    ("YY", Unit::Year, 2),
    ("Q", Unit::Quarter, 1),
    ("MM", Unit::Month, 2),
    ("DD", Unit::Day, 2),
    ("GGGG", Unit::IsoYear, 4),
    ("WW", Unit::IsoWeek, 2),
    ("FY", Unit::FiscalYear, 4),
    ("FY:4", Unit::FiscalYear, 4),
    ("FY:2", Unit::FiscalYear, 2),
    ("FYEND", Unit::FiscalYearEnd, 4),
    ("FYEND:4", Unit::FiscalYearEnd, 4),
    ("FYEND:2", Unit::FiscalYearEnd, 2),
    ("M", Unit::Month, 1),
    ("MMM", Unit::Month, NAMED),
    ("D", Unit::Day, 1),
    ("FQ", Unit::FiscalQuarter, 1),
];

impl Unit {
    pub fn of(self, day: Day, fiscal_start: FiscalStart) -> i32 {
        let Civil {
            year,
            month,
            day: day_of_month,
        } = day.civil();
        let fiscal_year = year - i32::from((month, day_of_month) < fiscal_start);
        match self {
            Self::Year => year,
            Self::Quarter => (month + 2) / 3,
            Self::Month => month,
            Self::Day => day_of_month,
            Self::IsoYear => day.iso_week().0,
            Self::IsoWeek => day.iso_week().1,
            Self::FiscalYear => fiscal_year,
            Self::FiscalYearEnd => fiscal_year + i32::from(fiscal_start != NEW_YEAR),
            Self::FiscalQuarter => {
                let months = month - fiscal_start.0 - i32::from(day_of_month < fiscal_start.1);
                months.rem_euclid(12) / 3 + 1
            }
        }
    }

    pub fn is_year(self) -> bool {
        matches!(
            self,
            Self::Year | Self::IsoYear | Self::FiscalYear | Self::FiscalYearEnd
        )
    }
}

/// What a text says about its date.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading(pub(crate) Vec<(Unit, i32)>);

impl Reading {
    pub(crate) fn has_year(&self) -> bool {
        self.0.iter().any(|(unit, _)| unit.is_year())
    }

    pub fn fits(&self, day: Day, fiscal_start: FiscalStart) -> bool {
        self.0
            .iter()
            .all(|&(unit, value)| unit.of(day, fiscal_start) == value)
    }

    /// The first day that fits. With no year to go by, it lies in the latest month that has such a
    /// day on or before `latest`.
    pub fn first_day(&self, fiscal_start: FiscalStart, latest: Day) -> Option<Day> {
        let printed_year = self.0.iter().find(|(unit, _)| unit.is_year());
        // Eight years back always reach a leap day and a week 53.
        let (first_year, last_year) = match printed_year {
            Some(&(_, year)) => (year - 1, year + 1),
            None => (latest.civil().year - 8, latest.civil().year),
        };
        let months =
            (first_year * 12..(last_year + 1) * 12).map(|month| (month / 12, month % 12 + 1));
        let mut months = months.filter(|&(year, _)| (1..=9999).contains(&year));
        let search = |(year, month)| self.first_day_in(year, month, fiscal_start);
        match printed_year {
            Some(_) => months.find_map(search),
            None => months.rev().filter_map(search).find(|&day| day <= latest),
        }
    }

    fn first_day_in(&self, year: i32, month: i32, fiscal_start: FiscalStart) -> Option<Day> {
        let first = Day::first_of(year, month);
        let end = Day::first_of(year + month / 12, month % 12 + 1);
        // Most units never decrease within a month, so checking the first and last day rules out most
        // months.
        let may_fit = self.0.iter().all(|&(unit, value)| {
            let at = |day| unit.of(day, fiscal_start);
            matches!(unit, Unit::IsoWeek | Unit::FiscalQuarter)
                || (at(first)..=at(end.plus(-1))).contains(&value)
        });
        let mut days = (0..end.since(first)).map(|days| first.plus(days));
        may_fit.then(|| days.find(|&day| self.fits(day, fiscal_start)))?
    }
}
