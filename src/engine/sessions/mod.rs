//! Rules about the tabs and workers that share a store.

pub mod sign_out;
pub mod silence;
