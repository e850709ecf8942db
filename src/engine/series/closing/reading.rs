//! The reads of a closing, each bounded in records and in bytes: first which documents may have
//! changed, and then those documents.

use super::count::{Entry, Tally};
use super::coverage::scope_of;
use crate::engine::chain::fetch_link_values;
use crate::engine::counters::key_value::{is_safe, prefix};
use crate::engine::counters::table::is_counter;
use crate::engine::document::{Corrections, Personal};
use crate::engine::limits::{CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS};
use crate::engine::series::counter::state::Counter;
use crate::engine::series::query::chunk::ReadLength;
use crate::engine::series::records::{Address, DocumentRecord, Found, number_of};
use crate::engine::series::trail::{DocumentStretch, EventLegs, Leg, version_key};
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::time::calendar::Day;
use crate::engine::{Key, Ruling, Scan, Stop, View};

/// What a tally reads next.
#[derive(Clone)]
pub(super) enum Source {
    /// The counters above this key. A first closing reads the counters, since it must count every
    /// document.
    Counters(Key),
    /// The legs from this one on.
    Trail(i64),
    Documents,
}

/// What one read found.
#[derive(Default)]
pub struct Portion {
    pub(super) tally: usize,
    pub(super) source: Option<Source>,
    pub(super) stretches: Vec<DocumentStretch>,
    /// The stretch and the number to go on from, and the length of the next read.
    pub(super) reached: Option<(usize, i64, ReadLength)>,
    pub(super) changes: Vec<(Address, Change)>,
    pub(super) entries: Vec<Entry>,
}

pub(super) enum Change {
    /// The document's day lies after `through`.
    Later(Day),
    Counted {
        /// The document's text, unless its issue has been counted before.
        issued_as: Option<String>,
        is_voided: bool,
        is_erased: bool,
    },
}

impl Tally {
    pub fn read(&self, view: &mut View, index: usize, through: Option<Day>) -> Ruling<Portion> {
        let mut portion = Portion {
            tally: index,
            ..Portion::default()
        };
        match &self.source {
            Source::Counters(after) => self.read_counters(view, after, &mut portion)?,
            Source::Trail(first) => self.read_legs(view, *first, &mut portion)?,
            Source::Documents => self.read_documents(view, through, &mut portion)?,
        }
        let locale = view.locale();
        (portion.stretches)
            .retain(|stretch| scope_of(&stretch.place.key, &self.fields, locale) == self.scope);
        Ok(portion)
    }

    fn read_counters(&self, view: &mut View, after: &Key, portion: &mut Portion) -> Ruling<()> {
        let hits = view.scan(Scan {
            lower: after.clone(),
            skip_start: true,
            ..Scan::prefix(prefix(kind::SERIES, &self.series.name, &[]), CHUNK_ITEMS)
        })?;
        let mut previous = after;
        for hit in hits.iter() {
            if is_counter(&hit.key) {
                let (place, last) = (Address::of(&hit.key)?.place, hit.read::<Counter>()?.last);
                let stretch = last.map(|to| DocumentStretch { place, from: 0, to });
                portion.stretches.extend(stretch);
            } else if !hit.key.follows(previous) {
                // Each counter is followed by a witness, a record that shows that the counter exists.
                // A witness with no counter before it means that the counter was lost.
                return Err(damaged(&hit.key).into());
            }
            previous = &hit.key;
        }
        portion.source = Some(match hits.len() == CHUNK_ITEMS {
            true => Source::Counters(previous.clone()),
            false => Source::Documents,
        });
        check_stretches(portion, after)
    }

    fn read_legs(&self, view: &mut View, first: i64, portion: &mut Portion) -> Ruling<()> {
        let end = self.until.min(first.saturating_add(READ_ITEMS as i64));
        let keys = (first..end).map(|number| self.series.leg_key(number));
        keys.clone().for_each(|key| view.want(&key));
        for key in keys {
            let leg = view.require::<Leg>(&key)?;
            portion.stretches.extend_from_slice(&leg.touched.0);
        }
        portion.source = Some(match end < self.until {
            true => Source::Trail(end),
            false => Source::Documents,
        });
        check_stretches(portion, &self.series.leg_key(first))
    }

