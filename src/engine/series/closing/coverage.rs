//! Coverage: how much of a series the closings of another series have counted. `prune` reads the
//! coverage too, and keeps documents that are still to be counted.

use crate::engine::counters::key_value::{prefix, without_lookalikes};
use crate::engine::series::definition::Series;
use crate::engine::series::records::Address;
use crate::engine::series::trail::{DocumentStretch, EventLegs};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::fold;
use crate::engine::time::calendar::Day;
use crate::engine::{Key, Part, Record, Ruling, View};

/// Stored under `["nz", closing series, covered series, ...scope]`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Coverage {
    /// All that happened before this point of the trail is covered, apart from `waiting`.
    pub point: i64,
    /// The documents that were left for a later closing, sorted by key, period and number.
    pub waiting: Vec<Waiting>,
}

codec! { struct Coverage { point, waiting } }

/// Documents that a closing passed over, since their day lay after its `through`.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Waiting {
    pub stretch: DocumentStretch,
    pub day: Day,
    /// The point up to which these documents are covered.
    point: i64,
}

codec! { struct Waiting { stretch, day, point } }

/// The series whose closings cover this one, stored under `["nw", series]`.
#[derive(Clone, Default)]
pub(super) struct Closers {
    /// Each closing series' name, and the key fields that it shares with the covered series, as
    /// indexes into the covered series' `by`.
    pub all: Vec<(String, Vec<u32>)>,
    /// Goes up whenever documents are pruned. `prune` keeps nothing for a series whose first closing
    /// is still counting, since that series is not yet in `all`. Such a closing starts again if this
    /// changes.
    pub prunings: u32,
}

codec! { struct Closers { all, prunings } }

/// The series that a series' closings have covered, stored under `["nz", closing series]`.
#[derive(Clone, Default)]
pub(super) struct Covered(pub Vec<String>);

codec! { struct Covered { 0 } }

impl Record for Coverage {}
impl Record for Closers {}
impl Record for Covered {}

impl Coverage {
    pub fn key(closer: &str, covered: &str, scope: &[Part]) -> Key {
        (scope.iter()).fold(Covered::key(closer).text(covered), Key::part)
    }

    /// The point up to which a document is covered.
    pub fn point_of(&self, address: &Address) -> i64 {
        self.search(address)
            .map_or(self.point, |index| self.waiting[index].point)
    }

    /// Keeps a document's changes for a later closing.
    pub fn put_off(&mut self, address: &Address, day: Day) {
        let Err(index) = self.search(address) else {
            return;
        };
        let point = self.point;
        match self.waiting[..index].last_mut() {
            Some(last)
                if (last.day, last.point, last.stretch.to + 1) == (day, point, address.number)
                    && last.stretch.place == address.place =>
            {
                last.stretch.to = address.number;
            }
            _ => {
                let stretch = DocumentStretch::of(address);
                (self.waiting).insert(
                    index,
                    Waiting {
                        stretch,
                        day,
                        point,
                    },
                );
            }
        }
    }

    pub fn stop_waiting(&mut self, address: &Address) {
        let Ok(index) = self.search(address) else {
            return;
        };
        let found = &mut self.waiting[index];
        let lower = (found.stretch.from < address.number).then(|| found.clone());
        found.stretch.from = address.number + 1;
        if found.stretch.from > found.stretch.to {
            self.waiting.remove(index);
        }
        if let Some(mut lower) = lower {
            lower.stretch.to = address.number - 1;
            self.waiting.insert(index, lower);
        }
    }

    fn search(&self, Address { place, number }: &Address) -> Result<usize, usize> {
        let index = (self.waiting).partition_point(|one| one.stretch.is_before(place, *number));
        match self.waiting.get(index) {
            Some(Waiting { stretch, .. }) if stretch.place == *place && stretch.from <= *number => {
                Ok(index)
            }
            _ => Err(index),
        }
    }
}

impl Closers {
    pub fn key(covered: &str) -> Key {
        prefix(kind::CLOSERS, covered, &[])
    }

    pub fn has(&self, closer: &str) -> bool {
        self.all.iter().any(|(name, _)| name == closer)
    }
}

impl Covered {
    pub fn key(closer: &str) -> Key {
        prefix(kind::COVERAGE, closer, &[])
    }
}

/// The values of `key` in `fields`. They are folded, since two series may spell one till differently.
pub(super) fn scope_of(key: &[Part], fields: &[u32], locale: &dyn Locale) -> Vec<Part> {
    let key = without_lookalikes(key);
    let values = fields.iter().filter_map(|&field| key.get(field as usize));
    (values.map(|value| Part::Text(fold(&value.to_string(), locale)))).collect()
}

impl Series {
    /// Whether some closing has yet to count this document's issue, amendment or void.
    pub(crate) fn awaits_closing(
        &self,
        view: &mut View,
        address: &Address,
        events: &EventLegs,
    ) -> Ruling<bool> {
        let closers = view.get::<Closers>(&Closers::key(&self.name))?;
        for (closer, fields) in closers.iter().flat_map(|closers| &closers.all) {
            let scope = scope_of(&address.place.key, fields, view.locale());
            let coverage = view.get::<Coverage>(&Coverage::key(closer, &self.name, &scope))?;
            let point = coverage.map_or(0, |coverage| coverage.point_of(address));
            if events.has_changed(point, i64::MAX) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn note_pruning(&self, view: &mut View) -> Ruling<()> {
        let key = Closers::key(&self.name);
        let mut closers = view.copy_or_default::<Closers>(&key)?;
        closers.prunings = closers.prunings.wrapping_add(1);
        view.put(key, closers);
        Ok(())
    }
}
