//! How a document's text is printed, and read back.

pub(super) mod extras;
pub(super) mod known_keys;
pub(super) mod parse;
pub mod pieces;
mod template;
pub mod token;
