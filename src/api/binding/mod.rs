//! How JavaScript calls Rust: methods, arguments and replies.
//!
//! The bindings have traps:
//!
//! - A panic leaves its call's promise pending for ever, so no input may panic.
//! - An exported `async fn` starts a microtask late, and with `&mut self` it throws when calls overlap.
//!   So every method goes through `driver`, which starts its future at once.
//! - wasm-bindgen turns NaN into 0 for an integer, so a user's argument arrives as a `JsValue`.
//! - serde-wasm-bindgen makes `undefined` of `None` and a `Map` of a map, so a reply must ask for `null`
//!   and plain objects.

pub(super) mod argument;
pub(super) mod defaults;
mod driver;
pub(super) mod method;
pub(super) mod reply;
mod reply_builder;
pub(super) mod reply_document;
