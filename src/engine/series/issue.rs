//! Issuing: the counter, the document and its job go into one commit.

use super::counter::ranges::Balance;
use super::definition::{Series, When};
use super::enqueue::Enqueue;
use super::format::extras::ExtrasSource;
use super::query::dates_seen::DatedStretch;
use super::records::{Address, DocumentRecord, Found};
use super::repeats::SameData;
use crate::engine::chain::Composer;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::table;
use crate::engine::document::Personal;
use crate::engine::store::kind;
use crate::engine::time::date::Date;
use crate::engine::{Opaque, Part, Ruling, View, halt};

#[derive(Clone, Default)]
pub struct Issue {
    pub key: Vec<Part>,
    pub date: Option<Date>,
    /// A ref, as [`Series::reference`] gives it.
    pub reference: Option<String>,
    pub data: Option<Opaque>,
    /// The personal part. `erase` removes it and keeps `data`, and no chain link includes it.
    pub personal: Option<Opaque>,
    /// Compares data, to tell a true repeat from a different document that reuses `reference`.
    pub same_data: SameData,
    /// Builds the data from the final number, in place of `data`.
    pub compose: Option<Composer>,
    pub enqueue: Option<Enqueue>,
    pub extras: Option<ExtrasSource>,
    /// A person has confirmed the date, so neither the clock guard nor `maxDaysAhead` applies.
    pub is_date_confirmed: bool,
}

#[derive(Clone, Debug)]
pub struct Issued {
    pub found: Found,
    pub replayed: bool,
    /// The job that this call added.
    pub job_id: Option<i64>,
    /// What the counter's ranges now hold.
    pub balance: Option<Balance>,
}

impl Issue {
    pub fn when(&self) -> When {
        When {
            date: self.date,
            label: None,
        }
    }
}

impl Series {
    pub fn issue(&self, view: &mut View, call: &Issue) -> Ruling<Issued> {
        let ref_key = call
            .reference
            .as_ref()
            .map(|reference| self.ref_key(reference));
        if let Some(key) = &ref_key {
            view.want_unlikely(key);
        }
        if let Some(enqueue) = &call.enqueue {
            enqueue.queue.want(view);
            if let Some(group) = &enqueue.group {
                enqueue.queue.want_group(view, group);
            }
        }
        let (place, day) = self.place_of_issue(view, call)?;
        self.check_chain(view)?;
        self.want_tip(view, &place.key);
        if let Some(key) = &ref_key {
            self.want_counter(view, &place);
            if let Some(address) = view.get::<Address>(key)? {
                return Ok(Issued {
                    found: self.replay(view, call, &address)?,
                    replayed: true,
                    job_id: None,
                    balance: None,
                });
            }
        }
        table::rehearse_once(view, &self.stem(kind::SERIES, &place))?;
        halt::check(view)?;
        let mut opened = self.open(view, &place)?;
        let mut gaps = Vec::new();
        let before = DatedStretch::closed(&opened.counter);
        let document = opened.draw(view, call, day, Intent::Write, &mut gaps)?;
        self.dates_seen
            .note_issue(view, &place, before, &opened.counter);
        for gap in gaps {
            opened.log().append(view, gap)?;
        }
        let balance = self
            .options
            .ranges
            .then(|| opened.report_balance(view))
            .transpose()?;
        opened.save(view)?;

        let address = Address {
            place,
            number: document.number,
        };
        let mut record = DocumentRecord {
            text: document.text.clone(),
            day,
            issued_at_ms: view.now(),
            reference: call.reference.clone(),
            job: None,
            is_imported: false,
        };
        let mut found = Found {
            document,
            data: call.data.clone(),
            personal: Personal::of(call.personal.clone()),
        };
        let completed = self.compose_and_link(view, &mut found, call.compose.as_ref());
        // A rehearsal cannot ask the app, so it ignores a stop here and goes on to find which records
        // the job will need.
        if !view.is_rehearsal() {
            completed?;
        }
        record.job = self.add_job(
            view,
            call.enqueue.as_ref(),
            (&address, &found.document),
            &[],
        )?;
        let job_id = record.job.as_ref().map(|job| job.id);
        self.insert(
            view,
            &address,
            record,
            &found.document.extras,
            (found.data.clone(), &found.personal),
        )?;
        self.save_link(view, &address, &found.document)?;
        self.trail_issue(view, &address)?;
        if let Some(key) = ref_key {
            view.put(key, address);
        }
        Ok(Issued {
            found,
            replayed: false,
            job_id,
            balance,
        })
    }
}
