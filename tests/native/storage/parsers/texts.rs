//! Formats, and the texts that they print or that people type.

use counterfoil::engine::counters::key_value;
use counterfoil::engine::series::format::pieces::Format;
use counterfoil::engine::series::*;
use counterfoil::engine::time::Period;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Error, Part};

use super::{Case, accepted};
use crate::numbering::support::*;

const FORMATS: [(&str, Option<Period>); 7] = [
    ("INV-{YYYY}-{shop}-{till}-{n:5}", Some(Period::Year)),
    (
        "{shop}/{till:2}/{FY:2}-{FYEND:2}/{n}",
        Some(Period::FiscalYear),
    ),
    (
        "Счёт № {shop} {Q}.{YYYY} 第{n}号 {till}",
        Some(Period::Quarter),
    ),
    (
        "{{{DD}.{MM}.{YY}}} {shop}.{till} { n : 2 }",
        Some(Period::Day),
    ),
    ("{GGGG}W{WW}{till:3}{n:3}-{shop}", Some(Period::Week)),
    ("{shop}-{till}-{n}", None),
    ("{n}/{D}{MMM}{YY} {M}.{FQ}-{shop}-{till}", Some(Period::Day)),
];

fn define(source: &str, period: Option<Period>) -> Result<Format, Error> {
    let options = SeriesOptions {
        by: names(&["shop", "till"]),
        period,
        format: Some(source.into()),
        ..SeriesOptions::default()
    };
    Format::define(&options, (4, 6), HOST)
}

fn print(format: &Format, number: i64) -> String {
    format.print(&key(&["Köln", "7"]), Day::new(2026, 3, 9).unwrap(), number)
}

pub fn formats() -> Vec<Case> {
    let case = |(seed, period)| {
        Case::of_text(&format!("a format by {period:?}"), seed, move |source| {
            let Some(format) = accepted(define(source, period)) else {
                return false;
            };
            let texts = [1, 11].map(|number| print(&format, number));
            assert_ne!(texts[0], texts[1]);
            assert_eq!(
                format.parse(&texts[0], HOST),
                format.parse_typed(&texts[0], HOST)
            );
            true
        })
    };
    FORMATS.map(case).into()
}

pub fn printed() -> Vec<Case> {
    let case = |(source, period), number| {
        let format = define(source, period).unwrap();
        let seed = print(&format, number);
        Case::of_text(&format!("a text of {source}"), &seed, move |text| {
            let (exact, typed) = (format.parse(text, HOST), format.parse_typed(text, HOST));
            assert!(exact.is_none() || exact == typed);
            typed
                .inspect(|parsed| assert!((0..1 << 53).contains(&parsed.number)))
                .is_some()
        })
    };
    let with_numbers = |format| [0, 7, 42, 1_999].map(|number| case(format, number));
    FORMATS.into_iter().flat_map(with_numbers).collect()
}

pub fn period_labels() -> Vec<Case> {
    let labels = [
        (Period::Year, "2026"),
        (Period::FiscalYear, "FY2025"),
        (Period::Quarter, "0001-Q1"),
        (Period::Month, "9999-12"),
        (Period::Week, "2026-W53"),
        (Period::Day, "2024-02-29"),
    ];
    let case = |(period, seed)| {
        let options = SeriesOptions {
            fiscal_year_start: (period == Period::FiscalYear).then(|| "04-06".into()),
            ..options(&[], Some(period), "")
        };
        let series = Series::new("invoices".into(), options, HOST).unwrap();
        Case::of_text(&format!("a label of a {period:?}"), seed, move |text| {
            accepted(series.label(text, HOST))
                .inspect(|label| assert_eq!(&series.label(label, HOST).unwrap(), label))
                .is_some()
        })
    };
    labels.map(case).into()
}

pub fn key_values() -> Vec<Case> {
    let clean = |value: &Part| key_value::clean("shop", value, HOST);
    let case = |seed| {
        Case::of_text("a key's value", seed, move |text| {
            accepted(clean(&Part::Text(text.into())))
                .inspect(|value| assert_eq!(&clean(value).unwrap(), value))
                .is_some()
        })
    };
    ["A", " Ko\u{308}ln ", "-7", "9007199254740991"]
        .map(case)
        .into()
}
