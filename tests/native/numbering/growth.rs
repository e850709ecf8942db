//! Calls that must not cost more as counters, days and documents' sizes grow.

use std::rc::Rc;

use counterfoil::engine::series::*;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};

use super::large_data::Scales;
use super::support::*;

fn day(days: i32) -> Option<Date> {
    Some(Date::Day(Day::new(2016, 1, 1).unwrap().plus(days)))
}

#[test]
fn a_prune_pays_nothing_for_the_days_that_it_emptied_before() {
    let requests = [30, 300].map(|days| {
        let mut books = Books::new(options(&[], Some(Period::Day), ""));
        books.fill((0..days).map(|days| Issue {
            date: day(days),
            ..Issue::default()
        }));
        books.issue(&[]).unwrap();
        assert_eq!(books.prune("2026-01-01"), i64::from(days));
        assert_eq!(books.prune("2026-01-01"), 0);
        books.requests
    });
    assert_eq!(requests[0], requests[1]);
    assert!(requests[0] < 12, "{requests:?}");
}

#[test]
fn an_audit_takes_many_small_counters_in_one_transaction() {
    let mut books = Books::new(options(&["customer"], None, ""));
    books.fill((0..3_000).map(|index| Issue {
        key: key(&[&(index % 1_000).to_string()]),
        ..Issue::default()
    }));
    books.void("500-2", None).unwrap();
    let auditor = Auditor::new(books.series.clone(), books.lines());
    let mut transactions = 0;
    let (auditor, requests) = run_fold(&mut books.store, auditor, |_| transactions += 1).unwrap();
    assert_eq!(auditor.found.len(), 1_000);
    for (customer, audit) in auditor.found.iter().enumerate() {
        let voided = i64::from(customer == 500);
        assert_eq!(
            (audit.issued, audit.voided, audit.gaps.len()),
            (3, voided, 0)
        );
    }
    assert!(transactions <= 32, "{transactions} transactions");
    assert!(requests < 5_100, "{requests} requests");
}

#[test]
fn one_day_of_large_documents_reads_little_more_than_that_day() {
    const DOCUMENT_BYTES: usize = 100_000;
    let mut books = Books::plain();
    books.store.locale = Rc::new(Scales::default());
    books.fill((0..300).map(|index| Issue {
        date: day(index / 3),
        data: Some(Rc::new(DOCUMENT_BYTES)),
        ..Issue::default()
    }));
    for (days, reverse) in [(0, false), (10, false), (99, false), (10, true), (99, true)] {
        let query = Query {
            from: day(days),
            to: day(days),
            limit: 100,
            reverse,
            ..Query::default()
        };
        books.store.records_scanned = 0;
        assert_eq!(books.page(query.clone()).unwrap().0.len(), 3);
        let summary = Summary::new(books.series.clone(), query).unwrap();
        let runs = books.fold(summary).unwrap().runs;
        assert_eq!(runs.iter().map(|run| run.to - run.from + 1).sum::<i64>(), 3);
        let bytes_each = books.store.records_scanned * DOCUMENT_BYTES / 2;
        assert!(bytes_each <= 2_000_000, "{bytes_each} bytes for day {days}");
    }
}
