//! No text is printed twice across a change.

use std::collections::BTreeSet;

use counterfoil::engine::series::*;
use counterfoil::engine::time::Period::{self, Month, Year};
use counterfoil::engine::{Code, Error};
use fastrand::Rng;

use super::changes_support::*;

fn define(options: SeriesOptions) -> Result<(), Error> {
    Series::new("invoices".into(), options, HOST).map(drop)
}

fn ranged(options: SeriesOptions) -> SeriesOptions {
    SeriesOptions {
        ranges: true,
        time_zone: Some("UTC".into()),
        ..options
    }
}

#[test]
fn a_change_that_plainly_repeats_texts_is_refused_at_once() {
    let monthly_from = |from| {
        let base = options(&[], Some(Year), "{YYYY}{MM}-{n}");
        changed(&base, &[to_period(from, Some(Month), "{YYYY}{MM}-{n}")])
    };
    assert_fails(
        define(monthly_from("2026-07-15")),
        Code::InvalidArgument,
        "\"202607-1\"",
    );
    define(monthly_from("2026-07-01")).unwrap();
    // Another device may learn of the change late, and go on with the yearly counter in July.
    assert_fails(
        define(ranged(monthly_from("2026-07-01"))),
        Code::InvalidArgument,
        "With ranges",
    );
}

#[test]
fn a_text_that_a_document_has_or_had_is_refused_until_advance_passes_it() {
    for is_pruned in [false, true] {
        let base = options(&[], None, "{n}");
        let mut books = Books::new(changed(
            &base,
            &[to_period("2026-01-01", Some(Year), "{YY}{n}")],
        ));
        books.advance_in("", 260).unwrap();
        assert_eq!(books.text_on("2025-12-31"), "261");
        if is_pruned {
            assert_eq!(books.prune("2026-01-01"), 1);
        }
        assert_fails(
            books.issue_on(&[], "2026-01-01"),
            Code::Conflict,
            "belongs to number 261",
        );
        books.advance_in("2026", 1).unwrap();
        assert_eq!(books.text_on("2026-01-01"), "262");
        assert_fails(
            books.issue_on(&[], "2025-12-31"),
            Code::Conflict,
            "period 2026",
        );
    }
}

#[test]
fn a_late_store_does_not_repeat_what_it_printed_meanwhile() {
    let base = options(&[], None, "{YYYY}-{n}");
    let mut books = Books::new(base.clone());
    books.text_on("2026-01-02");
    books.redefine(changed(
        &base,
        &[to_period("2026-01-01", Some(Year), "{YYYY}-{n}")],
    ));
    assert_fails(
        books.issue_on(&[], "2026-01-03"),
        Code::Conflict,
        "\"2026-1\"",
    );
}

#[test]
fn a_pruned_misdated_text_is_not_printed_again() {
    let base = options(&[], None, "{YYYY}-{n}");
    let mut books = Books::new(base.clone());
    books.text_on("2027-05-05");
    books.misdate("2027-1", None).unwrap();
    books.redefine(changed(
        &base,
        &[to_period("2026-01-01", Some(Year), "{YYYY}-{n}")],
    ));
    books.text_on("2026-01-01");
    assert_eq!(books.prune("2028-01-01"), 2);
    assert_fails(
        books.issue_on(&[], "2027-01-01"),
        Code::Conflict,
        "\"2027-1\"",
    );
}

#[test]
fn a_new_format_does_not_print_an_imported_text() {
    let mut books = Books::new(yearly());
    let old = Row {
        number: Some(1),
        date: date("2026-01-01"),
        ..row("B-2026-2")
    };
    books.import([old]).unwrap();
    books.redefine(prefixed("B"));
    assert_fails(
        books.issue_on(&[], "2026-07-01"),
        Code::Conflict,
        "belongs to number 1",
    );
}

#[test]
fn keys_that_a_new_format_prints_alike_are_kept_apart() {
    let base = options(&["till"], None, "{till}-{n}");
    let mut books = Books::new(changed(&base, &[to_format("2026-07-01", "{till:2}/{n}")]));
    for till in ["1", "01"] {
        books.issue_on(&[till], "2026-06-30").unwrap();
    }
    assert_eq!(books.issue_on(&["1"], "2026-07-01").unwrap().text, "01/2");
    assert_fails(
        books.issue_on(&["01"], "2026-07-01"),
        Code::Conflict,
        "too like",
    );
}

