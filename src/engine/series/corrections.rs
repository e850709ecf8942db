//! Amending and erasing a document's data and its personal part. Its number, text and date stay.

use std::rc::Rc;

use super::definition::Series;
use super::enqueue::Enqueue;
use super::find::Locator;
use super::misdating::Misdating;
use super::records::{Address, DocumentRecord, Found, JobId, Void, clean_reason};
use crate::engine::document::{Correction, Corrections, Personal};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::sync::log::EventKind;
use crate::engine::sync::noting;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Opaque, Ruling, View, queue};

/// The addition of a document that has been amended or erased.
#[derive(Default)]
pub(crate) struct History {
    pub corrections: Corrections,
    /// The jobs that amendments added. Each amendment drops the ids of jobs that are no longer stored.
    jobs: Vec<JobId>,
}

codec! { struct History { corrections, jobs } }

/// What `amend` replaces. A part that is `None` stays.
#[derive(Clone, Default)]
pub struct Amendment {
    pub data: Option<Opaque>,
    pub personal: Option<Opaque>,
    pub reason: String,
    pub enqueue: Option<Enqueue>,
    pub detach: Detach,
}

/// Copies a stored value so that it can be written over its own record. A Blob that was read from a
/// record lives in that record's file, which Safari may delete before it has copied the Blob.
#[derive(Clone, Default)]
pub struct Detach(pub Option<Rc<Copier>>);

type Copier = dyn Fn(&mut View, &Opaque) -> Ruling<Opaque>;

impl Detach {
    fn copy(&self, view: &mut View, value: Option<&Opaque>) -> Ruling<Option<Opaque>> {
        match (&self.0, value) {
            (Some(copy), Some(value)) => copy(view, value).map(Some),
            _ => Ok(value.cloned()),
        }
    }
}

impl History {
    pub fn of(document: &Hit) -> Result<Self, Error> {
        document.addition::<DocumentRecord, _>(Feature::CORRECTIONS)
    }
}

impl Series {
    /// Amends the data alone, for a host whose values can be written back as they were read.
    pub fn amend(
        &self,
        view: &mut View,
        which: &Locator,
        data: Option<Opaque>,
        reason: &str,
        enqueue: Option<&Enqueue>,
    ) -> Ruling<Found> {
        let call = Amendment {
            data,
            reason: reason.into(),
            enqueue: enqueue.cloned(),
            ..Amendment::default()
        };
        self.amend_with(view, which, &call)
    }

    pub fn amend_with(&self, view: &mut View, which: &Locator, call: &Amendment) -> Ruling<Found> {
        let (reason, at_ms) = (clean_reason(&call.reason)?, view.now());
        let enqueue = call.enqueue.as_ref();
        if let Some(enqueue) = enqueue {
            enqueue.queue.want(view);
        }
        let (address, mut found) = self.require(view, which)?;
        let document = &mut found.document;
        let obstacles = [
            (document.voided.is_some(), "is void, so it"),
            (
                document.corrections.erased.is_some(),
                "has been erased, so it",
            ),
            (
                call.personal.is_some() && matches!(found.personal, Personal::Erased(_)),
                "has been erased, so its personal part",
            ),
            (
                call.data.is_some() && !document.links.is_empty(),
                "is in a chain, so its data",
            ),
        ];
        if let Some((_, obstacle)) = obstacles.iter().find(|(applies, _)| *applies) {
            return Err(Error::new(
                Code::Conflict,
                format!("{} {obstacle} cannot be amended.", quote(&document.text)),
            )
            .into());
        }
        // A job points at its document's link, which only a handle with the chain can find.
        if enqueue.is_some() && !document.links.is_empty() {
            self.check_chain(view)?;
        }
        let (hit, _) = self.stored_records(view, &address)?;
        self.check_day_open(view, &address.place, hit.read::<DocumentRecord>()?.day)?;
        if call.data.is_some() {
            self.trail_amendment(view, &hit, &|view| {
                call.detach.copy(view, found.data.as_ref())
            })?;
        }
        noting::check_value(view, "data", call.data.as_ref())?;
        noting::check_value(view, "personal", call.personal.as_ref())?;
        noting::keep_replaced_data(view, &hit.key, &document.corrections, &|view| {
            call.detach.copy(view, found.data.as_ref())
        })?;
        document.corrections.amendments += 1;
        document.corrections.amended = Some(Correction { reason, at_ms });
        found.data = match &call.data {
            Some(data) => Some(data.clone()),
            None => call.detach.copy(view, found.data.as_ref())?,
        };
        if let Some(personal) = &call.personal {
            found.personal = Personal::Held(personal.clone());
        } else if let Some(kept) = call.detach.copy(view, found.personal.value())? {
            found.personal = Personal::Held(kept);
        }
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
        self.rewrite(view, EventKind::Amend, (&address, hit), &found, jobs)?;
        Ok(found)
    }

