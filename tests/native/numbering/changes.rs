//! One series across a change, in each of its calls.

use std::rc::Rc;

use counterfoil::engine::series::*;
use counterfoil::engine::time::Period::{Day, FiscalYear, Month, Year};
use counterfoil::engine::{Code, Part};

use super::changes_support::*;

/// Monthly until July, then yearly, and from 2027 with no resets. Its labels sort against time.
fn lengthening() -> Books {
    let changes = [
        to_period("2026-07-01", Some(Year), "Y{YYYY}-{n}"),
        to_period("2027-01-01", None, "N{n}"),
    ];
    let mut books = Books::new(changed(
        &options(&[], Some(Month), "M{YYYY}{MM}-{n}"),
        &changes,
    ));
    for dated in [
        "2026-05-09",
        "2026-06-30",
        "2026-07-01",
        "2026-12-31",
        "2027-01-01",
    ] {
        books.text_on(dated);
    }
    books.store.now_ms = instant_ms("2027-02-01T12:00:00Z");
    books
}

fn between(from: &str, to: &str) -> Query {
    Query {
        from: date(from),
        to: date(to),
        limit: 100,
        ..Query::default()
    }
}

fn dated_row(text: &str, dated: &str) -> Row {
    Row {
        date: date(dated),
        ..row(text)
    }
}

#[test]
fn a_document_goes_by_its_day_and_the_counter_runs_on() {
    let mut books = Books::new(prefixed("B"));
    assert_eq!(books.text_on("2026-06-30"), "A-2026-1");
    assert_eq!(books.peek_on("2026-07-01"), "B-2026-2");
    assert_eq!(books.text_on("2026-07-01"), "B-2026-2");
    assert_eq!(books.text_on("2026-06-29"), "A-2026-3");
    assert_eq!(books.text_on("2027-01-01"), "B-2027-1");
    let summary = Summary::new(books.series.clone(), between("2026-01-01", "2026-12-31"));
    let runs = books.fold(summary.unwrap()).unwrap().runs;
    assert_eq!((runs.len(), runs[0].from, runs[0].to), (1, 1, 3));
}

#[test]
fn a_ref_is_one_document_on_both_sides() {
    let mut books = Books::new(prefixed("B"));
    for (dated, replayed) in [("2026-06-30", false), ("2026-07-01", true)] {
        let call = Issue {
            date: date(dated),
            ..with_ref(&[], "basket")
        };
        let issued = books.issue_with(call).unwrap();
        assert_eq!(
            (&*issued.found.document.text, issued.replayed),
            ("A-2026-1", replayed)
        );
    }
}

#[test]
fn a_text_names_only_the_document_that_was_printed_so() {
    let base = options(&["till"], None, "A{till}-{n}");
    let mut books = Books::new(changed(&base, &[to_format("2026-07-01", "{n:3}/{till:2}")]));
    books.issue_on(&["7"], "2026-06-30").unwrap();
    books.issue_on(&["7"], "2026-07-01").unwrap();
    for (text, number) in [("a7-1", 1), ("002/07", 2), (" 2 / 07", 2), ("００２/07", 2)] {
        assert_eq!(books.find(text).unwrap().number, number, "{text}");
    }
    assert_eq!((books.find("A7-2"), books.find("001/07")), (None, None));
    assert_fails(
        books.void("001/07", None),
        Code::NotFound,
        "no document \"001/07\".",
    );
    assert_fails(books.void("?", None), Code::NotFound, "does not fit");
}

#[test]
fn list_audit_and_prune_cross_periods_whose_labels_sort_against_time() {
    let mut books = lengthening();
    let mut texts = |from, to| -> Vec<String> {
        let (documents, _) = books.page(between(from, to)).unwrap();
        documents
            .into_iter()
            .map(|document| document.text)
            .collect()
    };
    assert_eq!(texts("2026-06-01", "2026-07-31"), ["Y2026-1", "M202606-1"]);
    assert_eq!(texts("2026-12-01", "2027-12-31"), ["N1", "Y2026-2"]);
    assert_eq!(texts("2026-05-01", "2026-05-31"), ["M202605-1"]);
    books.store.trusts_clock = true;
    assert_eq!(books.prune("2026-12-01"), 3);
    assert_eq!(books.texts(), ["N1", "Y2026-2"]);
    assert_eq!(books.audit().len(), 4);
    assert_eq!(books.gaps(), [(1, 1, "pruned"); 3]);
}

