//! What is known of a transaction that the app passes as `tx`.

use js_sys::{Object, Reflect, Symbol, WeakSet};
use web_sys::IdbTransaction;

use super::STORE_NAME;
use crate::engine::Error;

pub type RawTransaction = IdbTransaction;

thread_local! {
    /// The transactions that are known to have rolled back. After `abort()` a transaction has no
    /// `error`, so it would otherwise look like one that has committed.
    static ROLLED_BACK: WeakSet = WeakSet::new();
    /// The key of a property, set on a transaction, that says which copy of the package is using it.
    /// Every release must keep this key.
    static USER: Symbol = Symbol::for_("counterfoil.user");
    static THIS_COPY: Object = Object::new();
}

pub(super) fn mark_as_ours(raw: &RawTransaction) {
    _ = USER.with(|user| THIS_COPY.with(|copy| Reflect::set(raw, user, copy)));
}

/// Fails if another copy of the package is using the transaction. Two copies cannot take turns in it, so
/// both would read the same state of a counter or queue.
pub(super) fn check_unshared(raw: &RawTransaction) -> Result<(), Error> {
    let user = USER
        .with(|user| Reflect::get(raw, user))
        .unwrap_or_default();
    let is_foreign = user.is_object() && THIS_COPY.with(|copy| user != **copy);
    // Let a finished transaction through, so that the caller gets the error about its having finished.
    if is_foreign && raw.object_store(STORE_NAME).is_ok() {
        return Err(Error::invalid(
            "options.tx is in use by another copy of Counterfoil, such as another of its entries. \
             Within one transaction, use handles from one import.",
        ));
    }
    Ok(())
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
