//! Formats: which are refused, and that the others never print two documents alike.

use std::collections::BTreeMap;

use counterfoil::engine::series::format::token::Unit;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Error};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::support::*;

fn define(options: SeriesOptions) -> Result<(), Error> {
    Series::new("invoices".into(), options, HOST).map(drop)
}

#[test]
fn ordinary_formats_print_and_are_found() {
    let uuid = "550e8400-e29b-41d4-a716-446655440000";
    let cases: [(&[&str], _, _, &[&str], &str); 11] = [
        (
            &["type"],
            Some(Period::Year),
            "INV-{YYYY}-{type}-{n:5}",
            &["A"],
            "INV-2026-A-00001",
        ),
        (&["type"], None, "{type}{n:4}", &["CN"], "CN0001"),
        (&[], Some(Period::Month), "{YY}{MM}{n:3}", &[], "2603001"),
        (
            &["till"],
            Some(Period::FiscalYear),
            "{till}/{FY:2}-{FYEND:2}/{n}",
            &["7"],
            "7/25-26/1",
        ),
        (
            &["shop"],
            Some(Period::Quarter),
            "Счёт № {shop} {Q}.{YYYY} 第{n}号",
            &["Köln Süd"],
            "Счёт № Köln Süd 1.2026 第1号",
        ),
        (&["till"], None, "{till:3}{n:2}", &["12"], "01201"),
        (&["till"], None, "{till:2}-{n}", &["01"], "01-1"),
        (
            &[],
            Some(Period::Day),
            "{{{DD}.{MM}.{YY}}} { n : 2 }",
            &[],
            "{09.03.26} 01",
        ),
        (
            &["till", "type"],
            None,
            "",
            &[uuid, "A"],
            "550e8400-e29b-41d4-a716-446655440000-A-1",
        ),
        (
            &["shop", "till"],
            Some(Period::Week),
            "",
            &["shop-1", "till-2"],
            "2026-W11-shop-1-till-2-1",
        ),
        (&["till"], None, "{till} {n}", &["11"], "11 1"),
    ];
    for (by, period, format, values, text) in cases {
        let fiscal_year_start = Some("04-01".into());
        let mut books = Books::new(SeriesOptions {
            fiscal_year_start,
            ..options(by, period, format)
        });
        let document = books.issue_on(values, "2026-03-09").unwrap();
        assert_eq!(document.text, text);
        for typed in [
            text.into(),
            text.to_uppercase(),
            format!("\u{a0}{} ", text.to_lowercase().replace('-', " – ")),
        ] {
            assert_eq!(books.find(&typed).as_ref(), Some(&document), "{typed}");
        }
    }
}

#[test]
fn a_format_that_could_print_two_documents_alike_is_refused_with_the_reason() {
    let cases: [(&[&str], _, _, _); 12] = [
        (
            &[],
            Some(Period::Week),
            "{YYYY}-{WW}-{n}",
            "two counters would print alike",
        ),
        (
            &[],
            Some(Period::FiscalYear),
            "{YYYY}-{n}",
            "two counters would print alike",
        ),
        (
            &[],
            Some(Period::Month),
            "{MM}-{n}",
            "one month from another",
        ),
        (
            &["type"],
            None,
            "INV-{n}",
            "leaves out the key field {type}",
        ),
        (&["a", "b"], None, "{a}{b}-{n}", "(1, 11) and (11, 1)"),
        (&[], None, "INV", "must hold {n} once"),
        (&[], None, "{n}{n}", "must hold {n} once"),
        (&[], None, "{yyyy}-{n}", "unknown token {yyyy}"),
        (&[], None, "{n", "unpaired brace"),
        (&[], None, "}{n}", "unpaired brace"),
        (&[], None, "{n:0}", "width from 1 to 64"),
        (&[], None, "{n:99999999999999999999}", "width from 1 to 64"),
    ];
    for (by, period, format, reason) in cases {
        let fiscal_year_start = Some("07-01".into());
        assert_fails(
            define(SeriesOptions {
                fiscal_year_start,
                ..options(by, period, format)
            }),
            Code::InvalidArgument,
            reason,
        );
    }
}

#[test]
fn padding_has_a_limit() {
    define(options(&[], None, "{n:64}")).unwrap();
    for format in ["{a}-{n:65}", "{a:4294967297}-{n}"] {
        assert_fails(
            define(options(&["a"], None, format)),
            Code::LimitExceeded,
            "at most 64",
        );
    }
}

