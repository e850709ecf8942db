use std::rc::Rc;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;

use super::import_support::*;
use super::support::*;

fn invoices() -> Books {
    Books::new(options(
        &["type"],
        Some(Period::Year),
        "INV-{YYYY}-{type}-{n:3}",
    ))
}

fn old(text: &str, values: &[&str], number: i64) -> Row {
    Row {
        key: Some(key(values)),
        period: Some("2026".into()),
        number: Some(number),
        ..row(text)
    }
}

#[test]
fn untidy_rows_import_like_clean_ones_and_a_repeat_changes_nothing() {
    let mut books = invoices();
    let rows = [
        "inv-2026-a-005",
        " INV - 2026 - A - 001",
        "INV-2026-A-004\t",
        "Inv-2026-a-002",
    ]
    .map(row);
    assert_eq!(books.import(rows.clone()).unwrap(), 4);
    assert_eq!(books.import(rows).unwrap(), 0);
    assert_eq!(books.issue(&["A"]).unwrap().number, 6);
    assert_eq!(
        books.texts(),
        [1, 2, 4, 5, 6].map(|number| format!("INV-2026-A-00{number}"))
    );
    assert_eq!(books.gaps(), [(3, 3, "imported")]);
}

#[test]
fn a_value_takes_the_case_that_the_series_or_most_rows_use() {
    let mut books = invoices();
    books.issue(&["Web"]).unwrap();
    let rows = [
        "INV-2025-WEB-001",
        "INV-2025-SHOP-001",
        "INV-2025-Shop-002",
        "INV-2024-Shop-001",
        "inv-2025-b-001",
    ];
    books.import(rows.map(row)).unwrap();
    assert_eq!(
        books.texts(),
        [
            "INV-2025-B-001",
            "INV-2024-Shop-001",
            "INV-2025-Shop-001",
            "INV-2025-Shop-002",
            "INV-2025-Web-001",
            "INV-2026-Web-001"
        ]
    );
}

#[test]
fn a_bad_row_is_named_and_nothing_is_imported() {
    let mut books = invoices();
    books
        .issue_with(Issue {
            key: key(&["A"]),
            reference: Some("taken".into()),
            ..Issue::default()
        })
        .unwrap();
    let cases = [
        (
            row("Total"),
            Code::InvalidArgument,
            "does not fit the series' format",
        ),
        (
            Row {
                date: date("2026-01-02"),
                ..row("INV-2025-A-002")
            },
            Code::InvalidArgument,
            "does not fit its date",
        ),
        (
            Row {
                number: Some(2),
                ..row("old 2")
            },
            Code::InvalidArgument,
            "needs its key",
        ),
        (
            Row {
                period: None,
                ..old("old 2", &["A"], 2)
            },
            Code::InvalidArgument,
            "needs its period or date",
        ),
        (
            Row {
                date: date("2020-01-01"),
                ..old("old 2", &["A"], 2)
            },
            Code::InvalidArgument,
            "does not lie in",
        ),
        (row("inv-2025-a-1"), Code::Conflict, "same number as row 1"),
        (row("INV-2026-A-001"), Code::Conflict, "was issued here"),
        (
            Row {
                reference: Some("taken".into()),
                ..row("INV-2026-A-002")
            },
            Code::Conflict,
            "same ref",
        ),
        (
            old("INV-2026-A-900", &["A"], 9),
            Code::Conflict,
            "what the format prints",
        ),
    ];
    for (bad, code, words) in cases {
        let result = books.import_sheet([row("INV-2025-A-001"), bad].map(undated), None);
        assert_fails(result.clone(), code, "row 2");
        assert_fails(result, code, words);
        assert_eq!(books.texts(), ["INV-2026-A-001"]);
    }
}

#[test]
fn a_second_import_that_differs_from_the_first_collides() {
    let mut books = Books::plain();
    let first = Row {
        date: date("2025-05-05"),
        data: Some(Rc::new(1)),
        ..row("1")
    };
    books.import([first.clone()]).unwrap();
    assert_eq!(books.import([first.clone()]).unwrap(), 0);
    assert_fails(
        books.import([Row {
            data: Some(Rc::new(2)),
            ..first.clone()
        }]),
        Code::Conflict,
        "other data",
    );
    assert_fails(
        books.import([Row {
            date: date("2025-05-06"),
            ..first.clone()
        }]),
        Code::Conflict,
        "another date",
    );
    assert_fails(
        books.import([Row {
            voided: Some("x".into()),
            ..first
        }]),
        Code::Conflict,
        "not void",
    );
}

