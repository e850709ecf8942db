//! A list in localStorage of the latest sessions that left cleanly. WebKit often drops a transaction
//! that begins on `pagehide`, whereas a write to localStorage is synchronous. Without this list, a
//! reload would count as a crash.

use js_sys::{JsString, Reflect};
use wasm_bindgen::prelude::*;

use crate::engine::SessionId;
use crate::platform::{global, property};

const KEY: &str = "counterfoil/left";
/// The list's length in characters, enough for about 30 sessions. Older ones are cut off the end, so the
/// list needs no cleaning up.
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
