//! What every part of a handle leans on: whether it is open, its waiters and its subscribers.

pub(crate) mod activity;
pub(crate) mod events;
pub(crate) mod mailbox;
pub(crate) mod settings;
pub(crate) mod stage;
