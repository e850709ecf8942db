//! The days and periods that a `list` lets through, and how its scan skips what lies outside them.

use std::ops::Range;

use super::dates_seen::{Band, DatedStretch};
use super::list::Query;
use super::pace::{FEW_HITS, few_like};
use crate::engine::counters::key_value::prefix;
use crate::engine::series::counter::state::Counter;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::{Address, DocumentRecord, number_of};
use crate::engine::store::kind;
use crate::engine::store::record::unless_damaged;
use crate::engine::store::view::Hit;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Error, Key, Ruling, Scan, View};

/// The days and the periods that a query wants, ends included.
pub(crate) struct Window<'a> {
    series: &'a Series,
    first_day: Day,
    last_day: Day,
    first_label: String,
    last_label: String,
    reverse: bool,
}

impl<'a> Window<'a> {
    pub fn new(view: &mut View, series: &'a Series, query: &Query) -> Ruling<Self> {
        series.zone(view)?;
        series.check_label(query.filter.label.as_deref(), view.locale())?;
        let mut day = |date: Option<Date>, default| {
            date.map_or(Ok(default), |date| series.stored_day_of(view, date))
        };
        let first_day = day(query.from, Day::FIRST)?;
        let last_day = day(query.to, Day::LAST)?;
        let (mut first_label, mut last_label) =
            series.timeline().labels_between(first_day, last_day);
        if let Some(label) = &query.filter.label {
            if *label > first_label {
                first_label = label.clone();
            }
            if *label < last_label {
                last_label = label.clone();
            }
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

    /// Whether a document lies in the window. An unreadable one may have any day of its period.
    pub fn holds(&self, hit: &Hit) -> Result<bool, Error> {
        Ok(day_of(hit)?.is_none_or(|day| self.holds_day(day))
            && self.holds_label(&Address::of(&hit.key)?.place.label))
    }

    /// Moves `scan` past the `hits` that it gave, and past whatever the last of them shows to be
    /// outside the window. Gives the band of dates that the hits showed, if that is worth
    /// remembering.
    pub fn skip(
        &self,
        view: &mut View,
        scan: &mut Scan,
        hits: &[Hit],
    ) -> Ruling<Option<(Place, Band)>> {
        let Some(hit) = hits.last() else {
            return Ok(None);
        };
        let Address { place, number } = Address::of(&hit.key)?;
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
        let Some(day) = day_of(hit)?.filter(|&day| !self.holds_day(day)) else {
            resume(scan, hit.key.clone(), true);
            return Ok(None);
        };
        let counter = series.open(view, &place)?.counter;
        let stem = key_stem.text(&place.label);
        let band = band_of(scan, hits, &stem, &counter);
        if self.rules_out_rest(&DatedStretch::whole(&counter), day) {
            resume(scan, after(stem), false);
        } else {
            let stretch = series.dates_seen.stretch(&place, &counter, number);
            let passed = self.pass_in_stretch(view, &place, &stretch, hit, day)?;
            resume(
                scan,
                stem.number(self.pass_bands(&place, &counter, passed)),
                true,
            );
        }
        Ok(band.map(|band| (place, band)))
    }

    /// The furthest number that the scan can pass, given the day of the document that it is at.
    fn pass_in_stretch(
        &self,
        view: &mut View,
        place: &Place,
        stretch: &DatedStretch,
        hit: &Hit,
        day: Day,
    ) -> Ruling<i64> {
        let (number, few) = (number_of(&hit.key)?, few_like(view, hit) as i64);
        let rules_out_lower = |day| self.rules_out_lower(stretch, day);
        let is_not_too_late = |day| !self.rules_out_higher(stretch, day);
        Ok(match self.reverse {
            true if self.rules_out_rest(stretch, day) => stretch.from.min(number),
            false if self.rules_out_rest(stretch, day) => stretch.to.max(number),
            true if !is_not_too_late(day) => {
                self.bisect(view, place, stretch.from..number, few, &is_not_too_late)?
                    .end
            }
            false if rules_out_lower(day) => {
                let above = number + 1..stretch.to + 1;
                self.bisect(view, place, above, few, &rules_out_lower)?
                    .start
                    - 1
            }
            _ => number,
        })
    }

    /// Goes on from `passed` through remembered bands that hold no day of the window.
    fn pass_bands(&self, place: &Place, counter: &Counter, mut passed: i64) -> i64 {
        let step = if self.reverse { -1 } else { 1 };
        while let Some(band) = self.series.dates_seen.band(place, counter, passed + step)
            && (band.latest < self.first_day || band.earliest > self.last_day)
        {
            passed = if self.reverse { band.from } else { band.to };
        }
        passed
    }

    /// Narrows `numbers` by binary search until about `few` are left. The day of the document just
    /// below the result satisfies `is_low`, and the day of the one just above it does not.
    fn bisect(
        &self,
        view: &mut View,
        place: &Place,
        mut numbers: Range<i64>,
        mut few: i64,
        is_low: &dyn Fn(Day) -> bool,
    ) -> Ruling<Range<i64>> {
        // How far unreadable documents have pushed the probe from the middle.
        let mut shift = 0;
        while numbers.end - numbers.start > few.max(2 * shift) && shift < FEW_HITS as i64 / 2 {
            let middle = numbers.start + (numbers.end - numbers.start) / 2 + shift;
            let hits = self.series.documents(view, place, middle, 1)?;
            few = (hits.first()).map_or(few, |hit| few_like(view, hit) as i64);
            let is_within = |hit: &&Hit| hit.key.last_number() < Some(numbers.end);
            let hit = hits.first().filter(is_within);
            match hit.zip(hit.map(day_of).transpose()?) {
                Some((_, None)) => {
                    shift += 1;
                    continue;
                }
                Some((hit, Some(day))) if is_low(day) => {
                    numbers.start = number_of(&hit.key)? + 1;
                }
                _ => numbers.end = middle,
            }
            shift = 0;
        }
        Ok(numbers)
    }

    /// Whether a document of this day proves that the scan will find nothing more in the stretch.
    fn rules_out_rest(&self, stretch: &DatedStretch, day: Day) -> bool {
        stretch.latest < Some(self.first_day)
            || match self.reverse {
                true => self.rules_out_lower(stretch, day),
                false => self.rules_out_higher(stretch, day),
            }
    }

    /// Whether a document of this day proves that all lower numbers in the stretch are too early.
    fn rules_out_lower(&self, stretch: &DatedStretch, day: Day) -> bool {
        self.first_day.since(day) > stretch.lag_days
    }

    /// Whether a document of this day proves that all higher numbers in the stretch are too late.
    fn rules_out_higher(&self, stretch: &DatedStretch, day: Day) -> bool {
        day.since(self.last_day) > stretch.lag_days
    }

    fn holds_day(&self, day: Day) -> bool {
        (self.first_day..=self.last_day).contains(&day)
    }

    fn holds_label(&self, label: &str) -> bool {
        *self.first_label <= *label && *label <= *self.last_label
    }
}

pub(crate) fn resume(scan: &mut Scan, start: Key, skip_start: bool) {
    *(if scan.reverse {
        &mut scan.upper
    } else {
        &mut scan.lower
    }) = start;
    scan.skip_start = skip_start;
}

/// The numbers that a scan covered under `stem`, with their dates. A counter whose dates are in order
/// needs no band.
fn band_of(scan: &Scan, hits: &[Hit], stem: &Key, counter: &Counter) -> Option<Band> {
    if counter.lag_days == 0 {
        return None;
    }
    let number_in = |key: &Key| {
        key.last_number()
            .filter(|_| key.as_bytes().starts_with(stem.as_bytes()))
    };
    let (mut from, mut to, mut count) = (i64::MAX, 0, 0);
    let (mut earliest, mut latest) = (Day::LAST, Day::FIRST);
    for hit in hits {
        let Some(number) = number_in(&hit.key) else {
            continue;
        };
        let day = hit.read::<DocumentRecord>().ok()?.day;
        (from, to, count) = (from.min(number), to.max(number), count + 1);
        (earliest, latest) = (earliest.min(day), latest.max(day));
    }
    // Extend the band over any hole before the first hit, so that it touches the previous band.
    let skipped = i64::from(scan.skip_start);
    match scan.reverse {
        true => to = number_in(&scan.upper).map_or(to, |upper| upper - skipped),
        false => from = number_in(&scan.lower).map_or(from, |lower| lower + skipped),
    }
    Some(Band {
        from,
        to: to.min(DatedStretch::closed(counter).to),
        earliest,
        latest,
        has_holes: from.saturating_add(count) <= to,
    })
}

/// A document's day, or `None` if the document is unreadable.
fn day_of(hit: &Hit) -> Result<Option<Day>, Error> {
    Ok(unless_damaged(hit.read::<DocumentRecord>())?.map(|record| record.day))
}
