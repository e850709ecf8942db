//! Issuing: the counter, the document and its job go into one commit.

use std::rc::Rc;

use super::calendar::Day;
use super::chain::{Composer, fetch_link_values};
use super::counter::Ledger;
use super::date::Date;
use super::dates_seen::Stretch;
use super::definition::Intent;
use super::key_value::describe;
use super::ranges::Balance;
use super::series::{Place, Series, When};
use super::span_log::Span;
use super::stored::{Address, DocumentRecord, Found, JobId};
use super::token::FIRST_SHORT_YEAR;
use super::typed::quote;
use crate::engine::feature::Feature;
use crate::engine::key::kind;
use crate::engine::limits::TEXT_LENGTH;
use crate::engine::locale::Locale;
use crate::engine::queue::{self, Delay, NewJob, Payload, Spec};
use crate::engine::{Code, Error, Opaque, Part, Ruling, View, halt, header};

#[derive(Clone, Default)]
pub struct Issue {
    pub key: Vec<Part>,
    pub date: Option<Date>,
    /// From [`Series::reference`].
    pub reference: Option<String>,
    pub data: Option<Opaque>,
    /// In place of `data`.
    pub compose: Option<Composer>,
    pub enqueue: Option<Enqueue>,
}

#[derive(Clone)]
pub struct Enqueue {
    pub queue: Spec,
    pub priority: i64,
    pub delay: Delay,
    pub group: Option<Rc<str>>,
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

impl Series {
    pub fn issue(&self, view: &mut View, call: &Issue) -> Ruling<Issued> {
        let ref_key = call
            .reference
            .as_ref()
            .map(|reference| self.ref_key(reference));
        if let Some(key) = &ref_key {
            view.want(key);
        }
        if let Some(enqueue) = &call.enqueue {
            enqueue.queue.want(view);
        }
        let when = When {
            date: call.date,
            label: None,
        };
        let (place, day) = self.place(view, &call.key, &when, Intent::Write)?;
        self.check_chain(view)?;
        self.want_tip(view, &call.key);
        if let Some(key) = &ref_key {
            self.want_counter(view, &place);
            if let Some(address) = view.get::<Address>(key)? {
                return self.replay(view, call, &address);
            }
        }
        halt::check(view)?;
        let mut ledger = self.open(view, &place)?;
        let mut gaps = Vec::new();
        let before = Stretch::closed(&ledger.counter);
        let (number, text) = ledger.draw(view, day, &mut gaps)?;
        self.dates_seen
            .note_issue(view, &place, before, &ledger.counter);
        for gap in gaps {
            ledger.log().append(view, gap)?;
        }
        let balance = self
            .options
            .ranges
            .then(|| ledger.report_balance(view))
            .transpose()?;
        ledger.save(view)?;

        let address = Address { place, number };
        let mut record = DocumentRecord {
            text,
            day,
            issued_at_ms: view.now(),
            reference: call.reference.clone(),
            job: None,
            is_imported: false,
        };
        let mut found = Found {
            document: self.document_of(&address, &record),
            data: call.data.clone(),
        };
        self.complete(view, &mut found, call.compose.as_ref())?;
        record.job = add_job(view, self, call.enqueue.as_ref(), &found)?;
        let job_id = record.job.as_ref().map(|job| job.id);
        view.insert(
            self.record_key(kind::DOCUMENT, &address),
            record,
            found.data.clone(),
        );
        self.save_link(view, &address, &found.document)?;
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

    /// The number and the text that `issue` would give, or its error. Writes nothing.
    pub fn peek(&self, view: &mut View, key: &[Part], date: Option<Date>) -> Ruling<(i64, String)> {
        let (place, day) = self.place(view, key, &When { date, label: None }, Intent::Read)?;
        self.open(view, &place)?.draw(view, day, &mut Vec::new())
    }

    fn print(
        &self,
        place: &Place,
        day: Day,
        number: i64,
        locale: &dyn Locale,
    ) -> Result<String, Error> {
        let text = self.format.print(&place.key, day, number);
        let limit = self
            .options
            .max_length
            .unwrap_or(i64::MAX)
            .min(TEXT_LENGTH as i64);
        if text.chars().count() as i64 > limit {
            let message = format!(
                "The text {} is longer than {limit} characters.",
                quote(&text)
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        self.check_reading(&text, place, day, number, locale)?;
        Ok(text)
    }

    /// Refuses a text that does not read back as the document that it was printed for.
    pub(super) fn check_reading(
        &self,
        text: &str,
        place: &Place,
        day: Day,
        number: i64,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let format = &self.format;
        let parsed = format.parse(text, locale).filter(|parsed| {
            parsed.number == number && parsed.signature == format.signature(&place.key, locale)
        });
        let cause = match parsed {
            Some(parsed) if parsed.date.fits(day, format.fiscal_start) => return Ok(()),
            Some(_) => format!(
                "date {day} is outside {FIRST_SHORT_YEAR} to {}, which is what a two-digit year means",
                FIRST_SHORT_YEAR + 99
            ),
            None => format!(
                "key {} runs into what follows or precedes it. Give its field a width or a separator in format",
                describe(&place.key)
            ),
        };
        Err(Error::invalid(format!(
            "The text {} could be another document's, because the {cause}.",
            quote(text)
        )))
    }

    fn replay(&self, view: &mut View, call: &Issue, address: &Address) -> Ruling<Issued> {
        let fate = if address.place.key != call.key {
            "has another key"
        } else if let Some((mut found, _)) = self.read(view, address)? {
            fetch_link_values(view, &mut [&mut found].into_iter())?;
            return Ok(Issued {
                found,
                replayed: true,
                job_id: None,
                balance: None,
            });
        } else {
            "has been pruned"
        };
        let message = format!(
            "ref {} belongs to number {} of the {}, which {fate}.",
            quote(call.reference.as_deref().unwrap_or_default()),
            address.number,
            self.describe(&address.place)
        );
        Err(Error::new(Code::Conflict, message).into())
    }
}

impl Ledger<'_> {
    /// Moves the counter on in memory, and adds to `gaps` what it passes over.
    fn draw(&mut self, view: &mut View, day: Day, gaps: &mut Vec<Span>) -> Ruling<(i64, String)> {
        let (series, place) = (self.series, self.place);
        let refuse = |code, cause: String| {
            Error::new(code, format!("The {} {cause}.", series.describe(place)))
        };
        if let Some(latest) = self.counter.latest
            && series.options.chronological
            && day < latest
        {
            let cause = format!("is chronological and has reached {latest}, so it refuses {day}");
            return Err(refuse(Code::OutOfOrder, cause).into());
        }
        let number = match series.options.ranges {
            true => self.counter.take_granted(series.clock(view)?, gaps),
            false => Some(self.counter.through + 1),
        };
        let number = match number {
            Some(number) if number <= series.max() => number,
            Some(_) => {
                return Err(refuse(
                    Code::Exhausted,
                    format!("has reached its max of {}", series.max()),
                )
                .into());
            }
            None => {
                return Err(refuse(Code::Exhausted, "has no granted numbers left".into()).into());
            }
        };
        self.counter.note(number, day);
        Ok((number, series.print(place, day, number, view.locale())?))
    }
}

/// Adds a job whose payload is the document as it now stands.
pub(super) fn add_job(
    view: &mut View,
    series: &Series,
    enqueue: Option<&Enqueue>,
    found: &Found,
) -> Ruling<Option<JobId>> {
    let Some(enqueue) = enqueue else {
        return Ok(None);
    };
    let document = &found.document;
    if !document.fits_first_format() {
        header::use_feature(view, Feature::FULL_PAYLOAD)?;
    }
    let own_group = || format!("{}/{}", document.series, document.text).into();
    let job = NewJob {
        payload: Rc::new(Payload {
            document: Some(document.clone()),
        }),
        value: series.job_value(found),
        priority: enqueue.priority,
        delay: enqueue.delay,
        group: Some(enqueue.group.clone().unwrap_or_else(own_group)),
        ..NewJob::default()
    };
    let added = queue::add(view, &enqueue.queue, &[job])?;
    Ok(added.first().map(|added| JobId {
        queue: enqueue.queue.name.to_string(),
        id: added.id,
    }))
}
