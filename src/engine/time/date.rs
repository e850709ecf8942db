//! A document's date as callers give it: an instant, or a day that needs no time zone.

use super::calendar::{DAY_MS, Day};
use crate::engine::Error;
use crate::engine::store::codec::codec;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{quote, trim};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Date {
    /// Milliseconds since 1970.
    Instant(i64),
    Day(Day),
    /// A JavaScript `Date`. It is an instant too, but apps also use one at midnight to mean a day.
    Object(i64),
}

codec! { enum Date { 0 => Instant(value), 1 => Day(value), 2 => Object(value) } }

pub const ACCEPTED: &str = "a Date, an ISO timestamp with its offset such as \
    \"2026-03-31T09:30:00+02:00\", or a real calendar day such as \"2026-03-31\"";

/// An instant this close to the present counts as "now": the app read it from the clock, and the call
/// then waited for its commit.
const NOW_WITHIN_MS: u64 = 60_000;

impl Date {
    pub fn parse(argument: &str, text: &str) -> Result<Self, Error> {
        Self::read(text).ok_or_else(|| {
            let text = quote(text);
            Error::invalid(format!("{argument} must be {ACCEPTED}, not {text}."))
        })
    }

    pub(crate) fn read(text: &str) -> Option<Self> {
        Scanner(trim(text).as_bytes()).date()
    }

    pub(crate) fn is_now(self, now_ms: i64) -> bool {
        match self {
            Self::Instant(instant_ms) | Self::Object(instant_ms) => {
                instant_ms.abs_diff(now_ms) <= NOW_WITHIN_MS
            }
            Self::Day(_) => false,
        }
    }

    /// Refuses an ambiguous `Date`: one whose instant falls on `day`, but which is exactly midnight of
    /// another day. That midnight may be in UTC, as with `new Date("2026-01-01")`, or in the device's
    /// zone, as with `new Date(2026, 0, 1)`.
    pub(crate) fn check_unambiguous(
        self,
        day: Day,
        now_ms: i64,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let instant_ms = match self {
            Self::Object(instant_ms) if !self.is_now(now_ms) => instant_ms,
            _ => return Ok(()),
        };
        let device_offset_ms = locale.offset_ms(&locale.device_zone(), instant_ms);
        let clocks_ms = [0, device_offset_ms.unwrap_or(0)].map(|offset_ms| instant_ms + offset_ms);
        let midnights = clocks_ms
            .into_iter()
            .filter(|clock_ms| clock_ms % DAY_MS == 0);
        match midnights
            .filter_map(Day::of_clock)
            .find(|&meant| meant != day)
        {
            None => Ok(()),
            Some(meant) => Err(Error::invalid(format!(
                "A Date at midnight is ambiguous here: it may stand for the day {meant}, but as a \
                 moment it lies in the series' day {day}. Give the day as text, such as \"{meant}\"."
            ))),
        }
    }

    /// The day of this date in `zone`, where a day begins `day_start_ms` after midnight on the wall
    /// clock.
    pub fn day_in(self, zone: &str, day_start_ms: i64, locale: &dyn Locale) -> Result<Day, Error> {
        let instant_ms = match self {
            Self::Day(day) => return Ok(day),
            Self::Instant(instant_ms) | Self::Object(instant_ms) => instant_ms,
        };
        let out_of_range = || Error::invalid("date must lie in the years 1 to 9999.");
        Day::of_clock(instant_ms).ok_or_else(out_of_range)?;
        let offset_ms = locale
            .offset_ms(zone, instant_ms)
            .ok_or_else(|| unknown_zone(zone))?;
        Day::of_clock(instant_ms + offset_ms - day_start_ms).ok_or_else(out_of_range)
    }
}

pub(crate) fn unknown_zone(zone: &str) -> Error {
    Error::invalid(format!(
        "timeZone must be an IANA name such as \"Europe/Berlin\", not {}.",
        quote(zone)
    ))
}

/// Reads "MM-DD" as a month and a day that every year has.
pub(crate) fn parse_month_day(text: &str) -> Option<(i32, i32)> {
    let mut cursor = Scanner(trim(text).as_bytes());
    let month = cursor.digits(1, 2)?;
    cursor.take(b"-")?;
    let day = cursor.digits(1, 2)?;
    let common_year = 2001;
    Day::new(common_year, month, day)?;
    cursor.0.is_empty().then_some((month, day))
}

/// Reads "HH:MM" as minutes after midnight.
pub(crate) fn parse_day_start(text: &str) -> Result<i64, Error> {
    let mut cursor = Scanner(trim(text).as_bytes());
    let hours = cursor.digits(1, 2).filter(|&hours| hours < 24);
    let minutes = cursor.take(b":").and_then(|_| cursor.two_digits_below(60));
    match (hours, minutes, cursor.0) {
        (Some(hours), Some(minutes), []) => Ok(i64::from(hours) * 60 + minutes),
        _ => Err(Error::invalid(format!(
            "dayStartsAt must be \"HH:MM\", from \"00:00\" to \"23:59\", not {}.",
            quote(text)
        ))),
    }
}

struct Scanner<'a>(&'a [u8]);

impl Scanner<'_> {
    fn date(mut self) -> Option<Date> {
        // Any separator will do: with the year first, no country swaps the month and the day.
        let year = self.digits(4, 4)?;
        let separator = self.take(b"-/.")?;
        let month = self.digits(1, 2)?;
        self.take(&[separator])?;
        let day = Day::new(year, month, self.digits(1, 2)?)?;
        if self.0.is_empty() {
            return Some(Date::Day(day));
        }
        self.take(b"Tt ")?;
        let instant_ms = day.start_ms() + self.time_ms()? - self.offset_ms()?;
        self.0.is_empty().then_some(Date::Instant(instant_ms))
    }

    fn time_ms(&mut self) -> Option<i64> {
        let hours = self.two_digits_below(24)?;
        self.take(b":")?;
        let mut time_ms = (hours * 60 + self.two_digits_below(60)?) * 60_000;
        if self.take(b":").is_some() {
            time_ms += self.two_digits_below(60)? * 1_000;
            if self.take(b".,").is_some() {
                time_ms += i64::from(self.digits(1, 1)?) * 100;
                let mut place_ms = 10;
                while let Some(digit) = self.digits(1, 1) {
                    time_ms += i64::from(digit) * place_ms;
                    place_ms /= 10;
                }
            }
        }
        Some(time_ms)
    }

    fn offset_ms(&mut self) -> Option<i64> {
        self.take(b" ");
        let sign = match self.take(b"Zz+-")? {
            b'+' => 1,
            b'-' => -1,
            _ => return Some(0),
        };
        let mut minutes = self.two_digits_below(24)? * 60;
        if !self.0.is_empty() {
            self.take(b":");
            minutes += self.two_digits_below(60)?;
        }
        Some(sign * minutes * 60_000)
    }

    fn two_digits_below(&mut self, bound: i32) -> Option<i64> {
        self.digits(2, 2)
            .filter(|&value| value < bound)
            .map(i64::from)
    }

    fn digits(&mut self, fewest: usize, most: usize) -> Option<i32> {
        let mut value = 0;
        for count in 0..most {
            match self.take(b"0123456789") {
                Some(digit) => value = value * 10 + i32::from(digit - b'0'),
                None if count < fewest => return None,
                None => break,
            }
        }
        Some(value)
    }

    fn take(&mut self, any_of: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first()?;
        any_of.iter().find(|&byte| byte == first)?;
        self.0 = rest;
        Some(*first)
    }
}
