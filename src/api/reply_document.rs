//! A document as JavaScript sees it. A field of a newer feature is absent until that is used.

use js_sys::Reflect;
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::reply::{Raw, date, key, number, object, to_js};
use crate::engine::Opaque;
use crate::engine::document::{Document, LinkStub};
use crate::platform::value::from_opaque;

#[cfg(feature = "numbering")]
pub fn document(document: &Document, data: Option<&Opaque>) -> JsValue {
    let value =
        |stub: &Option<LinkStub>| from_opaque(stub.as_ref().and_then(|stub| stub.value.as_ref()));
    let links = &document.links;
    with_values(
        document,
        [from_opaque(data), value(&links.issue), value(&links.void)],
    )
}

/// A job's payload. Where the document has links, its value is a bundle of all three.
pub fn enqueued_document(document: &Document, value: Option<&Opaque>) -> JsValue {
    let value = from_opaque(value);
    let part = |index| match document.links.is_empty() {
        true => value.clone(),
        false => Reflect::get_u32(&value, index).unwrap_or_default(),
    };
    with_values(document, [part(0), part(1), part(2)])
}

fn with_values(document: &Document, [data, issue_value, void_value]: [JsValue; 3]) -> JsValue {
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
        #[serde(skip_serializing_if = "Option::is_none")]
        link: Option<Raw>,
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
        data: Raw(data),
        voided: document.voided.as_ref().map(|voided| {
            let misdated = voided.is_misdated.then_some(("misdated", JsValue::TRUE));
            let voided = act(&voided.reason, voided.at_ms, misdated);
            if let Some(Raw(link)) = link(&document.links.void, void_value) {
                _ = Reflect::set(&voided.0, &"link".into(), &link);
            }
            voided
        }),
        extras: (!document.extras.is_empty()).then(|| Raw(key(&document.extras))),
        amended: (corrections.amended.as_ref()).map(|done| act(&done.reason, done.at_ms, count())),
        erased: (corrections.erased.as_ref()).map(|done| act(&done.reason, done.at_ms, None)),
        link: link(&document.links.issue, issue_value),
    })
}

fn link(stub: &Option<LinkStub>, value: JsValue) -> Option<Raw> {
    let LinkStub { seq, at_ms, .. } = stub.as_ref()?;
    Some(Raw(object(&[
        ("seq", number(*seq)),
        ("at", date(*at_ms)),
        ("value", value),
    ])))
}

/// Something that was done to a document: why, when, and maybe one field more.
fn act(reason: &str, at_ms: i64, more: Option<(&str, JsValue)>) -> Raw {
    let mut fields = vec![("reason", reason.into()), ("at", date(at_ms))];
    fields.extend(more);
    Raw(object(&fields))
}
