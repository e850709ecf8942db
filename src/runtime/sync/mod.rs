//! Sends a connected store's log to head office. The engine decides what is sent and what an answer
//! means. This part decides only when.

mod exchanger;
mod round;

pub use exchanger::{Courier, Exchanger};
