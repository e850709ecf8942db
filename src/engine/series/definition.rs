//! A series' definition, and how a date or a label picks one of its counters.

use std::cell::RefCell;
use std::rc::Rc;

use super::format::pieces::Format;
use super::options::SeriesOptions;
use super::query::dates_seen::DatesSeen;
use crate::engine::chain::Chain;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::{check_fields, check_number, describe, position, prefix};
use crate::engine::counters::table::{CounterStatus, Counters};
use crate::engine::limits::{self, MAX_SAFE_INTEGER, check_length};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{quote, trim};
use crate::engine::time::calendar::Day;
use crate::engine::time::date::{Date, parse_day_start, unknown_zone};
use crate::engine::{Error, Key, Part, Ruling, View};

pub struct Series {
    pub name: String,
    pub options: SeriesOptions,
    /// The range source's `refillBelow`. With no source, a counter is low once less than half of its
    /// latest range is left.
    pub refill_below: Option<i64>,
    /// The chain that this handle adds its links to. See `join`.
    pub(crate) chain: Option<Rc<Chain>>,
    pub(crate) format: Format,
    pub(crate) labels: Format,
    pub dates_seen: DatesSeen,
    /// How long after midnight a day begins.
    pub(crate) day_start_ms: i64,
    /// The bytes of a stored definition that is known to equal this one, and its time zone. They
    /// spare each call the decoding.
    agreed: RefCell<Option<(Vec<u8>, Rc<str>)>>,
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
        check_fields("by", &options.by)?;
        check_fields("extras", &options.extras)?;
        if let Some(both) = options
            .extras
            .iter()
            .find(|name| position(&options.by, name).is_some())
        {
            return Err(Error::invalid(format!(
                "{} is in both by and extras.",
                quote(both)
            )));
        }
        check_number("maxDaysAhead", options.max_days_ahead.unwrap_or(0), 0)?;
        let minutes = options
            .day_starts_at
            .as_deref()
            .map_or(Ok(0), parse_day_start)?;
        options.day_starts_at =
            (minutes > 0).then(|| format!("{:02}:{:02}", minutes / 60, minutes % 60));
        let start = options.start.unwrap_or(1);
        check_number("start", start, 0)?;
        check_number("max", options.max.unwrap_or(start), start)?;
        check_number("maxLength", options.max_length.unwrap_or(1), 1)?;
        match &mut options.time_zone {
            Some(zone) => {
                *zone = trim(zone).into();
                locale
                    .canonical_zone(zone)
                    .ok_or_else(|| unknown_zone(zone))?;
            }
            None if options.ranges && options.period.is_some() => {
                return Err(Error::invalid(
                    "timeZone is needed with ranges and period, so that all devices agree on the period.",
                ));
            }
            None => {}
        }
        let format = options.define_format(locale)?;
        Ok(Self {
            name,
            labels: Format::label(options.period, format.fiscal_start, locale),
            options,
            refill_below: None,
            chain: None,
            format,
            dates_seen: DatesSeen::default(),
            day_start_ms: minutes * 60_000,
            agreed: RefCell::default(),
        })
    }

    /// A period's label as it is stored, from the label as it was typed.
    pub fn label(&self, typed: &str, locale: &dyn Locale) -> Result<String, Error> {
        Ok(self.label_of(self.first_day_of(typed, locale)?))
    }

    pub fn label_of(&self, day: Day) -> String {
        self.labels.print(&[], day, 0)
    }

    /// The stored time zone, or the one that the first write will store.
    pub fn zone(&self, view: &mut View) -> Ruling<Rc<str>> {
        self.admit(view, Intent::Read)
    }

    pub fn counters(self: &Rc<Self>, filter: Filter) -> Counters {
        let prefix = prefix(kind::SERIES, &self.name, &filter.key);
        Counters::new(self.clone(), prefix, filter.label)
    }

    /// The signature of a key whose texts another key could print too, as ("a-b", "c") and
    /// ("a", "b-c") do. One store refuses the second of them; between stores, the server must.
    pub fn contested_signature(&self, key: &[Part], locale: &dyn Locale) -> Option<String> {
        let signature = self.format.signature(key, locale);
        (key.len() > 1 && !self.format.has_one_split(&signature, locale)).then_some(signature)
    }

    pub(crate) fn first_day_of(&self, label: &str, locale: &dyn Locale) -> Result<Day, Error> {
        check_length("period", label, limits::NAME_LENGTH)?;
        let parsed = self
            .options
            .period
            .and_then(|_| self.labels.parse_any(label, locale));
        let day =
            parsed.and_then(|parsed| parsed.date.first_day(self.labels.fiscal_start, Day::LAST));
        day.ok_or_else(|| {
            let accepted = match self.options.period {
                Some(_) => format!(
                    "a label such as \"{}\"",
                    self.label_of(Day::first_of(2026, 3))
                ),
                None => "left out in a series without periods".into(),
            };
            Error::invalid(format!("period must be {accepted}, not {}.", quote(label)))
        })
    }

    pub(crate) fn place(
        &self,
        view: &mut View,
        key: &[Part],
        when: &When,
        intent: Intent,
    ) -> Ruling<(Place, Day)> {
        let zone = self.admit(view, intent)?;
        let date = when.date.unwrap_or(Date::Instant(view.now()));
        let day = self.day_of(date, &zone, view.locale())?;
        date.check_unambiguous(day, view.now(), view.locale())?;
        let label = when.label.clone().unwrap_or_else(|| self.label_of(day));
        if when.date.is_some() && when.label.is_some() {
            self.check_within(day, &label)?;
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
        date.day_in(zone, self.day_start_ms, locale)
    }

    pub(crate) fn max(&self) -> i64 {
        self.options.max.unwrap_or(MAX_SAFE_INTEGER)
    }

    /// What the keys of one counter's records of that kind begin with.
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

    /// Checks this definition against the stored one, and gives the time zone.
    pub(crate) fn admit(&self, view: &mut View, intent: Intent) -> Ruling<Rc<str>> {
        let definitions = definitions::get(view)?;
        let definition = definitions.definition(Kind::Series, &self.name);
        if let (Some(definition), Some((bytes, zone))) = (definition, &*self.agreed.borrow())
            && definition.bytes() == bytes
        {
            return Ok(zone.clone());
        }
        let mut own = self.options.clone();
        let stored = definition.map(SeriesOptions::stored).transpose()?;
        if let Some(stored) = &stored {
            self.check_unchanged(stored, view.locale())?;
            own.time_zone = stored.time_zone.clone();
        }
        let zone: Rc<str> = own
            .time_zone
            .get_or_insert_with(|| view.locale().device_zone())
            .as_str()
            .into();
        match definition {
            Some(definition) if stored.as_ref() == Some(&own) => {
                self.agreed
                    .replace(Some((definition.bytes().into(), zone.clone())));
            }
            _ if intent == Intent::Write => self.store_options(view, &own)?,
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
