//! A series' definition, and how a date or a label picks one of its counters.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::changes::timeline::Timeline;
use super::format::pieces::Format;
use super::format::token::NEW_YEAR;
use super::options::SeriesOptions;
use super::query::dates_seen::DatesSeen;
use crate::engine::chain::Chain;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::{describe, position, prefix};
use crate::engine::counters::table::{CounterStatus, Counters};
use crate::engine::limits::{MAX_SAFE_INTEGER, NAME_LENGTH, check_length};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::time::period::Period;
use crate::engine::{Error, Key, Part, Ruling, View};

pub struct Series {
    pub name: String,
    pub options: SeriesOptions,
    /// The range source's `refillBelow`. With no source, a counter is low once less than half of its
    /// latest range is left.
    pub refill_below: Option<i64>,
    /// The chain that this handle adds its links to. See `join`.
    pub(crate) chain: Option<Rc<Chain>>,
    /// The series' original format. Known keys and seals are stored as this format prints the key,
    /// even after a change of format.
    pub(crate) format: Format,
    pub dates_seen: DatesSeen,
    /// The eras that this handle's own options give.
    pub(super) declared: Rc<Timeline>,
    /// The eras that hold in the store, as of the latest `admit`.
    pub(super) timeline: RefCell<Rc<Timeline>>,
    /// The latest revision of the stored changes that held all of this handle's own.
    pub(super) revision_agreed: Cell<Option<u32>>,
    agreed: RefCell<Option<Agreed>>,
}

/// The stored definition, cached once it is known to match this handle's options. While the stored
/// bytes stay the same, `admit` need not decode them again.
struct Agreed {
    bytes: Vec<u8>,
    zone: Rc<str>,
    timeline: Rc<Timeline>,
}

/// Names one counter of a series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub key: Vec<Part>,
    /// The period's label; empty in a series without periods.
    pub label: String,
}

codec! { struct Place { key, label } }

/// Picks a period by a date or by a label. With neither, it picks today's.
#[derive(Clone, Debug, Default)]
pub struct When {
    pub date: Option<Date>,
    /// A period's label, as [`Series::label`] gives it.
    pub label: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The leading values of a key.
    pub key: Vec<Part>,
    /// A period's label, as [`Series::label`] gives it.
    pub label: Option<String>,
}

impl Series {
    pub fn new(
        name: String,
        mut options: SeriesOptions,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        options.clean(locale)?;
        let declared = Rc::new(Timeline::declared(&options, locale)?);
        Ok(Self {
            name,
            options,
            refill_below: None,
            chain: None,
            format: declared.eras[0].format.clone(),
            dates_seen: DatesSeen::default(),
            timeline: RefCell::new(declared.clone()),
            declared,
            revision_agreed: Cell::default(),
            agreed: RefCell::default(),
        })
    }

    /// A period's label as it is stored, from the label as it was typed.
    pub fn label(&self, typed: &str, locale: &dyn Locale) -> Result<String, Error> {
        self.timeline().label(typed, locale)
    }

    /// Like `label`, for use before the call has read the store. The store may hold changes that this
    /// handle lacks, so a label of any kind of period is accepted here. The call's rule checks it
    /// later.
    pub fn label_unchecked(&self, typed: &str, locale: &dyn Locale) -> Result<String, Error> {
        self.label(typed, locale).or_else(|error| {
            let read = |period| {
                let labels = Format::label(Some(period), NEW_YEAR, locale);
                Some(labels.print(&[], labels.first_day_read(typed, locale)?, 0))
            };
            let is_short = check_length("period", typed, NAME_LENGTH).is_ok();
            let mut periods = Period::ALL.into_iter().filter(|_| is_short);
            periods.find_map(read).ok_or(error)
        })
    }

    /// Refuses the label of a kind of period that the series has never had. Call `admit` first.
    pub(crate) fn check_label(
        &self,
        label: Option<&str>,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        match label.filter(|label| !label.is_empty()) {
            Some(label) => self.label(label, locale).map(drop),
            None => Ok(()),
        }
    }

    pub fn label_of(&self, day: Day) -> String {
        self.timeline().at(day).label_of(day)
    }

    /// Whether some days lie in no period. Their counters have the empty label.
    pub fn has_days_without_period(&self) -> bool {
        self.timeline().eras.iter().any(|era| era.period.is_none())
    }

    /// Whether a period has no day from `day` on.
    pub fn ends_before(&self, label: &str, day: Day, locale: &dyn Locale) -> bool {
        (self.timeline().days_of(label, locale)).is_none_or(|(_, last)| last < day)
    }

