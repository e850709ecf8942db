//! Reads the keys, dates and options of sequences and series. `status` returns the stored options, so a
//! new option must be added in store/status.rs too.

use wasm_bindgen::prelude::*;

use super::binding::argument::{Argument, Fields, Read};
use super::binding::method::Given;
use super::series::changes;
use crate::engine::Part;
use crate::engine::counters::device;
use crate::engine::counters::key_value::{self, GivenKey};
use crate::engine::limits::{
    FORMAT_LENGTH, KEY_FIELDS, MAX_SAFE_INTEGER, NAME_LENGTH, TEXT_LENGTH,
};
use crate::engine::sequence::SequenceOptions;
use crate::engine::series::SeriesOptions;
use crate::engine::time::{Date, Period, date};
use crate::platform::value::describe;
use crate::platform::zones::HostLocale;

/// Reads a key that must name its device, as an imported row's does.
pub fn whole_key(by: &[String], key: &Argument) -> Read<Vec<Part>> {
    key_value::whole(by, given_key(by, key)?, &HostLocale)
}

impl Given<'_> {
    /// Reads a value for each field of `by`. A store that has a head office may leave out its device
    /// field.
    pub fn key(&self, by: &[String], key: &Argument) -> Read<Vec<Part>> {
        let (given, handle) = (given_key(by, key)?, self.handle()?);
        let field = handle.device_field.borrow();
        device::whole(by, given, field.as_deref(), &HostLocale)
    }

    /// Like `key`, for the first few fields of `by`.
    pub fn leading_key(&self, by: &[String], key: &Argument) -> Read<Vec<Part>> {
        let (given, handle) = (given_key(by, key)?, self.handle()?);
        let field = handle.device_field.borrow();
        device::leading(by, given, field.as_deref(), &HostLocale)
    }
}

/// Reads a date that picks a day of a series. A text in the form that JSON gives a `Date`, ending in
/// ".000Z", is treated like a `Date` object.
pub fn document_date(given: &Argument) -> Read<Date> {
    let is_object = given
        .value
        .as_string()
        .is_none_or(|text| text.ends_with(".000Z"));
    Ok(match date(given)? {
        Date::Instant(instant_ms) if is_object => Date::Object(instant_ms),
        date => date,
    })
}

pub fn date(date: &Argument) -> Read<Date> {
    match date.value.is_string() {
        true => Date::parse(&date.name(), &date.raw_text(NAME_LENGTH)?),
        false => date
            .date_ms()
            .map(Date::Instant)
            .map_err(|_| date.must_be(date::ACCEPTED)),
    }
}

pub fn any_integer(number: &Argument) -> Read<i64> {
    number.integer(-MAX_SAFE_INTEGER)
}

pub fn sequence_options(options: &Fields) -> Read<SequenceOptions> {
    Ok(SequenceOptions {
        by: by(options)?,
        start: options.read("start", any_integer)?,
        step: options.read("step", any_integer)?,
        min: bound(options, "min", f64::NEG_INFINITY)?,
        max: bound(options, "max", f64::INFINITY)?,
        cycle: options.flag("cycle")?,
        cache: options.read("cache", |cache| cache.integer(1))?,
    })
}

pub fn series_options(options: &Fields) -> Read<SeriesOptions> {
    let name = |name: &Argument| name.raw_text(NAME_LENGTH);
    Ok(SeriesOptions {
        by: by(options)?,
        start: options.read("start", |start| start.integer(0))?,
        max: bound(options, "max", f64::INFINITY)?,
        period: options.read("period", period)?,
        fiscal_year_start: options.read("fiscalYearStart", name)?,
        time_zone: options.read("timeZone", name)?,
        format: options.read("format", |format| format.raw_text(FORMAT_LENGTH))?,
        max_length: bound(options, "maxLength", f64::INFINITY)?,
        chronological: options.flag("chronological")?,
        ranges: options.get("ranges").is_given() && options.get("ranges").value != JsValue::FALSE,
        extras: field_names(&options.get("extras"))?,
        day_starts_at: options.read("dayStartsAt", name)?,
        max_days_ahead: bound(options, "maxDaysAhead", f64::INFINITY)?,
        changes: options.read("changes", changes::read)?.unwrap_or_default(),
    })
}

pub fn period(name: &Argument) -> Read<Period> {
    Period::parse(&name.raw_text(NAME_LENGTH)?)
}

pub fn by(options: &Fields) -> Read<Vec<String>> {
    field_names(&options.get("by"))
}

pub fn field_names(list: &Argument) -> Read<Vec<String>> {
    let mut names = Vec::new();
    if list.is_given() {
        for name in list.items(KEY_FIELDS)? {
            names.push(name.raw_text(NAME_LENGTH)?);
        }
    }
    Ok(names)
}

/// Reads a bound. Giving the infinity `endless` is the same as leaving the bound out.
fn bound(options: &Fields, name: &'static str, endless: f64) -> Read<Option<i64>> {
    match options.get(name).value.as_f64() == Some(endless) {
        true => Ok(None),
        false => options.read(name, any_integer),
    }
}

pub fn given_key(by: &[String], key: &Argument) -> Read<GivenKey> {
    let names: Vec<&str> = by.iter().map(String::as_str).collect();
    let (fields, mut given) = (key.fields(&names)?, Vec::with_capacity(by.len()));
    for name in by {
        if let Some(part) = fields.read(name, part)? {
            given.push((name.clone(), part));
        }
    }
    Ok(given)
}

/// Reads one value of a key. A number with a fraction, such as 1.5, is treated as the text "1.5".
fn part(value: &Argument) -> Read<Part> {
    if let Some(text) = value.value.dyn_ref() {
        return value.copy_text(text, TEXT_LENGTH).map(Part::Text);
    }
    match value
        .value
        .as_f64()
        .filter(|number| number.abs() <= MAX_SAFE_INTEGER as f64)
    {
        Some(number) if number as i64 as f64 == number => Ok(Part::Number(number as i64)),
        Some(_) => Ok(Part::Text(describe(&value.value))),
        None => Err(value.must_be("text, or a number no further than 2^53 - 1 from 0")),
    }
}
