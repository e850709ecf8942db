//! Numbers as businesses print them: extras, unpadded dates, and days that end after midnight.

use std::rc::Rc;

use counterfoil::engine::series::*;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};
use counterfoil::engine::{Code, Part};
use proptest::prelude::*;

use super::support::*;
use crate::numbering::import_support::dated;

fn with_extras(period: Option<Period>, format: &str, extras: &[&str]) -> SeriesOptions {
    SeriesOptions {
        extras: names(extras),
        ..options(&[], period, format)
    }
}

fn shared_count() -> Books {
    let format = "{kind}{YY}{MM}-{n:4}";
    Books::new(with_extras(Some(Period::Month), format, &["kind"])).at("2021-01-15T10:00Z")
}

fn define(options: SeriesOptions) -> Result<(), counterfoil::engine::Error> {
    Series::new("invoices".into(), options, HOST).map(drop)
}

#[test]
fn invoices_and_credit_notes_share_one_count() {
    let mut books = shared_count();
    let invoice = books.issue_extras(&[("kind", "FA")]).unwrap();
    books.issue_extras(&[("kind", "AV")]).unwrap();
    assert_eq!(books.texts(), ["FA2101-0001", "AV2101-0002"]);
    assert_eq!(invoice.extras, [("kind".into(), Part::Text("FA".into()))]);
    assert_eq!(books.find(" fa 2101-1 "), Some(invoice));
    assert_fails(
        books.void("AV2101-0001", None),
        Code::NotFound,
        "AV2101-0001",
    );
}

#[test]
fn a_check_digit_follows_the_number_with_no_separator() {
    let luhn = |number: i64| {
        let digits = number
            .to_string()
            .into_bytes()
            .into_iter()
            .rev()
            .enumerate();
        let weigh = |(place, digit): (usize, u8)| i64::from(digit - b'0') << (1 - place % 2);
        (10 - digits
            .map(weigh)
            .map(|value| value / 10 + value % 10)
            .sum::<i64>()
            % 10)
            % 10
    };
    let mut books = Books::new(with_extras(None, "{n:6}{check:1}", &["check"]));
    let call = Issue {
        extras: Some(Rc::new(move |_, draft| {
            Ok(vec![("check".into(), Part::Number(luhn(draft.number)))])
        })),
        ..Issue::default()
    };
    books.fill([call.clone(), call.clone()].into_iter());
    books.advance(999_999);
    books.issue_with(call).unwrap();
    assert_eq!(books.texts(), ["0000018", "0000026", "10000008"]);
    assert_eq!(books.find("10000008").unwrap().number, 1_000_000);
    assert_eq!(books.find("0000019"), None);
}

#[test]
fn a_bad_extra_spends_no_number() {
    let mut books = Books::new(with_extras(None, "{tag}{n}-{code:3}", &["tag", "code"]));
    for (tag, code, words) in [
        ("A", " ", "extras.code is missing"),
        ("A", "K7", "must be 3 wide"),
        ("A", "K7QQ", "must be 3 wide"),
        ("A1", "K7Q", "runs into its neighbour"),
    ] {
        let refused = books.issue_extras(&[("tag", tag), ("code", code)]);
        assert_fails(refused, Code::InvalidArgument, words);
    }
    assert_fails(
        books.issue(&[]),
        Code::InvalidArgument,
        "extras.tag is missing",
    );
    assert_eq!(
        books
            .issue_extras(&[("tag", "A"), ("code", " 007")])
            .unwrap()
            .text,
        "A1-007"
    );
}

#[test]
fn import_reads_extras_from_the_text() {
    let mut books = Books::new(with_extras(None, "ORD-{n:4}-{code:3}", &["code"]));
    let rows = || {
        [
            "ORD-0001-K7Q",
            "ord-0002-m2x",
            "ORD-0003-007",
            "ORD-0004-0K7",
        ]
        .map(row)
    };
    assert_eq!(books.import(rows()).unwrap(), 4);
    assert_eq!(books.import(rows()).unwrap(), 0);
    let values: Vec<_> = books
        .documents()
        .into_iter()
        .map(|doc| doc.extras[0].1.clone())
        .collect();
    let text = |text: &str| Part::Text(text.into());
    assert_eq!(
        values,
        [text("K7Q"), text("M2X"), Part::Number(7), text("0K7")]
    );
    assert_eq!(books.find("ORD-0003-007").unwrap().number, 3);
    assert_fails(
        books.import([row("ORD-0001-XXX")]),
        Code::Conflict,
        "another text",
    );
}

