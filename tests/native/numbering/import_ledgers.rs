//! Ledgers as people save them.

use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;
use counterfoil::engine::{Code, Error};

use super::import_support::*;
use super::support::*;

fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

/// The days that a ledger with these dates gets in New York.
fn days(cells: &[Cell], order: Option<DateOrder>) -> Result<Vec<String>, Error> {
    let mut books = Books::new(SeriesOptions {
        time_zone: Some("America/New_York".into()),
        ..SeriesOptions::default()
    });
    let numbered = |(cell, number): (&Cell, i32)| dated(&number.to_string(), cell.clone());
    books.import_sheet(cells.iter().zip(1..).map(numbered), order)?;
    Ok(books.documents().into_iter().map(|doc| doc.date).collect())
}

#[test]
fn dates_that_all_lie_at_midnight_in_utc_are_calendar_days() {
    let moment = |text| Cell::Moment(instant_ms(text));
    let midnight = moment("2026-03-31T00:00:00Z");
    let ledger = [
        midnight.clone(),
        moment("1969-12-31T00:00:00Z"),
        text("2026-04-01 09:00"),
    ];
    assert_eq!(
        days(&ledger, None).unwrap(),
        ["2026-03-31", "1969-12-31", "2026-04-01"]
    );

    let moments = [midnight, moment("2026-04-01T02:00:00Z")];
    assert_eq!(days(&moments, None).unwrap(), ["2026-03-30", "2026-03-31"]);
    assert_eq!(
        days(&[text("2026-03-31T00:00:00Z")], None).unwrap(),
        ["2026-03-30"]
    );
}

#[test]
fn every_usual_spelling_of_a_day_gives_that_day() {
    let spellings = [
        "2026-03-31 14:05",
        "2026-03-31T14:05:00",
        "2026-03-31 00:00:00.000",
        "2026/3/31 23:59",
        "20260331",
        "31.03.2026",
        "31. 3. 2026",
        "31.03.26",
        "31/03/2026",
        "31-03-2026",
        "03/31/2026",
        "3/31/26",
        "3/31/2026, 11:05:00\u{202f}PM",
        "31-Mar-26",
        " 31 MARCH 2026\u{a0}",
        "Mar 31, 2026",
        "2026-Mar-31",
        "46112",
        "46112.99",
        "46112,5",
    ];
    for spelling in spellings {
        assert_eq!(
            days(&[text(spelling)], None).unwrap(),
            ["2026-03-31"],
            "{spelling}"
        );
    }
}

#[test]
fn what_only_looks_like_a_day_is_refused_with_its_row() {
    let spellings = [
        "2026",
        "260331",
        "31032026",
        "1774915200",
        "-46112",
        "46112.5.1",
        "31/03",
        "31/13/2026",
        "30 Feb 2026",
        "31 Ma 2026",
        "31/03/026",
        "26-03-15",
        "1/2/2026/3",
        "2026-03-31 25:00",
        "2026-03-31-05:00",
        "31/03/2026 23:00 +02:00",
        "14:05",
        "März",
    ];
    for spelling in spellings {
        let result = days(
            &[text("2026-01-01"), text(spelling)],
            Some(DateOrder::DayFirst),
        );
        let words = format!("row 2: date \"{spelling}\" is no day");
        assert_fails(result, Code::InvalidArgument, &words);
    }
    for spelling in ["26/03/31", "99999"] {
        assert_fails(
            days(&[text(spelling)], None),
            Code::InvalidArgument,
            "years ahead",
        );
    }
}

#[test]
fn the_whole_ledger_settles_day_against_month() {
    let after_many = |last: &str, order| {
        let mut cells = vec![text("03/04/2026"); 300];
        cells.push(text(last));
        days(&cells, order).map(|days| days[0].clone())
    };
    let (day_first, month_first) = (Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst));
    assert_eq!(after_many("13/04/2026", None).unwrap(), "2026-04-03");
    assert_eq!(after_many("04/13/2026", None).unwrap(), "2026-03-04");
    assert_eq!(after_many("05/04/2026", day_first).unwrap(), "2026-04-03");
    assert_eq!(after_many("05/04/2026", month_first).unwrap(), "2026-03-04");
    for unsettling in ["05/04/2026", "2026-04-13", "13 Apr 2026", "13/13/2026"] {
        let words = "row 1: date \"03/04/2026\" could have its day or its month first, and no row \
                     settles which. Pass dateOrder";
        assert_fails(after_many(unsettling, None), Code::InvalidArgument, words);
    }
    assert_eq!(days(&[text("04/04/2026")], None).unwrap(), ["2026-04-04"]);
    assert_fails(
        days(&[text("13/04/2026"), text("04/14/2026")], month_first),
        Code::InvalidArgument,
        "row 1: date \"13/04/2026\" has its day and month in the other order than the date of row 2",
    );
}

#[test]
fn one_mistyped_date_does_not_turn_the_others_round() {
    let day_first = Some(DateOrder::DayFirst);
    let ledger =
        |cells: &[&str], order| days(&Vec::from_iter(cells.iter().map(|&cell| text(cell))), order);
    assert_fails(
        ledger(&["01.02.2025", "04.13.2025"], day_first),
        Code::InvalidArgument,
        "row 2: date \"04.13.2025\" has its day and month in the other order than dateOrder",
    );
    assert_fails(
        ledger(&["04/22/2025", "13/05/2025", "14/05/2025"], None),
        Code::InvalidArgument,
        "row 1: date \"04/22/2025\" has its day and month in the other order than the date of row 2",
    );
    // Two rows are no slip, and one alone turns nothing round.
    let settled = ledger(&["01/02/2025", "04/13/2025", "04/14/2025"], day_first);
    assert_eq!(settled.unwrap()[0], "2025-01-02");
    assert_eq!(ledger(&["04/13/2025"], day_first).unwrap(), ["2025-04-13"]);
}

