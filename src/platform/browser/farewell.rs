//! The latest sessions that left cleanly, in localStorage. WebKit often drops a transaction begun
//! on `pagehide`, and this write is synchronous. Without it a reload would count as a crash.

use js_sys::{JsString, Reflect};
use wasm_bindgen::prelude::*;

use crate::engine::SessionId;
use crate::platform::{global, property};

const KEY: &str = "counterfoil/left";
/// About 30 sessions. Older ones fall off the end, so nobody has to clean up.
const LENGTH: u32 = 512;

pub fn note(session: SessionId) {
    let latest = JsString::from(format!("{session} {}", String::from(noted())));
    _ = Reflect::set(&storage(), &KEY.into(), &latest.slice(0, LENGTH));
}

pub fn is_noted(session: SessionId) -> bool {
    noted().includes(&format!("{session} "), 0)
}

fn noted() -> JsString {
    property(&storage(), KEY)
        .dyn_into()
        .unwrap_or_else(|_| "".into())
}

/// `undefined` in workers, and where the browser forbids it.
fn storage() -> JsValue {
    property(&global("window"), "localStorage")
}
