//! Reads arguments strictly, and names the one at fault in each error.
//!
//! The standard tools are too lax: wasm-bindgen's conversions wrap integers and replace lone surrogates,
//! and serde cannot see an unknown field. Every read of a user's object here also catches a getter or
//! proxy that throws.

use js_sys::{Array, Function, JsString, Reflect, Symbol};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, IdbTransaction};

use crate::engine::limits::{self, MAX_SAFE_INTEGER, MAX_TIME_MS};
use crate::engine::text::spaces::trim;
use crate::engine::{Code, Error, Opaque};
use crate::platform::Signal;
use crate::platform::error::caused;
use crate::platform::{property, realm, value};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = keys)]
    fn own_keys(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = ["Date", "prototype", "getTime"], js_name = call)]
    fn time_of(date: &JsValue) -> Result<f64, JsValue>;

    // Declared here because js-sys reads `done` and `value` without catching what they throw.
    type IteratorStep;
    #[wasm_bindgen(method, getter, catch)]
    fn done(this: &IteratorStep) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, getter, catch)]
    fn value(this: &IteratorStep) -> Result<JsValue, JsValue>;
}

/// The most code points that NFC joins into one, as for U+1F82.
const MOST_COMPOSED: usize = 4;

pub struct Argument<'a> {
    pub value: JsValue,
    place: Position<'a>,
}

#[derive(Clone, Copy)]
enum Position<'a> {
    Parameter(&'a str),
    Field(&'a Argument<'a>, &'a str),
    Item(&'a Argument<'a>, usize),
}

/// An object's fields, in the order in which they were asked for.
pub struct Fields<'a> {
    object: &'a Argument<'a>,
    names: &'a [&'a str],
    values: Vec<JsValue>,
}

pub type Read<T> = Result<T, Error>;

impl<'a> Argument<'a> {
    pub fn new(name: &'a str, value: JsValue) -> Self {
        Self {
            value,
            place: Position::Parameter(name),
        }
    }

    /// The name for a message, such as `jobs[3].priority`.
    pub fn name(&self) -> String {
        match self.place {
            Position::Parameter(name) => name.into(),
            Position::Field(object, name) => format!("{}.{name}", object.name()),
            Position::Item(list, index) => format!("{}[{index}]", list.name()),
        }
    }

    pub fn must_be(&self, accepted: &str) -> Error {
        Error::invalid(format!(
            "{} must be {accepted}, not {}.",
            self.name(),
            value::describe(&self.value)
        ))
    }

    pub fn is_given(&self) -> bool {
        !self.value.is_null_or_undefined()
    }

