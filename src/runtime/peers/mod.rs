//! This session among the others on its store: their locks, their messages and their deaths.

pub mod expected_news;
pub mod liveness;
pub mod message;
pub mod news;
pub mod session;
