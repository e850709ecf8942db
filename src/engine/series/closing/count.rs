//! How far a closing has counted. It holds sums and runs, and no documents.

use std::rc::Rc;

use super::coverage::{Closers, Coverage, scope_of};
use super::reading::{Change, Portion, Source};
use super::report::{Amounts, Section};
use crate::engine::counters::key_value::prefix;
use crate::engine::series::definition::Series;
use crate::engine::series::query::chunk::ReadLength;
use crate::engine::series::records::Found;
use crate::engine::series::trail::DocumentSet;
use crate::engine::store::kind;
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Key, Part, Ruling, View};

#[derive(Clone)]
pub struct Count {
    pub(super) through: Option<Day>,
    pub(super) tallies: Vec<Tally>,
    /// How many times the final transaction has found new documents, and gone back to counting.
    pub(super) catch_ups: u32,
}

/// The count of one of the series in `of`, or of one device in it.
#[derive(Clone)]
pub(super) struct Tally {
    pub series: Rc<Series>,
    /// The fields that this series' key shares with the closing's key, as indexes into this series'
    /// `by`.
    pub fields: Vec<u32>,
    pub scope: Vec<Part>,
    pub coverage_key: Key,
    /// The stored coverage when counting began. If it has changed by the commit, the closing starts
    /// again.
    pub stored: Rc<Coverage>,
    /// `Closers::prunings` when counting began, by which a first closing notices a `prune`. `None` for
    /// later closings, since `prune` then keeps the documents that they have yet to count.
    pub prunings: Option<u32>,
    pub coverage: Coverage,
    /// The point of the trail that is being counted up to.
    pub until: i64,
    pub source: Source,
    /// The documents that may have changed. Those before the stretch `next_stretch` have been read.
    pub unread: DocumentSet,
    pub next_stretch: usize,
    pub read_length: ReadLength,
    pub section: Section,
}

/// A state of a document, whose amounts go into the totals or come out of them.
#[derive(Clone)]
pub struct Entry {
    pub found: Found,
    pub(super) is_taken_back: bool,
    pub(super) tally: usize,
}

impl Count {
    /// Whether all has been read, so that the closing can be committed.
    pub fn is_read(&self) -> bool {
        self.tallies.iter().all(Tally::is_read)
    }

    /// Reads the next portion of the count. The rule scans, and writes nothing.
    pub fn read(&self, view: &mut View) -> Ruling<Portion> {
        match self.tallies.iter().position(|tally| !tally.is_read()) {
            Some(index) => self.tallies[index].read(view, index, self.through),
            None => Ok(Portion::default()),
        }
    }

    /// Takes a portion. Each entry that it gives must then be passed to [`Self::add`].
    pub fn absorb(&mut self, portion: Portion) -> Vec<Entry> {
        self.tallies[portion.tally].absorb(portion, self.through)
    }

    pub fn add(&mut self, entry: &Entry, amounts: &Amounts) -> Result<(), Error> {
        let totals = &mut self.tallies[entry.tally].section.totals;
        for (name, amount) in amounts {
            let amount = i128::from(*amount);
            totals.add(name, if entry.is_taken_back { -amount } else { amount })?;
        }
        Ok(())
    }
}

impl Tally {
    /// Starts the count of one series for the closing series `closer`. `key` is laid out like a key of
    /// `series`, with the closing's values at the indexes in `fields`.
    pub fn begin(
        view: &mut View,
        closer: &str,
        series: &Rc<Series>,
        (fields, key): (Vec<u32>, &[Part]),
    ) -> Ruling<Self> {
        let scope = scope_of(key, &fields, view.locale());
        let coverage_key = Coverage::key(closer, &series.name, &scope);
        view.want(&coverage_key);
        let closers = view.copy_or_default::<Closers>(&Closers::key(&series.name))?;
        let stored = view.get::<Coverage>(&coverage_key)?.unwrap_or_default();
        let mut tally = Self {
            series: series.clone(),
            fields,
            scope,
            coverage_key,
            coverage: Coverage::clone(&stored),
            stored,
            prunings: (!closers.has(closer)).then_some(closers.prunings),
            until: 0,
            source: Source::Documents,
            unread: DocumentSet::default(),
            next_stretch: 0,
            read_length: ReadLength::FIRST,
            section: Section::default(),
        };
        tally.aim_at_now(view)?;
        Ok(tally)
    }

    /// Marks a new point on the trail, and prepares to count everything from the coverage's point to
    /// it.
    pub fn aim_at_now(&mut self, view: &mut View) -> Ruling<()> {
        self.until = self.series.mark_point(view)?;
        (self.unread, self.next_stretch) = (DocumentSet::default(), 0);
        self.source = match self.coverage.point {
            0 => Source::Counters(prefix(kind::SERIES, &self.series.name, &[])),
            point => Source::Trail(point),
        };
        Ok(())
    }

    pub fn is_read(&self) -> bool {
        matches!(self.source, Source::Documents) && self.next_stretch == self.unread.0.len()
    }

    pub fn absorb(&mut self, portion: Portion, through: Option<Day>) -> Vec<Entry> {
        for stretch in portion.stretches {
            self.unread.add(stretch);
        }
        if let Some(source) = portion.source {
            self.source = source;
            if let Source::Documents = self.source {
                let waiting = self.coverage.waiting.iter();
                for due in waiting.filter(|one| through.is_none_or(|last| one.day <= last)) {
                    self.unread.add(due.stretch.clone());
                }
            }
        }
        if let Some((index, from, read_length)) = portion.reached {
            (self.next_stretch, self.read_length) = (index, read_length);
            if let Some(stretch) = self.unread.0.get_mut(index) {
                stretch.from = stretch.from.max(from);
            }
        }
        for (address, change) in portion.changes {
            match change {
                Change::Later(day) => self.coverage.put_off(&address, day),
                Change::Counted {
                    issued_as,
                    is_voided,
                    is_erased,
                } => {
                    self.coverage.stop_waiting(&address);
                    if let Some(text) = issued_as {
                        self.section.note_issue(&address, text);
                    }
                    if is_voided {
                        self.section.note_void(&address);
                    }
                    self.section.erased += i64::from(is_erased);
                }
            }
        }
        if self.is_read() {
            self.coverage.point = self.until;
        }
        portion.entries
    }
}