#[test]
fn a_seal_closes_a_period_by_its_days() {
    let mut books = lengthening();
    let seal = |books: &mut Books, through: &str| {
        let through = date(through).unwrap();
        books
            .run(move |series, view| series.seal(view, &[], through, true))
            .unwrap();
    };
    seal(&mut books, "2026-06-29");
    books.advance_in("2026", 5).unwrap();
    books.advance_in("2026-06", 5).unwrap();
    seal(&mut books, "2026-12-31");
    for label in ["2026-06", "2026"] {
        assert_fails(books.advance_in(label, 9), Code::Sealed, label);
    }
    assert_fails(
        books.issue_on(&[], "2026-06-30"),
        Code::Sealed,
        "2026-06-30",
    );
    books.advance_in("", 9).unwrap();

    let from = date("2026-07-01").unwrap();
    books
        .run(move |series, view| series.unseal(view, &[], from, "late sale"))
        .unwrap();
    let reopened = books
        .audit()
        .into_iter()
        .filter(|audit| !audit.reopened.is_empty());
    assert_eq!(
        reopened.map(|audit| audit.place.label).collect::<Vec<_>>(),
        ["2026"]
    );
}

#[test]
fn advance_refuses_a_period_that_a_change_has_done_away_with() {
    let mut books = lengthening();
    for label in ["2026-07", "2027", "2025"] {
        assert_fails(
            books.advance_in(label, 9),
            Code::InvalidArgument,
            "No day lies",
        );
    }
}

#[test]
fn a_period_that_comes_back_runs_on() {
    let changes = [
        to_period("2026-03-01", Some(Day), "D{YYYY}{MM}{DD}-{n}"),
        to_period("2026-04-01", Some(Year), "A-{YYYY}-{n}"),
    ];
    let mut books = Books::new(changed(&yearly(), &changes));
    let texts = ["2026-02-28", "2026-03-01", "2026-04-01"].map(|dated| books.text_on(dated));
    assert_eq!(texts, ["A-2026-1", "D20260301-1", "A-2026-2"]);
}

#[test]
fn a_new_fiscal_start_makes_one_year_short() {
    let change = Change {
        fiscal_year_start: Some("01-01".into()),
        period: Some(Some(FiscalYear)),
        ..Change::on(day("2027-01-01"))
    };
    let mut books = Books::new(changed(&fiscal("{FY}/{n}"), &[change]));
    let texts = ["2026-04-01", "2026-12-31", "2027-01-01", "2027-04-01"];
    let texts = texts.map(|dated| books.text_on(dated));
    assert_eq!(texts, ["2026/1", "2026/2", "2027/1", "2027/2"]);
}

#[test]
fn a_new_start_is_for_new_counters_and_advance_never_falls_short_of_it() {
    let starting = |first, later| {
        let change = Change {
            start: Some(later),
            ..Change::on(day("2026-07-01"))
        };
        let base = SeriesOptions {
            start: Some(first),
            ..yearly()
        };
        Books::new(changed(&base, &[change]))
    };
    let mut books = starting(1, 100);
    let texts = ["2026-06-30", "2026-07-01", "2027-01-01"].map(|dated| books.text_on(dated));
    assert_eq!(texts, ["A-2026-1", "A-2026-2", "A-2027-100"]);
    assert_eq!(starting(1, 100).text_on("2026-07-01"), "A-2026-100");
    let mut books = starting(100, 1);
    books.advance_in("2026", 50).unwrap();
    assert_eq!(books.text_on("2026-07-01"), "A-2026-51");
}

#[test]
fn days_never_run_backwards_through_a_new_zone_or_start_of_day() {
    for (zone, day_starts_at, first_moment) in [
        ("America/New_York", "00:00", "2026-07-01T04:00:00Z"),
        ("Asia/Tokyo", "00:00", "2026-06-30T15:00:00Z"),
        ("UTC", "04:00", "2026-07-01T04:00:00Z"),
    ] {
        let change = Change {
            time_zone: Some(zone.into()),
            day_starts_at: Some(day_starts_at.into()),
            ..to_format("2026-07-01", "B-{YYYY}-{n}")
        };
        let mut books = Books::new(changed(&yearly(), &[change]));
        let mut latest = String::new();
        // The clock gives these dates, so the guard sees each of them too.
        for hours in -48..48 {
            books.store.now_ms = instant_ms(first_moment) + hours * 3_600_000;
            let document = books.issue(&[]).unwrap();
            assert!(document.date >= latest, "{zone} at {hours}");
            assert_eq!(
                document.text.starts_with('B'),
                hours >= 0,
                "{zone} at {hours}"
            );
            assert_eq!(document.date == "2026-07-01", (0..24).contains(&hours));
            latest = document.date;
        }
        books.store.now_ms = instant_ms("2026-06-29T12:00:00Z");
        assert_fails(books.issue(&[]), Code::DateSuspect, "before 2026-07-02");
    }
}

