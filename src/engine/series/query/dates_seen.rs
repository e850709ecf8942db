//! What a handle has learnt about where dates lie among a counter's numbers.
//!
//! A counter stores one `lag_days` for all its documents, so one document that is dated far back makes
//! that bound too wide for `list` to search by. But a document's date never changes, so what a handle
//! has seen of a run of numbers stays true, whoever has written since. The exception is a hole that is
//! filled later, which sets the counter's lag to unknown.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::View;
use crate::engine::limits::{CHUNK_ITEMS, DATED_BANDS, DATED_COUNTERS};
use crate::engine::series::counter::state::Counter;
use crate::engine::series::definition::Place;
use crate::engine::time::calendar::Day;

/// A run of numbers, ends included, with a bound on how far out of order their documents' dates are.
#[derive(Clone, Copy)]
pub(crate) struct DatedStretch {
    pub from: i64,
    pub to: i64,
    pub latest: Option<Day>,
    pub lag_days: i32,
}

/// Numbers that `list` has read, ends included, and the dates between which their documents lie.
#[derive(Clone, Copy)]
pub struct Band {
    pub(crate) from: i64,
    pub(crate) to: i64,
    pub(crate) earliest: Day,
    pub(crate) latest: Day,
    pub(crate) has_holes: bool,
}

/// What is known of each counter. The most recently used comes last, and the first is dropped for
/// room.
#[derive(Clone, Default)]
pub struct DatesSeen(Rc<RefCell<Vec<Seen>>>);

struct Seen {
    place: Place,
    before_jump: Option<BeforeJump>,
    /// In order, and none overlaps another.
    bands: Vec<Band>,
}

/// The counter as it stood before the issue that raised its lag the most.
struct BeforeJump {
    stretch: DatedStretch,
    jump_days: i32,
    is_committed: Rc<Cell<bool>>,
}

impl DatedStretch {
    pub(crate) fn whole(counter: &Counter) -> Self {
        Self {
            from: counter.first,
            to: counter.through,
            latest: counter.latest,
            lag_days: counter.lag_days,
        }
    }

    /// The numbers below the counter's last. What is known of their dates stays true, since giving one
    /// of them a document makes the counter's lag unknown.
    pub(crate) fn closed(counter: &Counter) -> Self {
        Self {
            to: counter.last.unwrap_or(0) - 1,
            ..Self::whole(counter)
        }
    }
}

impl DatesSeen {
    pub(crate) fn note_issue(
        &self,
        view: &mut View,
        place: &Place,
        before: DatedStretch,
        after: &Counter,
    ) {
        let jump_days = after.lag_days - before.lag_days;
        if jump_days == 0 {
            return;
        }
        self.change(place, &mut |seen| {
            if seen
                .before_jump
                .as_ref()
                .is_none_or(|kept| jump_days >= kept.jump_days)
            {
                let is_committed = Rc::default();
                view.raise_on_commit(&is_committed);
                seen.before_jump = Some(BeforeJump {
                    stretch: before,
                    jump_days,
                    is_committed,
                });
            }
        });
    }

    /// Remembers a band. It must have been read from committed documents.
    pub(crate) fn note_band(&self, place: &Place, band: Band) {
        self.change(place, &mut |seen| seen.add(band));
    }

    /// The stretch around `number` whose lag is least.
    pub(crate) fn stretch(&self, place: &Place, counter: &Counter, number: i64) -> DatedStretch {
        let all = self.0.borrow();
        let seen = all.iter().find(|seen| seen.place == *place);
        let kept = seen.and_then(|seen| seen.before_jump.as_ref());
        kept.filter(|kept| kept.is_committed.get() && counter.is_lag_known())
            .map(|kept| kept.stretch)
            .filter(|stretch| (stretch.from..=stretch.to).contains(&number))
            .unwrap_or(DatedStretch::whole(counter))
    }

    pub(crate) fn band(&self, place: &Place, counter: &Counter, number: i64) -> Option<Band> {
        let all = self.0.borrow();
        let bands = &all.iter().find(|seen| seen.place == *place)?.bands;
        let band = *bands.get(bands.partition_point(|band| band.to < number))?;
        (band.from <= number && (!band.has_holes || counter.is_lag_known())).then_some(band)
    }

    fn change(&self, place: &Place, change: &mut dyn FnMut(&mut Seen)) {
        let mut all = self.0.borrow_mut();
        let mut seen = match all.iter().position(|seen| seen.place == *place) {
            Some(index) => all.remove(index),
            None => Seen {
                place: place.clone(),
                before_jump: None,
                bands: Vec::new(),
            },
        };
        change(&mut seen);
        if all.len() == DATED_COUNTERS {
            all.remove(0);
        }
        all.push(seen);
    }
}

impl Seen {
    /// Keeps the first part of `band` that no known band covers.
    fn add(&mut self, mut band: Band) {
        let mut index = self.bands.partition_point(|known| known.to < band.from);
        while let Some(known) = self.bands.get(index) {
            if known.from > band.from {
                band.to = band.to.min(known.from - 1);
                break;
            }
            band.from = known.to + 1;
            index += 1;
        }
        if band.from > band.to {
            return;
        }
        let mut neighbours = self
            .bands
            .iter_mut()
            .take(index + 1)
            .skip(index.saturating_sub(1));
        if !neighbours.any(|known| known.join(&band)) && self.bands.len() < DATED_BANDS {
            self.bands.insert(index, band);
        }
    }
}

impl Band {
    /// Merges `other` into this band, if they touch and together are no longer than one chunk.
    fn join(&mut self, other: &Self) -> bool {
        let (from, to) = (self.from.min(other.from), self.to.max(other.to));
        let touches = self.to + 1 == other.from || other.to + 1 == self.from;
        let joins = touches && to - from < CHUNK_ITEMS as i64;
        if joins {
            *self = Self {
                from,
                to,
                earliest: self.earliest.min(other.earliest),
                latest: self.latest.max(other.latest),
                has_holes: self.has_holes || other.has_holes,
            };
        }
        joins
    }
}
