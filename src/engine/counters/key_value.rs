//! The values of a counter's key. Values that print the same, such as 7 and "7", count as the
//! same value.

use crate::engine::limits::{self, MAX_SAFE_INTEGER, check_length};
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{fold, normalize, quote, trim};
use crate::engine::text::lookalikes::usual_form;
use crate::engine::{Code, Error, Key, Part};

/// A key as the caller gave it: fields in any order.
pub type GivenKey = Vec<(String, Part)>;

/// Checks the names in an option such as `by`.
pub fn check_fields(option: &str, by: &[String]) -> Result<(), Error> {
    if by.len() > limits::KEY_FIELDS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("{option} holds more than {} fields.", limits::KEY_FIELDS),
        ));
    }
    for (index, field) in by.iter().enumerate() {
        check_length(&format!("A field in {option}"), field, limits::NAME_LENGTH)?;
        if trim(field).is_empty() || position(by, field) != Some(index) {
            return Err(Error::invalid(format!(
                "{option} must hold distinct names, none of them blank, and {} is not one.",
                quote(field)
            )));
        }
    }
    Ok(())
}

/// One value for each field of `by`, in its order.
pub fn whole(by: &[String], given: GivenKey, locale: &dyn Locale) -> Result<Vec<Part>, Error> {
    let values = leading(by, given, locale)?;
    match by.get(values.len()) {
        Some(field) => Err(missing(by, field)),
        None => Ok(values),
    }
}

/// Values for the first few fields of `by`.
pub fn leading(by: &[String], given: GivenKey, locale: &dyn Locale) -> Result<Vec<Part>, Error> {
    let mut values = vec![Part::Number(0); given.len()];
    if let Some((field, _)) = given
        .iter()
        .find(|(field, _)| position(by, field).is_none())
    {
        return Err(Error::invalid(format!(
            "key has the unknown field {}; by is {}.",
            quote(field),
            list(by)
        )));
    }
    for (field, value) in by.iter().zip(&mut values) {
        let found = given.iter().find(|(name, _)| name == field);
        *value = clean(field, &found.ok_or_else(|| missing(by, field))?.1, locale)?;
    }
    Ok(values)
}

pub fn clean(field: &str, value: &Part, locale: &dyn Locale) -> Result<Part, Error> {
    let text = match value {
        Part::Number(number) if is_safe(*number) => return Ok(Part::Number(*number)),
        Part::Number(_) => {
            return Err(Error::invalid(format!("key.{field} is past 2^53 - 1.")));
        }
        Part::Text(text) => normalize(text, locale),
    };
    if text.is_empty() {
        return Err(Error::invalid(format!("key.{field} must not be blank.")));
    }
    if text.len() > limits::KEY_VALUE_LENGTH {
        check_length(&format!("key.{field}"), &text, limits::KEY_VALUE_LENGTH)?;
    }
    Ok(from_text(text))
}

/// Turns a text into a number if it is exactly how that number prints: "7" becomes 7, but
/// "07" stays a text.
pub(crate) fn from_text(text: String) -> Part {
    match text.parse::<i64>() {
        Ok(number) if is_safe(number) && number.to_string() == text => Part::Number(number),
        _ => Part::Text(text),
    }
}

/// The values with ASCII in place of other digits and full-width forms, and with no invisible marks.
pub(crate) fn without_lookalikes(values: &[Part]) -> Vec<Part> {
    let usual = |value: &Part| match value {
        Part::Text(text) => from_text(text.chars().filter_map(usual_form).collect()),
        Part::Number(_) => value.clone(),
    };
    values.iter().map(usual).collect()
}

/// A key's usual form: its values with lookalike characters replaced, such as `１` by `1`, and without
/// the leading zeros that a format may pad them with.
pub(crate) fn usual_key(key: &[Part], locale: &dyn Locale) -> Vec<Part> {
    let unpadded = |value: Part| match &value {
        Part::Text(text) => match fold(text, locale).trim_start_matches('0') {
            "" => Part::Number(0),
            rest => from_text(rest.into()),
        },
        Part::Number(_) => value,
    };
    without_lookalikes(key).into_iter().map(unpadded).collect()
}

pub fn named(by: &[String], values: &[Part]) -> GivenKey {
    by.iter().cloned().zip(values.iter().cloned()).collect()
}

/// A key's values for a message, such as `(2016, "A")`.
pub fn describe(values: &[Part]) -> String {
    let mut text = String::from("(");
    for (index, value) in values.iter().enumerate() {
        text += if index == 0 { "" } else { ", " };
        text += &match value {
            Part::Number(number) => number.to_string(),
            Part::Text(value) => format!("{}", quote(value)),
        };
    }
    text + ")"
}

/// The names of fields for a message, such as `[year, type]`.
pub(crate) fn list(by: &[String]) -> String {
    let mut text = String::from("[");
    for (index, field) in by.iter().enumerate() {
        text += if index == 0 { "" } else { ", " };
        text += field;
    }
    text + "]"
}

pub(crate) fn prefix(kind: &str, name: &str, values: &[Part]) -> Key {
    values.iter().fold(Key::new(kind).text(name), Key::part)
}

pub(crate) fn position(by: &[String], field: &str) -> Option<usize> {
    by.iter().position(|known| known == field)
}

pub(crate) fn is_safe(number: i64) -> bool {
    (-MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER).contains(&number)
}

/// Refuses a number outside `lowest..=2^53 - 1`.
pub(crate) fn check_number(argument: &str, number: i64, lowest: i64) -> Result<(), Error> {
    if (lowest..=MAX_SAFE_INTEGER).contains(&number) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{argument} must be a whole number from {lowest} to {MAX_SAFE_INTEGER}, not {number}."
    )))
}

pub(super) fn missing(by: &[String], field: &str) -> Error {
    Error::invalid(format!("key.{field} is missing; by is {}.", list(by)))
}
