//! Which period, and so which counter, a document falls in.

use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;

use super::support::*;

#[test]
fn the_zone_of_the_series_picks_the_period() {
    let time_zone = Some("Asia/Jakarta".into());
    let mut books = Books::new(SeriesOptions {
        time_zone,
        ..options(&[], Some(Period::Month), "")
    });
    assert_eq!(
        books.issue_on(&[], "2021-01-31T23:48:00Z").unwrap().text,
        "2021-02-1"
    );
    let mut books = Books::new(fiscal("{FY:2}-{FYEND:2}/{n}"));
    assert_eq!(
        books.issue_on(&[], "2025-03-31T18:29:59Z").unwrap().text,
        "24-25/1"
    );
    assert_eq!(
        books.issue_on(&[], "2025-03-31T18:30:00Z").unwrap().text,
        "25-26/1"
    );
}

#[test]
fn the_zone_of_the_first_use_is_kept_when_the_device_travels() {
    let mut books = Books::plain();
    books.issue(&[]).unwrap();
    books.store.locale = Rc::new(Jiff("America/Los_Angeles"));
    books.redefine(SeriesOptions::default());
    assert_eq!(books.issue(&[]).unwrap().date, "2026-01-01");
}

#[test]
fn back_dating_continues_the_old_period() {
    let mut books = Books::new(fiscal(""));
    let when = When {
        date: None,
        label: books.series.label("fy 2022", HOST).ok(),
    };
    books
        .run(move |series, view| series.advance(view, &[], 41, &when, None))
        .unwrap();
    assert_eq!(books.issue_on(&[], "2023-03-31").unwrap().text, "FY2022-42");
    assert_eq!(books.issue_on(&[], "2023-04-17").unwrap().text, "FY2023-1");
    assert_eq!(books.issue_on(&[], "2022-04-01").unwrap().text, "FY2022-43");
}

#[test]
fn a_week_belongs_to_its_iso_year() {
    let mut books = Books::new(options(&[], Some(Period::Week), "{GGGG}-W{WW}/{n}"));
    assert_eq!(
        books.issue_on(&[], "2024-12-30").unwrap().text,
        "2025-W01/1"
    );
    assert_eq!(
        books.issue_on(&[], "2021-01-01").unwrap().text,
        "2020-W53/1"
    );
    assert_fails(
        books.series.label("2021-W53", HOST),
        Code::InvalidArgument,
        "such as \"2026-W09\"",
    );
}
