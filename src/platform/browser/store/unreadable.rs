//! Chromium and Firefox keep a large value in a file of its own, which a disk cleaner may delete.
//! The key remains, and every read that covers the record fails.
//!
//! Chromium also aborts a transaction that has seen such a failure, unless `commit()` came first.
//! The runtime then runs its calls again one by one, as after any abort.
//!
//! One lost file fails a whole request, so a failed read of several records is repeated one by one. A
//! cursor over values cannot pass a lost one, so reverse scans walk keys only.

use wasm_bindgen::prelude::*;
use web_sys::{Event, IdbRequest};

use super::failure;
use crate::engine::Key;
use crate::engine::store::kind;
use crate::platform::browser::vendor::may_be_firefox;
use crate::platform::{Callback, property};

/// The only error name that always means a lost file. The others in `may_have_met` have other causes
/// too.
const FILE_IS_LOST: &str = "NotReadableError";

thread_local! {
    static ON_ERROR: Callback = Callback::new(|event| {
        let event: Event = event.unchecked_into();
        if may_have_met(property(&event, "target").unchecked_ref()) {
            event.prevent_default();
            event.stop_propagation();
        }
    });
}

/// Keeps a read that meets an unreadable record from aborting its transaction, and from reaching
/// the app's own error listeners.
pub(super) fn survive(request: impl Into<IdbRequest>) -> IdbRequest {
    let request: IdbRequest = request.into();
    ON_ERROR.with(|listener| request.set_onerror(Some(&listener.function)));
    request
}

/// Whether an answered read failed as it would on an unreadable record.
pub(super) fn may_have_met(request: &IdbRequest) -> bool {
    match error_name(request).as_deref() {
        // Before version 132, Chromium reported a lost file as NotFoundError or DataError. In Chromium,
        // UnknownError is a temporary failure and not a lost file.
        Some(FILE_IS_LOST | "NotFoundError" | "DataError") => true,
        Some("UnknownError") => may_be_firefox(),
        _ => false,
    }
}

/// Whether a failed read of the single record `key` shows that record to be unreadable. Error names
/// other than `FILE_IS_LOST` count only for a record that can be large, so that a failing disk is not
/// reported as a damaged store.
pub(super) fn has_met(request: &IdbRequest, key: &Key) -> bool {
    let may_be_large = key.may_hold_value() || key.is_of_kind(kind::BALLAST);
    may_have_met(request) && (error_name(request).as_deref() == Some(FILE_IS_LOST) || may_be_large)
}

/// Whether a failed read shows that the record's file is gone for good. Firefox's UnknownError does not,
/// because Firefox also gives it for a file that it cannot read just now.
pub(super) fn is_lost_for_good(request: &IdbRequest) -> bool {
    may_have_met(request) && error_name(request).as_deref() != Some("UnknownError")
}

fn error_name(request: &IdbRequest) -> Option<String> {
    Some(failure::name(&request.error().ok()??.into()))
}
