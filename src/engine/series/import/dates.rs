//! Decides what no single cell can tell about a ledger's dates: whether the day or the month comes
//! first, and whether its `Date`s are moments or calendar days.

use std::cmp::Ordering;

use super::cells::Cell;
use super::date_spelling::{self, Spelt, time_of_day_ms};
use crate::engine::Error;
use crate::engine::time::calendar::{DAY_MS, Day};
use crate::engine::time::date::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// The clues that a ledger's dates give. Every date must be noted before any is read.
#[derive(Default)]
pub(super) struct Dates {
    /// The `dateOrder` option, which applies when no row settles the order.
    fallback: Option<DateOrder>,
    only_day_first: Clues,
    only_month_first: Clues,
    /// Whether any date has two readings.
    has_doubtful: bool,
    /// Whether any `Date` is not at midnight in UTC. Spreadsheet readers put a calendar day at that
    /// midnight, so any other time shows that the `Date`s are moments.
    has_moments: bool,
}

/// The dates that can be read in one order only.
#[derive(Default)]
struct Clues {
    count: usize,
    first_row: usize,
}

impl Dates {
    pub fn new(fallback: Option<DateOrder>) -> Self {
        Self {
            fallback,
            ..Self::default()
        }
    }

    pub fn note(&mut self, position: usize, cell: &Cell) {
        match cell {
            Cell::Moment(instant_ms) => self.has_moments |= instant_ms % DAY_MS != 0,
            Cell::Text(text) => {
                let Some(Spelt::DayAndMonth {
                    day_first,
                    month_first,
                    ..
                }) = date_spelling::read(text)
                else {
                    return;
                };
                let clues = match (day_first, month_first) {
                    (_, None) => &mut self.only_day_first,
                    (None, _) => &mut self.only_month_first,
                    _ => return self.has_doubtful |= day_first != month_first,
                };
                if clues.count == 0 {
                    clues.first_row = position;
                }
                clues.count += 1;
            }
            Cell::Flag(_) => {}
        }
    }

    pub fn read(&self, cell: &Cell, today: Day, day_start_ms: i64) -> Result<Date, Error> {
        let spelt = match cell {
            Cell::Moment(instant_ms) => {
                let day = Day::of_clock(*instant_ms).filter(|_| !self.has_moments);
                return Ok(day.map_or(Date::Instant(*instant_ms), Date::Day));
            }
            Cell::Text(text) => date_spelling::read(text),
            Cell::Flag(_) => None,
        };
        let refuse = |cause: &str| Error::invalid(format!("date {} {cause}.", cell.shown()));
        let (day, is_year_guessed) = match spelt {
            Some(Spelt::Exact(date)) => return Ok(date),
            Some(Spelt::Day {
                day,
                is_year_guessed,
            }) => (day, is_year_guessed),
            Some(Spelt::DayAndMonth {
                day_first,
                month_first,
                is_year_guessed,
            }) => {
                let day = self.choose(day_first, month_first);
                (day.map_err(|cause| refuse(&cause))?, is_year_guessed)
            }
            None => {
                return Err(refuse(
                    "is no day that can be read. Write it as 2026-03-31, 31/03/2026, 03/31/2026 \
                     or 31 Mar 2026",
                ));
            }
        };
        if is_year_guessed && is_years_ahead(day, today) {
            return Err(refuse(&format!(
                "reads as {day}, which lies years ahead. Write it with a year of four digits"
            )));
        }
        // A time before `dayStartsAt` belongs to the previous day. 00:00 is the exception, because
        // exports print that time for a date that has none.
        let is_before_start = |text| (1..day_start_ms).contains(&time_of_day_ms(text));
        Ok(Date::Day(match cell {
            Cell::Text(text) if is_before_start(text) => day.plus(-1).max(Day::FIRST),
            _ => day,
        }))
    }

    /// The order of day and month that most rows show. A majority of one row may be a typing slip, so it
    /// does not overrule `dateOrder` if that would change how another date is read.
    fn order(&self) -> Option<DateOrder> {
        let (days, months) = (&self.only_day_first, &self.only_month_first);
        let lead = days.count.abs_diff(months.count);
        if self.fallback.is_some() && lead <= usize::from(self.has_doubtful) {
            return self.fallback;
        }
        match days
            .count
            .cmp(&months.count)
            .then(months.first_row.cmp(&days.first_row))
        {
            Ordering::Greater => Some(DateOrder::DayFirst),
            Ordering::Less => Some(DateOrder::MonthFirst),
            Ordering::Equal => None,
        }
    }

    fn choose(&self, day_first: Option<Day>, month_first: Option<Day>) -> Result<Day, String> {
        let (day, clues) = match self.order() {
            Some(DateOrder::DayFirst) => (day_first, &self.only_day_first),
            Some(DateOrder::MonthFirst) => (month_first, &self.only_month_first),
            None => {
                let doubt = "could have its day or its month first, and no row settles which. Pass \
                             dateOrder: \"DMY\" or \"MDY\"";
                return day_first
                    .filter(|_| day_first == month_first)
                    .ok_or_else(|| doubt.into());
            }
        };
        day.ok_or_else(|| match clues.count {
            0 => "has its day and month in the other order than dateOrder. Correct one of them"
                .into(),
            _ => format!(
                "has its day and month in the other order than the date of row {}. No dateOrder \
                 fits both, so correct one of them",
                clues.first_row
            ),
        })
    }
}

/// Whether `day` is later than next year. Documents for next year may exist already, but a later year
/// means that the date was misread.
pub(super) fn is_years_ahead(day: Day, today: Day) -> bool {
    day.civil().year > today.civil().year + 1
}
