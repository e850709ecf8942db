//! How counters are stored. A counter lies under `[kind, name, ...key, 0]`. Beside it, under
//! `[..., 1]`, is its *witness*: an empty record that is written once. A witness with no
//! counter shows that the counter was lost. Without the witness, that would look like a first
//! use, and the numbers would start again.

use std::rc::Rc;

use crate::engine::limits::{CHUNK_ITEMS, LIGHT_CHUNK_ITEMS};
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::{Key, Part, Record, Ruling, Scan, Stop, View};

const COUNTER: i64 = 0;
const WITNESS: i64 = 1;

pub(crate) fn counter_key(stem: &Key) -> Key {
    stem.clone().number(COUNTER)
}

pub(crate) fn is_counter(key: &Key) -> bool {
    key.last_number() == Some(COUNTER)
}

pub(crate) fn want(view: &mut View, stem: &Key) {
    view.want(&counter_key(stem));
}

pub(crate) fn want_witness(view: &mut View, stem: &Key) {
    view.want(&stem.clone().number(WITNESS));
}

/// Cuts a call's rehearsal short if an earlier call has moved the same counter, since that call has
/// already shown what there is to read.
pub(crate) fn rehearse_once(view: &View, stem: &Key) -> Ruling<()> {
    match view.is_rehearsal() && view.has_written(&counter_key(stem)) {
        true => Err(Stop::Miss),
        false => Ok(()),
    }
}

/// Reads a counter. Gives `None` for a key that has never been used, and CORRUPT if the counter is
/// lost.
pub(crate) fn load<T: Record>(view: &mut View, stem: &Key) -> Ruling<Option<Rc<T>>> {
    let key = counter_key(stem);
    let counter = view.get(&key)?;
    if counter.is_none() && view.envelope(&stem.clone().number(WITNESS))?.is_some() {
        return Err(damaged(&key).into());
    }
    Ok(counter)
}

pub(crate) fn save<T: Record>(view: &mut View, stem: Key, counter: T, is_new: bool) {
    if is_new {
        view.put(stem.clone().number(WITNESS), ());
    }
    view.put(stem.number(COUNTER), counter);
}

/// Every record under `stem`, including the writes of the call's own cohort, which a scan does not see.
/// All are read in one transaction, which blocks other tabs, so use this only for small records that a
/// rule seldom needs.
pub(crate) fn records_under(view: &mut View, stem: Key) -> Ruling<Vec<Hit>> {
    let mut hits = view.written_under(&stem);
    let mut scan = Scan::prefix(stem, LIGHT_CHUNK_ITEMS / 2);
    loop {
        let stored = view.scan(scan.clone())?;
        let unchanged = stored.iter().filter(|hit| !view.has_written(&hit.key));
        hits.extend(unchanged.cloned());
        let Some(last) = stored.get(scan.limit - 1) else {
            return Ok(hits);
        };
        (scan.lower, scan.skip_start) = (last.key.clone(), true);
    }
}

/// A sequence or a series.
pub(crate) trait Numbering {
    /// Refuses a handle whose definition conflicts with the stored one, and a label that it cannot have.
    fn check(&self, view: &mut View, label: Option<&str>) -> Ruling<()>;
    /// The last number of the counter in `hit`.
    fn last(&self, hit: &Hit) -> Ruling<Option<i64>>;
}

/// Reads the counters under a prefix, in key order.
pub struct Counters {
    owner: Rc<dyn Numbering>,
    /// The period's label, if only one is wanted.
    label: Option<String>,
    scan: Option<Scan>,
    pub found: Vec<CounterStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterStatus {
    /// The key's values, followed in a series by the period's label.
    pub parts: Vec<Part>,
    /// The last number, or `None` for a counter that so far only holds ranges.
    pub last: Option<i64>,
}

impl Counters {
    pub(crate) fn new(owner: Rc<dyn Numbering>, prefix: Key, label: Option<String>) -> Self {
        Self {
            owner,
            label,
            scan: Some(Scan::prefix(prefix, CHUNK_ITEMS)),
            found: Vec::new(),
        }
    }
}

impl Fold for Counters {
    type Chunk = (Vec<CounterStatus>, Option<Scan>);

    fn next(&self) -> Option<Need> {
        self.scan.as_ref().map(|_| Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        self.owner.check(view, self.label.as_deref())?;
        let label = self.label.clone().map(Part::Text);
        let mut counters = Vec::new();
        let Some(mut scan) = self.scan.clone() else {
            return Ok((counters, None));
        };
        let hits = view.scan(scan.clone())?;
        for hit in hits.iter() {
            let mut parts = hit.key.parts();
            if parts.pop() == Some(Part::Number(COUNTER)) {
                let parts: Vec<Part> = parts.into_iter().skip(2).collect();
                if label.is_none() || label.as_ref() == parts.last() {
                    counters.push(CounterStatus {
                        parts,
                        last: self.owner.last(hit)?,
                    });
                }
            } else if !hit.key.follows(&scan.lower) {
                // This witness does not come right after its counter, so the counter is lost.
                return Err(damaged(&Key::from_parts(&parts).number(COUNTER)).into());
            }
            scan.lower = hit.key.clone();
        }
        scan.skip_start = true;
        Ok((counters, (hits.len() == scan.limit).then_some(scan)))
    }

    fn absorb(&mut self, (mut counters, scan): Self::Chunk) {
        self.found.append(&mut counters);
        self.scan = scan;
    }
}
