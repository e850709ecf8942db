//! This session among the others on its store: its lock, and the messages between them.

pub mod message;
pub(super) mod news;
pub mod session;
