//! Entries of `changes`, and series that have them.

use counterfoil::engine::series::*;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};

pub use super::support::*;

pub fn day(text: &str) -> Day {
    match date(text) {
        Some(Date::Day(day)) => day,
        _ => panic!("{text} is no day"),
    }
}

pub fn to_format(from: &str, format: &str) -> Change {
    Change {
        format: Some(format.into()),
        ..Change::on(day(from))
    }
}

pub fn to_period(from: &str, period: Option<Period>, format: &str) -> Change {
    Change {
        period: Some(period),
        ..to_format(from, format)
    }
}

pub fn changed(options: &SeriesOptions, changes: &[Change]) -> SeriesOptions {
    SeriesOptions {
        changes: changes.into(),
        ..options.clone()
    }
}

pub fn yearly() -> SeriesOptions {
    options(&[], Some(Period::Year), "A-{YYYY}-{n}")
}

/// The yearly series, with another prefix from July.
pub fn prefixed(prefix: &str) -> SeriesOptions {
    let format = format!("{prefix}-{{YYYY}}-{{n}}");
    changed(&yearly(), &[to_format("2026-07-01", &format)])
}

impl Books {
    #[track_caller]
    pub fn text_on(&mut self, dated: &str) -> String {
        self.issue_on(&[], dated).unwrap().text
    }

    pub fn peek_on(&mut self, dated: &str) -> String {
        let call = Issue {
            date: date(dated),
            ..Issue::default()
        };
        self.run(move |series, view| series.peek(view, &call))
            .unwrap()
            .1
    }

    pub fn advance_in(&mut self, label: &str, last: i64) -> Result<(), counterfoil::engine::Error> {
        let when = When {
            date: None,
            label: Some(label.into()),
        };
        self.run(move |series, view| series.advance(view, &[], last, &when, None))
    }
}
