//! The line items in a row's `data.lines`. Each `data` is the import's own structured clone, so
//! changing it does not touch the app's value.

use std::rc::Rc;

use js_sys::{Array, Object, Reflect};
use wasm_bindgen::prelude::*;

use crate::api::series::same_data::Comparer;
use crate::engine::Opaque;
use crate::engine::series::{DataComparer, Likeness, LineItems};
use crate::platform::property;
use crate::platform::value::{from_opaque, is_plain};

const LINES: &str = "lines";

pub struct DataLines;

impl LineItems for DataLines {
    fn compare(&self, first: &Opaque, later: &Opaque) -> Likeness {
        let (Some(first_lines), Some(later_lines)) = (lines(first), lines(later)) else {
            return match is_same(first, later) {
                true => Likeness::Same,
                false => Likeness::Different,
            };
        };
        let start = first_lines.slice(0, later_lines.length());
        if !is_same(&without_lines(first), &without_lines(later)) {
            Likeness::Different
        } else if is_same(&opaque(start), &opaque(later_lines)) {
            Likeness::SameLines
        } else {
            Likeness::OtherLines
        }
    }

    fn append(&self, first: &Opaque, later: &Opaque) {
        if let (Some(first_lines), Some(later_lines)) = (lines(first), lines(later)) {
            for line in later_lines.iter() {
                first_lines.push(&line);
            }
        }
    }
}

fn lines(data: &Opaque) -> Option<Array> {
    let data = Some(from_opaque(Some(data))).filter(is_plain)?;
    property(&data, LINES).dyn_into().ok()
}

fn without_lines(data: &Opaque) -> Opaque {
    let rest = Object::assign(&Object::new(), from_opaque(Some(data)).unchecked_ref());
    _ = Reflect::delete_property(&rest, &LINES.into());
    opaque(rest)
}

/// Rows are read without waiting, so values that hold Blobs cannot be shown to be alike.
fn is_same(one: &Opaque, other: &Opaque) -> bool {
    let comparer = Comparer::default();
    comparer.is_same(one, other) && !comparer.has_unread_blobs()
}

fn opaque(value: impl Into<JsValue>) -> Opaque {
    Rc::new(value.into())
}
