//! Jobs that wait for others, resume, run in batches, keep to a rate or repeat.

pub(super) mod after;
pub(super) mod batch;
pub(super) mod flow;
pub(super) mod gate;
pub(super) mod overview;
mod parents;
pub(super) mod schedule;
pub(super) mod steps;
pub(super) mod throttle;
