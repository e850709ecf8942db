//! One cell of a ledger, as the libraries that read CSV and xlsx give it.

use crate::platform::value::is_plain;
use js_sys::{Array, JsString};
use wasm_bindgen::prelude::*;

use crate::api::binding::argument::{Argument, Read};
use crate::engine::Error;
use crate::engine::limits::{COLUMNS_IMPORTED, NAME_LENGTH, TEXT_LENGTH};
use crate::engine::series::Cell;
use crate::engine::text::folding::trim;
use crate::platform::property;
use crate::platform::value::describe;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = values)]
    fn own_values(object: &JsValue) -> Result<Array, JsValue>;
    #[wasm_bindgen(catch, js_namespace = Array, js_name = isArray)]
    fn is_array_or_throw(value: &JsValue) -> Result<bool, JsValue>;
}

/// What the cell shows. ExcelJS wraps that in an object for a formula, a link or rich text.
pub fn shown(name: &'static str, mut value: JsValue) -> Read<Argument<'static>> {
    let has = |value: &JsValue, field| value.is_object() && !property(value, field).is_undefined();
    if has(&value, "hyperlink") && has(&value, "text") {
        value = property(&value, "text");
    }
    if has(&value, "result") || has(&value, "formula") || has(&value, "sharedFormula") {
        value = property(&value, "result");
        if value.is_undefined() {
            return Err(Error::invalid(format!(
                "{name} is a formula with no result. ExcelJS leaves out a result of FALSE, 0 or \
                 nothing, so pass its cell.result."
            )));
        }
    }
    if has(&value, "error") {
        let error = describe(&property(&value, "error"));
        return Err(Error::invalid(format!(
            "{name} holds the spreadsheet error {error}."
        )));
    }
    if has(&value, "richText") {
        let mut text = String::new();
        for run in Argument::new(name, property(&value, "richText")).items(TEXT_LENGTH)? {
            text += &Argument::new(name, property(&run.value, "text")).raw_text(TEXT_LENGTH)?;
        }
        value = text.into();
    }
    Ok(Argument::new(name, value))
}

/// Gives `None` for a type that no cell has. A number counts as the text that it prints as.
pub fn cell(cell: &Argument) -> Read<Option<Cell>> {
    let value = &cell.value;
    Ok(if value.is_string() {
        Some(Cell::Text(cell.raw_text(NAME_LENGTH)?))
    } else if value.as_f64().is_some() {
        Some(Cell::Text(describe(value)))
    } else if let Some(flag) = value.as_bool() {
        Some(Cell::Flag(flag))
    } else {
        cell.date_ms().ok().map(Cell::Moment)
    })
}

pub fn is_blank(value: &JsValue) -> bool {
    let Some(text) = value.dyn_ref::<JsString>() else {
        return value.is_null_or_undefined();
    };
    // Most cells begin with a visible ASCII character, and then need not be copied into the wasm.
    let is_visible = (33.0..127.0).contains(&text.char_code_at(0));
    !is_visible && trim(&String::from(text)).is_empty()
}

/// Whether `value` is blank or holds only blanks, as mapping a spreadsheet's empty line gives.
pub fn holds_nothing(value: &JsValue) -> bool {
    is_blank(value) || texts_within(value).is_some_and(|texts| texts.is_empty())
}

/// The cells that are not blank in `value`, its plain objects and its arrays. Gives `None` if the
/// value is more than a mapped row: it holds another kind of object, a long text or a cycle.
pub fn texts_within(value: &JsValue) -> Option<Vec<String>> {
    let (mut pending, mut texts) = (vec![value.clone()], Vec::new());
    let mut room = COLUMNS_IMPORTED;
    while let Some(value) = pending.pop() {
        if is_plain(&value) || is_array(&value) {
            let values = own_values(&value).ok()?;
            room = room.checked_sub(values.length() as usize)?;
            pending.extend(values.iter());
        } else if !is_blank(&value) {
            let Cell::Text(text) = cell(&Argument::new("data", value)).ok()?? else {
                return None;
            };
            texts.push(text);
        }
    }
    Some(texts)
}

pub fn has_only_blanks(object: &JsValue) -> bool {
    own_values(object).is_ok_and(|values| values.iter().all(|value| is_blank(&value)))
}

pub fn is_array(value: &JsValue) -> bool {
    is_array_or_throw(value).unwrap_or(false)
}
