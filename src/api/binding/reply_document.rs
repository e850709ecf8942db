//! A document as JavaScript sees it. Fields such as `extras` and `link` are absent unless the document
//! uses that feature.

use js_sys::Reflect;
use serde::Serialize;
use serde_wasm_bindgen::{Serializer, preserve};
use wasm_bindgen::prelude::*;

use super::reply::{Reply, date, key};
use crate::engine::Opaque;
use crate::engine::document::{Document, LinkStub, Personal};
use crate::platform::value::from_opaque;

/// The fields that every document has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fields<'a> {
    series: &'a str,
    key: Raw,
    period: Option<&'a str>,
    number: f64,
    text: &'a str,
    date: &'a str,
    issued_at: Raw,
    r#ref: Option<&'a str>,
    data: Raw,
    voided: Raw,
}

/// A value that goes into a serialised reply as it is.
#[derive(Serialize)]
#[serde(transparent)]
struct Raw(#[serde(with = "preserve")] JsValue);

pub fn document(document: &Document, data: Option<&Opaque>) -> JsValue {
    let value =
        |stub: &Option<LinkStub>| from_opaque(stub.as_ref().and_then(|stub| stub.value.as_ref()));
    let links = &document.links;
    with_values(
        document,
        [from_opaque(data), value(&links.issue), value(&links.void)],
    )
}

pub fn whole_document(fields: &Document, data: Option<&Opaque>, personal: &Personal) -> JsValue {
    let reply: Reply = document(fields, data).unchecked_into();
    match personal {
        Personal::Absent => reply,
        Personal::Held(value) => reply.with("personal", from_opaque(Some(value))),
        Personal::Erased(done) => reply.with("erased", act(&done.reason, done.at_ms).into()),
    }
    .into()
}

/// Converts a chained document from a job stored in format 2, which kept the document's data and its
/// links' values together in one array.
pub fn bundled_document(document: &Document, bundle: Option<&Opaque>) -> JsValue {
    let bundle = from_opaque(bundle);
    let part = |index| Reflect::get_u32(&bundle, index).unwrap_or_default();
    with_values(document, [0, 1, 2].map(part))
}

fn with_values(document: &Document, [data, issue_value, void_value]: [JsValue; 3]) -> JsValue {
    let corrections = &document.corrections;
    let voided = document.voided.as_ref().map(|voided| {
        act(&voided.reason, voided.at_ms)
            .maybe("misdated", voided.is_misdated.then_some(JsValue::TRUE))
            .maybe("link", link(&document.links.void, void_value))
    });
    let fields = Fields {
        series: &document.series,
        key: Raw(key(&document.key)),
        period: document.period.as_deref(),
        number: document.number as f64,
        text: &document.text,
        date: &document.date,
        issued_at: Raw(date(document.issued_at_ms)),
        r#ref: document.reference.as_deref(),
        data: Raw(data),
        voided: Raw(voided.map_or(JsValue::NULL, JsValue::from)),
    };
    const SERIALIZER: Serializer = Serializer::new().serialize_missing_as_null(true);
    let mut reply: Reply = fields
        .serialize(&SERIALIZER)
        .unwrap_or_default()
        .unchecked_into();
    if !document.extras.is_empty() {
        reply = reply.with("extras", key(&document.extras));
    }
    if let Some(done) = &corrections.amended {
        let amended = act(&done.reason, done.at_ms).number("count", corrections.amendments);
        reply = reply.with("amended", amended.into());
    }
    if let Some(done) = &corrections.erased {
        reply = reply.with("erased", act(&done.reason, done.at_ms).into());
    }
    reply
        .maybe("link", link(&document.links.issue, issue_value))
        .into()
}

fn link(stub: &Option<LinkStub>, value: JsValue) -> Option<JsValue> {
    let LinkStub { seq, at_ms, .. } = stub.as_ref()?;
    let link = Reply::new().number("seq", *seq).date("at", *at_ms);
    Some(link.with("value", value).into())
}

/// Something that was done to a document: why, and when.
fn act(reason: &str, at_ms: i64) -> Reply {
    Reply::new().text("reason", reason).date("at", at_ms)
}
