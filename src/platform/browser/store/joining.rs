//! What is known of a transaction that the app passes as `tx`.

use js_sys::WeakSet;
use web_sys::IdbTransaction;

use crate::engine::Error;

pub type RawTransaction = IdbTransaction;

thread_local! {
    /// After `abort()` a transaction has no error, so it would pass for one that has committed.
    static ROLLED_BACK: WeakSet = WeakSet::new();
}

pub fn database_of(raw: &RawTransaction) -> String {
    raw.db().name()
}

pub fn note_rollback(raw: &RawTransaction) {
    ROLLED_BACK.with(|rolled_back| rolled_back.add(raw));
}

pub fn has_rolled_back(raw: &RawTransaction) -> bool {
    ROLLED_BACK.with(|rolled_back| rolled_back.has(raw))
}

pub fn finished() -> Error {
    Error::invalid(
        "options.tx has finished. Await each call before the transaction ends, and inside an app's \
         own transaction await nothing but its requests.",
    )
}
