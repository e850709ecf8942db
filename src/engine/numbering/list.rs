//! One page of documents. A filter skips what it excludes instead of reading through it.

use std::ops::Range;
use std::rc::Rc;

use super::calendar::Day;
use super::date::Date;
use super::fold::{Fold, Mode};
use super::key_value::prefix;
use super::series::{Filter, Place, Series};
use super::stored::{Address, Counterfoil, Found, number_of};
use super::typed::trim;
use crate::engine::codec::{Codec, Reader, encode};
use crate::engine::key::kind;
use crate::engine::limits::{CHUNK_ITEMS, PAGE_ITEMS};
use crate::engine::tx::Row;
use crate::engine::{Code, Error, Key, Part, Scan, Step, Tx};

/// Rows that cost about as much as one more round of reading.
const FEW_ROWS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub from: Option<Date>,
    pub to: Option<Date>,
    pub limit: usize,
    pub after: Option<String>,
    pub reverse: bool,
}

pub struct Listing {
    series: Rc<Series>,
    query: Query,
    /// What is still to be read. It looks one document past the page, to know whether it is the last.
    scan: Option<Scan>,
    items: Vec<Item>,
}

/// A document, or where an unreadable one lies. That takes its place in the page, so that a page
/// costs no more when many are unreadable.
type Item = (Address, Option<Found>);

/// The days and the periods' labels that a query lets through, ends included.
struct Window {
    first_day: Day,
    last_day: Day,
    first_label: String,
    last_label: String,
}

impl Listing {
    pub fn new(series: Rc<Series>, query: Query) -> Result<Self, Error> {
        if query.limit > PAGE_ITEMS {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("limit is more than {PAGE_ITEMS}."),
            ));
        }
        let Filter { key, label } = &query.filter;
        let mut stem = prefix(kind::DOCUMENT, &series.name, key);
        if let Some(label) = label
            .as_ref()
            .filter(|_| key.len() == series.options.by.len())
        {
            stem = stem.text(label);
        }
        let mut scan = Scan {
            reverse: query.reverse,
            ..Scan::prefix(stem.clone(), 0)
        };
        if let Some(after) = &query.after {
            let cursor =
                decode_cursor(after).filter(|key| key.as_bytes().starts_with(stem.as_bytes()));
            let foreign =
                || Error::invalid("after must be the next of an earlier page of the same list.");
            resume(&mut scan, cursor.ok_or_else(foreign)?, true);
        }
        Ok(Self {
            series,
            query,
            scan: Some(scan),
            items: Vec::new(),
        })
    }

    /// The page's unreadable documents. Their dates are unknown, so some may lie outside the query's.
    pub fn unreadable(&self) -> Vec<Address> {
        let page = self.items.iter().take(self.query.limit);
        page.filter(|(_, found)| found.is_none())
            .map(|(address, _)| address.clone())
            .collect()
    }

    /// The documents, and the cursor of the next page.
    pub fn take_page(&mut self) -> (Vec<Found>, Option<String>) {
        let mut items = std::mem::take(&mut self.items);
        let has_more = items.len() > self.query.limit;
        items.truncate(self.query.limit);
        let last = items.last().filter(|_| has_more);
        let next = last.map(|(address, _)| encode_cursor(&self.series.name, address));
        (
            items.into_iter().filter_map(|(_, found)| found).collect(),
            next,
        )
    }

    fn window(&self, tx: &mut Tx) -> Step<Window> {
        let zone = self.series.zone(tx)?;
        let day = |date: Option<Date>, default| {
            date.map_or(Ok(default), |date| date.day_in(&zone, tx.locale()))
        };
        let first_day = day(self.query.from, Day::FIRST)?;
        let last_day = day(self.query.to, Day::LAST)?;
        let mut first_label = self.series.label_of(first_day);
        let mut last_label = self.series.label_of(last_day);
        if let Some(label) = &self.query.filter.label {
            first_label = first_label.max(label.clone());
            last_label = last_label.min(label.clone());
        }
        Ok(Window {
            first_day,
            last_day,
            first_label,
            last_label,
        })
    }

    /// Moves `scan` past `row`, and past whatever that row shows to be outside the window.
    fn skip(&self, tx: &mut Tx, scan: &mut Scan, row: &Row, window: &Window) -> Step<()> {
        let Address { place, number } = Address::of(&row.key)?;
        let (series, reverse) = (&*self.series, scan.reverse);
        // The bound that lies before or after everything under a prefix, in the scan's direction.
        let before = |stem: Key| if reverse { stem.end() } else { stem };
        let after = |stem: Key| if reverse { stem } else { stem.end() };
        let key_stem = prefix(kind::DOCUMENT, &series.name, &place.key);
        if !window.holds_label(&place.label) {
            let (first, last) = (&window.first_label, &window.last_label);
            let is_window_ahead = (place.label < *first) != reverse;
            let bound = match is_window_ahead {
                true => before(key_stem.text(if reverse { last } else { first })),
                false => after(key_stem),
            };
            resume(scan, bound, false);
            return Ok(());
        }
        resume(scan, row.key.clone(), true);
        let Some(day) = day_of(row)?.filter(|&day| !window.holds_day(day)) else {
            return Ok(());
        };
        let counter = series.open(tx, &place)?.counter;
        // Whether a document so dated proves all below it too early, or all above it too late.
        let rules_out_lower = |day: Day| window.first_day.since(day) > counter.lag_days;
        let rules_out_higher = |day: Day| day.since(window.last_day) > counter.lag_days;
        let stem = key_stem.text(&place.label);
        let is_finished = match reverse {
            true => rules_out_lower(day),
            false => rules_out_higher(day),
        };
        if is_finished || counter.latest < Some(window.first_day) {
            resume(scan, after(stem), false);
        } else if rules_out_lower(day) || rules_out_higher(day) {
            let start = match reverse {
                true => {
                    let is_low = |day| !rules_out_higher(day);
                    self.bisect(tx, &place, counter.first..number, &is_low)?.end
                }
                false => {
                    let above = number + 1..counter.through + 1;
                    self.bisect(tx, &place, above, &rules_out_lower)?.start - 1
                }
            };
            resume(scan, stem.number(start), true);
        }
        Ok(())
    }

    /// Narrows `numbers` to a few, below which a document's day `is_low` and above which one is not.
    fn bisect(
        &self,
        tx: &mut Tx,
        place: &Place,
        mut numbers: Range<i64>,
        is_low: &dyn Fn(Day) -> bool,
    ) -> Step<Range<i64>> {
        // How far unreadable documents have pushed the probe from the middle.
        let mut shift = 0;
        while numbers.end - numbers.start > FEW_ROWS as i64 && shift < FEW_ROWS as i64 / 2 {
            let middle = numbers.start + (numbers.end - numbers.start) / 2 + shift;
            match self.series.documents(tx, place, middle, 1)?.first() {
                Some(row) if row.is_unreadable() => {
                    shift += 1;
                    continue;
                }
                Some(row) if is_low(row.read::<Counterfoil>()?.day) => {
                    numbers.start = number_of(&row.key)? + 1;
                }
                _ => numbers.end = middle,
            }
            shift = 0;
        }
        Ok(numbers)
    }
}

