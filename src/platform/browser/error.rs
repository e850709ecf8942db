//! Errors between Rust and JavaScript.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::prelude::*;

use super::property;
use super::value::{describe, from_opaque};
use crate::engine::limits::ERROR_TEXT_LENGTH;
use crate::engine::queue::Failure;
use crate::engine::{Code, Error};

thread_local! {
    static MAKE_ERROR: RefCell<Option<Function>> = const { RefCell::new(None) };
}

/// Sets the function that makes errors: `(code, message, cause, mayHaveCommitted) => error`. The package
/// supplies it, because the class `CounterfoilError` must exist before the wasm loads.
#[wasm_bindgen(js_name = setErrorMaker)]
pub fn set_error_maker(make: Function) {
    MAKE_ERROR.set(Some(make));
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let (code, message) = (error.code.as_str().into(), error.message.as_str().into());
        let cause = from_opaque(error.cause.as_ref());
        match MAKE_ERROR.with_borrow(Clone::clone) {
            Some(make) => make
                .call4(
                    &Self::NULL,
                    &code,
                    &message,
                    &cause,
                    &error.may_have_committed.into(),
                )
                .unwrap_or_else(|thrown| thrown),
            None => message,
        }
    }
}

/// An error whose message ends with what was thrown, which it keeps as its cause.
pub fn caused(code: Code, message: &str, thrown: JsValue) -> Error {
    let Failure {
        name,
        message: detail,
    } = failure(&thrown);
    Error::with_cause(
        code,
        format!("{message} ({name}: {detail})"),
        Some(Rc::new(thrown)),
    )
}

/// The name and message of anything at all that was thrown.
pub fn failure(thrown: &JsValue) -> Failure {
    let text = |value: &JsValue| {
        let whole = value.dyn_ref::<js_sys::JsString>()?;
        whole.slice(0, ERROR_TEXT_LENGTH as u32).as_string()
    };
    let message = text(thrown).or_else(|| text(&property(thrown, "message")));
    Failure {
        name: text(&property(thrown, "name")).unwrap_or_else(|| "Error".into()),
        message: message.unwrap_or_else(|| describe(thrown)),
    }
}