    fn read_documents(
        &self,
        view: &mut View,
        through: Option<Day>,
        portion: &mut Portion,
    ) -> Ruling<()> {
        let (mut index, mut from, mut length) = (self.next_stretch, 0, self.read_length);
        let (mut reads, mut bytes) = (Vec::new(), 0);
        while let Some(stretch) = self.unread.0.get(index)
            && reads.len() < CHUNK_ITEMS / READ_ITEMS
            && bytes < CHUNK_BYTES
        {
            let stem = self.series.stem(kind::DOCUMENT, &stretch.place);
            let hits = view.scan(Scan {
                upper: stem.clone().number(stretch.to),
                ..Scan::prefix(stem.number(from.max(stretch.from)), length.count())
            })?;
            let last = hits.get(length.count() - 1).map(|hit| number_of(&hit.key));
            (index, from) = match last.transpose()? {
                Some(last) if last < stretch.to => (index, last + 1),
                _ => (index + 1, 0),
            };
            let mut largest_bytes = 0;
            for held in hits.iter().filter_map(|hit| hit.envelope.as_ref()) {
                let size = held.value_bytes(view.locale()).min(CHUNK_BYTES);
                (bytes, largest_bytes) = (bytes + size, largest_bytes.max(size));
            }
            if !hits.is_empty() {
                length = length.after(largest_bytes);
            }
            reads.push(hits);
        }
        portion.reached = Some((index, from, length));

        // Try every read before returning a miss, so that one round fetches all the missing records.
        let voids: Vec<_> = (reads
            .iter()
            .map(|hits| self.series.voids(view, hits, false)))
        .collect();
        let mut outcome = Ok(());
        for (hits, voids) in reads.iter().zip(voids) {
            let voids = voids?;
            for hit in hits.iter() {
                let void = self.series.void_of(&voids, hit)?;
                match self.compare(view, (hit, void), through, portion) {
                    Err(Stop::Miss) => outcome = Err(Stop::Miss),
                    compared => compared?,
                }
            }
        }
        outcome?;
        let entries = portion.entries.iter_mut();
        fetch_link_values(view, &mut entries.map(|entry| &mut entry.found))
    }

    /// Finds what has become of a document since it was last covered. Only its first and last states
    /// count, so `amounts` never sees data that was voided or amended before any closing saw it.
    fn compare(
        &self,
        view: &mut View,
        (hit, void): (&Hit, Option<&Hit>),
        through: Option<Day>,
        portion: &mut Portion,
    ) -> Ruling<()> {
        let address = Address::of(&hit.key)?;
        if hit.is_unreadable() {
            return Err(self.series.cannot_read(&address).into());
        }
        let (since, until) = (self.coverage.point_of(&address), self.until);
        let events = EventLegs::of(hit, void)?;
        if !events.has_changed(since, until) {
            return Ok(());
        }
        let (found, is_void) = (
            self.series.found_in(hit, void, view.locale())?,
            events.is_void_at(until),
        );
        let day = hit.read::<DocumentRecord>()?.day;
        // A misdated document is not put off, since its wrong day may lie so far ahead that no closing
        // reaches it.
        if through.is_some_and(|last| day > last) && !(is_void && found.document.is_misdated()) {
            portion.changes.push((address, Change::Later(day)));
            return Ok(());
        }
        let is_new = !events.is_issued_at(since);
        let (mut entries, mut is_erased) = (Vec::new(), false);
        for (point, is_taken_back, counts) in [(since, true, !is_new), (until, false, !is_void)] {
            if !counts {
                continue;
            }
            match as_it_stood(view, &hit.key, &found, events.version_at(point))? {
                Some(found) => entries.push(Entry {
                    found,
                    is_taken_back,
                    tally: portion.tally,
                }),
                None => is_erased = true,
            }
        }
        if !is_erased {
            portion.entries.append(&mut entries);
        }
        let change = Change::Counted {
            issued_as: is_new.then_some(found.document.text),
            is_voided: is_void,
            is_erased,
        };
        portion.changes.push((address, change));
        Ok(())
    }
}

/// A document as it stood before any void. Its data is the copy kept for the leg `version`, or its
/// current data if `version` is `None`. Gives `None` if that data has been erased. The personal part
/// is left out: the trail keeps no earlier copies of it, so no total may depend on it.
fn as_it_stood(
    view: &mut View,
    key: &Key,
    found: &Found,
    version: Option<i64>,
) -> Ruling<Option<Found>> {
    let mut found = found.clone();
    (found.document.voided, found.document.links.void) = (None, None);
    found.personal = Personal::Absent;
    if let Some(leg) = version {
        let key = version_key(key, leg);
        let Some(kept) = view.envelope(&key)? else {
            return Ok(None);
        };
        found.document.corrections = Corrections::clone(&*kept.read(&key)?);
        found.data = kept.value.clone();
    }
    let is_erased = found.document.corrections.erased.is_some();
    Ok((!is_erased).then_some(found))
}

fn check_stretches(portion: &Portion, holder: &Key) -> Ruling<()> {
    let is_sound = |stretch: &DocumentStretch| is_safe(stretch.from) && is_safe(stretch.to);
    match portion.stretches.iter().all(is_sound) {
        true => Ok(()),
        false => Err(damaged(holder).into()),
    }
}
