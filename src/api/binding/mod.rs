//! How JavaScript calls Rust: methods, arguments and replies.

pub(crate) mod argument;
pub(crate) mod defaults;
pub(crate) mod driver;
pub(crate) mod method;
pub(crate) mod reply;
pub(crate) mod reply_builder;
pub(crate) mod reply_document;
