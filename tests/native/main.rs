//! The engine on a store in memory, and the runtime on the simulated platform.
#![cfg(not(target_arch = "wasm32"))]

mod backup;
mod chains;
mod closings;
mod core;
mod device_keys;
mod ledger;
mod numbering;
mod queue;
mod runtime;
mod storage;
mod support;
mod sync;

// For `tests/fuzz`, which builds this file as a library.
pub use storage::parsers;