    /// The extras that this handle may be given. A document takes those of its own era.
    pub fn extra_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.declared.eras.iter().flat_map(|era| &era.extras) {
            if position(&names, name).is_none() {
                names.push(name.clone());
            }
        }
        names
    }

    /// The eras as of the latest [`Self::admit`], which a rule must therefore call first.
    pub(crate) fn timeline(&self) -> Rc<Timeline> {
        self.timeline.borrow().clone()
    }

    /// The stored time zone, or the one that the first write will store.
    pub fn zone(&self, view: &mut View) -> Ruling<Rc<str>> {
        self.admit(view, Intent::Read)
    }

    pub fn counters(self: &Rc<Self>, filter: Filter) -> Counters {
        let prefix = prefix(kind::SERIES, &self.name, &filter.key);
        Counters::new(self.clone(), prefix, filter.label)
    }

    /// The key's signature, if another key could print the same texts, as ("a-b", "c") and ("a",
    /// "b-c") do. Within one store the second such key is refused. Across stores, the range server
    /// must refuse it.
    pub fn contested_signature(&self, key: &[Part], locale: &dyn Locale) -> Option<String> {
        let signature = self.format.signature(key, locale);
        (key.len() > 1 && !self.format.has_one_split(&signature, locale)).then_some(signature)
    }

    pub(crate) fn place(
        &self,
        view: &mut View,
        key: &[Part],
        when: &When,
        intent: Intent,
    ) -> Ruling<(Place, Day)> {
        let zone = self.admit(view, intent)?;
        self.check_label(when.label.as_deref(), view.locale())?;
        let date = when.date.unwrap_or(Date::Instant(view.now()));
        let day = self.day_of(date, &zone, view.locale())?;
        date.check_unambiguous(day, view.now(), view.locale())?;
        let label = when.label.clone().unwrap_or_else(|| self.label_of(day));
        if when.date.is_some() && when.label.is_some() {
            self.check_within(day, &label)?;
        } else if when.label.is_some()
            && intent == Intent::Write
            && self.ends_before(&label, Day::FIRST, view.locale())
        {
            return Err(Error::invalid(format!(
                "No day lies in the period {label}, because of the series' changes. Give a date."
            ))
            .into());
        }
        Ok((
            Place {
                key: key.into(),
                label,
            },
            day,
        ))
    }

    pub(crate) fn check_within(&self, day: Day, label: &str) -> Result<(), Error> {
        if self.label_of(day) == label {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "date {day} does not lie in the period {label}."
        )))
    }

    pub(crate) fn today(&self, view: &mut View) -> Ruling<Day> {
        self.stored_day_of(view, Date::Instant(view.now()))
    }

    /// The day of a date in the stored time zone. An ambiguous `Date` is refused.
    pub(crate) fn stored_day_of(&self, view: &mut View, date: Date) -> Ruling<Day> {
        let day = self.day_of(date, &self.zone(view)?, view.locale())?;
        date.check_unambiguous(day, view.now(), view.locale())?;
        Ok(day)
    }

    pub(crate) fn day_of(&self, date: Date, zone: &str, locale: &dyn Locale) -> Result<Day, Error> {
        self.timeline().day_of(date, zone, locale)
    }

    pub(crate) fn max(&self) -> i64 {
        self.options.max.unwrap_or(MAX_SAFE_INTEGER)
    }

    /// The prefix of the storage keys of one counter's records of the given `kind`.
    pub(crate) fn stem(&self, kind: &str, place: &Place) -> Key {
        prefix(kind, &self.name, &place.key).text(&place.label)
    }

    /// Names a counter in a message.
    pub(crate) fn describe(&self, place: &Place) -> String {
        let mut text = format!("series {}", quote(&self.name));
        if !place.key.is_empty() {
            text = format!("{text}, key {}", describe(&place.key));
        }
        if !place.label.is_empty() {
            text = format!("{text}, period {}", place.label);
        }
        text
    }

    /// Checks this definition against the stored one, takes up the stored changes, and gives the time
    /// zone that the series began with.
    pub(crate) fn admit(&self, view: &mut View, intent: Intent) -> Ruling<Rc<str>> {
        let definitions = definitions::get(view)?;
        let definition = definitions.definition(Kind::Series, &self.name);
        if let (Some(definition), Some(agreed)) = (definition, &*self.agreed.borrow())
            && definition.bytes() == agreed.bytes
        {
            self.timeline.replace(agreed.timeline.clone());
            return Ok(agreed.zone.clone());
        }
        let mut own = self.options.clone();
        let stored = definition.map(SeriesOptions::stored).transpose()?;
        if let Some(stored) = &stored {
            self.check_unchanged(stored, view.locale())?;
            own.time_zone = stored.time_zone.clone();
            own.changes = stored.changes.clone();
        }
        let zone: Rc<str> = own
            .time_zone
            .get_or_insert_with(|| view.locale().device_zone())
            .as_str()
            .into();
        let unstored = self.reconcile_changes(view, &zone)?;
        match definition {
            Some(definition) if stored.as_ref() == Some(&own) && unstored.is_none() => {
                self.agreed.replace(Some(Agreed {
                    bytes: definition.bytes().into(),
                    zone: zone.clone(),
                    timeline: self.timeline(),
                }));
            }
            _ if intent == Intent::Write => {
                self.store_options(view, &own)?;
                if let Some(changes) = unstored {
                    self.store_changes(view, &changes)?;
                    // Reconcile again, so that the handle notes the revision that holds its entries.
                    // It needs that revision to notice later that they were replaced.
                    self.reconcile_changes(view, &zone)?;
                }
            }
            _ => {}
        }
        Ok(zone)
    }
}

impl Place {
    pub fn period(&self) -> Option<String> {
        (!self.label.is_empty()).then(|| self.label.clone())
    }

    /// From a key's values followed by a label.
    pub(crate) fn from_parts(mut key: Vec<Part>) -> Self {
        let label = key
            .pop()
            .map(|label| format!("{label}"))
            .unwrap_or_default();
        Self { key, label }
    }
}

impl CounterStatus {
    /// Which counter this is, if it belongs to a series.
    pub fn place(&self) -> Place {
        Place::from_parts(self.parts.clone())
    }
}
