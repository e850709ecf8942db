//! Pruning: a scan picks a counter's oldest documents, and a short write drops them.

use std::rc::Rc;

use super::chunk::ReadLength;
use super::control::Line;
use super::date::Date;
use super::fold::{Fold, Mode};
use super::series::{Place, Series};
use super::span_log::{Cause, Span};
use super::stored::{Address, Counterfoil, JobId, Void, number_of};
use crate::engine::key::kind;
use crate::engine::tx::Row;
use crate::engine::{Step, Tx, queue};

pub struct Pruner {
    series: Rc<Series>,
    before: Date,
    /// The counters still to prune, the next one last.
    lines: Vec<Line>,
    /// Where the next scan begins, which spares it the deleted keys.
    from: i64,
    picked: Option<Picked>,
    read_length: ReadLength,
    pub pruned: i64,
    /// Documents that were passed over and kept, since their dates and jobs cannot be known.
    pub unreadable: Vec<Address>,
}

pub struct Picked {
    revision: u32,
    documents: Vec<Candidate>,
    unreadable: Vec<Address>,
    /// Where to scan next if all of these are dropped.
    next: Option<i64>,
    read_length: ReadLength,
}

struct Candidate {
    number: i64,
    job: Option<JobId>,
    void: Option<Rc<Void>>,
}

pub enum Progress {
    Picked(Picked),
    /// `next` is `None` when the counter has no more to drop.
    Dropped {
        count: i64,
        next: Option<i64>,
    },
}

impl Pruner {
    /// `lines` come from [`Series::counters`].
    pub fn new(series: Rc<Series>, mut lines: Vec<Line>, before: Date) -> Self {
        lines.reverse();
        Self {
            series,
            before,
            lines,
            from: 0,
            picked: None,
            read_length: ReadLength::FIRST,
            pruned: 0,
            unreadable: Vec::new(),
        }
    }

    fn pick(&self, tx: &mut Tx, place: &Place) -> Step<Progress> {
        let series = &*self.series;
        let before = self.before.day_in(&series.zone(tx)?, tx.locale())?;
        let revision = series.open(tx, place)?.counter.revision;
        let is_recent = |row: &Row| {
            row.read::<Counterfoil>()
                .is_ok_and(|record| record.day >= before)
        };
        let chunk = series.chunk(tx, place, self.from, self.read_length, &is_recent)?;
        let voids = series.voids(tx, &chunk.rows, false)?;
        let mut picked = Picked {
            revision,
            documents: Vec::new(),
            unreadable: Vec::new(),
            next: chunk.next,
            read_length: chunk.read_length,
        };
        for row in &chunk.rows {
            if row.is_unreadable() {
                picked.unreadable.push(Address::of(&row.key)?);
                continue;
            }
            if is_recent(row) {
                picked.next = None;
                break;
            }
            picked.documents.push(Candidate {
                number: number_of(&row.key)?,
                job: row.read::<Counterfoil>()?.job.clone(),
                void: series.void_of(&voids, row)?,
            });
        }
        Ok(Progress::Picked(picked))
    }

    fn drop_picked(&self, tx: &mut Tx, place: &Place, picked: &Picked) -> Step<Progress> {
        let series = &*self.series;
        let mut ledger = series.open(tx, place)?;
        let keys = |number| {
            let address = Address {
                place: place.clone(),
                number,
            };
            let key = |kind| series.record_key(kind, &address);
            [key(kind::DOCUMENT), key(kind::VOID)]
        };
        // Another tab has voided or pruned since the scan, so each document is read again.
        let is_stale = ledger.counter.revision != picked.revision;
        for candidate in picked.documents.iter().filter(|_| is_stale) {
            keys(candidate.number).iter().for_each(|key| tx.want(key));
        }
        let mut spans: Vec<Span> = Vec::new();
        let mut next = picked.next;
        for Candidate { number, job, void } in &picked.documents {
            let [document_key, void_key] = keys(*number);
            let void = if is_stale {
                tx.get(&void_key)?
            } else {
                void.clone()
            };
            if !is_stale || tx.entry(&document_key)?.is_some() {
                if is_awaited(tx, job.as_ref())?
                    || is_awaited(tx, void.as_ref().and_then(|void| void.job.as_ref()))?
                {
                    next = None;
                    break;
                }
                tx.delete(document_key);
                if void.is_some() {
                    tx.delete(void_key);
                }
                match spans.last_mut().filter(|span| span.to == number - 1) {
                    Some(span) => span.to = *number,
                    None => spans.push(Span::new(*number, *number, Cause::Pruned)),
                }
            }
        }
        let mut count = 0;
        for span in spans {
            count += span.to - span.from + 1;
            ledger.log().append(tx, span)?;
        }
        if count > 0 {
            ledger.counter.revision = ledger.counter.revision.wrapping_add(1);
            ledger.save(tx)?;
        }
        Ok(Progress::Dropped { count, next })
    }
}

fn is_awaited(tx: &mut Tx, job: Option<&JobId>) -> Step<bool> {
    job.map_or(Ok(false), |job| {
        queue::is_unfinished(tx, &job.queue, job.id)
    })
}

impl Fold for Pruner {
    type Chunk = Progress;

    fn next(&self) -> Option<Mode> {
        let mode = if self.picked.is_some() {
            Mode::Write
        } else {
            Mode::Scan
        };
        self.lines.last().map(|_| mode)
    }

    fn step(&self, tx: &mut Tx) -> Step<Progress> {
        match (self.lines.last(), &self.picked) {
            (Some(line), Some(picked)) => self.drop_picked(tx, &line.place(), picked),
            (Some(line), None) => self.pick(tx, &line.place()),
            (None, _) => Ok(Progress::Dropped {
                count: 0,
                next: None,
            }),
        }
    }

    fn absorb(&mut self, progress: Progress) {
        self.picked = None;
        let (count, next) = match progress {
            Progress::Picked(mut picked) => {
                self.read_length = picked.read_length;
                self.unreadable.append(&mut picked.unreadable);
                if !picked.documents.is_empty() {
                    self.picked = Some(picked);
                    return;
                }
                (0, picked.next)
            }
            Progress::Dropped { count, next } => (count, next),
        };
        self.pruned += count;
        self.from = next.unwrap_or(0);
        if next.is_none() {
            self.lines.pop();
        }
    }
}
