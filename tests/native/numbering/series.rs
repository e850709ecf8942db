//! Issuing, voiding and finding documents.

use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::time::Period;

use super::support::*;

#[test]
fn each_key_counts_on_its_own_and_lists_in_order() {
    let mut books = Books::new(options(&["year", "type"], None, ""));
    assert_eq!(
        FOUNDING_KEYS.map(|key| books.issue(&key).unwrap().number),
        [1, 2, 3, 1, 4, 1]
    );
    assert_eq!(
        books
            .lines()
            .iter()
            .map(|line| line.last.unwrap())
            .collect::<Vec<_>>(),
        [4, 1, 1]
    );
    assert_eq!(
        books.texts(),
        [
            "2016-A-1", "2016-A-2", "2016-A-3", "2016-A-4", "2016-B-1", "2017-A-1"
        ]
    );
}

#[test]
fn a_refused_call_spends_no_number_of_its_cohort() {
    let mut books = Books::new(SeriesOptions {
        chronological: true,
        ..SeriesOptions::default()
    });
    let rules = ["2026-03-02", "2026-03-01", "2026-03-02"].map(|day| {
        let (series, call) = (
            books.series.clone(),
            Issue {
                date: date(day),
                ..Issue::default()
            },
        );
        rule(move |view| series.issue(view, &call))
    });
    let mut results = books.store.run_cohort(&rules).unwrap();
    assert_fails(
        results.remove(1),
        Code::OutOfOrder,
        "has reached 2026-03-02",
    );
    assert_eq!(books.texts(), ["1", "2"]);
}

#[test]
fn a_ref_gives_its_first_document_whatever_the_date() {
    let mut books = Books::new(options(&["type"], Some(Period::Year), ""));
    let first = books
        .issue_with(Issue {
            data: Some(Rc::new(7)),
            ..with_ref(&["A"], "order-7")
        })
        .unwrap();
    let again = books
        .issue_with(Issue {
            date: date("2027-01-01"),
            ..with_ref(&["A"], "order-7")
        })
        .unwrap();
    assert_eq!((first.replayed, again.replayed), (false, true));
    assert_eq!(again.found.document, first.found.document);
    assert_eq!(again.found.data.unwrap().downcast_ref(), Some(&7));
    assert_fails(
        books.issue_with(with_ref(&["B"], "order-7")),
        Code::Conflict,
        "another key",
    );
    assert_eq!(
        books
            .issue_with(with_ref(&["A"], "order-8"))
            .unwrap()
            .found
            .document
            .number,
        2
    );
}

#[test]
fn a_ref_outlives_its_document() {
    let mut books = Books::plain();
    books.issue_with(with_ref(&[], "order-7")).unwrap();
    assert_eq!(books.prune("2027-01-01"), 1);
    assert_fails(
        books.issue_with(with_ref(&[], "order-7")),
        Code::Conflict,
        "pruned",
    );
    assert_eq!(books.numbers(1), [2]);
}

#[test]
fn keys_that_join_alike_never_share_a_text() {
    let mut books = Books::new(options(&["a", "b"], None, ""));
    assert_eq!(books.issue(&["1", "11"]).unwrap().text, "1-11-1");
    assert_eq!(books.issue(&["11", "1"]).unwrap().text, "11-1-1");
    assert_eq!(books.issue(&["a-b", "c"]).unwrap().text, "a-b-c-1");
    assert_fails(
        books.issue(&["a", "b-c"]),
        Code::Conflict,
        "too like (\"a-b\", \"c\")",
    );
    let way_out = "Use the key that is in use, or a series with another name";
    assert_fails(books.issue(&["a", "b-c"]), Code::Conflict, way_out);
}

#[test]
fn a_value_that_differs_only_in_case_is_refused_under_any_key() {
    let mut books = Books::new(options(&["year", "shop"], None, ""));
    books.issue(&["2016", "Köln"]).unwrap();
    assert_fails(
        books.issue(&["2016", "köln"]),
        Code::Conflict,
        "letter case",
    );
    assert_fails(
        books.issue(&["2017", "KÖLN"]),
        Code::Conflict,
        "letter case",
    );
    assert_eq!(books.issue(&[" 2016 ", "Ko\u{308}ln"]).unwrap().number, 2);
}

#[test]
fn padding_widens_and_the_order_holds() {
    let mut books = Books::new(SeriesOptions {
        start: Some(99),
        ..options(&[], None, "{n:2}")
    });
    books.numbers(3);
    assert_eq!(books.texts(), ["99", "100", "101"]);
}

#[test]
fn max_and_max_length_stop_the_counter_where_it_stands() {
    let limited = SeriesOptions {
        start: Some(9999),
        max_length: Some(16),
        ..fiscal("INV/{FY}-{FYEND:2}/{n}")
    };
    let mut books = Books::new(limited.clone());
    assert_eq!(books.issue(&[]).unwrap().text, "INV/2025-26/9999");
    assert_fails(books.issue(&[]), Code::LimitExceeded, "16 characters");
    books.redefine(SeriesOptions {
        max_length: None,
        max: Some(10_000),
        ..limited
    });
    assert_eq!(books.numbers(1), [10_000]);
    assert_fails(books.issue(&[]), Code::Exhausted, "max of 10000");
}

#[test]
fn peek_reserves_nothing_and_a_void_leaves_no_gap() {
    let mut books = Books::new(SeriesOptions {
        start: Some(24),
        ..SeriesOptions::default()
    });
    for _ in 0..3 {
        assert_eq!(
            books
                .run(|series, view| series.peek(view, &Issue::default()))
                .unwrap(),
            (24, "24".into())
        );
    }
    assert_eq!(books.store.records.len(), 1);
    assert_eq!(books.numbers(1), [24]);
    assert_eq!(
        books.void("24", None).unwrap().voided.unwrap().reason,
        "mistake"
    );
    assert_eq!(books.numbers(1), [25]);
    let audit = books.audit().remove(0);
    assert_eq!(
        (audit.last, audit.issued, audit.voided, audit.gaps),
        (25, 2, 1, vec![])
    );
    assert_fails(books.void("26", None), Code::NotFound, "\"26\"");
    assert_fails(
        books.void("x", None),
        Code::NotFound,
        "does not fit its format",
    );
}

#[test]
fn find_forgives_padding_but_not_a_wrong_month() {
    let mut books = Books::new(options(&[], Some(Period::Year), "R {YYYY}{MM}-{n:4}"));
    let document = books.issue_on(&[], "2026-03-09").ok();
    for typed in ["r202603-1", "R 2026 03 - 00 01"] {
        assert_eq!(books.find(typed), document, "{typed}");
    }
    for typed in [
        "R 202604-0001",
        "R 202613-0001",
        "R 202603-0002",
        "",
        "nonsense",
    ] {
        assert_eq!(books.find(typed), None, "{typed}");
    }
}

#[test]
fn a_lost_or_damaged_counter_is_corrupt_even_with_no_document_left() {
    let mut books = Books::plain();
    books.numbers(3);
    books.prune("2027-01-01");
    books
        .store
        .spill_head()
        .get_mut(&counter_key())
        .unwrap()
        .bytes[4] ^= 1;
    assert_fails(books.issue(&[]), Code::Corrupt, "invoices");
    books.store.spill_head().remove(&counter_key());
    assert_fails(books.issue(&[]), Code::Corrupt, "invoices");
}
