//! An object for the app, made field by field.
//!
//! A document is built by serde-wasm-bindgen. The other replies share this builder, which is smaller than
//! a serialiser for each.

use std::cell::RefCell;

use js_sys::Object;
use wasm_bindgen::prelude::*;

use super::reply::{date, number};

#[wasm_bindgen]
extern "C" {
    pub type Reply;
    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Reply, name: &JsValue, value: JsValue);
}

thread_local! {
    /// The JavaScript string for each field name, cached because making a string costs more than setting
    /// a field. The entries are sorted by the Rust string's address and length.
    static NAMES: RefCell<Vec<((usize, usize), JsValue)>> = const { RefCell::new(Vec::new()) };
}

impl Reply {
    pub fn new() -> Self {
        Object::new().unchecked_into()
    }

    pub fn with(self, name: &'static str, value: JsValue) -> Self {
        let id = (name.as_ptr().addr(), name.len());
        NAMES.with_borrow_mut(|names| {
            let index = names.partition_point(|(known, _)| *known < id);
            if names.get(index).is_none_or(|(known, _)| *known != id) {
                names.insert(index, (id, name.into()));
            }
            self.set(&names[index].1, value);
        });
        self
    }

    /// With `None`, the field is absent.
    pub fn maybe(self, name: &'static str, value: Option<JsValue>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    pub fn number(self, name: &'static str, value: i64) -> Self {
        self.with(name, number(value))
    }

    pub fn date(self, name: &'static str, time_ms: i64) -> Self {
        self.with(name, date(time_ms))
    }

    pub fn text(self, name: &'static str, text: &str) -> Self {
        self.with(name, text.into())
    }

    pub fn text_or_null(self, name: &'static str, text: &Option<impl AsRef<str>>) -> Self {
        let text = text.as_ref().map(|text| text.as_ref().into());
        self.with(name, text.unwrap_or(JsValue::NULL))
    }
}
