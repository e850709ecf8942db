//! Seeded mutation of good inputs, for each parser. `FUZZ_ROUNDS` multiplies the number of inputs,
//! and `FUZZ_SEED` picks others.

use std::env;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use counterfoil::engine::header::FIRST_FORMAT;
use counterfoil::engine::key::kind;
use counterfoil::engine::numbering::calendar::Day;
use counterfoil::engine::numbering::format::Format;
use counterfoil::engine::numbering::*;
use counterfoil::engine::queue::{self, Cursor, JobState, Spec};
use counterfoil::engine::{Code, Error};
use fastrand::Rng;

use super::damage::{victims, with_checksum};
use super::fixture::{kind_of, load};
use super::future::grown;
use super::questions::{QUESTIONS, Records, ask, open};
use super::sample::{done, invoices};
use crate::numbering::support::*;

/// Separated by `|`.
const FRAGMENTS: &str = "0|1|9|00|12|31|53|60|99|0000|9999|2147483648|9007199254740992|\
    99999999999999999999|-|+|:|.|,|/| |\t|\0|\u{a0}|\u{200b}|\u{301}|T|Z|W|Q|FY|f|ff|{|}|{{|}}|{n}|\
    {n:64}|{shop}|{shop:3}|{till}|{YY}|{MM}|{DD}|{WW}|{GGGG}|{FY:2}|{M}|{D}|{MMM}|{FQ}|ß|İ|ﬃ|Ö|٣|７|第|😀|\u{ffff}";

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

/// `check` tells whether the input was accepted. Mutations must give both kinds.
fn fuzz<T: Debug>(
    name: &str,
    inputs: u64,
    make: impl Fn(&mut Rng) -> T,
    mut check: impl FnMut(&T) -> bool,
) {
    let setting = |name| env::var(name).map_or(1, |text| text.parse::<u64>().expect(name));
    let (inputs, mut rng) = (
        inputs * setting("FUZZ_ROUNDS"),
        Rng::with_seed(setting("FUZZ_SEED")),
    );
    let mut accepted = 0;
    for _ in 0..inputs {
        let input = make(&mut rng);
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&input)));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("{name} failed on {input:?}")));
    }
    println!("{name}: {inputs} inputs, {accepted} accepted");
    assert!(0 < accepted && accepted < inputs);
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// Replaces a few short runs with nothing, with a copy of another run, or with something new.
fn mutate<T: Clone>(
    rng: &mut Rng,
    mut items: Vec<T>,
    fragment: impl Fn(&mut Rng) -> Vec<T>,
) -> Vec<T> {
    for _ in 0..pick(rng, &[1, 1, 1, 2, 3, 8]) {
        let [target, source] = [2, 12].map(|longest| {
            let start = rng.usize(..=items.len());
            start..items.len().min(start + rng.usize(..=longest))
        });
        let replacement = match rng.u8(..5) {
            0 => Vec::new(),
            1 => items[source].to_vec(),
            _ => fragment(rng),
        };
        items.splice(target, replacement);
    }
    items
}

fn mutate_text(rng: &mut Rng, seeds: &[&str]) -> String {
    let seed = pick(rng, seeds).chars().collect();
    let fragment = |rng: &mut Rng| {
        pick(rng, &Vec::from_iter(FRAGMENTS.split('|')))
            .chars()
            .collect()
    };
    mutate(rng, seed, fragment).into_iter().collect()
}

#[track_caller]
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    let refusals = [Code::InvalidArgument, Code::LimitExceeded];
    result
        .map_err(|error| assert!(refusals.contains(&error.code), "{}", error.message))
        .ok()
}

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

#[test]
fn a_format_is_refused_or_prints_numbers_apart() {
    let make = |rng: &mut Rng| {
        let (source, period) = pick(rng, &FORMATS);
        (mutate_text(rng, &[source]), period)
    };
    fuzz("formats", 4_000, make, |(source, period)| {
        let Some(format) = accepted(define(source, *period)) else {
            return false;
        };
        let texts = [1, 11].map(|number| print(&format, number));
        assert_ne!(texts[0], texts[1]);
        assert_eq!(
            format.parse(&texts[0], HOST),
            format.parse_typed(&texts[0], HOST)
        );
        true
    });
}

#[test]
fn a_printed_text_has_one_reading_or_none() {
    let formats = FORMATS.map(|(source, period)| define(source, period).unwrap());
    let make = |rng: &mut Rng| {
        let index = rng.usize(..formats.len());
        let text = print(&formats[index], rng.i64(0..2_000));
        (index, mutate_text(rng, &[&text]))
    };
    fuzz("printed texts", 4_000, make, |(index, text)| {
        let exact = formats[*index].parse(text, HOST);
        let typed = formats[*index].parse_typed(text, HOST);
        assert!(exact.is_none() || exact == typed);
        typed.is_some_and(|parsed| {
            assert!((0..1 << 53).contains(&parsed.number));
            true
        })
    });
}

#[test]
fn a_date_is_refused_or_means_what_jiff_reads() {
    let seeds = [
        "2024-02-29",
        "2026-03-31T09:30:00+02:00",
        "0001-01-01T00:00Z",
        "9999-12-30 20:59:59.999-0030",
    ];
    fuzz(
        "dates",
        20_000,
        |rng| mutate_text(rng, &seeds),
        |text| {
            let Some(date) = accepted(Date::parse("date", text)) else {
                return false;
            };
            accepted(date.day_in("Pacific/Kiritimati", 0, HOST));
            match (
                date,
                text.parse::<jiff::Timestamp>(),
                text.parse::<jiff::civil::Date>(),
            ) {
                (Date::Instant(ours_ms), Ok(theirs), _) => {
                    assert_eq!(
                        i128::from(ours_ms),
                        theirs.as_nanosecond().div_euclid(1_000_000)
                    );
                }
                (Date::Day(ours), _, Ok(theirs)) => {
                    assert_eq!(ours.to_string(), theirs.to_string())
                }
                _ => {}
            }
            true
        },
    );
}

