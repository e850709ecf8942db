//! The clock guard, which refuses a date that the device's clock gives when that clock has jumped.
//!
//! The header keeps the latest reading of the clock that the guard accepted. Every transaction reads
//! the header anyway, and the reading is rewritten only on a new day, so a sale pays nothing for it.
//! The reading is a moment, which each series turns into a day of its own zone.

use std::collections::BinaryHeap;
use std::iter;

use super::counter::state::Counter;
use super::definition::Series;
use super::misdating::Misdating;
use super::records::{DocumentRecord, number_of};
use super::server_time::{Comparison, note_clock_used};
use crate::engine::counters::definition::Intent;
use crate::engine::counters::table;
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::store::kind;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Key, Part, Ruling, View};

/// A clock that is set right, or that travels west, may go back over one midnight.
const MOST_DAYS_BEHIND: i32 = 1;
/// Just under a year, so that a clock with the right day and the wrong year is caught.
const MOST_DAYS_AHEAD: i64 = 360;
/// A clock that has lost its battery starts again at a date before this year.
const FIRST_PLAUSIBLE_YEAR: i32 = 2020;
/// How many of the latest counters may each cost a round of reading, in a store with no reading.
const COUNTERS_TRIED: usize = 16;
const CONFIRM_IT: &str = "If a person finds it right, repeat the call with confirmDate";

/// The latest time that the clock guard accepted, kept as an addition to the header. If the header has
/// no reading, the guard uses the dates of the stored documents instead.
struct Reading {
    /// `None` until the clock first gives a date.
    latest_ms: Option<i64>,
}

codec! { struct Reading { latest_ms } }

/// Gives a store with no series an empty reading, which tells it apart from a store that an earlier
/// release filled with documents. Call this before a series is first defined.
pub(super) fn begin(view: &mut View) -> Ruling<()> {
    if reading(view)?.is_none() && definitions::get(view)?.all(Kind::Series).next().is_none() {
        save(view, Some(&Reading { latest_ms: None }))?;
    }
    Ok(())
}

/// Makes the guard count from `moment_ms`, which head office's clock vouches for.
pub(super) fn accept(view: &mut View, moment_ms: i64) -> Ruling<()> {
    let latest_ms = Some(moment_ms);
    save(view, Some(&Reading { latest_ms }))
}

impl Series {
    /// Guards a call that takes its day from the device's clock. A write remembers the clock.
    pub(super) fn check_clock(
        &self,
        view: &mut View,
        is_confirmed: bool,
        intent: Intent,
    ) -> Ruling<()> {
        if view.trusts_clock() {
            return Ok(());
        }
        if !is_confirmed {
            self.refuse_suspect_clock(view, CONFIRM_IT)?;
        }
        let (today, reading) = (self.today(view)?, reading(view)?);
        let accepted = self.day_read(view, reading.as_ref())?;
        // The reading moves back only when a person confirms the date. Otherwise a wrong clock could
        // creep back one day at a time.
        let has_moved = accepted < Some(today) || is_confirmed && accepted != Some(today);
        if intent == Intent::Read {
            return Ok(());
        }
        if has_moved {
            accept(view, view.now())?;
        }
        note_clock_used(view)
    }

    /// Checks the clock for an `advance` that gives neither a date nor a period. With a wrong clock,
    /// the call would move another period's counter, and the right counter would then issue the
    /// numbers that were meant to be skipped.
    pub(super) fn check_clock_for_period(&self, view: &mut View) -> Ruling<()> {
        match view.trusts_clock() || !self.timeline().has_periods() {
            true => Ok(()),
            false => self.refuse_suspect_clock(view, "Or give the period"),
        }
    }

    /// Guards `prune`, whose `before` is nearly always counted back from the clock.
    pub(super) fn check_clock_for_pruning(&self, view: &mut View) -> Ruling<()> {
        if view.trusts_clock() {
            return Ok(());
        }
        let reading = reading(view)?;
        let accepted = self.day_read(view, reading.as_ref())?;
        // An app that gives every date itself leaves the guard no reading, yet prunes by the clock.
        let latest = match accepted {
            Some(_) => accepted,
            None => self.latest_day_issued(view)?,
        };
        self.refuse_clock_far_from(view, latest, accepted, CONFIRM_IT)
    }

    /// Forgets the guard's reading if it lies on `day`, which a misdated void has shown to be wrong.
    pub(super) fn disown_clock(&self, view: &mut View, day: Day) -> Ruling<()> {
        let reading = reading(view)?;
        if self.day_read(view, reading.as_ref())? == Some(day) {
            save(view, None)?;
        }
        Ok(())
    }

    fn day_read(&self, view: &mut View, reading: Option<&Reading>) -> Ruling<Option<Day>> {
        let moment = reading.and_then(|reading| reading.latest_ms);
        (moment.map(|moment| self.stored_day_of(view, Date::Instant(moment)))).transpose()
    }

    fn refuse_suspect_clock(&self, view: &mut View, way_out: &str) -> Ruling<()> {
        let (today, reading) = (self.today(view)?, reading(view)?);
        let accepted = self.day_read(view, reading.as_ref())?;
        let latest = match reading {
            Some(_) => accepted,
            None => self.latest_day_of_documents(view, today)?,
        };
        self.refuse_clock_far_from(view, latest, accepted, way_out)
    }

