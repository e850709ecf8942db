//! The records that a queue is stored in.

mod cards;
mod clock;
mod group;
pub(super) mod job;
mod moves;
pub(crate) mod payload;
pub(super) mod root;
pub mod set;
