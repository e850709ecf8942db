//! The browser's platform, run in a real browser.
#![cfg(target_arch = "wasm32")]

mod callbacks;
mod channel;
mod connection;
mod locks;
mod records;
mod runtime;
mod support;
mod transactions;

wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_browser);
