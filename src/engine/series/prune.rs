//! Pruning: a scan picks a counter's oldest documents, and a short write drops them.

use std::rc::Rc;

use super::corrections::jobs_of;
use super::counter::span_log::{Cause, Span};
use super::definition::{Place, Series};
use super::query::chunk::ReadLength;
use super::records::{Address, DocumentRecord, JobId, number_of};
use crate::engine::counters::table::CounterStatus;
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::key::kind;
use crate::engine::store::view::Hit;
use crate::engine::time::date::Date;
use crate::engine::{Error, Ruling, View, queue};

pub struct Pruner {
    series: Rc<Series>,
    before: Date,
    /// The counters still to prune, the next one last.
    lines: Vec<CounterStatus>,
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
    jobs: Vec<JobId>,
    is_void: bool,
}

pub enum PruneProgress {
    Picked(Picked),
    /// `next` is `None` when the counter has no more to drop.
    Dropped {
        count: i64,
        next: Option<i64>,
    },
}

impl Pruner {
    /// `lines` come from [`Series::counters`].
    pub fn new(series: Rc<Series>, mut lines: Vec<CounterStatus>, before: Date) -> Self {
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

    fn pick(&self, view: &mut View, place: &Place) -> Ruling<PruneProgress> {
        let series = &*self.series;
        let before = series.stored_day_of(view, self.before)?;
        let revision = series.open(view, place)?.counter.revision;
        let is_recent = |hit: &Hit| {
            hit.read::<DocumentRecord>()
                .is_ok_and(|record| record.day >= before)
        };
        let chunk = series.chunk(view, place, self.from, self.read_length, &is_recent)?;
        let voids = series.voids(view, &chunk.hits, false)?;
        let mut picked = Picked {
            revision,
            documents: Vec::new(),
            unreadable: Vec::new(),
            next: chunk.next,
            read_length: chunk.read_length,
        };
        for hit in &chunk.hits {
            if hit.is_unreadable() {
                picked.unreadable.push(Address::of(&hit.key)?);
                continue;
            }
            if is_recent(hit) {
                picked.next = None;
                break;
            }
            picked
                .documents
                .push(Candidate::of(hit, series.void_of(&voids, hit)?)?);
        }
        Ok(PruneProgress::Picked(picked))
    }

    fn drop_picked(
        &self,
        view: &mut View,
        place: &Place,
        picked: &Picked,
    ) -> Ruling<PruneProgress> {
        let series = &*self.series;
        let mut opened = series.open(view, place)?;
        let keys = |number| {
            let address = Address {
                place: place.clone(),
                number,
            };
            let key = |kind| series.record_key(kind, &address);
            [key(kind::DOCUMENT), key(kind::VOID)]
        };
        // Another tab has voided, corrected or pruned since the scan, so each document is read again.
        let is_stale = opened.counter.revision != picked.revision;
        for candidate in picked.documents.iter().filter(|_| is_stale) {
            keys(candidate.number).iter().for_each(|key| view.want(key));
        }
        let mut spans: Vec<Span> = Vec::new();
        let mut next = picked.next;
        for candidate in &picked.documents {
            let (number, [document_key, void_key]) = (candidate.number, keys(candidate.number));
            let mut again = None;
            if is_stale {
                let Some(hit) = view.hit(document_key.clone())? else {
                    continue;
                };
                again = Some(Candidate::of(&hit, view.hit(void_key.clone())?.as_ref())?);
            }
            let candidate = again.as_ref().unwrap_or(candidate);
            if candidate.is_awaited(view)? {
                next = None;
                break;
            }
            view.delete(document_key);
            if candidate.is_void {
                view.delete(void_key);
            }
            match spans.last_mut().filter(|span| span.to == number - 1) {
                Some(span) => span.to = number,
                None => spans.push(Span::new(number, number, Cause::Pruned)),
            }
        }
        let mut count = 0;
        for span in spans {
            count += span.to - span.from + 1;
            opened.log().append(view, span)?;
        }
        if count > 0 {
            opened.save_revised(view)?;
        }
        Ok(PruneProgress::Dropped { count, next })
    }
}

impl Candidate {
    fn of(document: &Hit, void: Option<&Hit>) -> Result<Self, Error> {
        Ok(Self {
            number: number_of(&document.key)?,
            jobs: jobs_of(document, void)?,
            is_void: void.is_some(),
        })
    }

    fn is_awaited(&self, view: &mut View) -> Ruling<bool> {
        for job in &self.jobs {
            if queue::is_unfinished(view, &job.queue, job.id)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Fold for Pruner {
    type Chunk = PruneProgress;

    fn next(&self) -> Option<Need> {
        let mode = if self.picked.is_some() {
            Need::Write
        } else {
            Need::Scan
        };
        self.lines.last().map(|_| mode)
    }

    fn decide(&self, view: &mut View) -> Ruling<PruneProgress> {
        match (self.lines.last(), &self.picked) {
            (Some(line), Some(picked)) => self.drop_picked(view, &line.place(), picked),
            (Some(line), None) => self.pick(view, &line.place()),
            (None, _) => Ok(PruneProgress::Dropped {
                count: 0,
                next: None,
            }),
        }
    }

    fn absorb(&mut self, progress: PruneProgress) {
        self.picked = None;
        let (count, next) = match progress {
            PruneProgress::Picked(mut picked) => {
                self.read_length = picked.read_length;
                self.unreadable.append(&mut picked.unreadable);
                if !picked.documents.is_empty() {
                    self.picked = Some(picked);
                    return;
                }
                (0, picked.next)
            }
            PruneProgress::Dropped { count, next } => (count, next),
        };
        self.pruned += count;
        self.from = next.unwrap_or(0);
        if next.is_none() {
            self.lines.pop();
        }
    }
}
