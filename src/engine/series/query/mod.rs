//! The calls that read many documents.

pub(crate) mod audit;
pub(crate) mod chunk;
pub(crate) mod dates_seen;
pub(crate) mod list;
mod pace;
pub(crate) mod summary;
pub(crate) mod window;
