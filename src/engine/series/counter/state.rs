//! A series' counter. Each number from `first` to `through` has a document, lies in a span of the
//! log, or waits in a held range; `audit` calls any other missing.

use super::ranges::{Grants, Range};
use super::span_log::{Cause, Log, Span};
use crate::engine::counters::definition::{Intent, announce};
use crate::engine::counters::key_value::{check_number, is_safe};
use crate::engine::counters::table::{self, Numbering};
use crate::engine::series::definition::{Place, Series, When};
use crate::engine::series::records::clean_reason;
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::Kind;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::sync::noting;
use crate::engine::time::calendar::Day;
use crate::engine::{Key, Part, Record, Ruling, View};

/// A counter that claims more log segments than this is damaged. `audit` requests every segment at
/// once, so it must not trust a damaged count.
const MOST_LOG_SEGMENTS: u32 = 1 << 20;

/// Stored under `["n", series, ...key, period, 0]`.
#[derive(Clone, Default)]
pub(crate) struct Counter {
    pub first: i64,
    pub through: i64,
    /// The highest number that was issued, imported or advanced to.
    pub last: Option<i64>,
    /// The latest date of a document.
    pub latest: Option<Day>,
    /// How far the dates are out of order: no document is dated more than this many days before a
    /// document with a lower number. `list` uses this bound to find dates by binary search on the
    /// numbers.
    pub lag_days: i32,
    /// How many segments the counter's span log has.
    pub segments: u32,
    /// Changes when a document is voided, corrected or pruned, so `prune` knows whether its scan still holds.
    pub revision: u32,
    pub grants: Grants,
}

codec! { struct Counter { first, through, last, latest, lag_days, segments, revision, grants } }

impl Record for Counter {}

/// A counter, open for change. Nothing in it is stored before `save`.
pub(crate) struct OpenCounter<'a> {
    pub series: &'a Series,
    pub place: &'a Place,
    pub counter: Counter,
    /// The latest day of a document that is not misdated.
    pub counted: Option<Day>,
    pub has_misdated: bool,
    counted_before: Option<Day>,
    stem: Key,
    is_new: bool,
}

impl Series {
    /// Continues after numbers that were issued elsewhere.
    pub fn advance(
        &self,
        view: &mut View,
        key: &[Part],
        last: i64,
        when: &When,
        reason: Option<&str>,
    ) -> Ruling<()> {
        check_number("last", last, 0)?;
        let reason = reason.map(clean_reason).transpose()?;
        let (place, _) = self.own_place(view, key, when, Intent::Write)?;
        if when.date.is_none() && when.label.is_none() {
            self.check_clock_for_period(view)?;
        }
        if self.open(view, &place)?.has_passed(last) {
            return Ok(());
        }
        self.check_period_open(view, &place)?;
        self.pass_over(view, &place, last, reason)?;
        self.note_used_elsewhere(view, &place, last)
    }

    /// Tells a tied store's head office to grant no number up to `last`, if the series has ranges.
    pub(crate) fn note_used_elsewhere(
        &self,
        view: &mut View,
        place: &Place,
        last: i64,
    ) -> Ruling<()> {
        match self.options.ranges {
            true => noting::grant(view, self.stem(kind::SERIES, place), last),
            false => Ok(()),
        }
    }

    /// Moves a counter past `last`, and logs the numbers in between as a gap.
    pub(crate) fn pass_over(
        &self,
        view: &mut View,
        place: &Place,
        last: i64,
        reason: Option<String>,
    ) -> Ruling<()> {
        let mut opened = self.open(view, place)?;
        if opened.has_passed(last) {
            return Ok(());
        }
        let through = opened.counter.through;
        let mut skipped = vec![(through + 1, last)];
        // Ranges that arrived late lie below `through`.
        let unused = opened
            .counter
            .grants
            .held
            .iter()
            .filter(|range| range.from <= through);
        skipped.extend(unused.map(|range| (range.from, range.to.min(last))));
        for (from, to) in skipped {
            let span = Span {
                from,
                to,
                cause: Cause::Advanced,
                reason: reason.clone(),
            };
            opened.log().append(view, span)?;
        }
        let counter = &mut opened.counter;
        counter.grants.floor = last;
        counter.drop_held(0, last);
        counter.through = through.max(last);
        counter.last = counter.last.max(Some(last));
        opened.save(view)
    }

    pub(crate) fn want_counter(&self, view: &mut View, place: &Place) {
        table::want(view, &self.stem(kind::SERIES, place));
    }

