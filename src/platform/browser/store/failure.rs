//! IndexedDB's failures as coded errors.

use wasm_bindgen::JsValue;

use crate::engine::{Code, Error};
use crate::platform::error::caused;
use crate::platform::property;
use crate::platform::value::from_opaque;

pub const STORAGE_IS_FULL: &str =
    "Storage is full. Prune documents, finish jobs or free some space.";

pub fn name(thrown: &JsValue) -> String {
    property(thrown, "name").as_string().unwrap_or_default()
}

pub fn from_browser(thrown: JsValue) -> Error {
    let (code, message) = match &*name(&thrown) {
        "QuotaExceededError" => (Code::QuotaExceeded, STORAGE_IS_FULL),
        "TransactionInactiveError" => (
            Code::InvalidArgument,
            "options.tx is no longer active. Await each call, and await nothing else inside the \
             transaction, or use db.transaction, which stays open.",
        ),
        _ if is_denial(&thrown) => (
            Code::Unsupported,
            "The browser denies IndexedDB to this page. Allow cookies and site data for it.",
        ),
        "ConstraintError" | "AbortError" => (Code::Aborted, "The transaction rolled back."),
        _ => (Code::Storage, "The browser's storage failed."),
    };
    caused(code, message, thrown)
}

/// Whether the browser denies this page the use of IndexedDB. With site data blocked, Chromium throws an
/// UnknownError, which differs from other such errors only by its message.
pub fn is_denial(thrown: &JsValue) -> bool {
    let message = property(thrown, "message").as_string().unwrap_or_default();
    name(thrown) == "SecurityError" || message.contains("denied permission to access the database")
}

/// Whether the value to be written is what failed. Chromium gives a DataError for a deleted File.
pub fn blames_value(error: &Error) -> bool {
    error.code == Code::InvalidArgument || name(&from_opaque(error.cause.as_ref())) == "DataError"
}

pub fn from_idb(error: idb::Error) -> Error {
    from_browser(thrown(error))
}

/// Takes what the browser threw out of the idb crate's error, which has no accessor for it. Only the
/// name of the thrown error shows the cause.
pub fn thrown(error: idb::Error) -> JsValue {
    use idb::Error::*;
    match error {
        AddFailed(thrown)
        | ClearFailed(thrown)
        | DeleteFailed(thrown)
        | GetAllFailed(thrown)
        | GetAllKeysFailed(thrown)
        | GetFailed(thrown)
        | IndexedDbDeleteFailed(thrown)
        | IndexedDbOpenFailed(thrown)
        | KeyRangeCreateFailed(thrown)
        | ObjectStoreNotFound(thrown)
        | OpenCursorFailed(thrown)
        | UpdateFailed(thrown) => thrown,
        _ => JsValue::UNDEFINED,
    }
}
