//! Whether JSON can carry a user's value to head office. The package has the check, which it shares with
//! the default `link`, and gives it to the wasm when a store is opened.

use std::cell::RefCell;

use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

use super::property;
use super::value::from_opaque;
use crate::engine::{Code, Error, Opaque};

thread_local!(static CHECK: RefCell<Option<Function>> = const { RefCell::new(None) });

/// `check` is `checkSendable` of pkg/src/kept-by-json.ts. The entry for queues alone has none.
pub fn set_check(check: JsValue) {
    if let Ok(check) = check.dyn_into() {
        CHECK.set(Some(check));
    }
}

pub(super) fn check(name: &str, value: &Opaque, most_bytes: usize) -> Result<(), Error> {
    let Some(check) = CHECK.with_borrow(Clone::clone) else {
        return Ok(());
    };
    let (value, most_bytes) = (from_opaque(Some(value)), most_bytes as u32);
    let checked = check.call3(
        &JsValue::UNDEFINED,
        &name.into(),
        &value,
        &most_bytes.into(),
    );
    checked.map(drop).map_err(|thrown| {
        let text = |name| property(&thrown, name).as_string().unwrap_or_default();
        let is_too_large = text("code") == Code::LimitExceeded.as_str();
        let code = if is_too_large {
            Code::LimitExceeded
        } else {
            Code::InvalidArgument
        };
        Error::new(code, text("message"))
    })
}
