//! A row of `import`, as mapping a spreadsheet gives it.

use js_sys::Object;
use wasm_bindgen::prelude::*;

use super::argument::{Argument, Read};
use super::numbering_arguments::{self, date};
use super::series_arguments::{reason, reference, text};
use crate::engine::Opaque;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::numbering::typed::trim;
use crate::engine::numbering::{Row, Series};
use crate::host::property;
use crate::host::value::{from_opaque, to_json};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = Object, js_name = values)]
    fn own_values(object: &JsValue) -> Result<js_sys::Array, JsValue>;
}

/// `None` for a blank row. A blank cell counts as left out.
pub fn read(series: &Series, row: &Argument) -> Read<Option<Row>> {
    const COLUMNS: &[&str] = &[
        "text", "date", "ref", "voided", "key", "period", "number", "data",
    ];
    if is_blank(&row.value) {
        return Ok(None);
    }
    let fields = row.fields(COLUMNS)?;
    if COLUMNS
        .iter()
        .all(|column| holds_nothing(&fields.get(column).value))
    {
        return Ok(None);
    }
    let cell = |column| Some(fields.get(column)).filter(|cell| !is_blank(&cell.value));
    let void_reason = |voided: Argument| reason(&voided.fields(&["reason"])?.get("reason"));
    Ok(Some(Row {
        text: text(&fields.get("text"))?,
        date: cell("date").as_ref().map(date).transpose()?,
        reference: cell("ref").as_ref().map(reference).transpose()?,
        data: fields.get("data").copy()?,
        voided: cell("voided")
            .filter(|voided| voided.value != JsValue::FALSE)
            .map(void_reason)
            .transpose()?,
        key: cell("key")
            .filter(|key| !holds_nothing(&key.value))
            .map(|key| numbering_arguments::key(&series.options.by, &key))
            .transpose()?,
        period: cell("period")
            .map(|period| period.label(NAME_LENGTH))
            .transpose()?,
        number: cell("number").map(|number| number.integer(0)).transpose()?,
    }))
}

/// Values that JSON cannot show are taken to be alike.
pub fn is_same_data(own: &Opaque, stored: &Opaque) -> bool {
    to_json(&from_opaque(Some(own))).ok() == to_json(&from_opaque(Some(stored))).ok()
}

fn is_blank(value: &JsValue) -> bool {
    value.is_null_or_undefined() || value.as_string().is_some_and(|text| trim(&text).is_empty())
}

/// Blank, or a plain object of blanks, as mapping a spreadsheet's empty line gives.
fn holds_nothing(value: &JsValue) -> bool {
    let is_plain = || {
        value.is_object()
            && property(value, "constructor") == property(&Object::new(), "constructor")
    };
    is_blank(value)
        || is_plain()
            && own_values(value).is_ok_and(|values| values.iter().all(|value| is_blank(&value)))
}