    /// Refuses today's date if it is too far from `latest`. `accepted` is the day of the guard's
    /// reading. `latest` is the same day or, if there is no reading, a day taken from the documents.
    fn refuse_clock_far_from(
        &self,
        view: &mut View,
        latest: Option<Day>,
        accepted: Option<Day>,
        way_out: &str,
    ) -> Ruling<()> {
        let today = self.today(view)?;
        // A reading before `FIRST_PLAUSIBLE_YEAR` can only have been confirmed by a person, so the
        // guard does not ask about such a year again.
        let is_too_early = |day: Day| day.civil().year < FIRST_PLAUSIBLE_YEAR;
        let is_reset = is_too_early(today) && !accepted.is_some_and(is_too_early);
        let most_ahead = self
            .options
            .max_days_ahead
            .unwrap_or(i64::MAX)
            .min(MOST_DAYS_AHEAD);
        let mut other_cause = String::new();
        let dispute =
            Comparison::get(view)?.filter(|it| !it.is_overruled && it.disputes(view.now()));
        let cause = match latest {
            _ if dispute.is_some() => {
                let server_ms = dispute.map_or(0, |dispute| dispute.server_ms);
                let day = self.stored_day_of(view, Date::Instant(server_ms))?;
                format!("is over a day from head office's, which last said {day}")
            }
            Some(latest) if latest.since(today) > MOST_DAYS_BEHIND => {
                other_cause = format!(
                    " If it was wrong on {latest} instead, void each document that it dated ahead, \
                     with misdated: true."
                );
                format!("is before {latest}, the store's latest date")
            }
            Some(latest) if i64::from(today.since(latest)) > most_ahead => {
                format!("is more than {most_ahead} days after {latest}, the store's latest date")
            }
            _ if is_reset => format!("is before {FIRST_PLAUSIBLE_YEAR}"),
            _ => return Ok(()),
        };
        let message = format!(
            "The device's clock says {today}, which {cause}. Set the clock. {way_out}.{other_cause}"
        );
        Err(Error::new(Code::DateSuspect, message).into())
    }

    /// The latest day in any series, which stands in for a reading until the next sale stores one.
    fn latest_day_of_documents(&self, view: &mut View, today: Day) -> Ruling<Option<Day>> {
        let is_ahead = |day: Day| day.since(today) > MOST_DAYS_BEHIND;
        let mut latest = None;
        for (day, key) in last_documents(view)? {
            if Some(day) <= latest || latest.is_some_and(is_ahead) {
                break;
            }
            // A document may have been dated ahead on purpose, so its day counts only as far as the
            // clock had come when it was issued.
            latest = latest.max(match is_ahead(day) {
                true => self.day_issued(view, key)?.min(Some(day)),
                false => Some(day),
            });
        }
        Ok(latest)
    }

    /// The latest day that the clock showed at the issue of a counter's last document.
    fn latest_day_issued(&self, view: &mut View) -> Ruling<Option<Day>> {
        let mut latest = None;
        for (_, key) in last_documents(view)? {
            // Skip imported documents, whose time of issue may come from the import, and misdated
            // ones, whose time is known to be wrong.
            let is_imported = (view.hit(key.clone())?)
                .is_some_and(|hit| hit.read::<DocumentRecord>().is_ok_and(|it| it.is_imported));
            if !is_imported && !is_misdated(view, &key)? {
                latest = latest.max(self.day_issued(view, key)?);
            }
        }
        Ok(latest)
    }

    /// What the clock said when a document of any series was issued, if that can still be read.
    fn day_issued(&self, view: &mut View, document_key: Key) -> Ruling<Option<Day>> {
        let hit = view.hit(document_key)?;
        let record = hit.and_then(|hit| hit.read::<DocumentRecord>().ok());
        let issued = record.map(|record| Date::Instant(record.issued_at_ms));
        (issued.map(|issued| self.stored_day_of(view, issued))).transpose()
    }
}

/// The latest day and the key of the last document, for the few counters with the latest days, latest first.
fn last_documents(view: &mut View) -> Ruling<Vec<(Day, Key)>> {
    let mut counters = table::records_under(view, Key::new(kind::SERIES))?;
    counters.retain(|hit| table::is_counter(&hit.key));
    // A damaged counter must not stop the sales of the others.
    let dated = counters.iter().filter_map(|hit| {
        let (day, _) = Counter::counted_in(hit).ok()?;
        Some((day?, &hit.key, hit.read::<Counter>().ok()?.last?))
    });
    let mut dated: BinaryHeap<_> = dated.collect();
    let latest = iter::from_fn(|| dated.pop()).take(COUNTERS_TRIED);
    let keyed = latest.map(|(day, key, last)| (day, sibling_key(key, kind::DOCUMENT, last)));
    Ok(keyed.collect())
}

fn is_misdated(view: &mut View, document_key: &Key) -> Ruling<bool> {
    let void_key = sibling_key(document_key, kind::VOID, number_of(document_key)?);
    let void = view.hit(void_key)?;
    Ok(void.is_some_and(|void| Misdating::of(&void).is_ok_and(|mark| mark.is_misdated)))
}

/// The key of another record of the same counter, which differs from `key` in its first and last parts.
fn sibling_key(key: &Key, kind: &str, number: i64) -> Key {
    let mut parts = key.parts();
    parts[0] = Part::Text(kind.into());
    parts.pop();
    Key::from_parts(&parts).number(number)
}

fn reading(view: &mut View) -> Ruling<Option<Reading>> {
    let key = header::key();
    Ok(view.additions::<Header>(key)?.get(Feature::CLOCK, key)?)
}

fn save(view: &mut View, reading: Option<&Reading>) -> Ruling<()> {
    view.set_addition::<Header>(header::key(), Feature::CLOCK, reading)
}
