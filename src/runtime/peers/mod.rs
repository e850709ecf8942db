//! This session among the others on its store: their locks, their messages and their deaths.

pub(super) mod expected_news;
pub mod liveness;
pub mod message;
pub(super) mod news;
pub mod session;
