//! IndexedDB. Its transactions queue, go inactive between events and commit by themselves.

mod connection;
mod database;
mod observer;
mod transaction;

pub(super) use connection::end_connections;
pub use connection::{Connection, Source};
pub(super) use database::abandon_transactions;
pub use database::{RawTransaction, begin_for_app, records};
pub use observer::{Landed, Observed, Observer, take_landed};
pub use transaction::{Sent, Transaction};

use crate::engine::{Code, Error};
pub use crate::platform::kinds::{Loss, Mode};

const DATABASE_NAME: &str = "simulated";

pub fn database_of(_raw: &RawTransaction) -> String {
    DATABASE_NAME.into()
}

/// Does nothing, because a simulated transaction knows whether it has rolled back.
pub fn note_rollback(_raw: &RawTransaction) {}

pub fn has_rolled_back(raw: &RawTransaction) -> bool {
    raw.has_rolled_back()
}

/// The simulated store gives the room of deleted records back at once.
pub fn needs_compaction() -> bool {
    false
}

pub async fn flush_deletions() -> Result<(), Error> {
    Ok(())
}

pub async fn usage_bytes() -> Option<f64> {
    None
}

pub fn finished() -> Error {
    Error::invalid("options.tx has finished.")
}

pub fn blames_value(error: &Error) -> bool {
    error.code == Code::InvalidArgument
}
