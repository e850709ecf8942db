//! Periods. Each has its own counter, under a label that sorts in the order of time.

use crate::engine::Error;
use crate::engine::series::format::token::{FiscalStart, NEW_YEAR, Unit};
use crate::engine::store::codec::codec;
use crate::engine::text::folding::{quote, without_spaces};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Year,
    FiscalYear,
    Quarter,
    Month,
    Week,
    Day,
}

codec! {
    enum Period {
        0 => Year,
        1 => FiscalYear,
        2 => Quarter,
        3 => Month,
        4 => Week,
        5 => Day,
    }
}

impl Period {
    pub const ALL: [Self; 6] = [
        Self::Year,
        Self::FiscalYear,
        Self::Quarter,
        Self::Month,
        Self::Week,
        Self::Day,
    ];

    pub fn parse(text: &str) -> Result<Self, Error> {
        let name = without_spaces(text);
        let found = Self::ALL
            .into_iter()
            .find(|period| period.name().eq_ignore_ascii_case(&name));
        found.ok_or_else(|| {
            Error::invalid(format!(
                "period must be year, fiscalYear, quarter, month, week or day, not {}.",
                quote(text)
            ))
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Year => "year",
            Self::FiscalYear => "fiscalYear",
            Self::Quarter => "quarter",
            Self::Month => "month",
            Self::Week => "week",
            Self::Day => "day",
        }
    }

    /// The format that prints the period's label.
    pub fn label_format(self) -> &'static str {
        match self {
            Self::Year => "{YYYY}",
            Self::FiscalYear => "FY{FY}",
            Self::Quarter => "{YYYY}-Q{Q}",
            Self::Month => "{YYYY}-{MM}",
            Self::Week => "{GGGG}-W{WW}",
            Self::Day => "{YYYY}-{MM}-{DD}",
        }
    }

    /// Whether the date units that a format prints are enough to tell any two periods apart. `prints`
    /// says whether it prints a unit.
    pub fn is_told_by(self, prints: &dyn Fn(Unit) -> bool, fiscal_start: FiscalStart) -> bool {
        let (start_month, start_day) = fiscal_start;
        let month = prints(Unit::Month);
        let day = month && prints(Unit::Day);
        let are_quarters_aligned = start_day == 1 && start_month % 3 == 1;
        let quarter =
            month || prints(Unit::Quarter) || are_quarters_aligned && prints(Unit::FiscalQuarter);
        // The calendar year and the fiscal year follow from each other, if the printed units show
        // whether a day is before or after the fiscal year's start.
        let side = fiscal_start == NEW_YEAR
            || day
            || start_day == 1 && month
            || are_quarters_aligned && quarter;
        let fiscal_year = prints(Unit::FiscalYear) || prints(Unit::FiscalYearEnd);
        let year = prints(Unit::Year) || fiscal_year && side;
        let week = prints(Unit::IsoYear) && prints(Unit::IsoWeek);
        match self {
            Self::Year => year,
            Self::FiscalYear => fiscal_year || year && side,
            Self::Quarter => year && quarter,
            Self::Month => year && month,
            Self::Week => week || year && day,
            Self::Day => year && day,
        }
    }
}
