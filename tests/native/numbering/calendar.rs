//! Dates and periods, with jiff as the oracle.

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};
use jiff::civil;
use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::sample::select;

use super::support::*;

const ZONES: [&str; 9] = [
    "UTC",
    "Europe/Berlin",
    "America/Sao_Paulo",
    "America/St_Johns",
    "Asia/Kathmandu",
    "Asia/Beirut",
    "Australia/Lord_Howe",
    "Pacific/Apia",
    "Pacific/Kiritimati",
];

fn expected_label(period: Period, day: civil::Date, start: (i8, i8)) -> String {
    match period {
        Period::Year => day.strftime("%Y").to_string(),
        Period::FiscalYear if day < civil::date(day.year(), start.0, start.1) => {
            format!("FY{}", day.year() - 1)
        }
        Period::FiscalYear => format!("FY{}", day.year()),
        Period::Quarter => day.strftime("%Y-Q%q").to_string(),
        Period::Month => day.strftime("%Y-%m").to_string(),
        Period::Week => day.strftime("%G-W%V").to_string(),
        Period::Day => day.to_string(),
    }
}

#[test]
fn every_day_of_four_centuries_and_both_ends_agrees_with_jiff() {
    let days = |year, count| civil::date(year, 1, 1).series(1.day()).take(count);
    for day in days(1900, 146_097)
        .chain(days(1, 400))
        .chain(days(9999, 365))
    {
        let own = Day::new(day.year().into(), day.month().into(), day.day().into()).unwrap();
        let week = day.iso_week_date();
        assert_eq!(own.to_string(), day.to_string());
        assert_eq!(own.iso_week(), (week.year().into(), week.week().into()));
        assert_eq!(
            own.since(Day::FIRST),
            (day - civil::date(1, 1, 1)).get_days()
        );
    }
    assert_eq!(Day::new(9999, 12, 31), Some(Day::LAST));
}

#[test]
fn an_ambiguous_or_impossible_date_is_refused_with_the_accepted_forms() {
    let dates = [
        "03/04/2026",
        "2026-02-30",
        "2025-02-29",
        "2026-13-01",
        "0000-01-01",
        "26-03-31",
        "",
        "2026-03",
        "2026-03-31T10:00:00",
        "2026-03-31 10:00",
        "2026-03-31T24:00:00Z",
        "2026-03-31T10:00:00+2",
        "2026-03-31x",
    ];
    for text in dates {
        assert_fails(
            Date::parse("date", text),
            Code::InvalidArgument,
            "ISO timestamp with its offset",
        );
    }
}

#[test]
fn a_date_is_read_in_every_unambiguous_spelling() {
    for text in [" 2026-03-01 ", "2026-3-1", "2026/03/01"] {
        assert_eq!(date(text), Some(Date::Day(Day::new(2026, 3, 1).unwrap())));
    }
    for text in [
        "2026-03-01t08:00z",
        "2026-03-01 10:00:00+02",
        "2026-03-01 13:30:00.0009 +0530",
    ] {
        assert_eq!(
            date(text),
            Some(Date::Instant(instant_ms("2026-03-01T08:00:00Z")))
        );
    }
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn timestamps_agree_with_jiff(instant_ms in -2e12 as i64..7e12 as i64, minutes in -840..840) {
        let offset = Offset::from_seconds(minutes * 60).unwrap();
        let text = Timestamp::from_millisecond(instant_ms).unwrap().display_with_offset(offset).to_string();
        prop_assert_eq!(date(&text), Some(Date::Instant(instant_ms)));
    }

    #[test]
    fn periods_agree_with_jiff_round_midnights_and_clock_changes(
        zone in select(&ZONES[..]),
        period in select(&Period::ALL[..]),
        start in (1..=12i8, 1..=28i8),
        year in 1985..2045i16,
        anchor in 0..5,
        hours in -80..80i64,
        nudge_ms in -1..=1i64,
    ) {
        let time_zone = TimeZone::get(zone).unwrap();
        let midnight = |month, day| civil::date(year, month, day).to_zoned(time_zone.clone()).unwrap().timestamp();
        let anchor = match anchor {
            0 => midnight(1, 1),
            1 => midnight(3, 1),
            2 => midnight(start.0, start.1),
            _ => time_zone.following(midnight(start.0, 1)).next().map_or(midnight(7, 1), |change| change.timestamp()),
        };
        let instant = anchor + hours.hours() + nudge_ms.milliseconds();
        let mut books = Books::new(SeriesOptions {
            time_zone: Some(zone.into()),
            fiscal_year_start: Some(format!("{:02}-{:02}", start.0, start.1)),
            ..options(&[], Some(period), "")
        });
        let document = books.issue_on(&[], &instant.to_string()).unwrap();
        let day = instant.to_zoned(time_zone).date();
        let label = expected_label(period, day, start);
        prop_assert_eq!(&document.date, &day.to_string());
        prop_assert_eq!(document.period.as_ref(), Some(&label));
        prop_assert_eq!(&document.text, &format!("{label}-1"));
        prop_assert_eq!(books.series.label(&label.to_lowercase(), HOST).unwrap(), label);
    }
}
