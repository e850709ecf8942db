mod appending;
mod composing;
mod cost;
mod issuing;
mod listing;
pub mod support;
mod verifying;
