//! What a series with extras, a date guard, seals and corrections should hold. Its documents are a
//! list, searched from end to end for every answer.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::document::Document;
use counterfoil::engine::series::{Series, SeriesOptions};
use counterfoil::engine::time::Period;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Part};
use counterfoil::platform::zones::HostLocale;

use crate::clock_model::Calendar;
use crate::series_model::{Shelf, day_at};

pub const TILLS: [&str; 2] = ["A", "B-2"];
const MAX_DAYS_AHEAD: i32 = 3;
const DAY_START_MS: i64 = 4 * 3_600_000;

pub const CALENDAR: Calendar = Calendar {
    day_at: business_day,
    most_days_ahead: MAX_DAYS_AHEAD,
};

pub struct JournalModel {
    pub series: Rc<Series>,
    pub entries: Vec<Entry>,
    pub sealed: BTreeMap<&'static str, Option<Day>>,
}

pub struct Entry {
    pub shelf: Shelf,
    pub day: Day,
    pub document: Document,
    pub data: Option<u64>,
    /// By queue and id.
    pub jobs: Vec<(usize, i64)>,
}

impl Default for JournalModel {
    fn default() -> Self {
        let options = SeriesOptions {
            by: vec!["till".into()],
            period: Some(Period::Month),
            time_zone: Some("Asia/Jakarta".into()),
            format: Some("{kind:1}{n}/{M}/{YYYY}/{till}".into()),
            extras: vec!["kind".into()],
            day_starts_at: Some("04:00".into()),
            chronological: true,
            max_days_ahead: Some(MAX_DAYS_AHEAD.into()),
            ..SeriesOptions::default()
        };
        Self {
            series: Rc::new(Series::new("journal".into(), options, &HostLocale).unwrap()),
            entries: Vec::new(),
            sealed: TILLS.map(|till| (till, None)).into(),
        }
    }
}

impl JournalModel {
    pub fn counted(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| !entry.document.is_misdated())
    }

    pub fn latest(&self) -> Option<Day> {
        self.counted().map(|entry| entry.day).max()
    }

    pub fn check_open(&self, till: &str, day: Day) -> Result<(), Code> {
        match Some(day) <= self.sealed[till] {
            true => Err(Code::Sealed),
            false => Ok(()),
        }
    }

    pub fn check_date(&self, shelf: Shelf, day: Day, is_confirmed: bool) -> Result<(), Code> {
        self.check_open(shelf.till, day)?;
        if !is_confirmed
            && self
                .latest()
                .is_some_and(|latest| day.since(latest) > MAX_DAYS_AHEAD)
        {
            return Err(Code::DateSuspect);
        }
        match self
            .counted()
            .any(|entry| entry.shelf == shelf && entry.day > day)
        {
            true => Err(Code::OutOfOrder),
            false => Ok(()),
        }
    }

    pub fn new_document(&self, shelf: Shelf, day: Day, kind: &str, now_ms: i64) -> Document {
        let number = self
            .entries
            .iter()
            .filter(|entry| entry.shelf == shelf)
            .count() as i64
            + 1;
        Document {
            series: self.series.name.clone(),
            key: vec![("till".into(), Part::Text(shelf.till.into()))],
            period: Some(shelf.place().label),
            number,
            text: format!(
                "{kind}{number}/{}/{}/{}",
                shelf.month, shelf.year, shelf.till
            ),
            date: day.to_string(),
            issued_at_ms: now_ms,
            reference: None,
            voided: None,
            extras: vec![("kind".into(), Part::Text(kind.into()))],
            corrections: Default::default(),
            links: Default::default(),
        }
    }
}

pub fn business_day(device_ms: i64) -> Day {
    day_at(device_ms - DAY_START_MS)
}
