//! Wrong clocks: suspect dates, and misdated voids.

use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Code, Error};

use super::support::*;

fn chronological() -> Books {
    Books::new(SeriesOptions {
        chronological: true,
        ..SeriesOptions::default()
    })
}

fn guarded(days: Option<i64>) -> SeriesOptions {
    SeriesOptions {
        max_days_ahead: days,
        ..options(&["till"], Some(Period::Year), "{till}-{YYYY}-{n}")
    }
}

fn on(till: &str, day: &str, is_date_confirmed: bool) -> Issue {
    Issue {
        key: key(&[till]),
        date: date(day),
        is_date_confirmed,
        ..Issue::default()
    }
}

#[track_caller]
fn assert_suspect<T: std::fmt::Debug>(result: Result<T, Error>, latest: &str) {
    assert_fails(result, Code::DateSuspect, &format!("after {latest}"));
}

#[test]
fn a_date_too_far_after_the_latest_of_any_counter_is_suspect() {
    let mut books = Books::new(guarded(Some(7)));
    books.issue_on(&["A"], "2026-12-28").unwrap();
    assert_suspect(books.issue_on(&["B"], "2036-01-01"), "2026-12-28");
    assert_suspect(books.issue_on(&["A"], "2027-01-05"), "2026-12-28");
    books.issue_on(&["B"], "2027-01-04").unwrap();
    books.issue_on(&["B"], "2027-01-06").unwrap();
    assert_eq!(
        books.issue_on(&["A"], "2027-01-13").unwrap().text,
        "A-2027-1"
    );
    books.issue_on(&["A"], "2020-01-01").unwrap();
    assert_suspect(books.issue_on(&["C"], "2027-01-21"), "2027-01-13");
    books.issue_with(on("C", "2027-03-01", true)).unwrap();
    books.issue_on(&["A"], "2027-03-08").unwrap();
}

#[test]
fn the_guard_knows_what_was_issued_or_imported_without_it() {
    let mut books = Books::new(guarded(None));
    books.fill((0..1_500).map(|till| on(&format!("T{till}"), "2026-01-01", false)));
    books.issue_on(&["Z"], "2026-02-01").unwrap();
    books.redefine(guarded(Some(1)));
    assert_suspect(books.issue_on(&["A"], "2026-02-03"), "2026-02-01");
    books.issue_on(&["A"], "2026-02-02").unwrap();

    books.redefine(guarded(None));
    books.issue_on(&["B"], "2026-06-01").unwrap();
    books.redefine(guarded(Some(1)));
    books.issue_on(&["C"], "2026-06-02").unwrap();
    books
        .import([Row {
            date: date("2026-09-01"),
            ..row("D-2026-1")
        }])
        .unwrap();
    assert_suspect(books.issue_on(&["E"], "2026-09-03"), "2026-09-01");
}

#[test]
fn the_guard_sees_the_writes_of_its_own_cohort() {
    let mut books = Books::new(guarded(Some(7)));
    books.issue_on(&["A"], "2036-01-01").unwrap();
    let issue = |call: Issue| {
        let series = books.series.clone();
        rule(move |view| series.issue(view, &call))
    };
    let series = books.series.clone();
    let misdate = rule(move |view| series.void_as(view, &text("A-2036-1"), "clock", None, true));
    let calls = [
        issue(on("B", "2026-01-01", true)),
        misdate,
        issue(on("C", "2030-01-01", false)),
    ];
    let mut results = books.store.run_cohort(&calls).unwrap();
    assert_suspect(results.remove(2), "2026-01-01");
}

#[test]
fn a_guarded_sale_costs_what_a_plain_one_does() {
    let requests = [None, Some(7)].map(|days| {
        let mut books = Books::new(guarded(days));
        (0..3).for_each(|_| drop(books.issue(&["A"]).unwrap()));
        books.store.cost
    });
    assert_eq!(requests[0], requests[1]);
}

