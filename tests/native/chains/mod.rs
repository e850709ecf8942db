mod appending;
mod composing;
mod corrections;
mod cost;
mod issuing;
mod listing;
pub mod support;
mod verifying;
