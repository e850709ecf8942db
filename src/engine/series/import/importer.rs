//! Leads one `import` through its stages, in tasks that are each short. The runtime does what
//! [`Importer::resume`] asks, and calls it again with the reply.

use std::cell::RefCell;
use std::rc::Rc;

use super::chunks::{Chunks, ImportChunk};
use super::dry_run::{DryRun, Findings, Tried};
use super::rows::Import;
use super::sheet::Sheet;
use super::twins::LineItems;
use crate::engine::limits::{CHUNK_ITEMS, LIGHT_CHUNK_ITEMS};
use crate::engine::series::definition::Series;
use crate::engine::store::cohort::{Reply, Rule, rule, unbox};
use crate::engine::store::locale::Locale;
use crate::engine::{Code, Error, Opaque};

/// Tells a repeated row from a colliding one. A Blob cannot be read inside a transaction, so an
/// import that meets one is rolled back, and tried again once the Blobs have been compared.
pub trait DataComparer {
    /// Blobs that have not been read count as alike for now, and are noted for reading.
    fn is_same(&self, own: &Opaque, stored: &Opaque) -> bool;
    fn has_unread_blobs(&self) -> bool;
}

pub enum ImportTask {
    /// Run a rule that writes nothing. Waiting for the read also yields to the browser, and unlike a
    /// timer it is not slowed in a hidden tab.
    Read(Rule),
    /// Run these chunks in one transaction, all or nothing. The reply is a `Vec<Reply>`.
    Write(Vec<Rule>),
    /// The comparer must read the Blobs that it has noted. Any reply will do.
    CompareBlobs,
    Done(Result<Imported, Error>),
}

#[derive(Debug)]
pub struct Imported {
    /// The documents that are new, or in a dry run would be.
    pub count: i64,
    /// Only a dry run has findings.
    pub findings: Option<Findings>,
}

pub struct Importer {
    series: Rc<Series>,
    comparer: Rc<dyn DataComparer>,
    lines: Rc<dyn LineItems>,
    sheet: Sheet,
    stage: Stage,
    chunks: Vec<Rc<ImportChunk>>,
    /// The rows and records that are no longer needed. They are freed over several tasks, since
    /// freeing them all at once would hold up the page.
    leftovers: Vec<Box<dyn Iterator<Item = ()>>>,
}

#[derive(Default)]
enum Stage {
    #[default]
    New,
    AwaitingZone,
    ReadingRows(Box<Import>),
    CuttingChunks(Box<Chunks>),
    Writing,
    Trying(Rc<RefCell<DryRun>>),
    ComparingBlobs,
    Freeing(Box<Result<Imported, Error>>),
}

impl Importer {
    pub fn new(
        series: Rc<Series>,
        sheet: Sheet,
        comparer: Rc<dyn DataComparer>,
        lines: Rc<dyn LineItems>,
    ) -> Self {
        Self {
            series,
            comparer,
            lines,
            sheet,
            stage: Stage::New,
            chunks: Vec::new(),
            leftovers: Vec::new(),
        }
    }

    /// `reply` answers the last task. The first call ignores it.
    pub fn resume(
        &mut self,
        reply: Result<Reply, Error>,
        now_ms: i64,
        locale: &dyn Locale,
    ) -> ImportTask {
        self.advance(reply, now_ms, locale)
            .unwrap_or_else(|error| self.end(Err(error)))
    }

    fn advance(
        &mut self,
        reply: Result<Reply, Error>,
        now_ms: i64,
        locale: &dyn Locale,
    ) -> Result<ImportTask, Error> {
        Ok(match (std::mem::take(&mut self.stage), reply) {
            (Stage::New, _) => {
                self.sheet.check_not_misread()?;
                self.pause(Stage::AwaitingZone)
            }
            (Stage::Freeing(outcome), Ok(_)) => self.free(outcome),
            // The outcome stands, whatever has happened to the store since.
            (Stage::Freeing(outcome), Err(_)) => ImportTask::Done(*outcome),
            (Stage::Writing, Err(error))
                if error.code == Code::Conflict && self.comparer.has_unread_blobs() =>
            {
                self.compare_blobs()
            }
            (_, Err(error)) => return Err(error),
            (Stage::AwaitingZone, Ok(zone)) => {
                let comparer = self.comparer.clone();
                let is_same = move |own: &Opaque, stored: &Opaque| comparer.is_same(own, stored);
                let series = self.series.clone();
                let mut import = Import::new(series, unbox(zone)?, now_ms, is_same, locale)?;
                import.rows.reserve_exact(self.sheet.rows.len());
                self.read_rows(Box::new(import), locale)?
            }
            (Stage::ReadingRows(import), Ok(_)) => self.read_rows(import, locale)?,
            (Stage::CuttingChunks(chunks), Ok(_)) => self.cut_chunks(chunks),
            (Stage::ComparingBlobs, Ok(_)) => self.attempt(),
            (Stage::Trying(dry_run), Ok(tried)) => {
                dry_run.borrow_mut().absorb(unbox::<Tried>(tried)?);
                self.try_next(dry_run)
            }
            (Stage::Writing, Ok(counts)) => {
                let counts: Vec<Reply> = unbox(counts)?;
                let counts = counts
                    .iter()
                    .filter_map(|count| count.downcast_ref::<i64>());
                self.end(Ok(Imported {
                    count: counts.sum(),
                    findings: None,
                }))
            }
        })
    }