    /// Like `erase_with`, for a host whose values can be written back as they were read.
    pub fn erase(&self, view: &mut View, which: &Locator, reason: &str) -> Ruling<Found> {
        self.erase_with(view, which, reason, &Detach::default())
    }

    /// Erases the personal part if the document has or had one, and otherwise erases the data. Erasing
    /// a document again keeps the first reason.
    pub fn erase_with(
        &self,
        view: &mut View,
        which: &Locator,
        reason: &str,
        detach: &Detach,
    ) -> Ruling<Found> {
        let (reason, at_ms) = (clean_reason(reason)?, view.now());
        let (address, mut found) = self.require(view, which)?;
        if found.document.corrections.erased.is_some() {
            return Ok(found);
        }
        let (hit, void) = self.stored_records(view, &address)?;
        let (jobs, erased) = (jobs_of(&hit, void.as_ref())?, Correction { reason, at_ms });
        let amendment_jobs = match &found.personal {
            Personal::Absent => {
                for job in jobs {
                    queue::erase(view, &job.queue, job.id)?;
                }
                let corrections = &mut found.document.corrections;
                noting::delete_replaced_data(view, &hit.key, corrections.amendments)?;
                corrections.erased = Some(erased);
                found.data = None;
                Vec::new()
            }
            // A repeat still clears what the document's jobs have stored since the first time.
            Personal::Erased(first) => {
                erase_from_jobs(view, &jobs, first, detach)?;
                return Ok(found);
            }
            Personal::Held(_) => {
                erase_from_jobs(view, &jobs, &erased, detach)?;
                found.data = detach.copy(view, found.data.as_ref())?;
                found.personal = Personal::Erased(erased);
                History::of(&hit)?.jobs
            }
        };
        self.rewrite(
            view,
            EventKind::Erase,
            (&address, hit),
            &found,
            amendment_jobs,
        )?;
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
        event: EventKind,
        (address, hit): (&Address, Hit),
        found: &Found,
        jobs: Vec<JobId>,
    ) -> Ruling<()> {
        self.trail_correction(view, &hit, &found.document)?;
        let corrections = found.document.corrections.clone();
        view.put_shared(
            hit.key.clone(),
            hit.read::<DocumentRecord>()?,
            found.personal.pack(found.data.clone(), view.locale()),
        );
        found.personal.mark::<DocumentRecord>(view, &hit.key)?;
        noting::document(view, event, &hit.key, corrections.amendments)?;
        let history = History { corrections, jobs };
        view.set_addition::<DocumentRecord>(&hit.key, Feature::CORRECTIONS, Some(&history))?;
        self.open(view, &address.place)?.save_revised(view)
    }
}

fn erase_from_jobs(
    view: &mut View,
    jobs: &[JobId],
    erased: &Correction,
    detach: &Detach,
) -> Ruling<()> {
    let copy = |view: &mut View, data: Option<&Opaque>| detach.copy(view, data);
    jobs.iter()
        .try_for_each(|job| queue::erase_personal(view, &job.queue, job.id, erased, &copy))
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
