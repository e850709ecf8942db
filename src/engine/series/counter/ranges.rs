//! Granted ranges, which let many devices share one series offline, and the requests for them.

use super::span_log::{Cause, Span};
use super::state::{Counter, OpenCounter};
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::{check_number, named};
use crate::engine::limits::RANGES_HELD;
use crate::engine::series::definition::{Place, Series, When};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::sync::{noting, tie};
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Part, Ruling, View};

/// A run of numbers, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub from: i64,
    pub to: i64,
    /// The instant at which the range stops serving, or the last day on which it serves.
    pub expires: Option<Date>,
}

codec! { struct Range { from, to, expires } }

/// A request for a range. It is stored before it is sent, so that a retry from any tab repeats it and
/// no range leaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeRequest {
    pub id: String,
    pub size: i64,
}

codec! { struct RangeRequest { id, size } }

/// The part of a counter that concerns ranges.
#[derive(Clone, Default)]
pub(crate) struct Grants {
    /// The numbers not yet issued, lowest first.
    pub held: Vec<Range>,
    /// Numbers up to this one lie below `start` or were advanced past.
    pub floor: i64,
    /// The highest number ever granted. A new range above it cannot overlap, so the log need not be
    /// read.
    pub highest: i64,
    pub latest_size: i64,
    pub request: Option<RangeRequest>,
}

codec! { struct Grants { held, floor, highest, latest_size, request } }

/// What one counter's ranges still hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Balance {
    pub place: Place,
    pub remaining: i64,
    /// Whether few numbers are left, and more can still be granted below `max`.
    pub wants_more: bool,
    pub today: Day,
}

/// The present, in both forms in which a range can expire.
#[derive(Clone, Copy)]
pub(crate) struct Present {
    now_ms: i64,
    today: Day,
}

/// The default `refillBelow`: half of a range's size, rounded up.
pub fn usual_refill_below(size: i64) -> i64 {
    size - size / 2
}

impl Series {
    pub fn grant(&self, view: &mut View, key: &[Part], range: Range, when: &When) -> Ruling<()> {
        let place = self.ranged_place(view, key, when, Intent::Write)?;
        let mut opened = self.open(view, &place)?;
        match opened.accept(view, range)? {
            true => opened.save(view),
            false => Ok(()),
        }
    }

    pub fn balance(&self, view: &mut View, key: &[Part], when: &When) -> Ruling<Balance> {
        let place = self.ranged_place(view, key, when, Intent::Read)?;
        self.open(view, &place)?.balance(view)
    }

    /// The request to send, which is the unanswered one if there is one. `None` if numbers are not low.
    pub fn begin_refill(
        &self,
        view: &mut View,
        place: &Place,
        size: i64,
    ) -> Ruling<Option<RangeRequest>> {
        self.admit(view, Intent::Write)?;
        let mut opened = self.open(view, place)?;
        if !opened.balance(view)?.wants_more {
            return Ok(None);
        }
        if let Some(request) = &opened.counter.grants.request {
            return Ok(Some(request.clone()));
        }
        let id = format!("{:016x}{:016x}", view.random(), view.random());
        let request = RangeRequest { id, size };
        opened.counter.grants.request = Some(request.clone());
        opened.save(view)?;
        Ok(Some(request))
    }

    /// Takes the answer to a request, in the period that the request was for.
    pub fn finish_refill(
        &self,
        view: &mut View,
        place: &Place,
        request: &RangeRequest,
        range: Range,
    ) -> Ruling<Balance> {
        self.zone(view)?;
        let mut opened = self.open(view, place)?;
        // A tied store drops its request when it turns out to be a copy. The original has sent the same
        // request, and gets the same range.
        if opened.counter.grants.request.as_ref() != Some(request) && tie::get(view)?.is_some() {
            return opened.balance(view);
        }
        let is_new = opened.accept(view, range)?;
        // Refuse an expired range. Accepting it would leave the counter low on numbers, and the next
        // request would be sent at once.
        if is_new && range.has_expired(self.present(view)?) {
            return Err(opened
                .refuse(range, "has already expired by this device's clock")
                .into());
        }
        let is_awaited = opened
            .counter
            .grants
            .request
            .take_if(|awaited| awaited == request)
            .is_some();
        if is_awaited && !is_new {
            return Err(opened
                .refuse(range, "was granted before, under another requestId")
                .into());
        }
        let balance = opened.balance(view)?;
        if is_new {
            opened.save(view)?;
        }
        Ok(balance)
    }

