//! How JavaScript calls Rust: methods, arguments and replies.

pub(super) mod argument;
pub(super) mod defaults;
mod driver;
pub(super) mod method;
pub(super) mod reply;
mod reply_builder;
pub(super) mod reply_document;
