//! The engine, run natively on a store in memory.
#![cfg(not(target_arch = "wasm32"))]

mod core;
mod numbering;
mod queue;
mod storage;
mod support;