    /// Forgets a request whose answer was refused, since a repeat would get the same answer.
    pub fn abandon_refill(
        &self,
        view: &mut View,
        place: &Place,
        request: &RangeRequest,
    ) -> Ruling<()> {
        let mut opened = self.open(view, place)?;
        match opened
            .counter
            .grants
            .request
            .take_if(|awaited| awaited == request)
        {
            Some(_) => opened.save(view),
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

    pub(crate) fn present(&self, view: &mut View) -> Ruling<Present> {
        Ok(Present {
            now_ms: view.now(),
            today: self.today(view)?,
        })
    }

    fn ranged_place(
        &self,
        view: &mut View,
        key: &[Part],
        when: &When,
        intent: Intent,
    ) -> Ruling<Place> {
        if !self.options.ranges {
            return Err(Error::invalid(format!(
                "The series {} was defined without ranges.",
                quote(&self.name)
            ))
            .into());
        }
        Ok(self.own_place(view, key, when, intent)?.0)
    }
}

impl OpenCounter<'_> {
    /// Gives the balance, and tells listeners if it is low.
    pub fn report_balance(&self, view: &mut View) -> Ruling<Balance> {
        let balance = self.balance(view)?;
        if balance.remaining < self.threshold() {
            view.notify(Notice::RangeLow {
                name: self.series.name.clone(),
                key: named(&self.series.options.by, &self.place.key),
                remaining: balance.remaining,
            });
        }
        Ok(balance)
    }

    fn balance(&self, view: &mut View) -> Ruling<Balance> {
        let (present, max) = (self.series.present(view)?, self.series.max());
        let grants = &self.counter.grants;
        let mut remaining: i64 = 0;
        for range in grants
            .held
            .iter()
            .filter(|range| !range.has_expired(present))
        {
            remaining = remaining.saturating_add((range.to.min(max) - range.from + 1).max(0));
        }
        let wants_more = remaining < self.threshold() && grants.highest < max;
        Ok(Balance {
            place: self.place.clone(),
            remaining,
            wants_more,
            today: present.today,
        })
    }

    fn threshold(&self) -> i64 {
        let size = self.counter.grants.latest_size;
        self.series
            .refill_below
            .unwrap_or(usual_refill_below(size))
            .max(1)
    }

    /// Adds a range to those that the counter holds. Gives false if that very range was granted
    /// before.
    fn accept(&mut self, view: &mut View, range: Range) -> Ruling<bool> {
        range.check()?;
        let Range { from, to, .. } = range;
        if from <= self.counter.grants.highest {
            let spans = self.log().within(view, from, to)?;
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
                || self.log().carve(view, from, to, &mut 0)? == Some(Cause::Elsewhere));
        if !is_free {
            let cause = "holds numbers that lie below start, or were advanced past or imported";
            return Err(self.refuse(range, cause).into());
        }
        self.counter.grants.hold(range);
        noting::grant(view, self.series.stem(kind::SERIES, self.place), to)?;
        let mut gaps = Vec::new();
        self.counter
            .drop_expired(self.series.present(view)?, &mut gaps);
        gaps.push(Span::new(from, to, Cause::Granted));
        for span in gaps {
            self.log().append(view, span)?;
        }
        if self.counter.grants.held.len() > RANGES_HELD {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("A counter holds at most {RANGES_HELD} unused ranges."),
            )
            .into());
        }
        Ok(true)
    }

    fn refuse(&self, range: Range, cause: &str) -> Error {
        let counter = self.series.describe(self.place);
        Error::new(
            Code::Conflict,
            format!(
                "The range {} to {} for the {counter} {cause}.",
                range.from, range.to
            ),
        )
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
    pub fn take_granted(&mut self, present: Present, gaps: &mut Vec<Span>) -> Option<i64> {
        self.drop_expired(present, gaps);
        let number = self.grants.held.first()?.from;
        self.pass(number, number, gaps);
        Some(number)
    }

    /// Drops the expired ranges that lie below every unexpired one.
    pub fn drop_expired(&mut self, present: Present, gaps: &mut Vec<Span>) {
        while let Some(&range) = self
            .grants
            .held
            .first()
            .filter(|range| range.has_expired(present))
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

    fn has_expired(&self, present: Present) -> bool {
        match self.expires {
            Some(Date::Instant(instant_ms) | Date::Object(instant_ms)) => {
                present.now_ms >= instant_ms
            }
            Some(Date::Day(day)) => present.today > day,
            None => false,
        }
    }
}
