//! A series' definition, and how a date or a label picks one of its counters.

use std::cell::RefCell;
use std::rc::Rc;

use super::calendar::Day;
use super::chain::Chain;
use super::control::{CounterStatus, Counters};
use super::date::{Date, parse_month_day, unknown_zone};
use super::dates_seen::DatesSeen;
use super::definition::{Intent, changed};
use super::format::Format;
use super::key_value::{check_fields, check_number, describe, list, prefix};
use super::period::Period;
use super::token::NEW_YEAR;
use super::typed::{quote, trim};
use crate::engine::codec::codec;
use crate::engine::header::{self, Kind};
use crate::engine::key::kind;
use crate::engine::limits::{self, MAX_SAFE_INTEGER, check_length};
use crate::engine::locale::{Locale, is_same_zone};
use crate::engine::{Error, Key, Part, Ruling, View};

/// A series' definition in the header, where `time_zone` is always set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeriesOptions {
    pub by: Vec<String>,
    pub start: Option<i64>,
    pub max: Option<i64>,
    pub period: Option<Period>,
    pub fiscal_year_start: Option<String>,
    pub time_zone: Option<String>,
    pub format: Option<String>,
    pub max_length: Option<i64>,
    pub chronological: bool,
    pub ranges: bool,
}

codec! {
    struct SeriesOptions {
        by, start, max, period, fiscal_year_start, time_zone, format, max_length, chronological,
        ranges,
    }
}

pub struct Series {
    pub name: String,
    pub options: SeriesOptions,
    /// The range source's threshold. Without one, numbers are low below half of the latest range.
    pub refill_below: Option<i64>,
    /// Set by `join`.
    pub(super) chain: Option<Rc<Chain>>,
    pub(super) format: Format,
    pub(super) labels: Format,
    pub dates_seen: DatesSeen,
    /// A stored definition that is known to equal this one, and its time zone.
    agreed: RefCell<Option<(Vec<u8>, Rc<str>)>>,
}

/// Which counter of a series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub key: Vec<Part>,
    /// The period's label; empty in a series without periods.
    pub label: String,
}

codec! { struct Place { key, label } }

/// Picks a period. With neither field, today's.
#[derive(Clone, Debug, Default)]
pub struct When {
    pub date: Option<Date>,
    /// From [`Series::label`].
    pub label: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// The leading values of a key.
    pub key: Vec<Part>,
    /// From [`Series::label`].
    pub label: Option<String>,
}

impl Series {
    pub fn new(
        name: String,
        mut options: SeriesOptions,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        check_fields(&options.by)?;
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
        let format = define_format(&options, locale)?;
        Ok(Self {
            name,
            labels: Format::label(options.period, format.fiscal_start, locale),
            options,
            refill_below: None,
            chain: None,
            format,
            dates_seen: DatesSeen::default(),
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

    pub(super) fn first_day_of(&self, label: &str, locale: &dyn Locale) -> Result<Day, Error> {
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

    pub(super) fn place(
        &self,
        view: &mut View,
        key: &[Part],
        when: &When,
        access: Intent,
    ) -> Ruling<(Place, Day)> {
        let zone = self.admit(view, access)?;
        let date = when.date.unwrap_or(Date::Instant(view.now()));
        let day = date.day_in(&zone, view.locale())?;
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

    pub(super) fn check_within(&self, day: Day, label: &str) -> Result<(), Error> {
        if self.label_of(day) == label {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "date {day} does not lie in the period {label}."
        )))
    }

    pub(super) fn today(&self, view: &mut View) -> Ruling<Day> {
        Ok(Date::Instant(view.now()).day_in(&self.zone(view)?, view.locale())?)
    }

    pub(super) fn max(&self) -> i64 {
        self.options.max.unwrap_or(MAX_SAFE_INTEGER)
    }

    /// What the keys of one counter's records of that kind begin with.
    pub(super) fn stem(&self, kind: &str, place: &Place) -> Key {
        prefix(kind, &self.name, &place.key).text(&place.label)
    }

    /// Names a counter in a message.
    pub(super) fn describe(&self, place: &Place) -> String {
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
    pub(super) fn admit(&self, view: &mut View, access: Intent) -> Ruling<Rc<str>> {
        let header = header::get(view)?;
        let definition = header.definition(Kind::Series, &self.name);
        if let (Some(definition), Some((bytes, zone))) = (definition, &*self.agreed.borrow())
            && definition.bytes() == bytes
        {
            return Ok(zone.clone());
        }
        let mut own = self.options.clone();
        let stored = definition
            .map(|definition| definition.read::<SeriesOptions>())
            .transpose()?;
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
            _ if access == Intent::Write => header::define(view, Kind::Series, &self.name, &own)?,
            _ => {}
        }
        Ok(zone)
    }

    fn check_unchanged(&self, stored: &SeriesOptions, locale: &dyn Locale) -> Result<(), Error> {
        let own = &self.options;
        let format = define_format(stored, locale)?;
        let shown = |text: &Option<String>| text.as_deref().map_or("left out".into(), quote);
        let stored_zone = stored.time_zone.as_deref().unwrap_or_default();
        let is_other_zone = |zone: &str| !is_same_zone(locale, zone, stored_zone);
        let (option, value) = if stored.by != own.by {
            ("by", list(&stored.by))
        } else if stored.period != own.period {
            (
                "period",
                shown(&stored.period.map(|period| period.name().into())),
            )
        } else if format.fiscal_start != self.format.fiscal_start {
            ("fiscalYearStart", shown(&stored.fiscal_year_start))
        } else if own.time_zone.as_deref().is_some_and(is_other_zone) {
            ("timeZone", shown(&stored.time_zone))
        } else if format != self.format {
            ("format", shown(&stored.format))
        } else if stored.ranges != own.ranges {
            ("ranges", if stored.ranges { "on" } else { "off" }.into())
        } else {
            return Ok(());
        };
        Err(changed("series", &self.name, option, &value))
    }
}

fn define_format(options: &SeriesOptions, locale: &dyn Locale) -> Result<Format, Error> {
    let fiscal_start = match &options.fiscal_year_start {
        None => NEW_YEAR,
        Some(text) => parse_month_day(text).ok_or_else(|| {
            Error::invalid(format!(
                "fiscalYearStart must be \"MM-DD\", a day that every year has, not {}.",
                quote(text)
            ))
        })?,
    };
    let source = options.format.as_deref();
    check_length("format", source.unwrap_or_default(), limits::FORMAT_LENGTH)?;
    Format::define(source, &options.by, options.period, fiscal_start, locale)
}

impl Place {
    pub fn period(&self) -> Option<String> {
        (!self.label.is_empty()).then(|| self.label.clone())
    }

    /// From a key's values followed by a label.
    pub(super) fn from_parts(mut key: Vec<Part>) -> Self {
        let label = key.pop().map(|label| label.to_string()).unwrap_or_default();
        Self { key, label }
    }
}

impl CounterStatus {
    /// For a line of a series.
    pub fn place(&self) -> Place {
        Place::from_parts(self.parts.clone())
    }
}