#[test]
fn a_text_of_an_older_format_is_kept_found_and_never_printed_again() {
    let mut books = invoices();
    let voided = Row {
        voided: Some("torn".into()),
        ..old("26/A/17", &["A"], 17)
    };
    books
        .import([
            voided,
            old("INV-2026-OLD-018", &["A"], 18),
            row("INV-2026-A-19"),
        ])
        .unwrap();
    assert_eq!(
        books.texts(),
        ["26/A/17", "INV-2026-OLD-018", "INV-2026-A-19"]
    );
    assert_eq!(
        books.find("26 / a / 17").unwrap().voided.unwrap().reason,
        "torn"
    );
    assert_eq!(books.find("inv-2026-old-018").unwrap().number, 18);
    assert_fails(books.issue(&["OLD"]), Code::Conflict, "older format");
    assert_fails(
        books.import([old("26/a/17", &["B"], 17)]),
        Code::Conflict,
        "same text",
    );
}

#[test]
fn a_text_that_splits_two_ways_needs_its_key_once() {
    let mut books = Books::new(options(&["a", "b"], None, ""));
    let keyed = |text, values| Row {
        key: Some(key(values)),
        ..row(text)
    };
    assert_fails(
        books.import([row("a-b-c-1")]),
        Code::InvalidArgument,
        "more than one way",
    );
    books
        .import([row("a-b-c-1"), keyed("a-b-c-2", &["a-b", "c"])])
        .unwrap();
    assert_eq!(books.issue(&["a-b", "c"]).unwrap().number, 3);
    assert_fails(
        books.import([keyed("a-b-c-9", &["a", "b-c"])]),
        Code::Conflict,
        "too like",
    );
}

#[test]
fn later_imports_fill_gaps_and_the_audit_still_misses_what_they_brought() {
    let mut books = Books::new(SeriesOptions {
        start: Some(10),
        ..SeriesOptions::default()
    });
    books.advance(20);
    books.import(["15", "5", "7"].map(row)).unwrap();
    books.lose(15);
    assert_eq!(
        books.gaps(),
        [
            (6, 6, "imported"),
            (8, 9, "imported"),
            (10, 14, "advanced"),
            (15, 15, "missing"),
            (16, 20, "advanced")
        ]
    );
    assert_eq!(books.import([row("15")]).unwrap(), 1);
    assert_eq!(books.numbers(1), [21]);
}

#[test]
fn a_pruned_number_cannot_be_imported() {
    let mut books = Books::plain();
    books.import([row("1")]).unwrap();
    books.prune("2027-01-01");
    assert_fails(books.import([row("1")]), Code::Conflict, "pruned");
}

#[test]
fn a_key_that_one_row_gives_serves_every_row_that_prints_alike() {
    let keyed = |text, values| Row {
        key: Some(key(values)),
        ..row(text)
    };
    let mut tills = Books::new(options(&["till"], Some(Period::Year), "{till:2}/{YY}/{n}"));
    let rows = [row("01/25/1"), row("01/26/1"), keyed("01/26/2", &["01"])];
    assert_eq!(tills.import(rows).unwrap(), 3);
    assert_eq!(tills.issue(&["01"]).unwrap().text, "01/26/3");

    // The row with the key comes in a later chunk than the first row that needs it.
    let mut pairs = Books::new(options(&["a", "b"], None, ""));
    let rows = (1..300).map(|number| row(&format!("a-b-c-{number}")));
    let rows = rows.chain([keyed("a-b-c-300", &["a-b", "c"])]);
    assert_eq!(pairs.import(rows).unwrap(), 300);
    assert_eq!(pairs.issue(&["a-b", "c"]).unwrap().number, 301);
}

#[test]
fn an_undated_text_that_prints_no_year_is_never_dated_in_the_future() {
    let mut books = Books::new(SeriesOptions {
        chronological: true,
        ..options(&[], None, "{MM}{DD}-{n}")
    });
    books.store.now_ms = instant_ms("2026-03-09T12:00:00Z");
    let rows = ["0229-1", "0310-2", "1224-3", "0308-4"].map(row);
    books.import(rows).unwrap();
    let dates: Vec<_> = books.documents().into_iter().map(|doc| doc.date).collect();
    assert_eq!(
        dates,
        ["2024-02-29", "2025-03-10", "2025-12-24", "2026-03-08"]
    );
    assert_eq!(books.issue(&[]).unwrap().text, "0309-5");
}
