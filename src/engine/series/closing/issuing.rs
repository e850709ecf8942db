//! The two writes of a closing. `begin` marks a point on each covered series' trail, and `finish`
//! issues the closing's document.

use std::rc::Rc;

use super::count::{Count, Entry, Tally};
use super::coverage::{Closers, Coverage, Covered};
use super::reading::Source;
use super::report::{Amounts, Report, Section};
use crate::engine::counters::device;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::issue::{Issue, Issued};
use crate::engine::series::records::{Address, DocumentRecord};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Key, Opaque, Ruling, View, halt};

/// How many times a closing with `through` leaves its final transaction to count new sales. After that,
/// it counts them inside the transaction if they are few enough. See `Count::caught_up`.
const CATCH_UPS_OUTSIDE: u32 = 2;

/// One call of `issueClosing`.
pub struct Closing {
    pub series: Rc<Series>,
    pub of: Vec<Rc<Series>>,
    pub through: Option<Date>,
    /// The closing's own document, without its data.
    pub issue: Issue,
    /// Makes the document's data.
    pub describe: Box<Describe>,
}

type Describe = dyn Fn(&Report) -> Result<Option<Opaque>, Error>;

/// Asks the app for the amounts of some entries from within a rule.
pub type LateAmounts<'a> = &'a dyn Fn(&mut View, &[Entry]) -> Ruling<Vec<Amounts>>;

#[derive(Clone)]
pub enum Step {
    /// There is more to read, after which [`Closing::finish`] comes.
    Counting(Count),
    /// Another closing, a `prune` or a new device came during the count, so start again with
    /// [`Closing::begin`].
    Overtaken,
    Issued(Box<Issued>),
}

impl Closing {
    pub fn begin(&self, view: &mut View) -> Ruling<Step> {
        let through = self.check(view)?;
        if let Some(replayed) = self.replay(view, through)? {
            return Ok(replayed);
        }
        halt::check(view)?;
        self.covered(view)?;
        device::own_key(view, &self.series.options.by, &self.issue.key)?;
        // Every tally is tried before a miss stops the rule, so that one round serves them all.
        let mut tallies = Vec::new();
        for series in &self.of {
            let (fields, keys) = self.keys_to_count(view, series)?;
            for key in keys {
                let shared = (fields.clone(), &key[..]);
                tallies.push(Tally::begin(view, &self.series.name, series, shared));
            }
        }
        let mut count = Count {
            through,
            tallies: Vec::new(),
            catch_ups: 0,
        };
        for tally in tallies {
            count.tallies.push(tally?);
        }
        Ok(Step::Counting(count))
    }

    /// Issues the closing once `count` has read everything. This rule scans, and a scan does not see
    /// the cohort's writes, so no write may come before it in its cohort.
    pub fn finish(&self, view: &mut View, count: &Count, late: LateAmounts) -> Ruling<Step> {
        for tally in &count.tallies {
            view.want(&tally.coverage_key);
            view.want(&Closers::key(&tally.series.name));
        }
        if let Some(replayed) = self.replay(view, count.through)? {
            return Ok(replayed);
        }
        let covered = self.covered(view)?;
        for tally in &count.tallies {
            if tally.is_overtaken(view)? {
                return Ok(Step::Overtaken);
            }
        }
        let mut count = count.clone();
        if let Some(through) = count.through {
            if self.has_uncounted_device(view, &count)? {
                return Ok(Step::Overtaken);
            }
            for tally in &mut count.tallies {
                tally.aim_at_now(view)?;
            }
            match count.caught_up(view, late)? {
                Some(whole) => count = whole,
                None => {
                    count.catch_ups += 1;
                    return Ok(Step::Counting(count));
                }
            }
            for series in &self.of {
                let key = self.key_to_seal(view, series)?;
                let is_confirmed = self.issue.is_date_confirmed;
                series.seal(view, &key, Date::Day(through), is_confirmed)?;
            }
        }
        self.store(view, count, covered)
    }

    fn store(&self, view: &mut View, count: Count, mut covered: Covered) -> Ruling<Step> {
        let (closer, mut sections) = (&self.series.name, vec![Section::default(); self.of.len()]);
        for tally in count.tallies {
            let name = &tally.series.name;
            if !covered.0.contains(name) {
                covered.0.push(name.clone());
                view.put(Covered::key(closer), covered.clone());
                let mut closers = view.copy_or_default::<Closers>(&Closers::key(name))?;
                closers.all.push((closer.clone(), tally.fields));
                view.put(Closers::key(name), closers);
            }
            view.put(tally.coverage_key, tally.coverage);
            let index = self.of.iter().position(|series| series.name == *name);
            sections[index.unwrap_or_default()].merge(tally.section)?;
        }
        let call = Issue {
            data: (self.describe)(&Report::new(count.through, sections)?)?,
            ..self.issue.clone()
        };
        let issued = self.series.issue(view, &call)?;
        let mark = Some(count.through);
        let key = self.document_key(&issued);
        view.set_addition::<DocumentRecord>(&key, Feature::CLOSINGS, Some(&mark))?;
        Ok(Step::Issued(issued.into()))
    }