    fn read_rows(
        &mut self,
        mut import: Box<Import>,
        locale: &dyn Locale,
    ) -> Result<ImportTask, Error> {
        for _ in 0..CHUNK_ITEMS {
            let Some((position, mut row, cell)) = self.sheet.rows.pop_front() else {
                break;
            };
            let date = cell.map(|cell| import.date_in(&cell, &self.sheet.dates));
            let pushed = date.transpose().and_then(|date| {
                row.date = date.or(row.date);
                if let Some(twin) = import.push(position, *row, locale)?
                    && let Some(reason) = twin.join(&*self.lines)?
                {
                    self.sheet.skip(position, reason);
                }
                Ok(())
            });
            if let Err(error) = pushed.or_else(|error| self.sheet.refuse(position, &error)) {
                self.leftovers.push(import.into_leftovers());
                return Err(error);
            }
        }
        Ok(match self.sheet.rows.is_empty() {
            true => self.cut_chunks(Box::new(import.into_chunks())),
            false => self.pause(Stage::ReadingRows(import)),
        })
    }

    fn cut_chunks(&mut self, mut chunks: Box<Chunks>) -> ImportTask {
        for _ in 0..LIGHT_CHUNK_ITEMS / CHUNK_ITEMS {
            match chunks.next() {
                Some(chunk) => self.chunks.push(Rc::new(chunk)),
                None => return self.attempt(),
            }
        }
        self.pause(Stage::CuttingChunks(chunks))
    }

    fn attempt(&mut self) -> ImportTask {
        if self.sheet.is_dry_run {
            let dry_run = DryRun::new(self.sheet.problems.clone());
            return self.try_next(Rc::new(RefCell::new(dry_run)));
        }
        let mut rules = Vec::new();
        for (chunk, count) in self.chunks.iter().cloned().zip(1..) {
            let (comparer, is_last) = (self.comparer.clone(), count == self.chunks.len());
            rules.push(rule(move |view| {
                let imported = chunk.run(view)?;
                match is_last && comparer.has_unread_blobs() {
                    true => Err(Error::new(Code::Conflict, "Blobs must be compared first.").into()),
                    false => Ok(imported),
                }
            }));
        }
        self.stage = Stage::Writing;
        ImportTask::Write(rules)
    }

    fn try_next(&mut self, dry_run: Rc<RefCell<DryRun>>) -> ImportTask {
        let next = self.chunks.get(dry_run.borrow().chunks_done).cloned();
        if let Some(chunk) = next {
            self.stage = Stage::Trying(dry_run.clone());
            return ImportTask::Read(rule(move |view| dry_run.borrow().try_chunk(view, &chunk)));
        }
        let dry_run = dry_run.replace(DryRun::new(Default::default()));
        let count = dry_run.imported;
        let (findings, leftovers) = dry_run.finish(self.sheet.skipped.clone());
        self.leftovers.push(Box::new(leftovers));
        if self.comparer.has_unread_blobs() {
            return self.compare_blobs();
        }
        let findings = Some(findings);
        self.end(Ok(Imported { count, findings }))
    }

    fn compare_blobs(&mut self) -> ImportTask {
        self.stage = Stage::ComparingBlobs;
        ImportTask::CompareBlobs
    }

    fn end(&mut self, outcome: Result<Imported, Error>) -> ImportTask {
        let unread = std::mem::take(&mut self.sheet.rows);
        self.leftovers.push(Box::new(unread.into_iter().map(drop)));
        let import = self.chunks.pop().map(|chunk| chunk.import.clone());
        self.chunks.clear();
        self.leftovers
            .extend(import.and_then(Rc::into_inner).map(Import::into_leftovers));
        self.free(Box::new(outcome))
    }

    fn free(&mut self, outcome: Box<Result<Imported, Error>>) -> ImportTask {
        let mut freed = 0;
        while let Some(leftovers) = self.leftovers.last_mut() {
            match leftovers.next() {
                Some(()) => freed += 1,
                None => drop(self.leftovers.pop()),
            }
            if freed == LIGHT_CHUNK_ITEMS {
                return self.pause(Stage::Freeing(outcome));
            }
        }
        ImportTask::Done(*outcome)
    }

    /// Yields to the browser by asking for a cheap read. The read gives the series' time zone, which
    /// only the first stage uses.
    fn pause(&mut self, stage: Stage) -> ImportTask {
        self.stage = stage;
        let series = self.series.clone();
        ImportTask::Read(rule(move |view| series.zone(view)))
    }
}
