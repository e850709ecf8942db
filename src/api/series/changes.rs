//! The option `changes`, as `db.series` reads it and as `status` gives it back.

use js_sys::Array;
use wasm_bindgen::JsValue;

use crate::api::binding::argument::{Argument, Read};
use crate::api::binding::reply::{self, Reply, number};
use crate::api::numbering_arguments::{field_names, period};
use crate::engine::limits::{CHANGES, FORMAT_LENGTH, NAME_LENGTH};
use crate::engine::series::Change;
use crate::engine::time::Date;

pub fn read(list: &Argument) -> Read<Vec<Change>> {
    let mut changes = Vec::new();
    for entry in list.items(CHANGES)? {
        changes.push(change(&entry)?);
    }
    Ok(changes)
}

pub fn reply(changes: &[Change]) -> JsValue {
    let text = |text: &Option<String>| text.as_deref().map(JsValue::from);
    let entries = Array::new();
    for change in changes {
        let period = (change.period)
            .map(|period| period.map_or(JsValue::NULL, |period| period.name().into()));
        let entry = Reply::new()
            .text("from", &change.from.to_string())
            .maybe("format", text(&change.format))
            .maybe("period", period)
            .maybe("fiscalYearStart", text(&change.fiscal_year_start))
            .maybe("timeZone", text(&change.time_zone))
            .maybe("dayStartsAt", text(&change.day_starts_at))
            .maybe("extras", change.extras.as_deref().map(reply::texts))
            .maybe("start", change.start.map(number));
        entries.push(&entry);
    }
    entries.into()
}

fn change(entry: &Argument) -> Read<Change> {
    let fields = entry.fields(&[
        "from",
        "format",
        "period",
        "fiscalYearStart",
        "timeZone",
        "dayStartsAt",
        "extras",
        "start",
    ])?;
    let name = |name: &Argument| name.raw_text(NAME_LENGTH);
    let from = fields.get("from");
    let Some(Date::Day(from)) = name(&from).ok().and_then(|text| Date::read(&text)) else {
        return Err(from.must_be("a calendar day such as \"2027-07-01\""));
    };
    Ok(Change {
        from,
        format: fields.read("format", |format| format.raw_text(FORMAT_LENGTH))?,
        period: match fields.get("period").value.is_null() {
            true => Some(None),
            false => fields.read("period", period)?.map(Some),
        },
        fiscal_year_start: fields.read("fiscalYearStart", name)?,
        time_zone: fields.read("timeZone", name)?,
        day_starts_at: fields.read("dayStartsAt", name)?,
        extras: fields.read("extras", field_names)?,
        start: fields.read("start", |start| start.integer(0))?,
    })
}
