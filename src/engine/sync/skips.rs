//! Keeps a store clear of the numbers that a copy of it has printed.

use super::event::CounterName;
use crate::engine::counters::key_value;
use crate::engine::series::{Place, Series, SeriesOptions};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::{Ruling, Stop, View};

/// As many as one answer holds. Every transaction reads the header, so the oldest make room.
const MOST_WAITING: usize = 100;

/// The skips of series that the store has yet to use, as when it was copied before its first sale. Head
/// office gives a skip only briefly, so these are kept as an addition of the header.
#[derive(Default)]
struct Waiting(Vec<(CounterName, i64)>);

codec! { struct Waiting { 0 } }
codec! { struct CounterName { series, key, period } }

/// Moves a counter past `last`, now or when its series is first used.
pub(super) fn skip(view: &mut View, counter: &CounterName, last: i64) -> Ruling<()> {
    let definitions = definitions::get(view)?;
    let Some(definition) = definitions.definition(Kind::Series, &counter.series) else {
        let Waiting(mut waiting) = Waiting::get(view)?;
        let earlier = waiting.extract_if(.., |(known, _)| known == counter);
        let last = earlier.map(|(_, last)| last).fold(last, i64::max);
        waiting.push((counter.clone(), last));
        waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
        return Waiting(waiting).save(view);
    };
    let skip_now = |view: &mut View| {
        let options = SeriesOptions::stored(definition)?;
        let series = Series::new(counter.series.clone(), options, view.locale())?;
        series.zone(view)?;
        pass_over(view, &series, counter, last)
    };
    unless_impossible(skip_now(view))
}

/// Applies the skips that waited for `series`. Call this before it draws, once it has been defined.
pub(crate) fn apply_waiting(view: &mut View, series: &Series) -> Ruling<()> {
    let Waiting(mut waiting) = Waiting::get(view)?;
    let is_due = |(counter, _): &mut (CounterName, i64)| counter.series == series.name;
    let due: Vec<_> = waiting.extract_if(.., is_due).collect();
    for (counter, last) in &due {
        unless_impossible(pass_over(view, series, counter, *last))?;
    }
    match due.is_empty() {
        true => Ok(()),
        false => Waiting(waiting).save(view),
    }
}

/// Forgets the waiting skips, which are of no use under a new device number.
pub(super) fn forget_waiting(view: &mut View) -> Ruling<()> {
    Waiting::default().save(view)
}

fn pass_over(view: &mut View, series: &Series, counter: &CounterName, last: i64) -> Ruling<()> {
    let place = Place {
        key: key_value::whole(&series.options.by, counter.key.clone(), view.locale())?,
        label: counter.period.clone().unwrap_or_default(),
    };
    let reason = "Issued by a copy of this device";
    series.pass_over(view, &place, last, Some(reason.into()))
}

/// A counter that cannot be moved is left as it is, so that it holds up neither exchanges nor sales.
fn unless_impossible(outcome: Ruling<()>) -> Ruling<()> {
    match outcome {
        Err(Stop::Failure(_)) => Ok(()),
        outcome => outcome,
    }
}

impl Waiting {
    fn get(view: &mut View) -> Ruling<Self> {
        let key = header::key();
        let waiting = view.additions::<Header>(key)?.get(Feature::SKIPS, key)?;
        Ok(waiting.unwrap_or_default())
    }

    fn save(&self, view: &mut View) -> Ruling<()> {
        let kept = Some(self).filter(|waiting| !waiting.0.is_empty());
        view.set_addition::<Header>(header::key(), Feature::SKIPS, kept)
    }
}
