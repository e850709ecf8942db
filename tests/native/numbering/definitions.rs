//! The options that a series refuses, at once or against those that are stored.

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;

use super::support::*;

#[test]
fn an_option_that_would_move_a_counter_is_a_conflict() {
    let stored = fiscal("{FY}/{MM}/{DD}/{n}");
    let mut books = Books::new(stored.clone());
    books.numbers(1);
    let changes = [
        (
            "by",
            SeriesOptions {
                by: names(&["a"]),
                format: None,
                ..stored.clone()
            },
        ),
        (
            "period",
            SeriesOptions {
                period: Some(Period::Day),
                ..stored.clone()
            },
        ),
        (
            "fiscalYearStart",
            SeriesOptions {
                fiscal_year_start: None,
                ..stored.clone()
            },
        ),
        (
            "timeZone",
            SeriesOptions {
                time_zone: Some("UTC".into()),
                ..stored.clone()
            },
        ),
        (
            "format",
            SeriesOptions {
                format: None,
                ..stored.clone()
            },
        ),
        (
            "ranges",
            SeriesOptions {
                ranges: true,
                ..stored.clone()
            },
        ),
    ];
    for (option, options) in changes {
        books.redefine(options);
        assert_fails(
            books.run(|series, view| series.zone(view)),
            Code::Conflict,
            &format!("with {option} "),
        );
    }
    books.redefine(SeriesOptions {
        time_zone: Some(" asia/kolkata".into()),
        start: Some(70),
        ..stored
    });
    assert_eq!(books.numbers(1), [2]);
}

#[test]
fn impossible_options_are_refused() {
    let plain = SeriesOptions::default;
    let cases = [
        (
            "timeZone must be",
            SeriesOptions {
                time_zone: Some("Mars/Olympus".into()),
                ..plain()
            },
        ),
        (
            "timeZone is needed",
            SeriesOptions {
                ranges: true,
                period: Some(Period::Year),
                ..plain()
            },
        ),
        (
            "fiscalYearStart",
            SeriesOptions {
                fiscal_year_start: Some("02-29".into()),
                ..plain()
            },
        ),
        (
            "start",
            SeriesOptions {
                start: Some(-1),
                ..plain()
            },
        ),
        (
            "max",
            SeriesOptions {
                start: Some(5),
                max: Some(4),
                ..plain()
            },
        ),
    ];
    for (words, options) in cases {
        assert_fails(
            Series::new("x".into(), options, HOST).map(drop),
            Code::InvalidArgument,
            words,
        );
    }
}