#[test]
fn date_tokens_are_accepted_exactly_when_they_tell_all_periods_apart() {
    use Unit::{FiscalYear, IsoWeek, IsoYear, Month, Quarter, Year};
    let units = [
        Year,
        Quarter,
        Month,
        Unit::Day,
        IsoYear,
        IsoWeek,
        FiscalYear,
    ];
    let first = Day::new(2019, 1, 1).unwrap();
    for start in [(1, 1), (4, 1), (2, 1), (4, 6)] {
        let days: Vec<[i32; 7]> = (0..1_500)
            .map(|days| units.map(|unit| unit.of(first.plus(days), start)))
            .collect();
        let periods = [0b1, 0b100_0000, 0b11, 0b101, 0b11_0000, 0b1101];
        let pick = |day: &[i32; 7], mask: usize| -> [i32; 7] {
            std::array::from_fn(|unit| day[unit] * (mask >> unit & 1) as i32)
        };
        for (period, period_mask) in Period::ALL.into_iter().zip(periods) {
            for mask in 0..128 {
                let prints = |unit| {
                    mask >> units.iter().position(|&known| known == unit).unwrap_or(7) & 1 == 1
                };
                let accepted = period.is_told_by(&prints, start);
                // Roundabout ways to name a day through its week are refused, though they would do.
                if !accepted && (prints(IsoWeek) || prints(IsoYear)) {
                    continue;
                }
                let mut seen = BTreeMap::new();
                let tells = days.iter().all(|day| {
                    *seen
                        .entry(pick(day, mask))
                        .or_insert(pick(day, period_mask))
                        == pick(day, period_mask)
                });
                assert_eq!(accepted, tells, "{period:?} {start:?} {mask:07b}");
            }
        }
    }
}

#[test]
fn a_key_that_runs_into_the_number_is_refused_and_spends_nothing() {
    let mut books = Books::new(options(&["type"], None, "{type}{n:4}"));
    assert_fails(
        books.issue(&["A1"]),
        Code::InvalidArgument,
        "a width or a separator",
    );
    assert!(books.lines().is_empty());
}

#[test]
fn a_two_digit_year_serves_one_century() {
    let mut books = Books::new(options(&[], Some(Period::Year), "{YY}-{n}"));
    assert_eq!(books.issue_on(&[], "1999-01-01").unwrap().text, "99-1");
    assert_fails(
        books.issue_on(&[], "2099-01-01"),
        Code::InvalidArgument,
        "1980 to 2079",
    );
}

#[test]
fn a_text_that_almost_fits_many_fields_is_given_up_on() {
    let by: Vec<String> = (0..16).map(|field| format!("f{field}")).collect();
    let mut books = Books::new(SeriesOptions {
        by,
        ..SeriesOptions::default()
    });
    assert_eq!(books.find(&"-".repeat(1_000)), None);
}

/// A small alphabet, so that values often hold what the format puts between them.
const VALUE: &str = "[aAé01 /-]{1,4}";

fn any_options() -> impl Strategy<Value = SeriesOptions> {
    let dates = [
        (None, ""),
        (None, "{MM}"),
        (Some(Period::Year), "{YY}"),
        (Some(Period::FiscalYear), "{FY:2}{FYEND:2}"),
        (Some(Period::FiscalYear), "{MM}{YYYY}"),
        (Some(Period::Month), "{YY}{MM}"),
        (Some(Period::Week), "{GGGG}{WW}"),
    ];
    let tokens =
        (select(dates.to_vec()), 1..4, 1..3, 1..3).prop_flat_map(|((period, date), n, a, b)| {
            let tokens = vec![
                date.into(),
                format!("{{n:{n}}}"),
                format!("{{a:{a}}}"),
                format!("{{b:{b}}}"),
            ];
            (Just(period), Just(tokens).prop_shuffle())
        });
    let literals = vec(select(&["", "", "-", "-", "/", " ", "a", "1"][..]), 4);
    (tokens, literals, select(&[1, 9, 99][..]))
        .prop_map(|((period, tokens), literals, start)| {
            let format: String = tokens
                .iter()
                .zip(literals)
                .map(|(token, literal)| format!("{literal}{token}"))
                .collect();
            SeriesOptions {
                start: Some(start),
                fiscal_year_start: Some("04-01".into()),
                ..options(&["a", "b"], period, &format)
            }
        })
        .prop_filter("refused", |options| define(options.clone()).is_ok())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_two_documents_share_a_text_and_each_text_finds_its_own(
        options in any_options(),
        calls in vec((VALUE, VALUE, 0..800, 1..4), 25),
    ) {
        let mut books = Books::new(options);
        let mut issued = BTreeMap::new();
        for (a, b, days, count) in calls.iter().filter(|(a, b, ..)| !a.trim().is_empty() && !b.trim().is_empty()) {
            let day = Day::new(2019, 12, 1).unwrap().plus(*days).to_string();
            for _ in 0..*count {
                match books.issue_on(&[a, b], &day) {
                    Ok(document) => prop_assert_eq!(issued.insert(document.text.to_uppercase(), document), None),
                    Err(error) => prop_assert!(matches!(error.code, Code::Conflict | Code::InvalidArgument)),
                }
            }
        }
        for document in issued.values() {
            prop_assert_eq!(books.find(&document.text), Some(document.clone()));
            prop_assert_eq!(books.find(&format!(" {} ", document.text.to_lowercase())), Some(document.clone()));
        }
    }

    #[test]
    fn the_default_format_takes_any_first_key_and_number(
        values in vec("[^\\s\u{200b}\u{feff}\\p{M}]\\PC{0,12}", 0..4),
        period in proptest::option::of(select(&Period::ALL[..])),
        start in 0..1i64 << 53,
    ) {
        let by = ["a", "b", "c"];
        let mut books = Books::new(SeriesOptions { start: Some(start), ..options(&by[..values.len()], period, "") });
        let document = books.issue(&values.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
        prop_assert_eq!(books.find(&document.text), Some(document));
    }
}
