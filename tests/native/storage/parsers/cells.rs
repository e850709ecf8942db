//! Dates, the cells of a ledger, and cursors.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::queue::{self, Cursor, JobState, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::{Date, Period};

use super::{Case, accepted};
use crate::numbering::import_support::{DRY_RUN, Numbers, dated, sheet};
use crate::numbering::support::*;
use crate::storage::fixture::load;
use crate::storage::questions::open;
use crate::storage::sample::{done, invoices};

pub fn dates() -> Vec<Case> {
    let seeds = [
        "2024-02-29",
        "2026-03-31T09:30:00+02:00",
        "0001-01-01T00:00Z",
        "9999-12-30 20:59:59.999-0030",
    ];
    seeds
        .map(|seed| Case::of_text("a date", seed, check_date))
        .into()
}

fn check_date(text: &str) -> bool {
    let Some(date) = accepted(Date::parse("date", text)) else {
        return false;
    };
    accepted(date.day_in("Pacific/Kiritimati", 0, HOST));
    match (
        date,
        text.parse::<jiff::Timestamp>(),
        text.parse::<jiff::civil::Date>(),
    ) {
        (Date::Instant(ours_ms), Ok(theirs), _) => {
            assert_eq!(
                i128::from(ours_ms),
                theirs.as_nanosecond().div_euclid(1_000_000)
            );
        }
        (Date::Day(ours), _, Ok(theirs)) => assert_eq!(ours.to_string(), theirs.to_string()),
        _ => {}
    }
    true
}

/// `fiscalYearStart` and `dayStartsAt`, with a `|` between them.
pub fn option_times() -> Vec<Case> {
    vec![Case::of_text(
        "a year's and a day's start",
        "04-06|04:30",
        |text| {
            let (year_start, day_start) = text.split_once('|').unzip();
            let options = SeriesOptions {
                fiscal_year_start: Some(year_start.unwrap_or(text).into()),
                day_starts_at: day_start.map(Into::into),
                ..options(&[], Some(Period::FiscalYear), "")
            };
            let Some(series) = accepted(Series::new("invoices".into(), options, HOST)) else {
                return false;
            };
            let issued = store().run(move |view| series.issue(view, &Issue::default()));
            assert_eq!(issued.unwrap().found.document.number, 1);
            true
        },
    )]
}

/// The column of dates, with a `|` between its cells, since one row can settle how the others read.
pub fn ledgers() -> Vec<Case> {
    let seeds = [
        "2026-03-31 14:05|2026-03-31T14:05:00.250Z",
        "20260331|2026/3/31 23:59|2026-Mar-31",
        "31. 3. 2026|01.04.26",
        "3/31/2026, 11:05:00\u{202f}PM|4/1/26",
        "31-Mar-26| 31 MARCH 2026\u{a0}|Mar 31, 2026",
        "46112.99|46112,5",
    ];
    let case = |seed, order| {
        let name = format!("a ledger in the order {order:?}");
        Case::of_text(&name, seed, move |dates| check_ledger(dates, order))
    };
    let orders = [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)];
    seeds
        .into_iter()
        .flat_map(|seed| orders.map(|order| case(seed, order)))
        .collect()
}

fn check_ledger(dates: &str, date_order: Option<DateOrder>) -> bool {
    let mut books = Books::new(SeriesOptions {
        day_starts_at: Some("04:00".into()),
        ..SeriesOptions::default()
    });
    let row = |(date, number): (&str, i32)| dated(&number.to_string(), Cell::Text(date.into()));
    let rows = || dates.split('|').zip(1..=8).map(row);
    let rehearsal = sheet(
        rows(),
        ImportOptions {
            date_order,
            ..DRY_RUN
        },
    );
    let findings = books
        .drive(rehearsal, Rc::new(Numbers), drop)
        .unwrap()
        .findings;
    let count = accepted(books.import_sheet(rows(), date_order));
    assert_eq!(count.is_some(), findings.unwrap().problems.is_empty());
    let documents = books.documents();
    assert_eq!(documents.len(), count.map_or(0, |_| rows().count()));
    for document in documents {
        assert!(matches!(
            Date::parse("date", &document.date),
            Ok(Date::Day(_))
        ));
    }
    count.is_some()
}

pub fn headings_and_flags() -> Vec<Case> {
    let heading = |seed| {
        Case::of_text("a heading", seed, |text| {
            let padded = accepted(Column::named(&format!("\u{feff} {text} ")));
            assert!(padded.is_none() || padded == accepted(Column::named(text)));
            padded.is_some()
        })
    };
    let flag = |seed| {
        Case::of_text("a void's flag", seed, |text| {
            let [plain, padded] = [text.into(), format!(" {text} ")]
                .map(|text| accepted(Cell::Text(text).void_reason()));
            assert_eq!(plain, padded);
            plain.is_some()
        })
    };
    let headings = ["Voided", "issuedAt", "__EMPTY_1"].map(heading);
    headings.into_iter().chain(["Yes", "0"].map(flag)).collect()
}

pub fn queue_cursors() -> Vec<Case> {
    let case = |seed, reverse| {
        let store = RefCell::new(open(&load(1)).unwrap());
        Case::of_text(
            &format!("a queue's cursor, reverse {reverse}"),
            seed,
            move |text| {
                let Some(cursor) = accepted(Cursor::parse(text)) else {
                    return false;
                };
                assert_eq!(Cursor::parse(&cursor.to_string()).unwrap(), cursor);
                let listing = queue::Listing {
                    state: Some(JobState::Ready),
                    after: Some(cursor),
                    reverse,
                    limit: 3,
                    ..Default::default()
                };
                let page = store
                    .borrow_mut()
                    .run(move |view| queue::list(view, &Spec::named("ranked"), &listing));
                let jobs = page.and_then(done).unwrap().jobs;
                assert!(jobs.is_sorted_by(|a, b| (a.priority < b.priority) == reverse));
                true
            },
        )
    };
    let seeds = [
        "job:-30:30",
        "job:0:4",
        "job:-9007199254740991:9007199254740991",
    ];
    seeds
        .into_iter()
        .flat_map(|seed| [case(seed, false), case(seed, true)])
        .collect()
}

pub fn series_cursors() -> Vec<Case> {
    let case = |reverse| {
        let series = invoices();
        let list = move |store: &mut MemoryStore, after| {
            let query = Query {
                limit: 2,
                after,
                reverse,
                ..Query::default()
            };
            let listing = accepted(Listing::new(series.clone(), query))?;
            Some(run_fold(store, listing, |_| {}).unwrap().0.take_page())
        };
        let store = RefCell::new(open(&load(1)).unwrap());
        let seed = list(&mut store.borrow_mut(), None).unwrap().1.unwrap();
        Case::of_text(
            &format!("a series' cursor, reverse {reverse}"),
            &seed,
            move |text| {
                let is_before =
                    |a: &Found, b: &Found| (a.document.number > b.document.number) == reverse;
                list(&mut store.borrow_mut(), Some(text.into()))
                    .inspect(|(found, _)| assert!(found.is_sorted_by(is_before)))
                    .is_some()
            },
        )
    };
    [false, true].map(case).into()
}