#[test]
fn a_flag_says_whether_a_document_is_void_and_another_word_is_refused() {
    for cell in [
        Cell::Flag(true),
        text("TRUE"),
        text(" yes"),
        text("Y"),
        text("1"),
        text("Cancelled"),
        text("VOIDED"),
    ] {
        assert!(cell.void_reason().unwrap().is_some(), "{cell:?}");
    }
    for cell in [
        Cell::Flag(false),
        text("False"),
        text("NO "),
        text("n"),
        text("0"),
        text("Draft"),
        text("Past Due"),
        text("partially_paid"),
    ] {
        assert_eq!(cell.void_reason().unwrap(), None, "{cell:?}");
    }
    for cell in [
        text("nein"),
        text("2"),
        text("-1"),
        text("Reversed"),
        text("not void"),
        Cell::Moment(0),
    ] {
        assert_fails(cell.void_reason(), Code::InvalidArgument, "voided must be");
    }
}

#[test]
fn headings_are_known_in_any_case_and_an_unknown_one_points_to_data() {
    let headings = [
        ("\u{feff}Text", Column::Text),
        (" DATE ", Column::Date),
        ("issuedAt", Column::IssuedAt),
        ("__rowNum__", Column::Ignored),
        ("", Column::Nameless),
        ("_1", Column::Nameless),
        ("__EMPTY", Column::Nameless),
        ("__EMPTY_12", Column::Nameless),
    ];
    for (heading, column) in headings {
        assert_eq!(Column::named(heading).unwrap(), column);
    }
    for heading in ["Customer", "Issued at", "Series", "text_1", "2026"] {
        assert_fails(Column::named(heading), Code::InvalidArgument, "inside data");
    }
}

#[test]
fn a_ledger_in_which_nothing_is_defined_is_refused_but_an_empty_one_is_not() {
    let mut books = Books::plain();
    assert_fails(
        books.import_sheet([SheetRow::Undefined, SheetRow::Undefined], None),
        Code::InvalidArgument,
        "row 1: text is undefined",
    );
    assert_eq!(books.dry_run([SheetRow::Undefined]).1.problems.len(), 1);
    assert_eq!(books.import_sheet([], None).unwrap(), 0);
    assert_eq!(books.import_sheet([SheetRow::Blank], None).unwrap(), 0);
    let rows = [SheetRow::Undefined, undated(row("1"))];
    assert_eq!(books.import_sheet(rows, None).unwrap(), 1);
}

#[test]
fn a_refusal_shows_the_invisible_character_that_caused_it() {
    let cases = [
        (undated(row("\u{200e}7")), "row 2: \"<U+200E>7\""),
        (undated(row("7\0")), "row 2: \"7<U+0000>\""),
        (
            dated("7", text("2026\u{ad}-03-31")),
            "row 2: date \"2026<U+00AD>-03-31\"",
        ),
    ];
    for (row, words) in cases {
        let result = Books::plain().import_sheet([SheetRow::Blank, row], None);
        assert_fails(result, Code::InvalidArgument, words);
    }
}

#[test]
fn an_undated_text_that_lies_years_ahead_or_has_lost_a_zero_is_refused() {
    let mut monthly = Books::new(options(&[], Some(Period::Month), "{MM}{YY}{n:4}"));
    for (damaged, words) in [("1260001", "years ahead"), ("1220001", "leading zero")] {
        assert_fails(monthly.import([row(damaged)]), Code::InvalidArgument, words);
    }
    assert_eq!(
        monthly
            .import(["01260001", "12250001", "11251"].map(row))
            .unwrap(),
        3
    );

    let mut yearly = Books::new(options(&[], Some(Period::Year), "INV/{YYYY}/{n:4}"));
    let buddhist = row("INV/2569/0001");
    assert_fails(
        yearly.import([buddhist.clone()]),
        Code::InvalidArgument,
        "years ahead",
    );
    let confirmed = Row {
        date: date("2569-01-01"),
        ..buddhist
    };
    assert_eq!(yearly.import([row("INV/2027/0001"), confirmed]).unwrap(), 2);
}

#[test]
fn a_listed_document_keeps_its_times_and_is_a_repeat_in_its_own_store() {
    let mut source = Books::plain();
    source.issue(&[]).unwrap();
    source.store.now_ms += 5_000;
    let document = source.void("1", None).unwrap();
    let voided = document.voided.clone().unwrap();
    let listed = Row {
        date: date(&document.date),
        issued_at_ms: Some(document.issued_at_ms),
        voided: Some(voided.reason),
        voided_at_ms: Some(voided.at_ms),
        ..row("1")
    };
    assert_eq!(source.import([listed.clone()]).unwrap(), 0);

    let mut target = Books::plain();
    target.store.now_ms += 60_000;
    target.import([listed]).unwrap();
    assert_eq!(target.documents(), [document]);
}