#[test]
fn a_document_takes_the_extras_of_its_day() {
    let change = Change {
        extras: Some(names(&["kind"])),
        ..to_format("2026-07-01", "{kind:2}/{YYYY}/{n}")
    };
    let mut books = Books::new(changed(&yearly(), &[change]));
    assert_fails(
        books.issue_on(&[], "2026-07-01"),
        Code::InvalidArgument,
        "extras.kind",
    );
    for (dated, text, count) in [
        ("2026-06-30", "A-2026-1", 0),
        ("2026-07-01", "FA/2026/2", 1),
    ] {
        let call = Issue {
            date: date(dated),
            extras: Some(Rc::new(|_, _| {
                Ok(vec![("kind".into(), Part::Text("FA".into()))])
            })),
            ..Issue::default()
        };
        books.issue_with(call).unwrap();
        assert_eq!(books.find(text).unwrap().extras.len(), count);
    }
}

#[test]
fn import_reads_each_row_by_the_format_of_its_day() {
    let change = to_period("2025-07-15", Some(Month), "B{YY}{MM}-{n}");
    let mut books = Books::new(changed(&yearly(), &[change]));
    let rows = [
        row("A-2025-1"),
        dated_row("A-2025-2", "2025-07-14"),
        row("b2507-1"),
        dated_row("B2508-4", "2025-08-02"),
    ];
    assert_eq!(books.import(rows.clone()).unwrap(), 4);
    assert_eq!(books.import(rows).unwrap(), 0);
    let dates: Vec<_> = books
        .documents()
        .into_iter()
        .map(|document| document.date)
        .collect();
    assert_eq!(
        dates,
        ["2025-01-01", "2025-07-14", "2025-07-15", "2025-08-02"]
    );
    assert_eq!(books.text_on("2025-08-03"), "B2508-5");

    let late = dated_row("A-2025-3", "2025-07-20");
    assert_fails(
        books.import([late.clone()]),
        Code::InvalidArgument,
        "needs its number",
    );
    assert_fails(
        books.import([row("B2503-1")]),
        Code::InvalidArgument,
        "prints otherwise",
    );
    books
        .import([Row {
            number: Some(2),
            ..late
        }])
        .unwrap();
    assert_eq!(books.find("A-2025-3").unwrap().period.unwrap(), "2025-07");
    assert_fails(
        books.issue_on(&[], "2025-07-01"),
        Code::Conflict,
        "belongs to number 2",
    );
}

#[test]
fn ranges_run_on_with_their_counter_and_are_fetched_for_the_new_periods() {
    let base = SeriesOptions {
        ranges: true,
        time_zone: Some("UTC".into()),
        ..yearly()
    };
    let changes = [
        to_format("2026-07-01", "B-{YYYY}-{n}"),
        to_period("2026-08-01", Some(Month), "C-{YYYY}{MM}-{n}"),
    ];
    let mut books = Books::new(changed(&base, &changes));
    let range = Range {
        from: 11,
        to: 20,
        expires: None,
    };
    books
        .run(move |series, view| series.grant(view, &[], range, &When::default()))
        .unwrap();
    assert_eq!(books.text_on("2026-06-30"), "A-2026-11");
    assert_eq!(books.text_on("2026-07-01"), "B-2026-12");
    assert_fails(
        books.issue_on(&[], "2026-08-01"),
        Code::Exhausted,
        "2026-08",
    );
    assert_eq!(books.series.labels_ahead(day("2026-07-28"), 7), ["2026-08"]);
    assert!(!books.series.ends_before("2026", day("2026-07-31"), HOST));
    assert!(books.series.ends_before("2026", day("2026-08-01"), HOST));
}

#[test]
fn a_bad_entry_is_refused_when_the_series_is_defined() {
    let zoned = Change {
        time_zone: Some("Mars/Olympus".into()),
        ..Change::on(day("2026-07-01"))
    };
    let july = to_format("2026-07-01", "B-{YYYY}-{n}");
    for (changes, words) in [
        (
            vec![july.clone(), july],
            "changes[1].from must be after 2026-07-01",
        ),
        (
            vec![to_format("2026-07-01", "B-{n}")],
            "In changes[0], format",
        ),
        (vec![zoned], "In changes[0], timeZone"),
    ] {
        let defined = Series::new("invoices".into(), changed(&yearly(), &changes), HOST);
        assert_fails(defined.map(drop), Code::InvalidArgument, words);
    }
}

#[test]
fn one_chain_runs_through_a_change() {
    let mut shop = crate::chains::support::Shop::new();
    shop.sell("A", "before").unwrap();
    let change = to_period("2026-07-01", Some(Year), "G-{till}-{YYYY}-{n}");
    let options = changed(&shop.books.series.options, &[change]);
    let mut series = Series::new("F".into(), options, HOST).unwrap();
    series.join(shop.chain.clone()).unwrap();
    shop.books.series = Rc::new(series);
    shop.books.store.now_ms = instant_ms("2026-07-01T12:00:00Z");
    assert_eq!(shop.sell("A", "after").unwrap(), 2);
    assert!(shop.books.find("G-A-2026-1").is_some());
    assert_eq!(shop.verify(), crate::chains::support::good(2, 0, &[]));
}
