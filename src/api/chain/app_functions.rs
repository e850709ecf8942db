//! Links as JavaScript sees them, and the app's functions that make and check their values.

use std::rc::Rc;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::prelude::*;

use crate::api::binding::argument::Argument;
use crate::api::binding::reply::{self, Reply};
use crate::api::series::same_data::Comparer;
use crate::engine::chain::{Check, Link, LinkKind, Linker};
use crate::engine::document::Document;
use crate::engine::series::DataComparer;
use crate::engine::{Error, Opaque, Ruling, View};
use crate::platform::task::Returned;
use crate::platform::value::{copy, from_opaque};
use crate::runtime::numbering::{Checker, ask_for_value};

/// One of the app's functions, with the options object that held it, which is its `this` in a call.
#[derive(Clone)]
pub struct Callback {
    pub function: Function,
    pub this: JsValue,
}

#[derive(Clone)]
pub struct AppLinker {
    pub link: Callback,
    /// The default `check`. Set only when the chain uses the default `link`.
    pub default_check: Option<Callback>,
    pub timeout_ms: i64,
}

/// Checks a link with the app's `check`, or else by running `link` again and comparing.
pub struct AppChecker {
    pub link: Callback,
    pub check: Option<Callback>,
}

impl Linker for AppLinker {
    fn link(
        &self,
        view: &mut View,
        entry: &Link,
        previous: Option<&Link>,
    ) -> Ruling<Option<Opaque>> {
        let check = Check {
            entry: entry.clone(),
            previous: previous.cloned(),
        };
        let link = self.link.clone();
        let call = Box::new(move || link.call(&check, false));
        ask_for_value(view, "link", self.timeout_ms, call)
    }

    fn is_default(&self) -> bool {
        self.default_check.is_some()
    }

    fn is_same(&self, one: &Option<Opaque>, other: &Option<Opaque>) -> bool {
        Comparer::default().is_same(
            &held(from_opaque(one.as_ref())),
            &held(from_opaque(other.as_ref())),
        )
    }

    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque {
        let bundle = Array::new();
        for value in values {
            bundle.push(&from_opaque(value.as_ref()));
        }
        held(bundle.into())
    }

    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque> {
        let value = Reflect::get_u32(&from_opaque(bundle.as_ref()), index).ok();
        value.filter(|value| !value.is_undefined()).map(held)
    }

    fn payload(&self, stored: &Link) -> Opaque {
        held(link(stored))
    }
}

impl Checker for AppChecker {
    fn start(&self, check: &Check) -> Returned {
        let callback = self.check.as_ref().unwrap_or(&self.link);
        callback.call(check, self.check.is_some())
    }

    fn accepts(&self, check: &Check, answer: JsValue) -> Result<bool, Error> {
        if self.check.is_some() {
            return Argument::new("What check gave", answer).boolean();
        }
        let again = Argument::new("What link gave", answer).copy()?;
        let comparer = Comparer::default();
        let [again, stored] = [&again, &check.entry.value].map(|one| from_opaque(one.as_ref()));
        let is_same = comparer.is_same(&held(again), &held(stored));
        match comparer.has_unread_blobs() {
            true => Err(Error::invalid("Links that hold Blobs need options.check.")),
            false => Ok(is_same),
        }
    }
}

impl Callback {
    fn call(&self, check: &Check, with_value: bool) -> Returned {
        let previous = check.previous.as_ref().map_or(JsValue::NULL, link);
        let arguments = Array::of2(&describe(&check.entry, false), &previous);
        if with_value {
            arguments.push(&private(&check.entry.value));
        }
        self.function.apply(&self.this, &arguments)
    }
}

pub fn link(link: &Link) -> JsValue {
    describe(link, true)
}

pub fn draft(document: &Document) -> JsValue {
    let draft = reply::document(document, None);
    for field in ["data", "voided"] {
        _ = Reflect::delete_property(draft.unchecked_ref::<js_sys::Object>(), &field.into());
    }
    draft
}

fn describe(link: &Link, with_value: bool) -> JsValue {
    let has_data = link.data.is_some();
    let (doc, has_data) = match (&link.draft, link.kind) {
        (Some(stored), _) => (draft(&stored.0), has_data),
        (None, LinkKind::Seed) if has_data => (private(&link.data), false),
        (None, _) => (JsValue::NULL, has_data),
    };
    Reply::new()
        .with("key", reply::key(&link.key))
        .number("seq", link.seq)
        .date("at", link.at_ms)
        .text("kind", link.kind.name())
        .with("doc", doc)
        .maybe("data", has_data.then(|| private(&link.data)))
        .maybe("reason", link.reason.as_ref().map(JsValue::from))
        .maybe("value", with_value.then(|| private(&link.value)))
        .into()
}

/// Copies a value before the app sees it. The app may change what it gets, as when `link` adds to the
/// totals in `previous.value`, and the original may still be waiting to be written.
fn private(value: &Option<Opaque>) -> JsValue {
    let original = from_opaque(value.as_ref());
    copy(&original, &String::new).map_or(original, |copy| from_opaque(copy.as_ref()))
}

fn held(value: JsValue) -> Opaque {
    Rc::new(value)
}
