//! How a document's text is printed, and read back.

pub mod extras;
pub mod known_keys;
pub mod parse;
pub mod pieces;
pub mod template;
pub mod token;
