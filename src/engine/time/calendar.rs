//! Days of the proleptic Gregorian calendar.

use std::fmt;

use crate::engine::store::codec::{Codec, Reader};

pub const DAY_MS: i64 = 86_400_000;

/// A calendar day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(i32);

impl Codec for Day {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        Self::within_years(i32::read(reader)).unwrap_or_else(|| {
            reader.fail();
            Self::FIRST
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i32,
    pub month: i32,
    pub day: i32,
}

const DAYS_IN_400_YEARS: i32 = 146_097;
/// The days from 0000-03-01 to 1970-01-01. The arithmetic counts years from March, so that a leap day is
/// the last day of its year.
const EPOCH_DAYS: i32 = 719_468;

impl Day {
    /// 0001-01-01.
    pub const FIRST: Self = Self(-719_162);
    /// 9999-12-31.
    pub const LAST: Self = Self(2_932_896);

    /// Gives `None` unless the day exists and its year has at most four digits.
    pub fn new(year: i32, month: i32, day: i32) -> Option<Self> {
        if !(1..=9999).contains(&year) || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
            return None;
        }
        let found = Self::first_of(year, month).plus(day - 1);
        (found.civil().day == day).then_some(found)
    }

    /// The day that a wall clock shows. `clock_ms` is the instant plus the clock's offset from UTC.
    pub fn of_clock(clock_ms: i64) -> Option<Self> {
        Self::within_years(i32::try_from(clock_ms.div_euclid(DAY_MS)).ok()?)
    }

    pub fn start_ms(self) -> i64 {
        i64::from(self.0) * DAY_MS
    }

    pub fn plus(self, days: i32) -> Self {
        Self(self.0 + days)
    }

    pub fn since(self, earlier: Self) -> i32 {
        self.0 - earlier.0
    }

    pub fn civil(self) -> Civil {
        let days = self.0 + EPOCH_DAYS;
        let mut year = (i64::from(days) * 400).div_euclid(DAYS_IN_400_YEARS.into()) as i32 + 1;
        while days_before(year) > days {
            year -= 1;
        }
        let day_of_year = days - days_before(year);
        // From March on, the lengths of months repeat every five months, which are 153 days.
        let months = (5 * day_of_year + 2) / 153;
        Civil {
            year: year + i32::from(months >= 10),
            month: (months + 2) % 12 + 1,
            day: day_of_year - (153 * months + 2) / 5 + 1,
        }
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    pub fn iso_week(self) -> (i32, i32) {
        // Day 0 was a Thursday, three days after a Monday.
        let thursday = self.plus(3 - (self.0 + 3).rem_euclid(7));
        let year = thursday.civil().year;
        (year, thursday.since(Self::first_of(year, 1)) / 7 + 1)
    }

    pub(crate) fn first_of(year: i32, month: i32) -> Self {
        let year = year - i32::from(month < 3);
        Self(days_before(year) + (153 * ((month + 9) % 12) + 2) / 5 - EPOCH_DAYS)
    }

    fn within_years(days: i32) -> Option<Self> {
        let is_known = (Self::FIRST.0..=Self::LAST.0).contains(&days);
        is_known.then_some(Self(days))
    }
}

/// From 0000-03-01 to the first of March of `year`.
fn days_before(year: i32) -> i32 {
    365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400)
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Civil { year, month, day } = self.civil();
        let mut text = String::with_capacity(10);
        push_padded(&mut text, year.into(), 4);
        for part in [month, day] {
            text.push('-');
            push_padded(&mut text, part.into(), 2);
        }
        formatter.write_str(&text)
    }
}

/// Appends a number that is not negative, padded with zeros. This is faster than `write!`, and every
/// issue prints several numbers.
pub(crate) fn push_padded(text: &mut String, number: i64, width: usize) {
    if number >= 10 || width > 1 {
        push_padded(text, number / 10, width.saturating_sub(1));
    }
    text.push(char::from(b'0' + number.rem_euclid(10) as u8));
}
