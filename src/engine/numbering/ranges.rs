//! Granted ranges, which let many devices share one series offline, and the requests for them.

use super::calendar::Day;
use super::counter::{Counter, Ledger};
use super::date::Date;
use super::definition::Access;
use super::key_value::{check_number, named};
use super::series::{Place, Series, When};
use super::span_log::{Cause, Span};
use super::typed::quote;
use crate::engine::codec::codec;
use crate::engine::limits::RANGES_HELD;
use crate::engine::notice::Notice;
use crate::engine::{Code, Error, Part, Step, Tx};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub from: i64,
    pub to: i64,
    /// A calendar day is the last on which the range serves.
    pub expires: Option<Date>,
}

codec! { struct Range { from, to, expires } }

/// Stored before it is sent, so that a retry from any tab repeats it and no range leaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub id: String,
    pub size: i64,
}

codec! { struct Request { id, size } }

/// The part of a counter that concerns ranges.
#[derive(Clone, Default)]
pub(super) struct Grants {
    /// The numbers not yet issued, lowest first.
    pub held: Vec<Range>,
    /// Numbers up to this one lie below `start` or were advanced past.
    pub floor: i64,
    /// A range above this one overlaps none, which spares reading the log.
    pub highest: i64,
    pub latest_size: i64,
    pub request: Option<Request>,
}

codec! { struct Grants { held, floor, highest, latest_size, request } }

/// What one counter's ranges still hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stock {
    pub place: Place,
    pub remaining: i64,
    /// Numbers are low, and more may be had below `max`.
    pub wants_more: bool,
    pub today: Day,
}

/// The present, in both forms in which a range can expire.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    now_ms: i64,
    today: Day,
}

/// Unless a source says otherwise, numbers are low below half of a range, rounded up.
pub fn usual_refill_below(size: i64) -> i64 {
    size - size / 2
}

impl Series {
    pub fn grant(&self, tx: &mut Tx, key: &[Part], range: Range, when: &When) -> Step<()> {
        let place = self.ranged_place(tx, key, when, Access::Write)?;
        let mut ledger = self.open(tx, &place)?;
        match ledger.accept(tx, range)? {
            true => ledger.save(tx),
            false => Ok(()),
        }
    }

    pub fn stock(&self, tx: &mut Tx, key: &[Part], when: &When) -> Step<Stock> {
        let place = self.ranged_place(tx, key, when, Access::Read)?;
        self.open(tx, &place)?.stock(tx)
    }

    /// The request to send, which is the unanswered one if there is one. `None` if numbers are not low.
    pub fn begin_refill(&self, tx: &mut Tx, place: &Place, size: i64) -> Step<Option<Request>> {
        self.admit(tx, Access::Write)?;
        let mut ledger = self.open(tx, place)?;
        if !ledger.stock(tx)?.wants_more {
            return Ok(None);
        }
        if let Some(request) = &ledger.counter.grants.request {
            return Ok(Some(request.clone()));
        }
        let id = format!("{:016x}{:016x}", tx.random(), tx.random());
        let request = Request { id, size };
        ledger.counter.grants.request = Some(request.clone());
        ledger.save(tx)?;
        Ok(Some(request))
    }

    /// Takes the answer to a request, in the period that the request was for.
    pub fn finish_refill(
        &self,
        tx: &mut Tx,
        place: &Place,
        request: &Request,
        range: Range,
    ) -> Step<Stock> {
        self.zone(tx)?;
        let mut ledger = self.open(tx, place)?;
        let is_new = ledger.accept(tx, range)?;
        // Taking it would leave numbers low, and the next request would follow with no pause.
        if is_new && range.has_expired(self.clock(tx)?) {
            return Err(ledger
                .refuse(range, "has already expired by this device's clock")
                .into());
        }
        let is_awaited = ledger
            .counter
            .grants
            .request
            .take_if(|awaited| awaited == request)
            .is_some();
        if is_awaited && !is_new {
            return Err(ledger
                .refuse(range, "was granted before, under another requestId")
                .into());
        }
        let stock = ledger.stock(tx)?;
        if is_new {
            ledger.save(tx)?;
        }
        Ok(stock)
    }

    /// Forgets a request whose answer was refused, since a repeat would get the same answer.
    pub fn abandon_refill(&self, tx: &mut Tx, place: &Place, request: &Request) -> Step<()> {
        let mut ledger = self.open(tx, place)?;
        match ledger
            .counter
            .grants
            .request
            .take_if(|awaited| awaited == request)
        {
            Some(_) => ledger.save(tx),
            None => Ok(()),
        }
    }

    /// The labels of the periods that begin within `days` of today.
    pub fn labels_ahead(&self, today: Day, days: i32) -> Vec<String> {
        let mut labels = Vec::new();
        let mut previous = self.label_of(today);
        for ahead in 1..=days.min(Day::LAST.since(today)) {
            let label = self.label_of(today.plus(ahead));
            if label != previous {
                labels.push(label.clone());
                previous = label;
            }
        }
        labels
    }

    pub(super) fn clock(&self, tx: &mut Tx) -> Step<Clock> {
        Ok(Clock {
            now_ms: tx.now(),
            today: self.today(tx)?,
        })
    }

