//! Whether the browser has promised not to evict this origin's storage.

use js_sys::Function;
use wasm_bindgen::JsCast;

use super::vendor::may_be_firefox;
use super::{global, property, task};

/// Whether asking for persistence may show the user a prompt. Chromium and WebKit decide without one.
pub fn asking_may_prompt() -> bool {
    may_be_firefox()
}

/// Nothing waits for the answer, since a prompt can stay open for ever.
pub fn ask() {
    task::spawn(async { _ = answer_of("persist").await });
}

pub async fn is_granted() -> bool {
    answer_of("persisted").await
}

/// False where the method is missing, as on plain http, or for `persist` in a worker.
async fn answer_of(method: &str) -> bool {
    let storage = property(&global("navigator"), "storage");
    let method: Function = property(&storage, method).unchecked_into();
    task::settled(method.call0(&storage))
        .await
        .is_ok_and(|answer| answer.is_truthy())
}
