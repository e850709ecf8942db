//! IndexedDB: one object store, array keys, no indexes.
//!
//! The `idb` crate has traps:
//!
//! - It attaches its handlers at `.await`, so awaiting after the event hangs, and dropping its pending
//!   request throws in JavaScript. Listen on the raw request.
//! - Dropping its transaction commits it, and dropping its database leaves that open. Call `abort` and
//!   `close`.
//! - Its `DatabaseBuilder` deletes object stores that it was not told of. Never use it.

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