#[test]
fn a_period_label_is_refused_or_becomes_one_that_reads_as_itself() {
    let labels = [
        (Period::Year, "2026"),
        (Period::FiscalYear, "FY2025"),
        (Period::Quarter, "0001-Q1"),
        (Period::Month, "9999-12"),
        (Period::Week, "2026-W53"),
        (Period::Day, "2024-02-29"),
    ];
    let series = labels.map(|(period, _)| {
        let options = SeriesOptions {
            fiscal_year_start: (period == Period::FiscalYear).then(|| "04-06".into()),
            ..options(&[], Some(period), "")
        };
        Series::new("invoices".into(), options, HOST).unwrap()
    });
    let make = |rng: &mut Rng| {
        let index = rng.usize(..labels.len());
        (index, mutate_text(rng, &[labels[index].1]))
    };
    fuzz("period labels", 8_000, make, |(index, text)| {
        accepted(series[*index].label(text, HOST))
            .inspect(|label| assert_eq!(&series[*index].label(label, HOST).unwrap(), label))
            .is_some()
    });
}

#[test]
fn a_queue_cursor_is_refused_or_lists_in_order() {
    let mut store = open(&load(FIRST_FORMAT)).unwrap();
    let seeds = [
        "job:-30:30",
        "job:0:4",
        "job:-9007199254740991:9007199254740991",
    ];
    let make = |rng: &mut Rng| (mutate_text(rng, &seeds), rng.bool());
    fuzz("queue cursors", 4_000, make, |&(ref text, reverse)| {
        let Some(cursor) = accepted(Cursor::parse(text)) else {
            return false;
        };
        assert_eq!(Cursor::parse(&cursor.to_string()).unwrap(), cursor);
        let listing = queue::Listing {
            state: Some(JobState::Ready),
            after: Some(cursor),
            reverse,
            limit: 3,
            ..Default::default()
        };
        let page = store.run(move |view| queue::list(view, &Spec::named("ranked"), &listing));
        let jobs = page.and_then(done).unwrap().jobs;
        assert!(jobs.is_sorted_by(|a, b| (a.priority < b.priority) == reverse));
        true
    });
}

#[test]
fn a_series_cursor_is_refused_or_lists_in_order() {
    let (mut store, series) = (open(&load(FIRST_FORMAT)).unwrap(), invoices());
    let mut list = |after, reverse| {
        let query = Query {
            limit: 2,
            after,
            reverse,
            ..Query::default()
        };
        let listing = accepted(Listing::new(series.clone(), query))?;
        Some(run_fold(&mut store, listing, |_| {}).unwrap().0.take_page())
    };
    let seed = list(None, false).unwrap().1.unwrap();
    let make = |rng: &mut Rng| (mutate_text(rng, &[&seed]), rng.bool());
    fuzz("series cursors", 8_000, make, |(text, reverse)| {
        let is_before = |a: &Found, b: &Found| (a.document.number > b.document.number) == *reverse;
        list(Some(text.clone()), *reverse)
            .inspect(|(found, _)| assert!(found.is_sorted_by(is_before)))
            .is_some()
    });
}

fn mutate_bytes(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    mutate(rng, bytes.to_vec(), |rng| match rng.u8(..8) {
        0 => [vec![0xff; rng.usize(1..12)], vec![1]].concat(),
        1..4 => vec![rng.u8(..)],
        _ => vec![rng.u8(..8)],
    })
}

#[test]
fn a_record_with_a_valid_checksum_and_any_body_gives_an_answer_or_an_error() {
    fuzz_records("records", &load(FIRST_FORMAT));
}

#[test]
fn a_record_with_any_additions_gives_an_answer_or_an_error() {
    let old = load(FIRST_FORMAT);
    fuzz_records("records with additions", &grown(&old, &old));
}

fn fuzz_records(name: &str, whole: &Records) {
    let mut keys = victims(whole);
    keys.retain(|key| kind_of(key) != kind::BALLAST);
    // Only the questions that read a record can be upset by it.
    let readers = |key| {
        let mut records = whole.clone();
        records.get_mut(key).unwrap().bytes.clear();
        Vec::from_iter(
            QUESTIONS
                .into_iter()
                .filter(|(_, question)| ask(&records, *question).is_err()),
        )
    };
    let targets: Vec<_> = keys
        .iter()
        .flat_map(|key| readers(key).into_iter().map(move |asked| (key, asked)))
        .collect();
    let make = |rng: &mut Rng| {
        let index = rng.usize(..targets.len());
        let (key, (name, _)) = targets[index];
        let bytes = &whole[key].bytes;
        (
            index,
            key.to_string(),
            name,
            mutate_bytes(rng, &bytes[..bytes.len() - 4]),
        )
    };
    fuzz(name, 4_000, make, |(index, _, _, content)| {
        let (key, (_, question)) = targets[*index];
        let mut records = whole.clone();
        records.get_mut(key).unwrap().bytes = with_checksum(key, content);
        ask(&records, question).is_ok()
    });
}