impl Fold for Listing {
    type Chunk = (Vec<Item>, Option<Scan>);

    fn next(&self) -> Option<Mode> {
        (self.scan.is_some() && self.items.len() <= self.query.limit).then_some(Mode::Scan)
    }

    fn step(&self, tx: &mut Tx) -> Step<Self::Chunk> {
        let window = self.window(tx)?;
        let mut items = Vec::new();
        let is_open =
            window.first_day <= window.last_day && window.first_label <= window.last_label;
        let Some(mut scan) = self.scan.clone().filter(|_| is_open) else {
            return Ok((items, None));
        };
        let wanted = (self.query.limit + 1).saturating_sub(self.items.len());
        // A first chunk may fill the page. A later one may follow rows that the filter left out.
        let is_first_chunk = scan.limit == 0;
        scan.limit = wanted.clamp(if is_first_chunk { 1 } else { FEW_ROWS }, CHUNK_ITEMS);
        let rows = tx.scan(scan.clone())?;
        let voids = self.series.voids(tx, &rows, scan.reverse)?;
        if let Some(last) = rows.last().filter(|_| rows.len() == scan.limit) {
            self.skip(tx, &mut scan, last, &window)?;
        }
        for row in rows.iter() {
            let address = Address::of(&row.key)?;
            let is_outside = day_of(row)?.is_some_and(|day| !window.holds_day(day));
            if is_outside || !window.holds_label(&address.place.label) {
                continue;
            }
            let mut found = None;
            if !row.is_unreadable() {
                let (record, void) = (row.read()?, self.series.void_of(&voids, row)?);
                found = Some(Found {
                    document: self.series.view(&address, &record, void.as_deref()),
                    data: row.entry.as_ref().and_then(|entry| entry.value.clone()),
                });
            }
            items.push((address, found));
        }
        Ok((items, (rows.len() == scan.limit).then_some(scan)))
    }

    fn absorb(&mut self, (mut items, scan): Self::Chunk) {
        self.items.append(&mut items);
        self.scan = scan;
    }
}

impl Window {
    fn holds_day(&self, day: Day) -> bool {
        (self.first_day..=self.last_day).contains(&day)
    }

    fn holds_label(&self, label: &str) -> bool {
        *self.first_label <= *label && *label <= *self.last_label
    }
}

/// `None` for an unreadable document.
fn day_of(row: &Row) -> Result<Option<Day>, Error> {
    match row.is_unreadable() {
        true => Ok(None),
        false => Ok(Some(row.read::<Counterfoil>()?.day)),
    }
}

fn resume(scan: &mut Scan, start: Key, skip_start: bool) {
    *(if scan.reverse {
        &mut scan.upper
    } else {
        &mut scan.lower
    }) = start;
    scan.skip_start = skip_start;
}

/// The parts of the document's key, in hexadecimal, which is safe in a URL.
fn encode_cursor(series: &str, Address { place, number }: &Address) -> String {
    let mut parts = vec![Part::Text(series.into())];
    parts.extend_from_slice(&place.key);
    parts.push(Part::Text(place.label.clone()));
    parts.push(Part::Number(*number));
    let mut cursor = String::new();
    for byte in encode(&parts) {
        cursor += &format!("{byte:02x}");
    }
    cursor
}

fn decode_cursor(cursor: &str) -> Option<Key> {
    let mut digits = trim(cursor).chars().map(|digit| digit.to_digit(16));
    let mut bytes = Vec::new();
    while let Some(high) = digits.next() {
        bytes.push((high? * 16 + digits.next()??) as u8);
    }
    let mut reader = Reader::new(&bytes);
    let (parts, []) = (Vec::<Part>::read(&mut reader), reader.rest()?) else {
        return None;
    };
    let key = parts.iter().fold(Key::new(kind::DOCUMENT), Key::part);
    number_of(&key).is_ok().then_some(key)
}