#[test]
fn extras_and_the_start_of_the_day_are_fixed_once_stored() {
    let stored = SeriesOptions {
        day_starts_at: Some("04:00".into()),
        ..with_extras(None, "{a}-{n}", &["a"])
    };
    let mut books = Books::new(stored.clone());
    books.issue_extras(&[("a", "x")]).unwrap();
    books.redefine(SeriesOptions {
        day_starts_at: None,
        ..stored.clone()
    });
    assert_fails(
        books.issue_extras(&[("a", "x")]),
        Code::Conflict,
        "dayStartsAt \"04:00\"",
    );
    books.redefine(SeriesOptions {
        extras: names(&["b"]),
        format: Some("{b}-{n}".into()),
        ..stored.clone()
    });
    assert_fails(
        books.issue_extras(&[("b", "x")]),
        Code::Conflict,
        "extras [a]",
    );
    books.redefine(SeriesOptions {
        day_starts_at: Some(" 4:00".into()),
        ..stored
    });
    assert_eq!(books.issue_extras(&[("a", "x")]).unwrap().number, 2);
}

#[test]
fn definitions_that_could_not_be_read_back_are_refused() {
    for (options, words) in [
        (options(&[], None, "{M}{n}"), "{M} or {D}"),
        (options(&[], None, "{n:4}0{D}"), "{M} or {D}"),
        (options(&[], None, "{YYYY}{M}{D}-{n}"), "{M} or {D}"),
        (
            options(&["till"], None, "{till:2}{YY}{M}-{n}"),
            "{M} or {D}",
        ),
        (
            with_extras(None, "{a}{b}-{n}", &["a", "b"]),
            "nothing between",
        ),
        (with_extras(None, "{n}", &["a"]), "leaves out the extra {a}"),
        (with_extras(None, "", &["a"]), "need a format"),
        (
            with_extras(None, "{a}-{n}", &["a", "a"]),
            "extras must hold distinct",
        ),
        (
            SeriesOptions {
                extras: names(&["a"]),
                ..options(&["a"], None, "{a}-{n}")
            },
            "both by and extras",
        ),
        (
            SeriesOptions {
                day_starts_at: Some("24:00".into()),
                ..SeriesOptions::default()
            },
            "dayStartsAt",
        ),
        (
            SeriesOptions {
                fiscal_year_start: Some("04-06".into()),
                ..options(&[], Some(Period::Quarter), "{FY}/{FQ}/{n}")
            },
            "does not tell one quarter",
        ),
    ] {
        assert_fails(define(options), Code::InvalidArgument, words);
    }
}

#[test]
fn dates_print_without_padding_by_name_and_by_fiscal_quarter() {
    let mut books = Books::new(options(&[], Some(Period::Month), "FV {n}/{M}/{YYYY}"));
    let document = books.issue_on(&[], "2026-03-09").unwrap();
    assert_eq!(document.text, "FV 1/3/2026");
    assert_eq!(books.find("fv 1/03/2026"), Some(document));

    let mut books = Books::new(options(&[], Some(Period::Day), "{D}{MMM}{YY}-{n}"));
    let document = books.issue_on(&[], "2026-12-09").unwrap();
    assert_eq!(document.text, "9DEC26-1");
    assert_eq!(books.find("9dec26-1"), Some(document));

    let quarterly = SeriesOptions {
        period: Some(Period::Quarter),
        ..fiscal("{FY:2}-{FYEND:2}/Q{FQ}/{n}")
    };
    let mut books = Books::new(quarterly);
    for (day, text) in [
        ("2025-04-01", "25-26/Q1/1"),
        ("2025-07-01", "25-26/Q2/1"),
        ("2026-03-31", "25-26/Q4/1"),
    ] {
        assert_eq!(books.issue_on(&[], day).unwrap().text, text);
        assert_eq!(books.find(text).unwrap().date, day);
    }
}

