//! Where a store's marks lie: in localStorage, which no tool that exports a database takes along.
//! Each byte is one character.

use js_sys::Reflect;
use wasm_bindgen::JsValue;

use crate::platform::{global, property};

/// `None` in workers, where the browser forbids localStorage, and before the first save.
pub fn load(database_name: &str) -> Option<Vec<u8>> {
    let text = property(&storage(), &key(database_name)).as_string()?;
    Some(text.chars().map(|letter| letter as u8).collect())
}

pub fn save(database_name: &str, bytes: &[u8]) {
    let text: String = bytes.iter().copied().map(char::from).collect();
    _ = Reflect::set(&storage(), &key(database_name).into(), &text.into());
}

fn key(database_name: &str) -> String {
    format!("counterfoil/marks/{database_name}")
}

fn storage() -> JsValue {
    property(&global("window"), "localStorage")
}
