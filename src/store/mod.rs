//! IndexedDB: one object store, array keys, no indexes.

pub mod codec;
mod connection;
mod failure;
mod requests;
mod rounds;
mod transaction;
mod unreadable;

pub use connection::{Connection, Loss, Source};
pub use failure::blames_value;
pub use requests::Sent;
pub use transaction::{Mode, Transaction};

pub const STORE_NAME: &str = "counterfoil";