    /// Checks the arguments, and gives the day of `through`.
    fn check(&self, view: &mut View) -> Ruling<Option<Day>> {
        let Some(first) = self.of.first() else {
            return Err(Error::invalid("of must hold at least one series.").into());
        };
        self.series.zone(view)?;
        for (index, series) in self.of.iter().enumerate() {
            let name = quote(&series.name);
            let fault = if series.name == self.series.name {
                format!("of holds {name}, which is the series of the closing itself.")
            } else if self.of[..index].iter().any(|one| one.name == series.name) {
                format!("of holds {name} twice.")
            } else {
                if self.through.is_some() {
                    self.key_to_seal(view, series)?;
                }
                continue;
            };
            return Err(Error::invalid(fault).into());
        }
        (self.through.map(|date| first.stored_day_of(view, date))).transpose()
    }

    /// The closing that the call's ref names, if there is one.
    fn replay(&self, view: &mut View, through: Option<Day>) -> Ruling<Option<Step>> {
        view.want(&Covered::key(&self.series.name));
        let Some(reference) = &self.issue.reference else {
            return Ok(None);
        };
        if view.envelope(&self.series.ref_key(reference))?.is_none() {
            return Ok(None);
        }
        let issued = self.series.issue(view, &self.issue)?;
        let key = self.document_key(&issued);
        let additions = view.additions::<DocumentRecord>(&key)?;
        let mark: Option<Option<Option<Day>>> = additions.get(Feature::CLOSINGS, &key)?;
        if mark.flatten() != Some(through) {
            let message = format!(
                "ref {} belongs to {}, which is not a closing with the same through.",
                quote(reference),
                quote(&issued.found.document.text)
            );
            return Err(
                Error::with_cause(Code::Conflict, message, Some(Rc::new(issued.found))).into(),
            );
        }
        Ok(Some(Step::Issued(issued.into())))
    }

    /// The series that earlier closings have covered, all of which this one must cover.
    fn covered(&self, view: &mut View) -> Ruling<Covered> {
        let covered = view.copy_or_default::<Covered>(&Covered::key(&self.series.name))?;
        let is_left_out = |name: &&String| self.of.iter().all(|series| series.name != **name);
        if let Some(name) = covered.0.iter().find(is_left_out) {
            let message = format!(
                "Earlier closings of {} covered the series {}, so of must hold it.",
                quote(&self.series.name),
                quote(name)
            );
            return Err(Error::new(Code::Conflict, message).into());
        }
        Ok(covered)
    }

    fn document_key(&self, issued: &Issued) -> Key {
        let document = &issued.found.document;
        let place = Place {
            key: document
                .key
                .iter()
                .map(|(_, value)| value.clone())
                .collect(),
            label: document.period.clone().unwrap_or_default(),
        };
        let number = document.number;
        (self.series).record_key(kind::DOCUMENT, &Address { place, number })
    }
}

impl Count {
    /// Counts, inside the final transaction, what has happened since the last read, because the days
    /// that a closing seals must be fully counted. Gives `None` if the counting should be done between
    /// transactions instead. After `CATCH_UPS_OUTSIDE` such retries, the amount allowed inside doubles
    /// with each further one, so tabs that never stop selling cannot delay a closing for ever.
    fn caught_up(&self, view: &mut View, late: LateAmounts) -> Ruling<Option<Self>> {
        let doublings = self.catch_ups.saturating_sub(CATCH_UPS_OUTSIDE).min(32);
        let mut allowance = (CHUNK_ITEMS as i64) << doublings;
        let mut count = self.clone();
        for (index, tally) in count.tallies.iter_mut().enumerate() {
            allowance -= tally.until - tally.coverage.point;
            while allowance >= 0 && matches!(tally.source, Source::Trail(_)) {
                tally.absorb(tally.read(view, index, self.through)?, self.through);
            }
            for stretch in &tally.unread.0 {
                allowance = allowance.saturating_sub(stretch.to - stretch.from + 1);
            }
        }
        if allowance < 0 {
            return Ok(None);
        }
        let mut entries = Vec::new();
        while !count.is_read() {
            entries.append(&mut count.absorb(count.read(view)?));
        }
        if !entries.is_empty() {
            if self.catch_ups < CATCH_UPS_OUTSIDE {
                return Ok(None);
            }
            for (entry, amounts) in entries.iter().zip(late(view, &entries)?) {
                count.add(entry, &amounts)?;
            }
        }
        Ok(Some(count))
    }
}

impl Tally {
    fn is_overtaken(&self, view: &mut View) -> Ruling<bool> {
        let closers = view.copy_or_default::<Closers>(&Closers::key(&self.series.name))?;
        let stored = view
            .get::<Coverage>(&self.coverage_key)?
            .unwrap_or_default();
        Ok(stored != self.stored || self.prunings.is_some_and(|seen| seen != closers.prunings))
    }
}
