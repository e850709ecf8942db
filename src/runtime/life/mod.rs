//! The state that every part of a handle uses: whether it is open, its waiters and its subscribers.

pub(super) mod activity;
pub(super) mod events;
pub(super) mod mailbox;
pub(super) mod settings;
pub(super) mod stage;
