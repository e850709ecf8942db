//! Pruning: a scan picks a counter's oldest documents, and a short write drops them.
//!
//! Pruning walks the keys of documents rather than the counters, so an empty counter costs nothing.

mod together;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::corrections::jobs_of;
use super::counter::span_log::{Cause, Span};
use super::definition::{Filter, Place, Series};
use super::misdating::Misdating;
use super::query::chunk::{ChunkReader, ReadLength};
use super::records::{Address, DocumentRecord, JobId, number_of};
use super::trail::EventLegs;
use crate::engine::store::fold::{Fold, Need};
use crate::engine::store::kind;
use crate::engine::store::view::Hit;
use crate::engine::sync::noting::{self, Delivery};
use crate::engine::time::date::Date;
use crate::engine::{Error, Key, Ruling, View, queue};

pub struct Pruner {
    series: Rc<Series>,
    before: Date,
    /// A person has confirmed the clock, so the clock guard does not apply.
    pub is_date_confirmed: bool,
    /// What the keys of all documents to prune begin with.
    stem: Key,
    stage: Stage,
    read_length: ReadLength,
    pub pruned: i64,
    /// Documents that were passed over and kept, since their dates and jobs cannot be known.
    pub unreadable: Vec<Address>,
}

enum Stage {
    /// Looking for the first document above this key.
    Seeking(Key),
    /// Going on within a counter, past the keys that have just been deleted.
    Picking(Address),
    Dropping(Vec<Picked>),
    Done,
}

/// Documents of one counter that are old enough to drop.
struct Picked {
    place: Place,
    /// The counter's revision when the documents were read.
    revision: u32,
    documents: Vec<Candidate>,
    /// The number to go on from if all are dropped, or `None` if the counter has no more to drop.
    next: Option<i64>,
}

struct Candidate {
    number: i64,
    jobs: Vec<JobId>,
    is_void: bool,
    events: EventLegs,
    /// The place of its latest event in the log of a tied store.
    latest_seq: i64,
}

/// What one transaction did.
pub struct PruneProgress {
    stage: Stage,
    read_length: ReadLength,
    pruned: i64,
    unreadable: Vec<Address>,
}

impl Pruner {
    /// The period in `filter` is applied only if the filter also gives a complete key.
    pub fn new(series: Rc<Series>, filter: &Filter, before: Date) -> Self {
        let stem = series.documents_stem(&filter.key, filter.label.as_ref());
        Self {
            series,
            before,
            is_date_confirmed: false,
            stage: Stage::Seeking(stem.clone()),
            stem,
            read_length: ReadLength::FIRST,
            pruned: 0,
            unreadable: Vec::new(),
        }
    }

    fn seek(&self, view: &mut View, lower: &Key) -> Ruling<PruneProgress> {
        let ahead = (self.read_length).look_ahead(lower.clone(), self.stem.clone().end());
        let keys = view.scan(ahead.clone());
        // A bad date or definition is refused even where there is nothing to prune.
        self.series.stored_day_of(view, self.before)?;
        if *lower == self.stem && !self.is_date_confirmed {
            self.series.check_clock_for_pruning(view)?;
        }
        keys?;
        self.pick_ahead(view, &ahead)
    }

    fn pick(&self, view: &mut View, Address { place, number }: &Address) -> Ruling<PruneProgress> {
        let series = &*self.series;
        let before = series.stored_day_of(view, self.before)?;
        let opened = series.open(view, place)?;
        let is_recent = |hit: &Hit| {
            hit.read::<DocumentRecord>()
                .is_ok_and(|record| record.day >= before)
        };
        // A recent document normally ends the read. If the counter has misdated documents, the recent
        // date may be a wrong one, and old documents may still follow.
        let is_far_enough = |hit: &Hit| !opened.has_misdated && is_recent(hit);
        let mut reader = ChunkReader::new(self.read_length);
        let chunk = reader.read(view, series, place, *number, is_far_enough)?;
        let voids = series.voids(view, &chunk.hits, false)?;
        let is_tied = Delivery::get(view)?.is_some();
        let (mut documents, mut unreadable, mut next) = (Vec::new(), Vec::new(), chunk.next);
        for hit in &chunk.hits {
            if hit.is_unreadable() {
                unreadable.push(Address::of(&hit.key)?);
                continue;
            }
            let void = series.void_of(&voids, hit)?;
            let misdating = void.map(Misdating::of).transpose()?;
            if !is_recent(hit) {
                if !(is_tied && noting::is_unsendable(view, hit)?) {
                    documents.push(Candidate::of(hit, void)?);
                }
            } else if !misdating.is_some_and(|misdating| misdating.is_misdated) {
                next = None;
                break;
            }
        }
        let stage = match documents.is_empty() {
            true => self.stage_after(place, next),
            false => Stage::Dropping(vec![Picked {
                place: place.clone(),
                revision: opened.counter.revision,
                documents,
                next,
            }]),
        };
        Ok(PruneProgress {
            stage,
            read_length: reader.read_length,
            pruned: 0,
            unreadable,
        })
    }