#[test]
fn a_key_field_keeps_a_name_that_is_now_a_token() {
    let mut books = Books::new(options(&["M", "FQ"], None, "{M}-{FQ}-{n}"));
    assert_eq!(books.issue(&["x", "y"]).unwrap().text, "x-y-1");
}

fn bar() -> SeriesOptions {
    SeriesOptions {
        day_starts_at: Some("04:00".into()),
        time_zone: Some("Europe/Berlin".into()),
        ..options(&[], Some(Period::Day), "{YYYY}{MM}{DD}-{n:3}")
    }
}

#[test]
fn a_bars_day_ends_at_four_on_the_wall_clock() {
    let mut books = Books::new(bar());
    for (moment, text) in [
        ("2026-09-10T23:30+02:00", "20260910-001"),
        ("2026-09-11T02:30+02:00", "20260910-002"),
        ("2026-09-11T04:00+02:00", "20260911-001"),
        ("2026-09-11", "20260911-002"),
        // The nights in which the clocks change.
        ("2026-03-29T04:00+02:00", "20260329-001"),
        ("2026-10-25T03:59+01:00", "20261024-001"),
    ] {
        assert_eq!(books.issue_on(&[], moment).unwrap().text, text);
    }
}

#[test]
fn a_ledgers_times_before_the_start_of_the_day_belong_to_the_day_before() {
    let mut books = Books::new(SeriesOptions {
        period: None,
        format: None,
        ..bar()
    })
    .at("2026-12-01T10:00Z");
    let dates = [
        "2026-09-11 02:30",
        "11 Sep 2026 2:30 AM",
        "46276.104",
        "11 Sep 2026 2:30 PM",
        "2026-09-11 00:00",
    ];
    let rows = dates
        .iter()
        .zip(1..)
        .map(|(date, number): (_, i32)| dated(&number.to_string(), Cell::Text(date.to_string())));
    books.import_sheet(rows, None).unwrap();
    let days: Vec<_> = books
        .documents()
        .into_iter()
        .map(|doc| doc.date[5..].to_string())
        .collect();
    assert_eq!(days, ["09-10", "09-10", "09-10", "09-11", "09-11"]);
}

proptest! {
    #![proptest_config(seeded(1_500))]

    /// Pieces whose failure would not depend on the date, such as a value before the number, are left out.
    #[test]
    fn a_format_that_is_accepted_reads_back_on_every_date(
        pieces in prop::collection::vec(
            prop::sample::select(vec!["{M}", "{D}", "{MMM}", "{FQ}", "{YY}", "{MM}", "{x:1}", "/", " ", "1", "A"]),
            1..7,
        ),
        place in 0..7_usize,
        number in prop::sample::select(vec![1_i64, 2, 11, 112, 1_111]),
    ) {
        let mut pieces = pieces;
        pieces.insert(place.min(pieces.len()), "{n}");
        let source = pieces.concat();
        let names: &[&str] = if source.contains("{x") { &["x"] } else { &[] };
        let options = with_extras(None, &source, names);
        let has_unpadded = source.contains("{M}") || source.contains("{D}");
        if has_unpadded && define(options.clone()).is_ok() {
            let mut books = Books::new(SeriesOptions { start: Some(number), ..options });
            for (month, day) in [(1, 1), (1, 11), (11, 1), (12, 12), (10, 2), (2, 21)] {
                let call = Issue {
                    date: Some(Date::Day(Day::new(2011, month, day).unwrap())),
                    extras: extras(&[("x", "1")]),
                    ..Issue::default()
                };
                let peeked = books.run(move |series, view| series.peek(view, &call));
                prop_assert!(peeked.is_ok(), "{source}: {peeked:?}");
            }
        }
    }
}