    /// Refuses any field not in `names`. An argument that is left out has no fields.
    pub fn fields(&'a self, names: &'a [&'a str]) -> Read<Fields<'a>> {
        let mut fields = Fields {
            object: self,
            names,
            values: Vec::new(),
        };
        if !self.is_given() {
            return Ok(fields);
        }
        let is_plain = value::is_literal(&self.value).unwrap_or(false);
        if !is_plain && !realm::has_tag(&self.value, "[object Object]") {
            return Err(self.must_be("an object"));
        }
        fields.values = names.iter().map(|_| JsValue::UNDEFINED).collect();
        let read = |key: &JsValue| {
            Reflect::get(&self.value, key).map_err(|thrown| self.unreadable(thrown))
        };
        for key in own_keys(&self.value)
            .map_err(|thrown| self.unreadable(thrown))?
            .iter()
        {
            let name = key.as_string().unwrap_or_default();
            match names.iter().position(|known| *known == name) {
                Some(index) if is_plain => fields.values[index] = read(&key)?,
                Some(_) => {}
                None => return Err(self.unknown_field(&key, names)),
            }
        }
        if !is_plain {
            // An instance of a class may inherit its options.
            for (slot, name) in fields.values.iter_mut().zip(names) {
                *slot = read(&JsValue::from(*name))?;
            }
        }
        Ok(fields)
    }

    /// The items of any iterable. An endless one is refused at the limit.
    pub fn items(&'a self, limit: usize) -> Read<Vec<Argument<'a>>> {
        let unreadable = |thrown| self.unreadable(thrown);
        let start = Reflect::get(&self.value, &Symbol::iterator()).unwrap_or_default();
        let start: &Function = start
            .dyn_ref()
            .ok_or_else(|| self.must_be("an array or another iterable"))?;
        let iterator = start.call0(&self.value).map_err(unreadable)?;
        let iterator: &js_sys::Iterator = iterator.unchecked_ref();
        let mut items = Vec::new();
        loop {
            let step: IteratorStep = iterator.next().map_err(unreadable)?.unchecked_into();
            if step.done().map_err(unreadable)?.is_truthy() {
                return Ok(items);
            }
            if items.len() == limit {
                let message = format!("{} holds more than {limit} items. Split it.", self.name());
                return Err(Error::new(Code::LimitExceeded, message));
            }
            items.push(Argument {
                value: step.value().map_err(unreadable)?,
                place: Position::Item(self, items.len()),
            });
        }
    }

    /// Text as it was given, of at most `limit` code points.
    pub fn raw_text(&self, limit: usize) -> Read<String> {
        self.copy_text(
            self.value.dyn_ref().ok_or_else(|| self.must_be("text"))?,
            limit,
        )
    }

    /// Text or a whole number as a name or key: trimmed, NFC-normalised and not empty.
    pub fn label(&self, limit: usize) -> Read<String> {
        let accepted = "text that is not empty";
        let label = match self.value.dyn_ref::<JsString>() {
            Some(text) => self.copy_normalized(&text.trim(), limit)?,
            None => self
                .whole_number()
                .ok_or_else(|| self.must_be(accepted))?
                .to_string(),
        };
        if label.is_empty() {
            Err(self.must_be(accepted))
        } else {
            Ok(label)
        }
    }

    /// The index of one of `choices`, in any letter case.
    pub fn choice(&self, choices: &[&str]) -> Read<usize> {
        let text = self.label(limits::NAME_LENGTH).unwrap_or_default();
        let index = choices
            .iter()
            .position(|choice| choice.eq_ignore_ascii_case(&text));
        index.ok_or_else(|| self.must_be(&format!("one of {}", list(choices))))
    }

    /// A whole number from `least` to 2^53 − 1, or its digits as text.
    pub fn integer(&self, least: i64) -> Read<i64> {
        self.whole_number()
            .filter(|&number| number >= least)
            .ok_or_else(|| {
                self.must_be(&format!(
                    "a whole number from {least} to {MAX_SAFE_INTEGER}"
                ))
            })
    }

    /// Like `integer`, with Infinity as `i64::MAX`.
    pub fn integer_or_infinity(&self, least: i64) -> Read<i64> {
        if self.value.as_f64() == Some(f64::INFINITY) {
            Ok(i64::MAX)
        } else {
            self.integer(least)
        }
    }

    /// Like `integer`, where asking for more than `limit` is LIMIT_EXCEEDED.
    pub fn count(&self, limit: usize) -> Read<usize> {
        let count = self.integer_or_infinity(1)?;
        let message = || format!("{} may be at most {limit}.", self.name());
        if count <= limit as i64 {
            Ok(count as usize)
        } else {
            Err(Error::new(Code::LimitExceeded, message()))
        }
    }

    /// A finite duration. A fraction is rounded up.
    pub fn duration_ms(&self) -> Read<i64> {
        let number = self
            .value
            .as_f64()
            .or_else(|| self.whole_number().map(|whole| whole as f64));
        let longest_ms = MAX_TIME_MS / 2;
        let fitting = number.filter(|number| (0.0..=longest_ms as f64).contains(number));
        fitting.map(|number| number.ceil() as i64).ok_or_else(|| {
            self.must_be(&format!(
                "a number of milliseconds, 0 or more and at most {longest_ms}"
            ))
        })
    }

    /// Like `duration_ms`, with Infinity as `i64::MAX`.
    pub fn timeout_ms(&self) -> Read<i64> {
        let is_endless = self
            .value
            .as_f64()
            .is_some_and(|number| number > MAX_TIME_MS as f64 / 2.0);
        if is_endless {
            Ok(i64::MAX)
        } else {
            self.duration_ms()
        }
    }

    pub fn date_ms(&self) -> Read<i64> {
        let time_ms = time_of(&self.value)
            .ok()
            .filter(|time_ms| time_ms.is_finite());
        time_ms
            .map(|time_ms| time_ms as i64)
            .ok_or_else(|| self.must_be("a valid Date"))
    }

    pub fn boolean(&self) -> Read<bool> {
        self.value
            .as_bool()
            .ok_or_else(|| self.must_be("true or false"))
    }

    pub fn function(&self) -> Read<Function> {
        self.value
            .dyn_ref()
            .cloned()
            .ok_or_else(|| self.must_be("a function"))
    }

    pub fn signal(&self) -> Read<Signal> {
        // Check that `aborted` can be read, because a proxy or copy of a signal passes `instanceof` but
        // throws whenever it is used.
        realm::cast::<AbortSignal>(&self.value, "[object AbortSignal]")
            .filter(|_| !property(&self.value, "aborted").is_undefined())
            .map(|signal| Signal(signal.clone()))
            .ok_or_else(|| self.must_be("an AbortSignal"))
    }

    pub fn transaction(&self) -> Read<IdbTransaction> {
        // The idb library's proxy passes for an IDBTransaction, but its requests are promises.
        realm::cast::<IdbTransaction>(&self.value, "[object IDBTransaction]")
            .filter(|raw| property(raw, "mode").is_string() && property(raw, "done").is_undefined())
            .cloned()
            .ok_or_else(|| {
                self.must_be("an IDBTransaction, such as Dexie's tx.idbtrans or idb's unwrap(tx)")
            })
    }

    /// The name of an object's first field, if it has one that can be read.
    pub fn first_field(&self) -> Option<JsValue> {
        own_keys(&self.value).ok()?.iter().next()
    }

    pub fn field_count(&self) -> usize {
        own_keys(&self.value).map_or(0, |keys| keys.length() as usize)
    }

    /// A user's value, copied now.
    pub fn copy(&self) -> Read<Option<Opaque>> {
        value::copy(&self.value, &|| self.name())
    }

    fn whole_number(&self) -> Option<i64> {
        let number = match self.value.as_f64() {
            Some(number) => (number as i64 as f64 == number).then_some(number as i64)?,
            None => {
                let text = self.raw_text(limits::NAME_LENGTH).ok()?;
                // Accept "5.0" and "5.00", as spreadsheets write 5. Refuse "5.000", which could mean
                // five thousand.
                let digits = trim(&text);
                let whole = digits.strip_suffix(".0").or(digits.strip_suffix(".00"));
                whole.unwrap_or(digits).parse().ok()?
            }
        };
        (-MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER)
            .contains(&number)
            .then_some(number)
    }

    /// Normalising a run of combining marks takes quadratic time, so text that cannot shrink to
    /// `limit` is refused as it stands.
    fn copy_normalized(&self, text: &JsString, limit: usize) -> Read<String> {
        let may_fit =
            text.length() as usize <= limit || self.copy_text(text, MOST_COMPOSED * limit).is_ok();
        match may_fit {
            true => self.copy_text(&text.normalize("NFC"), limit),
            false => self.copy_text(text, limit),
        }
    }

    pub(crate) fn copy_text(&self, text: &JsString, limit: usize) -> Read<String> {
        // A code point is at most two UTF-16 units, so this many units show whether the text is too
        // long.
        let most_units = (2 * limit + 2) as u32;
        let start = (text.length() > most_units).then(|| text.slice(0, most_units));
        let copy = String::from(start.as_ref().unwrap_or(text));
        if copy.len() > limit {
            limits::check_length(&self.name(), &copy, limit)?;
        }
        // Look for lone surrogates in the original value, because Firefox's `normalize` has already
        // replaced them in `text`.
        let given: &JsString = self.value.unchecked_ref();
        if copy.contains(char::REPLACEMENT_CHARACTER) && !given.is_valid_utf16() {
            return Err(self.must_be("well-formed text, with no lone surrogate"));
        }
        Ok(copy)
    }

    fn unreadable(&self, thrown: JsValue) -> Error {
        caused(
            Code::InvalidArgument,
            &format!("{} threw when it was read.", self.name()),
            thrown,
        )
    }

    fn unknown_field(&self, key: &JsValue, names: &[&str]) -> Error {
        let accepted = if names.is_empty() {
            "none".into()
        } else {
            list(names)
        };
        let (name, key) = (self.name(), value::describe(key));
        Error::invalid(format!(
            "{name} has the unknown field {key}. It takes {accepted}."
        ))
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &'a str) -> Argument<'a> {
        let index = self.names.iter().position(|known| *known == name);
        let value = index
            .and_then(|index| self.values.get(index))
            .cloned()
            .unwrap_or_default();
        Argument {
            value,
            place: Position::Field(self.object, name),
        }
    }

    /// `None` for a field that is left out, `undefined` or `null`.
    pub fn read<T>(&self, name: &'a str, read: fn(&Argument<'a>) -> Read<T>) -> Read<Option<T>> {
        self.given(name).as_ref().map(read).transpose()
    }

    fn given(&self, name: &'a str) -> Option<Argument<'a>> {
        let field = (!self.values.is_empty()).then(|| self.get(name));
        field.filter(Argument::is_given)
    }

    pub fn flag(&self, name: &'a str) -> Read<bool> {
        Ok(self.read(name, Argument::boolean)?.unwrap_or(false))
    }

    /// The object itself, as the `this` of the callbacks in it.
    pub fn object(&self) -> &JsValue {
        &self.object.value
    }
}

fn list(names: &[&str]) -> String {
    let mut text = String::new();
    for name in names {
        text += if text.is_empty() { "" } else { ", " };
        text += name;
    }
    text
}