    fn ranged_place(&self, tx: &mut Tx, key: &[Part], when: &When, access: Access) -> Step<Place> {
        if !self.options.ranges {
            let message = format!(
                "The series {} was defined without ranges.",
                quote(&self.name)
            );
            return Err(Error::invalid(message).into());
        }
        Ok(self.place(tx, key, when, access)?.0)
    }
}

impl Ledger<'_> {
    /// Gives the stock, and tells listeners if it is low.
    pub fn report_stock(&self, tx: &mut Tx) -> Step<Stock> {
        let stock = self.stock(tx)?;
        if stock.remaining < self.threshold() {
            tx.notify(Notice::RangeLow {
                name: self.series.name.clone(),
                key: named(&self.series.options.by, &self.place.key),
                remaining: stock.remaining,
            });
        }
        Ok(stock)
    }

    fn stock(&self, tx: &mut Tx) -> Step<Stock> {
        let (clock, max) = (self.series.clock(tx)?, self.series.max());
        let grants = &self.counter.grants;
        let mut remaining: i64 = 0;
        for range in grants.held.iter().filter(|range| !range.has_expired(clock)) {
            remaining = remaining.saturating_add((range.to.min(max) - range.from + 1).max(0));
        }
        let wants_more = remaining < self.threshold() && grants.highest < max;
        Ok(Stock {
            place: self.place.clone(),
            remaining,
            wants_more,
            today: clock.today,
        })
    }

    fn threshold(&self) -> i64 {
        let size = self.counter.grants.latest_size;
        self.series
            .refill_below
            .unwrap_or(usual_refill_below(size))
            .max(1)
    }

    /// False for an exact repeat.
    fn accept(&mut self, tx: &mut Tx, range: Range) -> Step<bool> {
        range.check()?;
        let Range { from, to, .. } = range;
        if from <= self.counter.grants.highest {
            let spans = self.log().within(tx, from, to)?;
            if let Some(earlier) = spans.iter().find(|span| span.cause == Cause::Granted) {
                if (earlier.from, earlier.to) == (from, to) {
                    return Ok(false);
                }
                let cause = format!(
                    "overlaps the earlier range {} to {}",
                    earlier.from, earlier.to
                );
                return Err(self.refuse(range, &cause).into());
            }
        }
        // An answer that arrives late may lie in a gap that issuing has already passed over.
        let is_free = from > self.counter.grants.floor
            && (from > self.counter.through
                || self.log().carve(tx, from, to, &mut 0)? == Some(Cause::Elsewhere));
        if !is_free {
            let cause = "holds numbers that lie below start, or were advanced past or imported";
            return Err(self.refuse(range, cause).into());
        }
        self.counter.grants.hold(range);
        let mut gaps = Vec::new();
        self.counter.drop_expired(self.series.clock(tx)?, &mut gaps);
        gaps.push(Span::new(from, to, Cause::Granted));
        for span in gaps {
            self.log().append(tx, span)?;
        }
        if self.counter.grants.held.len() > RANGES_HELD {
            let message = format!("A counter holds at most {RANGES_HELD} unused ranges.");
            return Err(Error::new(Code::LimitExceeded, message).into());
        }
        Ok(true)
    }

    fn refuse(&self, range: Range, cause: &str) -> Error {
        let counter = self.series.describe(self.place);
        let message = format!(
            "The range {} to {} for the {counter} {cause}.",
            range.from, range.to
        );
        Error::new(Code::Conflict, message)
    }
}

impl Grants {
    fn hold(&mut self, range: Range) {
        let lower = self
            .held
            .iter()
            .take_while(|held| held.from < range.from)
            .count();
        self.held.insert(lower, range);
        self.highest = self.highest.max(range.to);
        self.latest_size = range.to - range.from + 1;
    }
}

impl Counter {
    /// Takes the lowest granted number, and adds to `gaps` what lies before it.
    pub fn take_granted(&mut self, clock: Clock, gaps: &mut Vec<Span>) -> Option<i64> {
        self.drop_expired(clock, gaps);
        let number = self.grants.held.first()?.from;
        self.pass(number, number, gaps);
        Some(number)
    }

    /// Drops the expired ranges that lie below every unexpired one.
    pub fn drop_expired(&mut self, clock: Clock, gaps: &mut Vec<Span>) {
        while let Some(&range) = self
            .grants
            .held
            .first()
            .filter(|range| range.has_expired(clock))
        {
            self.pass(range.from, range.to, gaps);
            gaps.push(Span::new(range.from, range.to, Cause::Expired));
        }
    }

    /// Moves the counter past the lowest held numbers, `from..=to`.
    fn pass(&mut self, from: i64, to: i64, gaps: &mut Vec<Span>) {
        if from > self.through + 1 {
            gaps.push(Span::new(self.through + 1, from - 1, Cause::Elsewhere));
        }
        self.through = self.through.max(to);
        self.drop_held(0, to);
    }
}

impl Range {
    pub fn check(&self) -> Result<(), Error> {
        check_number("range.from", self.from, 0)?;
        check_number("range.to", self.to, self.from)
    }

    fn has_expired(&self, clock: Clock) -> bool {
        match self.expires {
            Some(Date::Instant(instant_ms)) => clock.now_ms >= instant_ms,
            Some(Date::Day(day)) => clock.today > day,
            None => false,
        }
    }
}
