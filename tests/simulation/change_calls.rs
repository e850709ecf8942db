//! A series that changes, used by several versions of an app at once. Its formats can print alike.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::series::{Change, Issue, Locator, Series, SeriesOptions};
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};
use counterfoil::engine::{Code, Part, Ruling, View};
use counterfoil::platform::zones::HostLocale;
use counterfoil::runtime::commit::Access;

use crate::call::{Call, assert_reply};
use crate::world::World;

/// A way to print. The series begins with `Plain`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Plain,
    /// Its number 1 prints like the plain 11.
    Prefixed,
    /// Its number 1 prints like the plain 10.
    Suffixed,
    Monthly,
}

/// The day of the year from which a style is to hold.
type Entry = (i32, Style);

const VERSIONS: [&[Entry]; 6] = [
    &[],
    &[],
    &[(28, Style::Prefixed)],
    &[(29, Style::Suffixed)],
    &[(28, Style::Prefixed), (33, Style::Monthly)],
    &[(28, Style::Prefixed), (35, Style::Suffixed)],
];

#[derive(Clone)]
pub struct ChangeModel {
    /// The handle of a tab that has no entries and never reloads.
    oldest: Rc<Series>,
    /// Each stored entry, and the day from which it applies.
    stored: Vec<(Entry, i32)>,
    used: usize,
    latest: Option<i32>,
    /// The last number of each till and month.
    counters: BTreeMap<(i64, Option<i32>), i64>,
    /// Every text that has been printed, and its number.
    printed: BTreeMap<String, i64>,
}

impl Default for ChangeModel {
    fn default() -> Self {
        Self {
            oldest: Rc::new(series(&[])),
            stored: Vec::new(),
            used: 0,
            latest: None,
            counters: BTreeMap::new(),
            printed: BTreeMap::new(),
        }
    }
}

impl Style {
    fn format(self) -> &'static str {
        match self {
            Self::Plain => "{till}-{n}",
            Self::Prefixed => "{till}-1{n}",
            Self::Suffixed => "{till}-{n}0",
            Self::Monthly => "{till}/{YYYY}{MM}/{n}",
        }
    }
}

fn day(of_year: i32) -> Day {
    Day::new(2026, 1, 1).unwrap().plus(of_year)
}

fn series(entries: &[Entry]) -> Series {
    let change = |&(from, style): &Entry| Change {
        format: Some(style.format().into()),
        period: Some((style == Style::Monthly).then_some(Period::Month)),
        ..Change::on(day(from))
    };
    let options = SeriesOptions {
        by: vec!["till".into()],
        time_zone: Some("UTC".into()),
        format: Some(Style::Plain.format().into()),
        changes: entries.iter().map(change).collect(),
        ..SeriesOptions::default()
    };
    Series::new("changing".into(), options, &HostLocale).unwrap()
}

impl ChangeModel {
    fn learn(&mut self, entries: &[Entry]) -> Result<(), Code> {
        let pairs = entries.iter().zip(&self.stored);
        let shared = pairs.take_while(|(own, stored)| **own == stored.0).count();
        if shared == entries.len() {
            return Ok(());
        }
        if shared < self.used {
            return Err(Code::Conflict);
        }
        self.stored.truncate(shared);
        for &entry in &entries[shared..] {
            let previous = self.stored.last().map_or(0, |(_, from)| *from);
            let after_latest = self.latest.map_or(0, |latest| latest + 1);
            self.stored
                .push((entry, entry.0.max(previous).max(after_latest)));
        }
        Ok(())
    }

    fn issue(&mut self, till: i64, of_year: i32) -> Result<String, Code> {
        let begun = self
            .stored
            .iter()
            .filter(|(_, from)| *from <= of_year)
            .count();
        let style = self.stored[..begun]
            .last()
            .map_or(Style::Plain, |(entry, _)| entry.1);
        let month = day(of_year).civil().month;
        let counter = (till, (style == Style::Monthly).then_some(month));
        let number = self.counters.entry(counter).or_default();
        *number += 1;
        let text = (style.format().replace("{till}", &till.to_string()))
            .replace("{YYYY}{MM}", &format!("2026{month:02}"))
            .replace("{n}", &number.to_string());
        if self.printed.insert(text.clone(), *number).is_some() {
            return Err(Code::Conflict);
        }
        self.used = self.used.max(begun);
        self.latest = self.latest.max(Some(of_year));
        Ok(text)
    }
}

pub fn any(world: &mut World) -> Call {
    match world.one_in(6) {
        true => find(world),
        false => issue(world),
    }
}

fn issue(world: &mut World) -> Call {
    let (entries, till) = (world.pick(&VERSIONS), world.pick(&[1, 1, 1, 2]));
    let around = world.changes.latest.unwrap_or(26);
    let of_year = world
        .pick(&[20, 20, around, around + 1, around + 3])
        .min(80);
    let call = Issue {
        key: vec![Part::Number(till)],
        date: Some(Date::Day(day(of_year))),
        ..Issue::default()
    };
    let oldest = world.changes.oldest.clone();
    // A handle with entries is made for each try, since what it remembers of tries that did not land
    // is beyond the model.
    let run = move |view: &mut View| -> Ruling<String> {
        let issued = match entries {
            [] => oldest.issue(view, &call),
            _ => series(entries).issue(view, &call),
        };
        Ok(issued?.found.document.text)
    };
    let title = format!("changing: issue for {till} on day {of_year} with {entries:?}");
    Call::new(title, run, move |world, text| {
        if let Ok(text) = &text {
            assert!(
                !world.changes.printed.contains_key(text),
                "{text} is printed twice"
            );
        }
        let mut model = world.changes.clone();
        if let Err(code) = model.learn(entries) {
            world.count("change refused", 1);
            return assert_reply(text, Err(code));
        }
        if world.sequences.halts.is_halted() {
            return assert_reply(text, Err(Code::Halted));
        }
        let expected = model.issue(till, of_year);
        assert_reply(text, expected.clone());
        if expected.is_err() {
            return world.count("repeated text refused", 1);
        }
        let is_late = model.stored.iter().any(|(entry, from)| entry.0 < *from);
        world.count("change learnt late", is_late.into());
        world.count("change followed", (model.used > entries.len()).into());
        world.changes = model;
    })
}

fn find(world: &mut World) -> Call {
    let text = format!("{}-{}", world.pick(&[1, 2]), world.random.u32(1..25));
    let (series, which) = (world.changes.oldest.clone(), Locator::Text(text.clone()));
    Call::new(
        format!("changing: find {text}"),
        move |view| {
            Ok(series
                .find(view, &which)?
                .map(|found| found.document.number))
        },
        move |world, number| assert_reply(number, Ok(world.changes.printed.get(&text).copied())),
    )
    .with(Access::Read)
}
