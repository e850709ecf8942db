//! The control table: a counter under `[kind, name, ...key, 0]`, and beside it, under `[..., 1]`,
//! an empty witness that is written once. A witness alone means that the counter was lost, which
//! would otherwise look like a first use and start again.

use std::rc::Rc;

use super::fold::{Fold, Mode};
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::record::damaged;
use crate::engine::tx::Row;
use crate::engine::{Key, Part, Record, Scan, Step, Tx};

const COUNTER: i64 = 0;
const WITNESS: i64 = 1;

pub(super) fn counter_key(stem: &Key) -> Key {
    stem.clone().number(COUNTER)
}

pub(super) fn want(tx: &mut Tx, stem: &Key) {
    tx.want(&counter_key(stem));
}

/// `None` for a key that has never been used.
pub(super) fn load<T: Record>(tx: &mut Tx, stem: &Key) -> Step<Option<Rc<T>>> {
    let key = counter_key(stem);
    let counter = tx.get(&key)?;
    if counter.is_none() && tx.entry(&stem.clone().number(WITNESS))?.is_some() {
        return Err(damaged(&key).into());
    }
    Ok(counter)
}

pub(super) fn save<T: Record>(tx: &mut Tx, stem: Key, counter: T, is_new: bool) {
    if is_new {
        tx.put(stem.clone().number(WITNESS), ());
    }
    tx.put(stem.number(COUNTER), counter);
}

/// A sequence or a series.
pub(super) trait Owner {
    /// Refuses a handle whose definition conflicts with the stored one.
    fn check(&self, tx: &mut Tx) -> Step<()>;
    /// The last number of the counter in `row`.
    fn last(&self, row: &Row) -> Step<Option<i64>>;
}

/// Reads the counters under a prefix, in key order.
pub struct Counters {
    owner: Rc<dyn Owner>,
    /// The period's label, if only one is wanted.
    label: Option<Part>,
    scan: Option<Scan>,
    pub found: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The key's values, and for a series then the period's label.
    pub parts: Vec<Part>,
    /// `None` for a counter that so far only holds ranges.
    pub last: Option<i64>,
}

impl Counters {
    pub(super) fn new(owner: Rc<dyn Owner>, prefix: Key, label: Option<String>) -> Self {
        Self {
            owner,
            label: label.map(Part::Text),
            scan: Some(Scan::prefix(prefix, CHUNK_ITEMS)),
            found: Vec::new(),
        }
    }
}

impl Fold for Counters {
    type Chunk = (Vec<Line>, Option<Scan>);

    fn next(&self) -> Option<Mode> {
        self.scan.as_ref().map(|_| Mode::Scan)
    }

    fn step(&self, tx: &mut Tx) -> Step<Self::Chunk> {
        self.owner.check(tx)?;
        let mut lines = Vec::new();
        let Some(mut scan) = self.scan.clone() else {
            return Ok((lines, None));
        };
        let rows = tx.scan(scan.clone())?;
        for row in rows.iter() {
            let mut parts = row.key.parts();
            if parts.pop() == Some(Part::Number(COUNTER)) {
                let parts: Vec<Part> = parts.into_iter().skip(2).collect();
                if self.label.is_none() || self.label.as_ref() == parts.last() {
                    lines.push(Line {
                        parts,
                        last: self.owner.last(row)?,
                    });
                }
            } else if !row.key.follows(&scan.lower) {
                // A witness that does not come right after its counter.
                return Err(damaged(&Key::from_parts(&parts).number(COUNTER)).into());
            }
            scan.lower = row.key.clone();
        }
        scan.skip_start = true;
        Ok((lines, (rows.len() == scan.limit).then_some(scan)))
    }

    fn absorb(&mut self, (mut lines, scan): Self::Chunk) {
        self.found.append(&mut lines);
        self.scan = scan;
    }
}