#[test]
fn with_ranges_a_text_that_an_earlier_format_could_print_is_refused() {
    let base = ranged(options(&["till"], None, "X{till}-{n}"));
    let mut books = Books::new(changed(&base, &[to_format("2026-07-01", "{till}-{n}")]));
    let range = Range {
        from: 1,
        to: 9,
        expires: None,
    };
    for till in ["X1", "2"] {
        books
            .run(move |series, view| series.grant(view, &key(&[till]), range, &When::default()))
            .unwrap();
    }
    assert_eq!(books.issue_on(&["2"], "2026-07-01").unwrap().text, "2-1");
    assert_fails(
        books.issue_on(&["X1"], "2026-07-01"),
        Code::Conflict,
        "another device",
    );
}

/// Few and similar parts, so that two formats often print alike.
fn any_format(random: &mut Rng, is_keyed: bool) -> String {
    let dates = [
        "",
        "{YY}",
        "{YY}",
        "{YY}{MM}",
        "{YY}{MM}",
        "{YY}{Q}",
        "{FY:2}",
        "{YY}{MM}{DD}",
        "{GGGG}{WW}",
    ];
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let till = pick(&["{till}-", "{till}-", "{till:2}-", "1{till}-"]);
    let parts = [
        if is_keyed { till } else { "" },
        pick(&dates),
        pick(&["", "", "", "1", "0", "-"]),
        pick(&["{n}", "{n}", "{n}", "{n:2}"]),
    ];
    parts.concat()
}

/// A format and a period that make a series by themselves.
fn any_era(random: &mut Rng, by: &[&str]) -> SeriesOptions {
    loop {
        let period = Period::ALL.get(random.usize(..8)).copied();
        let era = SeriesOptions {
            fiscal_year_start: Some(random.choice(["01-01", "04-01", "02-15"]).unwrap().into()),
            start: random.choice([0, 1, 1, 1, 9, 260]),
            ..options(by, period, &any_format(random, !by.is_empty()))
        };
        if define(era.clone()).is_ok() {
            return era;
        }
    }
}

#[test]
fn no_pair_of_formats_and_periods_prints_a_text_twice() {
    let (mut refused_changes, mut refused_texts, mut documents) = (0, 0, 0);
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let by: &[&str] = if random.bool() { &["till"] } else { &[] };
        let (before, after) = (any_era(random, by), any_era(random, by));
        let from = day(random
            .choice(["2026-01-01", "2026-02-01", "2026-02-11"])
            .unwrap());
        let change = Change {
            format: after.format,
            period: Some(after.period),
            fiscal_year_start: after.fiscal_year_start,
            start: after.start,
            ..Change::on(from)
        };
        let options = changed(&before, &[change]);
        if let Err(error) = define(options.clone()) {
            assert_eq!(error.code, Code::InvalidArgument, "seed {seed}");
            refused_changes += 1;
            continue;
        }
        let (mut books, mut printed) = (Books::new(before), BTreeSet::new());
        let learnt_at = random.choice([0, 0, 6]).unwrap();
        for step in 0..50 {
            if step == learnt_at {
                books.redefine(options.clone());
            }
            if random.u32(..25) == 0 {
                books.prune("2027-01-01");
            }
            let till = random.choice(["1", "1", "1", "11", "01"]).unwrap();
            let days = random.choice([-12, -1, -1, -1, 0, 0, 1, 1, 1, 20]).unwrap();
            match books.issue_on(&[till][..by.len()], &from.plus(days).to_string()) {
                Ok(document) => {
                    let text = document.text.clone();
                    assert!(
                        printed.insert(text.clone()),
                        "seed {seed} repeats {text}: {options:?}"
                    );
                    assert_eq!(books.find(&text), Some(document), "seed {seed}");
                    documents += 1;
                }
                Err(error) => {
                    assert_eq!(error.code, Code::Conflict, "seed {seed}: {}", error.message);
                    refused_texts += i32::from(error.message.contains("belongs to"));
                }
            }
        }
    }
    // A run that met no clash, or issued little, would prove nothing.
    assert!(
        refused_changes > 0 && refused_texts > 50 && documents > 10_000,
        "{refused_changes} {refused_texts} {documents}"
    );
}
