//! The rollback mark: the latest version of the ledger that this browser has seen committed.
//! The mark is kept outside the database, so a store whose version is below its mark must
//! have been replaced by an older copy.
//!
//! The mark is saved only after its commit, so it may lag behind or be lost. Neither case can halt a
//! healthy store.

use super::Cause;
use crate::engine::store::codec::codec;
use crate::engine::store::header;
use crate::engine::{Ruling, View};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    pub store_id: String,
    pub ledger_version: u64,
}

codec! { struct Mark { store_id, ledger_version } }

impl Mark {
    /// Halts the store if its ledger version is below this mark. The mark must come from a
    /// commit before this transaction. Halting raises the version above the mark, so the same
    /// rollback cannot halt the store twice.
    pub fn check(&self, view: &mut View) -> Ruling<()> {
        let is_own = header::get(view)?.store_id == self.store_id;
        if !is_own || view.ledger_version() >= self.ledger_version {
            return Ok(());
        }
        view.raise_ledger_version(self.ledger_version);
        let reason = "An older copy of the store is in place, so its counters may have gone back. \
                      Advance them past the numbers that were issued since that copy was made.";
        super::impose(view, Cause::RolledBack, reason.into())
    }
}
