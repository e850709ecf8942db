//! A series' counter, with its gaps and its granted ranges.

pub(super) mod ranges;
pub(super) mod restored;
pub(crate) mod span_log;
pub(crate) mod state;
