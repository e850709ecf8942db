//! Jobs that wait for others, resume, run in batches, keep to a rate or repeat.

pub(crate) mod after;
pub(crate) mod batch;
pub(crate) mod flow;
pub(crate) mod gate;
pub(crate) mod overview;
pub(crate) mod schedule;
pub(crate) mod steps;
pub(crate) mod throttle;
