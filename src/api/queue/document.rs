//! Reads a document that was given in a job's `after` option, where it stands for the document's own
//! job.

use std::rc::Rc;

use wasm_bindgen::JsValue;

use crate::api::binding::argument::{Argument, Read};
use crate::engine::Part;
use crate::engine::counters::key_value::GivenKey;
use crate::engine::limits::{
    KEY_FIELDS, KEY_VALUE_LENGTH, MAX_SAFE_INTEGER, NAME_LENGTH, TEXT_LENGTH,
};
use crate::engine::queue::FindParent;
use crate::engine::series::IssuedDocument;
use crate::platform::property;

/// The bytes that each such document counts towards the size limit of one `addMany`.
pub const USUAL_BYTES: usize = 256;

pub fn is_document(parent: &Argument) -> bool {
    parent.value.is_object() && !property(&parent.value, "series").is_undefined()
}

/// Reads only the fields that locate the document, so its others may be anything.
pub fn issued_document(given: &Argument) -> Read<IssuedDocument> {
    read(&given.value).ok_or_else(|| given.must_be("a whole document, as issue gives it"))
}

pub fn job_of_document(given: &Argument) -> Read<FindParent> {
    let document = issued_document(given)?;
    let name = given.name();
    Ok(Rc::new(move |view| document.job(view, &name)))
}

fn read(document: &JsValue) -> Option<IssuedDocument> {
    let field = |name| Argument::new(name, property(document, name));
    let period = Some(field("period")).filter(Argument::is_given);
    Some(IssuedDocument {
        series: field("series").raw_text(NAME_LENGTH).ok()?,
        key: key(&field("key"))?,
        period: period
            .map(|period| period.raw_text(NAME_LENGTH))
            .transpose()
            .ok()?,
        number: field("number").integer(0).ok()?,
        text: field("text").raw_text(TEXT_LENGTH).ok()?,
    })
}

fn key(key: &Argument) -> Option<GivenKey> {
    let names = js_sys::Reflect::own_keys(&key.value).ok()?;
    let field = |name: JsValue| {
        let name = Argument::new("", name).raw_text(NAME_LENGTH).ok()?;
        let value = Argument::new("", property(&key.value, &name));
        let part = match value.value.is_string() {
            true => Part::Text(value.raw_text(KEY_VALUE_LENGTH).ok()?),
            false => Part::Number(value.integer(-MAX_SAFE_INTEGER).ok()?),
        };
        Some((name, part))
    };
    names.iter().take(KEY_FIELDS).map(field).collect()
}
