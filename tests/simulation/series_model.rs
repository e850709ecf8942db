//! What a series should hold: for each counter, the fate of every single number.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::Part;
use counterfoil::engine::document::Document;
use counterfoil::engine::series::{Found, Place, Range, Series, SeriesOptions, When};
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};

use crate::call::unwrap;
use crate::clock_model::Calendar;
use crate::world::World;
use counterfoil::platform::zones::{HostLocale, OFFSET_MS};

/// The places in `World::series` of the series that counts by itself, and of the one with ranges.
pub const PLAIN: usize = 0;
pub const RANGED: usize = 1;

pub const CALENDAR: Calendar = Calendar {
    day_at,
    most_days_ahead: 360,
};

pub struct SeriesModel {
    pub series: Rc<Series>,
    pub books: BTreeMap<Shelf, Book>,
    pub refs: BTreeMap<String, (Shelf, i64)>,
}

/// Names a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shelf {
    pub till: &'static str,
    pub year: i32,
    pub month: i32,
}

#[derive(Default)]
pub struct Book {
    pub documents: BTreeMap<i64, Filed>,
    /// The cause of each number that has no document.
    pub gaps: BTreeMap<i64, &'static str>,
    pub through: i64,
    pub granted: Vec<Range>,
    /// The granted numbers not yet issued, each with its range's expiry.
    pub unused: BTreeMap<i64, Option<Date>>,
    pub request: Option<String>,
}

pub struct Filed {
    pub document: Document,
    pub day: Day,
    pub data: u64,
    pub is_imported: bool,
    /// By queue and id.
    pub jobs: Vec<(usize, i64)>,
}

impl SeriesModel {
    pub fn new(ranges: bool) -> Self {
        let options = SeriesOptions {
            by: vec!["till".into()],
            period: Some(Period::Month),
            time_zone: Some("Asia/Jakarta".into()),
            format: Some("{till}/{YYYY}{MM}/{n:2}".into()),
            ranges,
            ..SeriesOptions::default()
        };
        let name = if ranges { "receipts" } else { "invoices" };
        Self {
            series: Rc::new(Series::new(name.into(), options, &HostLocale).unwrap()),
            books: BTreeMap::new(),
            refs: BTreeMap::new(),
        }
    }

    pub fn book(&mut self, shelf: Shelf) -> &mut Book {
        self.books.entry(shelf).or_default()
    }

    pub fn filed(&mut self, (shelf, number): (Shelf, i64)) -> Option<&mut Filed> {
        self.books.get_mut(&shelf)?.documents.get_mut(&number)
    }

    /// Notes a document, whose number must be one that no document has ever had.
    pub fn store(&mut self, shelf: Shelf, number: i64, filed: Filed) {
        if let Some(reference) = &filed.document.reference {
            assert!(
                self.refs
                    .insert(reference.clone(), (shelf, number))
                    .is_none()
            );
        }
        let book = self.book(shelf);
        book.pass(
            number,
            if filed.is_imported {
                "imported"
            } else {
                "elsewhere"
            },
        );
        assert_ne!(
            book.gaps.remove(&number),
            Some("pruned"),
            "a number is used again"
        );
        assert!(
            book.documents.insert(number, filed).is_none(),
            "a number is issued twice"
        );
    }

    pub fn new_entry(&self, shelf: Shelf, number: i64, day: Day, data: u64, now_ms: i64) -> Filed {
        let document = Document {
            extras: Vec::new(),
            corrections: Default::default(),
            series: self.series.name.clone(),
            key: vec![("till".into(), Part::Text(shelf.till.into()))],
            period: Some(shelf.place().label),
            number,
            text: shelf.text(number),
            date: day.to_string(),
            issued_at_ms: now_ms,
            reference: None,
            voided: None,
            links: Default::default(),
        };
        Filed {
            document,
            day,
            data,
            is_imported: false,
            jobs: Vec::new(),
        }
    }

    pub fn next_number(&self, shelf: Shelf, now_ms: i64) -> Option<i64> {
        let book = self.books.get(&shelf);
        match self.series.options.ranges {
            true => book?.usable(now_ms).next(),
            false => Some(book.map_or(0, |book| book.through) + 1),
        }
    }
}

impl Shelf {
    pub fn of(till: &'static str, day: Day) -> Self {
        let civil = day.civil();
        Self {
            till,
            year: civil.year,
            month: civil.month,
        }
    }

    pub fn at(place: &Place) -> Self {
        let (year, month) = place.label.split_once('-').unwrap();
        Self {
            till: till_of(&place.key),
            year: year.parse().unwrap(),
            month: month.parse().unwrap(),
        }
    }

    /// A counter and a day in it: mostly today, and often one of a few days that stay in use.
    pub fn any(world: &mut World) -> (Self, Day) {
        let day = match world.one_in(3) {
            true => day_at(world.now_ms),
            false => Day::new(2026, 1, 1)
                .unwrap()
                .plus(world.pick(&[-1, 0, 1, 5, 20])),
        };
        (Self::of(world.pick(&["A", "A", "B-2"]), day), day)
    }

    pub fn place(self) -> Place {
        Place {
            key: vec![Part::Text(self.till.into())],
            label: format!("{}-{:02}", self.year, self.month),
        }
    }

    pub fn when(self) -> When {
        When {
            date: None,
            label: Some(self.place().label),
        }
    }

    pub fn text(self, number: i64) -> String {
        format!("{}/{}{:02}/{number:02}", self.till, self.year, self.month)
    }
}

impl Book {
    /// Moves on to `last`, leaving a gap of every number on the way.
    pub fn pass(&mut self, last: i64, cause: &'static str) {
        self.gaps
            .extend((self.through + 1..=last).map(|number| (number, cause)));
        self.through = self.through.max(last);
    }

    pub fn usable(&self, now_ms: i64) -> impl Iterator<Item = i64> {
        let unexpired = self
            .unused
            .iter()
            .filter(move |(_, expires)| !has_expired(**expires, now_ms));
        unexpired.map(|(&number, _)| number)
    }

    /// A write gives up for good the expired numbers that lie below every usable one.
    pub fn drop_expired(&mut self, now_ms: i64) {
        while let Some(lowest) = self
            .unused
            .first_entry()
            .filter(|lowest| has_expired(*lowest.get(), now_ms))
        {
            let number = lowest.remove_entry().0;
            self.pass(number, "elsewhere");
            self.gaps.insert(number, "expired");
        }
    }
}

impl Filed {
    pub fn assert_is(&self, found: &Found) {
        assert_eq!(
            (&found.document, unwrap(&found.data)),
            (&self.document, self.data)
        );
    }
}

pub fn till_of(key: &[Part]) -> &'static str {
    ["A", "B-2"]
        .into_iter()
        .find(|till| key == [Part::Text(till.to_string())])
        .unwrap()
}

pub fn day_at(device_ms: i64) -> Day {
    Day::of_clock(device_ms + OFFSET_MS).unwrap()
}

pub fn has_expired(expires: Option<Date>, now_ms: i64) -> bool {
    match expires {
        Some(Date::Instant(instant_ms) | Date::Object(instant_ms)) => instant_ms <= now_ms,
        Some(Date::Day(day)) => day < day_at(now_ms),
        None => false,
    }
}
