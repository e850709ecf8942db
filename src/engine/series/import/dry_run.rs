//! A dry run takes the same chunks as a real import, but keeps their writes in memory, where the
//! later chunks see them.

use std::collections::BTreeMap;

use super::chunks::{ImportChunk, Intake};
use super::problems::{Problem, Problems, Skipped};
use crate::engine::series::definition::Place;
use crate::engine::store::view::{Records, Slot};
use crate::engine::{Key, Ruling, View};

#[derive(Debug)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub skipped: Vec<Skipped>,
    /// Where each counter that has a row would end, in key order.
    pub counters: Vec<(Place, i64)>,
}

pub(super) struct DryRun {
    pub chunks_done: usize,
    pub imported: i64,
    problems: Problems,
    counters: Vec<(Place, i64)>,
    /// Each counter's index in `counters`, by its key and period. A later chunk replaces the entry
    /// of an earlier one.
    order: BTreeMap<Key, usize>,
    writes: Records,
}

/// What a chunk found, and what it would have written.
pub(super) struct Tried(Intake, Records);

impl DryRun {
    /// `problems` holds the rows that were already refused when they were read.
    pub fn new(problems: Problems) -> Self {
        Self {
            chunks_done: 0,
            imported: 0,
            problems,
            counters: Vec::new(),
            order: BTreeMap::new(),
            writes: Records::new(),
        }
    }

    /// Tries the chunk out on top of what the earlier chunks would have written. Nothing is written.
    pub fn try_chunk(&self, view: &mut View, chunk: &ImportChunk) -> Ruling<Tried> {
        let (taken, writes) = view.try_out(&self.writes, |trial| chunk.take(trial))?;
        Ok(Tried(taken, writes))
    }

    pub fn absorb(&mut self, Tried(taken, writes): Tried) {
        self.chunks_done += 1;
        self.imported += taken.imported;
        for Problem { row, error } in &taken.problems.0 {
            self.problems.add(*row, error);
        }
        for (place, last) in &taken.counters {
            let key = Key::from_parts(&place.key).text(&place.label);
            self.order.insert(key, self.counters.len());
            self.counters.push((place.clone(), *last));
        }
        // Inserted records are not kept. They are all documents, and no later row reads one, since each
        // row has its own number.
        for (key, slot) in writes {
            if !matches!(slot, Slot::Inserted(_)) {
                self.writes.insert(key, slot);
            }
        }
    }

    /// Gives the findings, and an iterator that frees the kept writes one by one.
    pub fn finish(self, skipped: Vec<Skipped>) -> (Findings, impl Iterator<Item = ()>) {
        let mut counters = Vec::new();
        for (_, index) in self.order {
            counters.push(self.counters[index].clone());
        }
        let findings = Findings {
            counters,
            problems: self.problems.0,
            skipped,
        };
        (findings, self.writes.into_iter().map(drop))
    }
}
