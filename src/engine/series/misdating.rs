//! Misdated documents, whose dates no longer count for `chronological` or for either date guard.
//!
//! A misdated void cannot lower a counter's `latest`, since `list` relies on it to search. So a
//! counter with a misdated document gets an addition, which holds the latest day of its other
//! documents.

use super::counter::span_log::{Cause, Span};
use super::counter::state::{Counter, OpenCounter};
use super::records::{DocumentRecord, JobId, Void};
use crate::engine::limits::DOCUMENTS_RECOUNTED;
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::view::Hit;
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Key, Ruling, View};

/// The addition that marks a void as misdated.
#[derive(Default)]
pub(crate) struct Misdating {
    pub is_misdated: bool,
    /// The job that was added when an already void document was marked as misdated. The void's record
    /// holds the job of the original void.
    pub job: Option<JobId>,
}

codec! { struct Misdating { is_misdated, job } }

impl Misdating {
    pub fn of(void: &Hit) -> Result<Self, Error> {
        void.addition::<Void, _>(Feature::MISDATING)
    }
}

/// The addition of a counter that has a misdated document. `is_set` is false where it is absent.
#[derive(Default)]
struct Recounted {
    is_set: bool,
    latest: Option<Day>,
}

codec! { struct Recounted { is_set, latest } }

impl Counter {
    /// The latest day of the counter's documents that are not misdated, and whether any is misdated.
    pub(crate) fn counted_in(hit: &Hit) -> Result<(Option<Day>, bool), Error> {
        let recounted: Recounted = hit.addition::<Self, _>(Feature::MISDATING)?;
        Ok(match recounted.is_set {
            true => (recounted.latest, true),
            false => (hit.read::<Self>()?.latest, false),
        })
    }

    /// Stores the latest day that counts, in the counter that has just been written under `key`.
    pub(crate) fn save_counted(view: &mut View, key: &Key, latest: Option<Day>) -> Ruling<()> {
        let recounted = Recounted {
            is_set: true,
            latest,
        };
        view.set_addition::<Self>(key, Feature::MISDATING, Some(&recounted))
    }
}

impl OpenCounter<'_> {
    /// Marks the void of `number`, which must have been written already.
    pub(crate) fn mark_misdated(
        &mut self,
        view: &mut View,
        number: i64,
        job: Option<JobId>,
    ) -> Ruling<()> {
        let misdating = Misdating {
            is_misdated: true,
            job,
        };
        let key = self.record_key(kind::VOID, number);
        view.set_addition::<Void>(&key, Feature::MISDATING, Some(&misdating))?;
        self.has_misdated = true;
        self.log()
            .append(view, Span::new(number, number, Cause::Misdated))
    }

    /// Frees the ref of a document that has been marked, and stops counting its day.
    pub(crate) fn discount(&mut self, view: &mut View, record: &DocumentRecord) -> Ruling<()> {
        if let Some(reference) = &record.reference {
            view.delete(self.series.ref_key(reference));
        }
        self.series.disown_clock(view, record.day)?;
        if Some(record.day) < self.counted {
            return Ok(());
        }
        let keys = self.last_counted_documents(view)?;
        keys.iter().for_each(|key| view.want(key));
        let mut latest = None;
        for key in keys {
            if let Some(hit) = view.hit(key)?.filter(|hit| !hit.is_unreadable()) {
                latest = latest.max(Some(hit.read::<DocumentRecord>()?.day));
            }
        }
        if latest < self.counted {
            self.series.forget_latest_day(view);
            self.series.doubt_delays(view)?;
        }
        self.counted = latest;
        Ok(())
    }

    /// The keys of the counter's last few documents that are not misdated. The log tells which
    /// numbers to pass over, so those cost no read.
    fn last_counted_documents(&mut self, view: &mut View) -> Ruling<Vec<Key>> {
        let mut passed = self.log().within(view, 0, i64::MAX)?;
        passed.retain(|span| span.cause != Cause::Granted);
        for range in &self.counter.grants.held {
            passed.push(Span::new(range.from, range.to, Cause::Elsewhere));
        }
        let (mut keys, mut number) = (Vec::new(), self.counter.last.unwrap_or(-1));
        while number >= self.counter.first && keys.len() < DOCUMENTS_RECOUNTED {
            match passed.iter().find(|span| span.overlaps(number, number)) {
                Some(span) => number = span.from,
                None => keys.push(self.record_key(kind::DOCUMENT, number)),
            }
            number -= 1;
        }
        Ok(keys)
    }

    fn record_key(&self, kind: &str, number: i64) -> Key {
        self.series.stem(kind, self.place).number(number)
    }
}
