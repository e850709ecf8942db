//! IndexedDB: one object store, array keys, no indexes.

pub mod codec;
mod compaction;
mod connection;
mod failure;
mod joining;
mod observer;
mod requests;
mod rounds;
mod transaction;
mod unreadable;

pub use crate::platform::kinds::{Loss, Mode};
pub use compaction::{flush_deletions, needs_compaction, usage_bytes};
pub use connection::{Connection, Source};
pub use failure::blames_value;
pub use joining::{RawTransaction, database_of, finished, has_rolled_back, note_rollback};
pub use observer::Observer;
pub use requests::Sent;
pub use transaction::Transaction;

pub const STORE_NAME: &str = "counterfoil";
