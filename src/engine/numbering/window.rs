//! The days and periods that a `list` lets through, and how its scan skips what lies outside them.

use std::ops::Range;

use super::calendar::Day;
use super::counter::Counter;
use super::date::Date;
use super::dates_seen::{Block, Stretch};
use super::key_value::prefix;
use super::list::Query;
use super::series::{Place, Series};
use super::stored::{Address, Counterfoil, number_of};
use crate::engine::key::kind;
use crate::engine::tx::Row;
use crate::engine::{Error, Key, Scan, Step, Tx};

/// Rows that cost about as much as one more round of reading.
pub(super) const FEW_ROWS: usize = 32;

/// Ends are included.
pub(super) struct Window<'a> {
    series: &'a Series,
    first_day: Day,
    last_day: Day,
    first_label: String,
    last_label: String,
    reverse: bool,
}

impl<'a> Window<'a> {
    pub fn new(tx: &mut Tx, series: &'a Series, query: &Query) -> Step<Self> {
        let zone = series.zone(tx)?;
        let day = |date: Option<Date>, default| {
            date.map_or(Ok(default), |date| date.day_in(&zone, tx.locale()))
        };
        let first_day = day(query.from, Day::FIRST)?;
        let last_day = day(query.to, Day::LAST)?;
        let mut first_label = series.label_of(first_day);
        let mut last_label = series.label_of(last_day);
        if let Some(label) = &query.filter.label {
            first_label = first_label.max(label.clone());
            last_label = last_label.min(label.clone());
        }
        Ok(Self {
            series,
            first_day,
            last_day,
            first_label,
            last_label,
            reverse: query.reverse,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.first_day > self.last_day || self.first_label > self.last_label
    }

    /// An unreadable document may have any day of its period.
    pub fn holds(&self, row: &Row) -> Result<bool, Error> {
        Ok(day_of(row)?.is_none_or(|day| self.holds_day(day))
            && self.holds_label(&Address::of(&row.key)?.place.label))
    }

    /// Moves `scan` past the `rows` that it gave, and past whatever the last of them shows to be
    /// outside the window. Gives what is worth remembering of them.
    pub fn skip(&self, tx: &mut Tx, scan: &mut Scan, rows: &[Row]) -> Step<Option<(Place, Block)>> {
        let Some(row) = rows.last() else {
            return Ok(None);
        };
        let Address { place, number } = Address::of(&row.key)?;
        let (series, reverse) = (self.series, self.reverse);
        // The bound that lies before or after everything under a prefix, in the scan's direction.
        let before = |stem: Key| if reverse { stem.end() } else { stem };
        let after = |stem: Key| if reverse { stem } else { stem.end() };
        let key_stem = prefix(kind::DOCUMENT, &series.name, &place.key);
        if !self.holds_label(&place.label) {
            let (first, last) = (&self.first_label, &self.last_label);
            let is_window_ahead = (place.label < *first) != reverse;
            let bound = match is_window_ahead {
                true => before(key_stem.text(if reverse { last } else { first })),
                false => after(key_stem),
            };
            resume(scan, bound, false);
            return Ok(None);
        }
        let Some(day) = day_of(row)?.filter(|&day| !self.holds_day(day)) else {
            resume(scan, row.key.clone(), true);
            return Ok(None);
        };
        let counter = series.open(tx, &place)?.counter;
        let stem = key_stem.text(&place.label);
        let block = block_of(scan, rows, &stem, &counter);
        if self.rules_out_rest(&Stretch::whole(&counter), day) {
            resume(scan, after(stem), false);
        } else {
            let stretch = series.dates_seen.stretch(&place, &counter, number);
            let passed = self.pass_in_stretch(tx, &place, &stretch, number, day)?;
            resume(
                scan,
                stem.number(self.pass_blocks(&place, &counter, passed)),
                true,
            );
        }
        Ok(block.map(|block| (place, block)))
    }

    /// The furthest number that the scan can pass, given the day of the document that it is at.
    fn pass_in_stretch(
        &self,
        tx: &mut Tx,
        place: &Place,
        stretch: &Stretch,
        number: i64,
        day: Day,
    ) -> Step<i64> {
        let rules_out_lower = |day| self.rules_out_lower(stretch, day);
        let is_not_too_late = |day| !self.rules_out_higher(stretch, day);
        Ok(match self.reverse {
            true if self.rules_out_rest(stretch, day) => stretch.from.min(number),
            false if self.rules_out_rest(stretch, day) => stretch.to.max(number),
            true if !is_not_too_late(day) => {
                self.bisect(tx, place, stretch.from..number, &is_not_too_late)?
                    .end
            }
            false if rules_out_lower(day) => {
                let above = number + 1..stretch.to + 1;
                self.bisect(tx, place, above, &rules_out_lower)?.start - 1
            }
            _ => number,
        })
    }

    /// Goes on from `passed` through remembered blocks that hold no day of the window.
    fn pass_blocks(&self, place: &Place, counter: &Counter, mut passed: i64) -> i64 {
        let step = if self.reverse { -1 } else { 1 };
        while let Some(block) = self.series.dates_seen.block(place, counter, passed + step)
            && (block.latest < self.first_day || block.earliest > self.last_day)
        {
            passed = if self.reverse { block.from } else { block.to };
        }
        passed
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
            let rows = self.series.documents(tx, place, middle, 1)?;
            let is_within = |row: &&Row| row.key.last_number() < Some(numbers.end);
            match rows.first().filter(is_within) {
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

    /// Whether a document so dated proves that the scan will find nothing more in the stretch.
    fn rules_out_rest(&self, stretch: &Stretch, day: Day) -> bool {
        stretch.latest < Some(self.first_day)
            || match self.reverse {
                true => self.rules_out_lower(stretch, day),
                false => self.rules_out_higher(stretch, day),
            }
    }

    /// Whether a document so dated proves all below it in the stretch too early.
    fn rules_out_lower(&self, stretch: &Stretch, day: Day) -> bool {
        self.first_day.since(day) > stretch.lag_days
    }

    /// Whether it proves all above it too late.
    fn rules_out_higher(&self, stretch: &Stretch, day: Day) -> bool {
        day.since(self.last_day) > stretch.lag_days
    }

    fn holds_day(&self, day: Day) -> bool {
        (self.first_day..=self.last_day).contains(&day)
    }

    fn holds_label(&self, label: &str) -> bool {
        *self.first_label <= *label && *label <= *self.last_label
    }
}

pub(super) fn resume(scan: &mut Scan, start: Key, skip_start: bool) {
    *(if scan.reverse {
        &mut scan.upper
    } else {
        &mut scan.lower
    }) = start;
    scan.skip_start = skip_start;
}

/// The numbers that a scan covered under `stem`. None is needed where dates are in order.
fn block_of(scan: &Scan, rows: &[Row], stem: &Key, counter: &Counter) -> Option<Block> {
    if counter.lag_days == 0 {
        return None;
    }
    let number_in = |key: &Key| {
        key.last_number()
            .filter(|_| key.as_bytes().starts_with(stem.as_bytes()))
    };
    let (mut from, mut to, mut count) = (i64::MAX, 0, 0);
    let (mut earliest, mut latest) = (Day::LAST, Day::FIRST);
    for row in rows {
        let Some(number) = number_in(&row.key) else {
            continue;
        };
        let day = row.read::<Counterfoil>().ok()?.day;
        (from, to, count) = (from.min(number), to.max(number), count + 1);
        (earliest, latest) = (earliest.min(day), latest.max(day));
    }
    // A hole before the first row belongs to the block, so that it touches the one before.
    let skipped = i64::from(scan.skip_start);
    match scan.reverse {
        true => to = number_in(&scan.upper).map_or(to, |upper| upper - skipped),
        false => from = number_in(&scan.lower).map_or(from, |lower| lower + skipped),
    }
    Some(Block {
        from,
        to: to.min(Stretch::closed(counter).to),
        earliest,
        latest,
        has_holes: from.saturating_add(count) <= to,
    })
}

/// `None` for an unreadable document.
fn day_of(row: &Row) -> Result<Option<Day>, Error> {
    match row.is_unreadable() {
        true => Ok(None),
        false => Ok(Some(row.read::<Counterfoil>()?.day)),
    }
}
