//! Issuing: the counter, the document and its job go into one commit.

use std::rc::Rc;

use super::calendar::Day;
use super::counter::Ledger;
use super::date::Date;
use super::dates_seen::Stretch;
use super::definition::Access;
use super::key_value::describe;
use super::ranges::Stock;
use super::series::{Place, Series, When};
use super::span_log::Span;
use super::stored::{Address, Counterfoil, Found, JobId};
use super::token::FIRST_SHORT_YEAR;
use super::typed::quote;
use crate::engine::key::kind;
use crate::engine::limits::TEXT_LENGTH;
use crate::engine::locale::Locale;
use crate::engine::queue::{self, Delay, NewJob, Payload, Spec};
use crate::engine::{Code, Error, Opaque, Part, Step, Tx};

#[derive(Clone, Default)]
pub struct Issue {
    pub key: Vec<Part>,
    pub date: Option<Date>,
    /// From [`Series::reference`].
    pub reference: Option<String>,
    pub data: Option<Opaque>,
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
    pub stock: Option<Stock>,
}

impl Series {
    pub fn issue(&self, tx: &mut Tx, call: &Issue) -> Step<Issued> {
        let ref_key = call
            .reference
            .as_ref()
            .map(|reference| self.ref_key(reference));
        if let Some(key) = &ref_key {
            tx.want(key);
        }
        if let Some(enqueue) = &call.enqueue {
            enqueue.queue.want(tx);
        }
        let when = When {
            date: call.date,
            label: None,
        };
        let (place, day) = self.place(tx, &call.key, &when, Access::Write)?;
        if let Some(key) = &ref_key {
            self.want_counter(tx, &place);
            if let Some(address) = tx.get::<Address>(key)? {
                return self.replay(tx, call, &address);
            }
        }
        let mut ledger = self.open(tx, &place)?;
        let mut gaps = Vec::new();
        let before = Stretch::closed(&ledger.counter);
        let (number, text) = ledger.draw(tx, day, &mut gaps)?;
        self.dates_seen
            .note_issue(tx, &place, before, &ledger.counter);
        for gap in gaps {
            ledger.log().append(tx, gap)?;
        }
        let stock = self
            .options
            .ranges
            .then(|| ledger.report_stock(tx))
            .transpose()?;
        ledger.save(tx)?;

        let address = Address { place, number };
        let mut record = Counterfoil {
            text,
            day,
            issued_at_ms: tx.now(),
            reference: call.reference.clone(),
            job: None,
            is_imported: false,
        };
        let found = Found {
            document: self.view(&address, &record, None),
            data: call.data.clone(),
        };
        record.job = add_job(tx, call.enqueue.as_ref(), &found)?;
        let job_id = record.job.as_ref().map(|job| job.id);
        tx.insert(
            self.record_key(kind::DOCUMENT, &address),
            record,
            call.data.clone(),
        );
        if let Some(key) = ref_key {
            tx.put(key, address);
        }
        Ok(Issued {
            found,
            replayed: false,
            job_id,
            stock,
        })
    }

    /// The number and the text that `issue` would give, or its error. Writes nothing.
    pub fn peek(&self, tx: &mut Tx, key: &[Part], date: Option<Date>) -> Step<(i64, String)> {
        let (place, day) = self.place(tx, key, &When { date, label: None }, Access::Read)?;
        self.open(tx, &place)?.draw(tx, day, &mut Vec::new())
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

    fn replay(&self, tx: &mut Tx, call: &Issue, address: &Address) -> Step<Issued> {
        let fate = if address.place.key != call.key {
            "has another key"
        } else if let Some((found, _)) = self.read(tx, address)? {
            return Ok(Issued {
                found,
                replayed: true,
                job_id: None,
                stock: None,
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
    fn draw(&mut self, tx: &mut Tx, day: Day, gaps: &mut Vec<Span>) -> Step<(i64, String)> {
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
            true => self.counter.take_granted(series.clock(tx)?, gaps),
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
        Ok((number, series.print(place, day, number, tx.locale())?))
    }
}

/// Adds a job whose payload is the document as it now stands.
pub(super) fn add_job(
    tx: &mut Tx,
    enqueue: Option<&Enqueue>,
    found: &Found,
) -> Step<Option<JobId>> {
    let Some(enqueue) = enqueue else {
        return Ok(None);
    };
    let document = &found.document;
    let own_group = || format!("{}/{}", document.series, document.text).into();
    let job = NewJob {
        payload: Rc::new(Payload {
            document: Some(document.clone()),
        }),
        value: found.data.clone(),
        priority: enqueue.priority,
        delay: enqueue.delay,
        group: Some(enqueue.group.clone().unwrap_or_else(own_group)),
        ..NewJob::default()
    };
    let added = queue::add(tx, &enqueue.queue, &[job])?;
    Ok(added.first().map(|added| JobId {
        queue: enqueue.queue.name.to_string(),
        id: added.id,
    }))
}
