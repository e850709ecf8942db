//! The wasm-bindgen classes behind the package's handles. They convert, and decide nothing.

mod argument;
mod promise;
mod queue;
mod queue_arguments;
mod reply;
mod status;
mod store;