#[test]
fn a_misdated_void_frees_a_chronological_till_and_the_ref() {
    let mut books = chronological();
    books.issue_on(&[], "2026-03-01").unwrap();
    let sale = |day| Issue {
        date: date(day),
        ..with_ref(&[], "sale")
    };
    books.issue_with(sale("2036-03-02")).unwrap();
    books.void("2", None).unwrap();
    assert_fails(
        books.issue_on(&[], "2026-03-02"),
        Code::OutOfOrder,
        "2036-03-02",
    );

    let voided = books.misdate("2", None).unwrap().voided.unwrap();
    assert_eq!((&*voided.reason, voided.is_misdated), ("mistake", true));
    assert_fails(
        books.issue_on(&[], "2026-02-28"),
        Code::OutOfOrder,
        "2026-03-01",
    );
    let again = books.issue_with(sale("2026-03-02")).unwrap();
    assert_eq!((again.replayed, again.found.document.number), (false, 3));
    // Neither a repeat nor a plain void undoes it, or frees the new document's ref.
    assert!(books.misdate("2", None).unwrap().is_misdated());
    assert!(books.void("2", None).unwrap().is_misdated());
    assert!(books.issue_with(sale("2026-03-02")).unwrap().replayed);
    assert_fails(
        books.issue_on(&[], "2026-03-01"),
        Code::OutOfOrder,
        "2026-03-02",
    );

    let query = Query {
        from: date("2036-01-01"),
        limit: 9,
        ..Query::default()
    };
    assert_eq!(books.page(query).unwrap().0[0].number, 2);
    assert_eq!(books.gaps(), []);
}

#[test]
fn a_run_of_misdated_sales_blocks_until_the_last_is_voided_in_either_order() {
    for is_descending in [false, true] {
        let mut books = chronological();
        books.issue_on(&[], "2026-03-01").unwrap();
        books.advance(1_000_000);
        books.fill((0..100).map(|_| Issue {
            date: date("2036-01-01"),
            ..Issue::default()
        }));
        for index in 0..100 {
            assert_fails(books.issue_on(&[], "2026-03-02"), Code::OutOfOrder, "2036");
            let number = if is_descending {
                1_000_100 - index
            } else {
                1_000_001 + index
            };
            books.misdate(&number.to_string(), None).unwrap();
            assert!(books.store.cost.requests < 50, "{:?}", books.store.cost);
        }
        assert_fails(
            books.issue_on(&[], "2026-02-28"),
            Code::OutOfOrder,
            "2026-03-01",
        );
        books.issue_on(&[], "2026-03-02").unwrap();
    }
}

#[test]
fn a_misdated_void_puts_the_guard_back() {
    let mut books = Books::new(guarded(Some(7)));
    for day in ["2026-03-10", "2026-01-05"] {
        books.issue_on(&["A"], day).unwrap();
    }
    books.issue_on(&["B"], "2026-03-01").unwrap();
    books.issue_with(on("A", "2026-12-01", true)).unwrap();
    books.misdate("A-2026-3", None).unwrap();
    assert_suspect(books.issue_on(&["B"], "2026-12-01"), "2026-03-10");
}

#[test]
fn a_misdated_document_keeps_its_mark_through_an_import() {
    let mut books = chronological();
    let sale = |text, day| Row {
        date: date(day),
        reference: Some("sale".into()),
        ..row(text)
    };
    let wrong = Row {
        voided: Some("clock".into()),
        is_misdated: true,
        ..sale("1", "2036-01-01")
    };
    assert_eq!(books.import([wrong, sale("2", "2026-01-01")]).unwrap(), 2);
    assert!(books.find("1").unwrap().is_misdated());
    assert_eq!(books.issue_on(&[], "2026-01-02").unwrap().number, 3);
    assert_eq!(books.prune("2040-01-01"), 3);
    assert_fails(books.import([row("1")]), Code::Conflict, "pruned");
}

#[test]
fn a_misdated_void_by_ref_alone_is_refused_since_a_repeat_would_void_the_replacement() {
    let mut books = Books::plain();
    books.issue_with(with_ref(&[], "sale")).unwrap();
    let by_ref = |text: Option<&str>| Locator::Whole {
        parts: Box::new(Locator::Ref("sale".into())),
        series: None,
        text: text.map(String::from),
    };
    let mut misdate = |which: Locator| {
        books.run(move |series, view| series.void_as(view, &which, "clock", None, true))
    };
    for which in [Locator::Ref("sale".into()), by_ref(None)] {
        assert_fails(misdate(which), Code::InvalidArgument, "its text");
    }
    misdate(by_ref(Some("1"))).unwrap();
}

#[test]
fn a_misdated_document_stays_but_does_not_hold_back_a_prune() {
    for wrong_sales in [1, 300] {
        let mut books = Books::plain();
        for number in 1..=wrong_sales {
            books.issue_on(&[], "2036-01-01").unwrap();
            books.misdate(&number.to_string(), None).unwrap();
        }
        for day in 1..=7 {
            books.issue_on(&[], &format!("2026-01-0{day}")).unwrap();
        }
        assert_eq!(books.prune("2026-01-06"), 5);
        assert_eq!(books.gaps(), [(wrong_sales + 1, wrong_sales + 5, "pruned")]);
    }
}
