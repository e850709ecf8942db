//! A series' counter, with its gaps and its granted ranges.

pub(crate) mod ranges;
pub(crate) mod restored;
pub(crate) mod span_log;
pub(crate) mod state;