    /// Goes on with the number `next` of this counter, or else with the next counter.
    fn stage_after(&self, place: &Place, next: Option<i64>) -> Stage {
        match next {
            Some(number) => Stage::Picking(Address {
                place: place.clone(),
                number,
            }),
            None => Stage::Seeking(self.series.stem(kind::DOCUMENT, place).end()),
        }
    }

    fn progress(&self, stage: Stage) -> PruneProgress {
        PruneProgress {
            stage,
            read_length: self.read_length,
            pruned: 0,
            unreadable: Vec::new(),
        }
    }

    fn drop_picked(&self, view: &mut View, picked: &Picked) -> Ruling<PruneProgress> {
        let (series, place) = (&*self.series, &picked.place);
        let mut opened = series.open(view, place)?;
        let has_trail = series.has_trail(view)?;
        let delivery = Delivery::get(view)?;
        let address = |number| Address {
            place: place.clone(),
            number,
        };
        let keys = |number| {
            let key = |kind| series.record_key(kind, &address(number));
            [key(kind::DOCUMENT), key(kind::VOID)]
        };
        // Another tab has voided, corrected or pruned since the scan, so each document is read again.
        let is_stale = opened.counter.revision != picked.revision;
        for candidate in picked.documents.iter().filter(|_| is_stale) {
            keys(candidate.number).iter().for_each(|key| view.want(key));
        }
        let mut spans: Vec<Span> = Vec::new();
        let mut finished_jobs: BTreeMap<String, Vec<i64>> = BTreeMap::new();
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
            if (delivery.as_ref()).is_some_and(|delivery| !delivery.covers(candidate.latest_seq))
                || candidate.is_awaited(view)?
                || has_trail && series.awaits_closing(view, &address(number), &candidate.events)?
            {
                next = None;
                break;
            }
            for job in &candidate.jobs {
                finished_jobs
                    .entry(job.queue.clone())
                    .or_default()
                    .push(job.id);
            }
            candidate.events.delete_versions(view, &document_key);
            view.delete(document_key);
            if candidate.is_void {
                view.delete(void_key);
            }
            match spans.last_mut().filter(|span| span.to == number - 1) {
                Some(span) => span.to = number,
                None => spans.push(Span::new(number, number, Cause::Pruned)),
            }
        }
        for (queue_name, ids) in finished_jobs {
            queue::delete_finished(view, &queue_name, &ids)?;
        }
        let mut count = 0;
        for span in spans {
            count += span.to - span.from + 1;
            opened.log().append(view, span)?;
        }
        if count > 0 {
            if has_trail {
                series.note_pruning(view)?;
            }
            opened.save_revised(view)?;
        }
        Ok(PruneProgress {
            pruned: count,
            ..self.progress(self.stage_after(place, next))
        })
    }
}

impl Candidate {
    fn of(document: &Hit, void: Option<&Hit>) -> Result<Self, Error> {
        Ok(Self {
            number: number_of(&document.key)?,
            jobs: jobs_of(document, void)?,
            is_void: void.is_some(),
            events: EventLegs::of(document, void)?,
            latest_seq: noting::latest_seq(document, void)?,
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
        match self.stage {
            Stage::Seeking(_) | Stage::Picking(_) => Some(Need::Scan),
            Stage::Dropping(_) => Some(Need::Write),
            Stage::Done => None,
        }
    }

    fn decide(&self, view: &mut View) -> Ruling<PruneProgress> {
        match &self.stage {
            Stage::Seeking(lower) => self.seek(view, lower),
            Stage::Picking(from) => self.pick(view, from),
            Stage::Dropping(picks) => self.drop_all(view, picks),
            Stage::Done => Ok(self.progress(Stage::Done)),
        }
    }

    fn absorb(&mut self, mut progress: PruneProgress) {
        self.stage = progress.stage;
        self.read_length = progress.read_length;
        self.pruned += progress.pruned;
        self.unreadable.append(&mut progress.unreadable);
    }
}
