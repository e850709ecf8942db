//! How a document's text is printed, and read back.
//!
//! A text is unique because it parses back to its own document. One parser checks that, and also serves
//! `find` and `import`.

pub(super) mod extras;
pub(super) mod known_keys;
pub(super) mod parse;
pub mod pieces;
mod template;
pub mod token;
