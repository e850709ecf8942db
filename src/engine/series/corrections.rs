//! Amending and erasing a document's data. Its number, text and date stay.

use super::definition::Series;
use super::enqueue::Enqueue;
use super::find::Locator;
use super::misdating::Misdating;
use super::records::{Address, DocumentRecord, Found, JobId, Void, clean_reason};
use crate::engine::document::{Correction, Corrections};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Opaque, Ruling, View, queue};

/// The addition of a document that has been amended or erased.
#[derive(Default)]
pub(crate) struct History {
    pub corrections: Corrections,
    /// The jobs that amendments added, as far as they may still be stored.
    jobs: Vec<JobId>,
}

codec! { struct History { corrections, jobs } }

impl History {
    pub fn of(document: &Hit) -> Result<Self, Error> {
        document.addition::<DocumentRecord, _>(Feature::CORRECTIONS)
    }
}

impl Series {
    pub fn amend(
        &self,
        view: &mut View,
        which: &Locator,
        data: Option<Opaque>,
        reason: &str,
        enqueue: Option<&Enqueue>,
    ) -> Ruling<Found> {
        let (reason, at_ms) = (clean_reason(reason)?, view.now());
        if let Some(enqueue) = enqueue {
            enqueue.queue.want(view);
        }
        let (address, mut found) = self.require(view, which)?;
        let document = &mut found.document;
        let obstacles = [
            (document.voided.is_some(), "is void"),
            (document.corrections.erased.is_some(), "has been erased"),
            (!document.links.is_empty(), "is in a chain"),
        ];
        if let Some((_, obstacle)) = obstacles.iter().find(|(applies, _)| *applies) {
            return Err(Error::new(
                Code::Conflict,
                format!(
                    "{} {obstacle}, so it cannot be amended.",
                    quote(&document.text)
                ),
            )
            .into());
        }
        let (hit, _) = self.stored_records(view, &address)?;
        self.check_day_open(view, &address.place, hit.read::<DocumentRecord>()?.day)?;
        document.corrections.amendments += 1;
        document.corrections.amended = Some(Correction { reason, at_ms });
        found.data = data;
        let mut jobs = Vec::new();
        for job in History::of(&hit)?.jobs {
            if queue::is_stored(view, &job.queue, job.id)? {
                jobs.push(job);
            }
        }
        let earlier = jobs_of(&hit, None)?;
        for job in &earlier {
            queue::copy_document(view, &job.queue, job.id)?;
        }
        jobs.extend(self.add_job(view, enqueue, (&address, &found.document), &earlier)?);
        self.rewrite(view, &address, hit, &found, jobs)?;
        Ok(found)
    }

    /// Erasing a document again keeps the first reason.
    pub fn erase(&self, view: &mut View, which: &Locator, reason: &str) -> Ruling<Found> {
        let (reason, at_ms) = (clean_reason(reason)?, view.now());
        let (address, mut found) = self.require(view, which)?;
        if found.document.corrections.erased.is_some() {
            return Ok(found);
        }
        let (hit, void) = self.stored_records(view, &address)?;
        for job in jobs_of(&hit, void.as_ref())? {
            queue::erase(view, &job.queue, job.id)?;
        }
        found.document.corrections.erased = Some(Correction { reason, at_ms });
        found.data = None;
        self.rewrite(view, &address, hit, &found, Vec::new())?;
        Ok(found)
    }

    pub(super) fn stored_records(
        &self,
        view: &mut View,
        address: &Address,
    ) -> Ruling<(Hit, Option<Hit>)> {
        self.want_counter(view, &address.place);
        let lost = || damaged(&self.record_key(kind::DOCUMENT, address));
        Ok(self.records(view, address)?.ok_or_else(lost)?)
    }

    fn rewrite(
        &self,
        view: &mut View,
        address: &Address,
        hit: Hit,
        found: &Found,
        jobs: Vec<JobId>,
    ) -> Ruling<()> {
        let corrections = found.document.corrections.clone();
        view.put_shared(
            hit.key.clone(),
            hit.read::<DocumentRecord>()?,
            found.data.clone(),
        );
        let history = History { corrections, jobs };
        view.set_addition::<DocumentRecord>(&hit.key, Feature::CORRECTIONS, Some(&history))?;
        self.open(view, &address.place)?.save_revised(view)
    }
}

/// Every job that `enqueue` has made of a document, and that may still be stored.
pub(crate) fn jobs_of(document: &Hit, void: Option<&Hit>) -> Result<Vec<JobId>, Error> {
    let mut jobs = History::of(document)?.jobs;
    jobs.extend(document.read::<DocumentRecord>()?.job.clone());
    if let Some(void) = void {
        jobs.extend(void.read::<Void>()?.job.clone());
        jobs.extend(Misdating::of(void)?.job);
    }
    Ok(jobs)
}