    pub(crate) fn open<'a>(&'a self, view: &mut View, place: &'a Place) -> Ruling<OpenCounter<'a>> {
        let stem = self.stem(kind::SERIES, place);
        let hit = view.hit(table::counter_key(&stem))?;
        if hit.is_none() {
            // A new counter needs its known-key records too. Request them in the round that reads the
            // counter's witness, so that a first use takes only two rounds.
            self.want_known_key(view, &place.key);
        }
        let stored = table::load::<Counter>(view, &stem)?;
        let counter = match &stored {
            Some(counter) if counter.is_sound() => Counter::clone(counter),
            Some(_) => return Err(damaged(&stem).into()),
            None => {
                self.claim_key(view, &place.key, Intent::Read)?;
                Counter::starting_at(self.timeline().least_start(&place.label, view.locale()))
            }
        };
        let (counted, has_misdated) = hit
            .as_ref()
            .map_or(Ok((None, false)), Counter::counted_in)?;
        Ok(OpenCounter {
            counted,
            has_misdated,
            counted_before: counted,
            series: self,
            place,
            counter,
            stem,
            is_new: stored.is_none(),
        })
    }
}

impl OpenCounter<'_> {
    /// Whether the counter can give no number up to `last`.
    fn has_passed(&self, last: i64) -> bool {
        last <= self.counter.grants.floor
            || !self.series.options.ranges && last <= self.counter.through
    }

    pub fn log(&mut self) -> Log<'_> {
        Log {
            stem: self.series.stem(kind::SPAN_LOG, self.place),
            segments: &mut self.counter.segments,
        }
    }

    /// If the counter has never been stored, starts it at `start`, which its first document's era
    /// gives.
    pub fn start_if_new(&mut self, start: i64) {
        if self.is_new {
            self.counter = Counter::starting_at(start);
        }
    }

    /// Notes a new document's number and day, for a document that is not misdated.
    pub fn note(&mut self, number: i64, day: Day) {
        self.counter.note(number, day);
        self.counted = self.counted.max(Some(day));
    }

    /// Saves the counter after a change to a stored document, which outdates what `prune` and `audit`
    /// have read.
    pub fn save_revised(mut self, view: &mut View) -> Ruling<()> {
        self.counter.revision = self.counter.revision.wrapping_add(1);
        self.save(view)
    }

    pub fn save(self, view: &mut View) -> Ruling<()> {
        if self.is_new {
            self.series
                .claim_key(view, &self.place.key, Intent::Write)?;
        }
        if self.counted > self.counted_before {
            self.series.raise_latest_day(view, self.counted)?;
        }
        let recounted = self.has_misdated.then(|| table::counter_key(&self.stem));
        table::save(view, self.stem, self.counter, self.is_new);
        if let Some(key) = recounted {
            Counter::save_counted(view, &key, self.counted)?;
        }
        announce(view, Kind::Series, &self.series.name);
        Ok(())
    }
}

impl Counter {
    fn starting_at(start: i64) -> Self {
        let grants = Grants {
            floor: start - 1,
            highest: start - 1,
            ..Grants::default()
        };
        Self {
            first: start,
            through: start - 1,
            grants,
            ..Self::default()
        }
    }

    /// Notes that a document now has this number.
    pub fn note(&mut self, number: i64, day: Day) {
        self.lag_days = match self.latest {
            // This document fills a hole. The dates of the documents above it have not been read, so
            // the lag becomes unknown.
            Some(_) if Some(number) < self.last => Day::LAST.since(Day::FIRST),
            Some(latest) => self.lag_days.max(latest.since(day)),
            None => 0,
        };
        self.latest = self.latest.max(Some(day));
        self.last = self.last.max(Some(number));
        self.through = self.through.max(number);
    }

    /// Whether `lag_days` is a real bound. It stops being one for good once a number below the last
    /// is given a document.
    pub fn is_lag_known(&self) -> bool {
        self.lag_days < Day::LAST.since(Day::FIRST)
    }

    /// Drops the numbers up to `last` from each held range that begins at `from` or later.
    pub fn drop_held(&mut self, from: i64, last: i64) {
        self.grants.held.retain_mut(|range: &mut Range| {
            if range.from >= from {
                range.from = range.from.max(last + 1);
            }
            range.from <= range.to
        });
    }

    fn is_sound(&self) -> bool {
        let numbers = [
            self.first,
            self.through,
            self.last.unwrap_or(0),
            self.grants.floor,
        ];
        numbers.into_iter().all(is_safe)
            && self.through >= -1
            && self.segments <= MOST_LOG_SEGMENTS
            && self.grants.held.iter().all(|range| range.check().is_ok())
    }
}

impl Numbering for Series {
    fn check(&self, view: &mut View, label: Option<&str>) -> Ruling<()> {
        self.zone(view)?;
        Ok(self.check_label(label, view.locale())?)
    }

    fn last(&self, hit: &Hit) -> Ruling<Option<i64>> {
        Ok(hit.read::<Counter>()?.last)
    }
}
