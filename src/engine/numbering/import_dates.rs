//! What only the whole ledger tells of its dates: whether the day or the month comes first, and
//! whether its `Date`s are moments or calendar days.

use super::calendar::{DAY_MS, Day};
use super::date::Date;
use super::import_cells::Cell;
use super::import_date_spelling::{self, Spelt};
use crate::engine::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Every date is noted before any is read.
#[derive(Default)]
pub(super) struct Dates {
    /// For a ledger in which no row settles the order.
    fallback: Option<DateOrder>,
    /// The order of the first date that has only one reading, and its row.
    settled: Option<(DateOrder, usize)>,
    /// Some `Date` is not at midnight in UTC, which is where spreadsheet readers put a day.
    has_moments: bool,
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
            Cell::Text(text) if self.settled.is_none() => {
                let order = match import_date_spelling::read(text) {
                    Some(Spelt::DayAndMonth {
                        month_first: None, ..
                    }) => DateOrder::DayFirst,
                    Some(Spelt::DayAndMonth {
                        day_first: None, ..
                    }) => DateOrder::MonthFirst,
                    _ => return,
                };
                self.settled = Some((order, position));
            }
            _ => {}
        }
    }

    pub fn read(&self, cell: &Cell, today: Day) -> Result<Date, Error> {
        let spelt = match cell {
            Cell::Moment(instant_ms) => {
                let day = Day::of_clock(*instant_ms).filter(|_| !self.has_moments);
                return Ok(day.map_or(Date::Instant(*instant_ms), Date::Day));
            }
            Cell::Text(text) => import_date_spelling::read(text),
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
        Ok(Date::Day(day))
    }

    fn choose(&self, day_first: Option<Day>, month_first: Option<Day>) -> Result<Day, String> {
        let order = self.settled.map(|(order, _)| order).or(self.fallback);
        let day = match order {
            Some(DateOrder::DayFirst) => day_first,
            Some(DateOrder::MonthFirst) => month_first,
            None => day_first.filter(|_| day_first == month_first),
        };
        day.ok_or_else(|| match self.settled {
            Some((_, position)) => format!(
                "has its day and month in the other order than the date of row {position}. No \
                 dateOrder fits both, so correct one of them"
            ),
            None => "could have its day or its month first, and no row settles which. Pass \
                     dateOrder: \"DMY\" or \"MDY\""
                .into(),
        })
    }
}

/// Next year's documents may exist already. A later year is a misreading.
pub(super) fn is_years_ahead(day: Day, today: Day) -> bool {
    day.civil().year > today.civil().year + 1
}
