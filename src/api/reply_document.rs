//! A document as JavaScript sees it. A field of a newer feature is absent until that is used.

use serde::Serialize;
use wasm_bindgen::JsValue;

use super::reply::{Raw, date, key, number, object, to_js};
use crate::engine::Opaque;
use crate::engine::document::Document;
use crate::platform::value::from_opaque;

pub fn document(document: &Document, data: Option<&Opaque>) -> JsValue {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Doc<'a> {
        series: &'a str,
        key: Raw,
        period: Option<&'a str>,
        number: f64,
        text: &'a str,
        date: &'a str,
        issued_at: Raw,
        r#ref: Option<&'a str>,
        data: Raw,
        voided: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        extras: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        amended: Option<Raw>,
        #[serde(skip_serializing_if = "Option::is_none")]
        erased: Option<Raw>,
    }
    let corrections = &document.corrections;
    let count = || Some(("count", number(corrections.amendments)));
    to_js(&Doc {
        series: &document.series,
        key: Raw(key(&document.key)),
        period: document.period.as_deref(),
        number: document.number as f64,
        text: &document.text,
        date: &document.date,
        issued_at: Raw(date(document.issued_at_ms)),
        r#ref: document.reference.as_deref(),
        data: Raw(from_opaque(data)),
        voided: document.voided.as_ref().map(|voided| {
            let misdated = voided.is_misdated.then_some(("misdated", JsValue::TRUE));
            act(&voided.reason, voided.at_ms, misdated)
        }),
        extras: (!document.extras.is_empty()).then(|| Raw(key(&document.extras))),
        amended: (corrections.amended.as_ref()).map(|done| act(&done.reason, done.at_ms, count())),
        erased: (corrections.erased.as_ref()).map(|done| act(&done.reason, done.at_ms, None)),
    })
}

/// Something that was done to a document: why, when, and maybe one field more.
fn act(reason: &str, at_ms: i64, more: Option<(&str, JsValue)>) -> Raw {
    let mut fields = vec![("reason", reason.into()), ("at", date(at_ms))];
    fields.extend(more);
    Raw(object(&fields))
}
