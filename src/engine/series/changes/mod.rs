//! `changes`: one series through a new format, period, time zone or start of day.

pub(super) mod entry;
pub(super) mod era;
pub(super) mod stored;
mod texts;
pub(super) mod timeline;
