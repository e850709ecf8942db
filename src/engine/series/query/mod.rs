//! The calls that read many documents.

pub(super) mod audit;
pub(crate) mod chunk;
pub(super) mod dates_seen;
pub(super) mod list;
mod pace;
pub(super) mod summary;
pub(crate) mod window;
