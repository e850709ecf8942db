//! Reads a date as a ledger spells it. If a cell could mean either of two days, `dates`
//! chooses between them.

use crate::engine::series::format::token::FIRST_SHORT_YEAR;
use crate::engine::text::folding::{trim, without_spaces};
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;

#[derive(Clone, Copy)]
pub(super) enum Spelt {
    /// An ISO day or timestamp, as `issue` takes it.
    Exact(Date),
    /// A day that is written out, or a serial number.
    Day { day: Day, is_year_guessed: bool },
    /// A date such as 03/04/2026, of which at least one reading is a real day.
    DayAndMonth {
        day_first: Option<Day>,
        month_first: Option<Day>,
        is_year_guessed: bool,
    },
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The serial number that spreadsheets give 1970-01-01. A lower number is likelier to be a year or
/// an amount than a date.
const SERIAL_OF_1970: i32 = 25_569;

/// Reads the date in a cell. A time with no offset is taken to be in the series' time zone. Such a time
/// is ignored here, and [`time_of_day_ms`] reads it.
pub(super) fn read(text: &str) -> Option<Spelt> {
    if let Some(date) = Date::read(text) {
        return Some(Spelt::Exact(date));
    }
    let (text, _) = split_time(trim(text))?;
    let is_separator =
        |typed: char| typed.is_whitespace() || matches!(typed, '-' | '/' | '.' | ',');
    if text.starts_with(is_separator) {
        return None;
    }
    let mut words = text.split(is_separator).filter(|word| !word.is_empty());
    match [words.next()?, words.next().unwrap_or_default()] {
        [digits, ""] if digits.len() == 8 => {
            let packed = number(digits, 8)?;
            written_out(packed / 10_000, packed / 100 % 100, packed % 100, false)
        }
        [serial, _] if serial.len() == 5 && number(serial, 5).is_some() => from_serial(text),
        [first, second] => {
            let third = words.next().filter(|_| words.next().is_none())?;
            from_three_words(first, second, third, text.contains('-'))
        }
    }
}

fn from_three_words(first: &str, second: &str, third: &str, has_dash: bool) -> Option<Spelt> {
    if let Some(year) = number(first, 4).filter(|_| first.len() == 4) {
        let month = number(second, 2).or(month_named(second))?;
        return written_out(year, month, number(third, 2)?, false);
    }
    let is_year_guessed = third.len() == 2;
    let year = match number(third, 4)? {
        year if third.len() == 4 => year,
        year if is_year_guessed => FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR).rem_euclid(100),
        _ => return None,
    };
    for (month, day) in [(first, second), (second, first)] {
        if let Some(month) = month_named(month) {
            return written_out(year, month, number(day, 2)?, is_year_guessed);
        }
    }
    // 26-03-15 is as likely to begin with its year as to end with it.
    if is_year_guessed && has_dash {
        return None;
    }
    let (first, second) = (number(first, 2)?, number(second, 2)?);
    let (day_first, month_first) = (Day::new(year, second, first), Day::new(year, first, second));
    day_first.or(month_first).map(|_| Spelt::DayAndMonth {
        day_first,
        month_first,
        is_year_guessed,
    })
}

fn written_out(year: i32, month: i32, day: i32, is_year_guessed: bool) -> Option<Spelt> {
    Some(Spelt::Day {
        day: Day::new(year, month, day)?,
        is_year_guessed,
    })
}

/// The fraction of a serial number is the time of day, so only the whole part counts here.
fn from_serial(text: &str) -> Option<Spelt> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let days = number(whole, 5)? - SERIAL_OF_1970;
    (days >= 0 && is_digits(fraction)).then(|| Spelt::Day {
        day: Day::first_of(1970, 1).plus(days),
        is_year_guessed: true,
    })
}

/// The time of day, to the second, of a text that [`read`] takes for a day. A text with no time
/// gives 0.
pub(super) fn time_of_day_ms(text: &str) -> i64 {
    let (date, mut seconds) = split_time(trim(text)).unwrap_or_default();
    if let (Some(_), Some(fraction)) = (from_serial(date), date.get(6..)) {
        let millionths = fraction.bytes().chain([b'0'; 6]).take(6);
        let millionths = millionths.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        seconds = ((millionths * 86_400 + 500_000) / 1_000_000) as i32;
    }
    i64::from(seconds) * 1_000
}

/// The date and the seconds after midnight. `None` if what follows the date is not a time such as
/// 14:05, 14:05:09.250 or 2:05 PM.
fn split_time(text: &str) -> Option<(&str, i32)> {
    let Some((before, after)) = text.split_once(':') else {
        return Some((text, 0));
    };
    let (date, hours) = before.rsplit_once(|typed: char| typed.is_whitespace() || typed == 'T')?;
    let after = without_spaces(after).to_ascii_lowercase();
    let clock = after.strip_suffix("am").or(after.strip_suffix("pm"));
    let hours = match (number(hours, 2).filter(|&hours| hours < 24)?, clock) {
        (hours @ ..=12, Some(_)) => hours % 12 + if after.ends_with("pm") { 12 } else { 0 },
        (hours, _) => hours,
    };
    let clock = clock.unwrap_or(&after);
    let (minutes, seconds) = clock.split_once(':').unwrap_or((clock, "0"));
    let (seconds, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, ""));
    let (minutes, seconds) = (number(minutes, 2)?, number(seconds, 2)?);
    let is_time = minutes < 60 && seconds < 60 && is_digits(fraction);
    is_time.then_some((trim(date), (hours * 60 + minutes) * 60 + seconds))
}

/// The month, from 1, whose English name begins with `word`. The word needs three letters.
fn month_named(word: &str) -> Option<i32> {
    let begins = |name: &&str| {
        name.get(..word.len())
            .is_some_and(|start| word.len() >= 3 && start.eq_ignore_ascii_case(word))
    };
    Some(MONTHS.iter().position(begins)? as i32 + 1)
}

fn number(word: &str, most_digits: usize) -> Option<i32> {
    let is_number = (1..=most_digits).contains(&word.len()) && is_digits(word);
    let add_digit = |value, digit| value * 10 + i32::from(digit - b'0');
    is_number.then(|| word.bytes().fold(0, add_digit))
}

fn is_digits(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}
