//! A series' options: how they are stored, and which of them may not change.

use super::changes::entry::Change;
use super::changes::stored::StoredChanges;
use super::clock_guard;
use super::definition::Series;
use super::format::pieces::Format;
use super::format::token::NEW_YEAR;
use crate::engine::counters::definition::changed;
use crate::engine::counters::key_value::{check_fields, check_number, list, position};
use crate::engine::limits::{self, check_length};
use crate::engine::store::additions::Additions;
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Definition, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self};
use crate::engine::store::locale::{Locale, is_same_zone};
use crate::engine::text::folding::{quote, trim};
use crate::engine::time::date::{parse_day_start, parse_month_day, unknown_zone};
use crate::engine::time::period::Period;
use crate::engine::{Code, Error, Ruling, View};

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
    /// `extras` and the fields below it are stored as additions of the definition.
    pub extras: Vec<String>,
    pub day_starts_at: Option<String>,
    pub max_days_ahead: Option<i64>,
    pub changes: Vec<Change>,
}

codec! {
    struct SeriesOptions {
        by, start, max, period, fiscal_year_start, time_zone, format, max_length, chronological,
        ranges,
    } except extras, day_starts_at, max_days_ahead, changes
}

impl SeriesOptions {
    pub fn stored(definition: &Definition) -> Result<Self, Error> {
        let (mut options, key) = (definition.read::<Self>()?, header::key());
        let additions = definition.additions::<Self>()?;
        (options.extras, options.day_starts_at) =
            additions.get(Feature::PRINTING, key)?.unwrap_or_default();
        options.max_days_ahead = additions.get(Feature::DATE_GUARD, key)?;
        let entries = StoredChanges::of(&additions)?.entries.into_iter();
        options.changes = entries.map(|(change, _)| change).collect();
        Ok(options)
    }

    /// Checks all but the format and the changes, and gives each option its usual spelling.
    pub(crate) fn clean(&mut self, locale: &dyn Locale) -> Result<(), Error> {
        check_fields("by", &self.by)?;
        check_fields("extras", &self.extras)?;
        let is_in_key = |name: &&String| position(&self.by, name).is_some();
        if let Some(both) = self.extras.iter().find(is_in_key) {
            return Err(Error::invalid(format!(
                "{} is in both by and extras.",
                quote(both)
            )));
        }
        check_number("maxDaysAhead", self.max_days_ahead.unwrap_or(0), 0)?;
        let minutes = self.day_start_minutes()?;
        self.day_starts_at =
            (minutes > 0).then(|| format!("{:02}:{:02}", minutes / 60, minutes % 60));
        let start = self.start.unwrap_or(1);
        check_number("start", start, 0)?;
        check_number("max", self.max.unwrap_or(start), start)?;
        check_number("maxLength", self.max_length.unwrap_or(1), 1)?;
        match &mut self.time_zone {
            Some(zone) => {
                *zone = trim(zone).into();
                locale
                    .canonical_zone(zone)
                    .ok_or_else(|| unknown_zone(zone))?;
            }
            None if self.ranges && self.period.is_some() => {
                return Err(Error::invalid(
                    "timeZone is needed with ranges and period, so that all devices agree on the period.",
                ));
            }
            None => {}
        }
        Ok(())
    }

    pub(crate) fn day_start_minutes(&self) -> Result<i64, Error> {
        self.day_starts_at.as_deref().map_or(Ok(0), parse_day_start)
    }

    pub(crate) fn define_format(&self, locale: &dyn Locale) -> Result<Format, Error> {
        let fiscal_start = match &self.fiscal_year_start {
            None => NEW_YEAR,
            Some(text) => parse_month_day(text).ok_or_else(|| {
                Error::invalid(format!(
                    "fiscalYearStart must be \"MM-DD\", a day that every year has, not {}.",
                    quote(text)
                ))
            })?,
        };
        let source = self.format.as_deref().unwrap_or_default();
        check_length("format", source, limits::FORMAT_LENGTH)?;
        Format::define(self, fiscal_start, locale)
    }
}

impl Series {
    /// The additions of the stored definition, which are empty if there is no definition yet.
    pub(crate) fn definition_additions(&self, view: &mut View) -> Ruling<Additions> {
        let definitions = definitions::get(view)?;
        let stored = definitions.definition(Kind::Series, &self.name);
        let additions = stored.map(|definition| definition.additions::<SeriesOptions>());
        Ok(additions.transpose()?.unwrap_or_default())
    }

    pub(crate) fn store_options(&self, view: &mut View, options: &SeriesOptions) -> Ruling<()> {
        clock_guard::begin(view)?;
        let mut additions = self.definition_additions(view)?;
        if options.day_starts_at.is_some() || !options.extras.is_empty() {
            let printing = (options.extras.clone(), options.day_starts_at.clone());
            additions.set(view, Feature::PRINTING, &printing)?;
        }
        if let Some(days) = &options.max_days_ahead {
            additions.set(view, Feature::DATE_GUARD, days)?;
        } else if additions
            .get::<i64>(Feature::DATE_GUARD, header::key())?
            .is_some()
        {
            additions.remove(Feature::DATE_GUARD);
            self.forget_latest_day(view);
        }
        definitions::define_with(view, Kind::Series, &self.name, options, &additions)
    }

    pub(crate) fn check_unchanged(
        &self,
        stored: &SeriesOptions,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let own = &self.options;
        let format = stored.define_format(locale)?;
        let shown = |text: &Option<String>| {
            text.as_deref()
                .map_or("left out".into(), |text| format!("{}", quote(text)))
        };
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
        } else if stored.day_starts_at != own.day_starts_at {
            ("dayStartsAt", shown(&stored.day_starts_at))
        } else if stored.extras != own.extras {
            ("extras", list(&stored.extras))
        } else if format != self.format {
            ("format", shown(&stored.format))
        } else if stored.ranges != own.ranges {
            ("ranges", if stored.ranges { "on" } else { "off" }.into())
        } else {
            return Ok(());
        };
        if matches!(option, "by" | "ranges") {
            return Err(changed("series", &self.name, option, &value));
        }
        Err(Error::new(
            Code::Conflict,
            format!(
                "The series {} is stored with {option} {value}. Pass the stored options, which \
                 status() gives, and put the new {option} in changes, with the day that it starts.",
                quote(&self.name)
            ),
        ))
    }
}
