mod appending;
mod composing;
mod corrections;
mod cost;
mod issuing;
mod keys;
mod listing;
pub mod support;
mod verifying;
