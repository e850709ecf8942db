//! The records that a queue is stored in.

pub(crate) mod cards;
pub(crate) mod clock;
pub(crate) mod group;
pub(crate) mod job;
pub(crate) mod loaded;
pub(crate) mod root;
pub mod set;
