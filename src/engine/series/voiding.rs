//! Voiding a document, which keeps its number.

use super::corrections::jobs_of;
use super::definition::Series;
use super::enqueue::Enqueue;
use super::find::Locator;
use super::misdating::Misdating;
use super::records::{Address, DocumentRecord, Found, Void, clean_reason};
use crate::engine::document::Voided;
use crate::engine::store::kind;
use crate::engine::sync::noting;
use crate::engine::{Error, Ruling, View};

impl Series {
    /// Voiding a document again keeps the first reason, and adds a job only if the void has had none.
    pub fn void(
        &self,
        view: &mut View,
        which: &Locator,
        reason: &str,
        enqueue: Option<&Enqueue>,
    ) -> Ruling<Found> {
        self.void_as(view, which, reason, enqueue, false)
    }

    /// Like `void`. `is_misdated` may also mark a document that is void already, which adds a job but
    /// no link.
    pub fn void_as(
        &self,
        view: &mut View,
        which: &Locator,
        reason: &str,
        enqueue: Option<&Enqueue>,
        is_misdated: bool,
    ) -> Ruling<Found> {
        let reason = clean_reason(reason)?;
        if is_misdated && which.is_ref_alone() {
            return Err(Error::invalid(
                "A misdated void frees the ref, so a repeat by ref would void the sale that \
                 replaces it. Name the document by its text, or pass the whole document.",
            )
            .into());
        }
        if let Some(enqueue) = enqueue {
            enqueue.queue.want(view);
        }
        self.check_chain(view)?;
        let (address, mut found) = self.require(view, which)?;
        let was_void = found.document.voided.is_some();
        if was_void && (!is_misdated || found.document.is_misdated()) {
            if enqueue.is_some() {
                self.add_missing_job(view, enqueue, &address, &found)?;
            }
            return Ok(found);
        }
        self.want_counter(view, &address.place);
        let record = view.require::<DocumentRecord>(&self.record_key(kind::DOCUMENT, &address))?;
        self.check_day_open(view, &address.place, record.day)?;
        let mut opened = self.open(view, &address.place)?;

        let first = Voided {
            reason,
            at_ms: view.now(),
            is_misdated,
        };
        let voided = found.document.voided.get_or_insert(first);
        voided.is_misdated = is_misdated;
        let voided = voided.clone();
        if !was_void {
            self.link_void(view, &mut found)?;
        }
        let (hit, void) = self.stored_records(view, &address)?;
        let earlier = jobs_of(&hit, void.as_ref())?;
        let mut job = self.add_job(view, enqueue, (&address, &found.document), &earlier)?;
        if !was_void {
            view.put(
                self.record_key(kind::VOID, &address),
                Void {
                    voided,
                    job: job.take(),
                },
            );
            self.save_link(view, &address, &found.document)?;
        }
        self.trail_void(view, &address, !was_void)?;
        if is_misdated {
            opened.mark_misdated(view, address.number, job)?;
            opened.discount(view, &record)?;
        }
        noting::void(view, &self.record_key(kind::VOID, &address))?;
        opened.save_revised(view)?;
        Ok(found)
    }

    /// Adds the job of a void that has never had one. The void's record keeps the id for good.
    fn add_missing_job(
        &self,
        view: &mut View,
        enqueue: Option<&Enqueue>,
        address: &Address,
        found: &Found,
    ) -> Ruling<()> {
        let (hit, Some(void)) = self.stored_records(view, address)? else {
            return Ok(());
        };
        let record = void.read::<Void>()?;
        if record.job.is_some() || Misdating::of(&void)?.job.is_some() {
            return Ok(());
        }
        let earlier = jobs_of(&hit, Some(&void))?;
        let job = self.add_job(view, enqueue, (address, &found.document), &earlier)?;
        let voided = record.voided.clone();
        view.put(void.key, Void { voided, job });
        // A prune that has already picked the document must read its jobs again.
        self.open(view, &address.place)?.save_revised(view)
    }
}
