//! The option `changes`, which gives a series a new format, period, time zone or start of day from a
//! given day on.

pub(super) mod entry;
pub(super) mod era;
pub(super) mod stored;
mod texts;
pub(super) mod timeline;
