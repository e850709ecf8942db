//! Cuts the rows of an import into chunks, which run in order in one transaction.

use std::collections::btree_map::IntoValues;
use std::rc::Rc;

use super::problems::Problems;
use super::rows::{Import, ReadRow};
use crate::engine::counters::definition::Intent;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::definition::Place;
use crate::engine::{Code, Error, Key, Ruling, Stop, View};

pub struct ImportChunk {
    pub(super) import: Rc<Import>,
    /// Indexes into the import's rows, sorted by counter and number.
    rows: Vec<usize>,
}

pub(super) struct Chunks {
    import: Rc<Import>,
    order: IntoValues<Key, usize>,
}

/// The result of one chunk: how many documents it added, and which rows it refused.
#[derive(Default)]
pub(super) struct Intake {
    pub imported: i64,
    pub problems: Problems,
    /// Each counter's last number afterwards.
    pub counters: Vec<(Place, i64)>,
}

impl Import {
    /// The caller must run all the chunks in one transaction, so that none commits if one fails.
    pub fn chunks(self) -> Vec<ImportChunk> {
        self.into_chunks().collect()
    }

    pub(super) fn into_chunks(mut self) -> Chunks {
        Chunks {
            order: std::mem::take(&mut self.order).into_values(),
            import: Rc::new(self),
        }
    }
}

impl Iterator for Chunks {
    type Item = ImportChunk;

    fn next(&mut self) -> Option<ImportChunk> {
        let rows: Vec<usize> = self.order.by_ref().take(CHUNK_ITEMS).collect();
        let import = self.import.clone();
        (!rows.is_empty()).then_some(ImportChunk { import, rows })
    }
}

impl ImportChunk {
    /// Gives the number of new documents.
    pub fn run(&self, view: &mut View) -> Ruling<i64> {
        let taken = self.take(view)?;
        taken.problems.check()?;
        Ok(taken.imported)
    }

    /// Writes the good rows, and lists the others.
    pub(super) fn take(&self, view: &mut View) -> Ruling<Intake> {
        let import = &*self.import;
        if import.series.admit(view, Intent::Write)? != import.zone {
            let message =
                "Another tab has just defined this series in another timeZone. Import again.";
            return Err(Error::new(Code::Conflict, message).into());
        }
        if import.series.timeline().eras != import.timeline.eras {
            let message =
                "Another tab has just altered when or how this series changes. Import again.";
            return Err(Error::new(Code::Conflict, message).into());
        }
        let rows: Vec<&ReadRow> = self
            .rows
            .iter()
            .filter_map(|&row| import.rows.get(row))
            .collect();
        let (mut taken, mut has_missed) = (Intake::default(), false);
        // The loop goes on after a miss, so that one round fetches the records of every counter.
        for rows in
            rows.chunk_by(|a, b| a.signature == b.signature && a.place.label == b.place.label)
        {
            match import
                .take_counter(view, rows, &mut taken)
                .map_err(Stop::failure)
            {
                Ok(()) => {}
                Err(Some(error)) => {
                    for row in rows {
                        taken.problems.add(row.position, &error);
                    }
                }
                Err(None) => has_missed = true,
            }
        }
        if has_missed {
            Err(Stop::Miss)
        } else {
            Ok(taken)
        }
    }
}
