//! What sequences, series and chains share: a definition, keys, and a counter for each key.

pub(crate) mod cursor;
pub mod definition;
pub mod device;
pub mod key_value;
pub mod table;

pub use table::{CounterStatus, Counters};
