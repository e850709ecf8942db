//! Makes the browser collect what requests leave behind in good time.
//!
//! A collector starts by the bytes allocated, and counts too few for those leavings. So it may let
//! 100,000 gather, and then free them in one task of over 50 ms. Here buffers are allocated in their
//! stead, which nothing writes to or keeps.

use std::cell::Cell;

use wasm_bindgen::prelude::*;

use super::transaction::is_firefox;
use crate::platform::global;

#[wasm_bindgen]
extern "C" {
    type ArrayBuffer;
    // The constructor in js-sys would crash the wasm where memory is short.
    #[wasm_bindgen(catch, constructor)]
    fn new(bytes: u32) -> Result<ArrayBuffer, JsValue>;
}

const REQUESTS_PER_BUFFER: usize = 256;
/// 2 KB for each request, which brings a collection after about 20,000.
const BUFFER_BYTES: u32 = 512 * 1024;

const HITS_BEFORE_FIRST_COLLECTION: usize = 16_384;
/// Chromium lets a new page allocate this much. After one collection it goes by what is alive.
const FIRST_COLLECTION_BYTES: u32 = 64 * 1024 * 1024;

/// For Firefox, which counts next to nothing for a request.
pub(super) fn count_requests(count: usize) {
    thread_local!(static UNCOUNTED: Cell<usize> = const { Cell::new(0) });
    UNCOUNTED.set(UNCOUNTED.get() + count);
    if UNCOUNTED.get() >= REQUESTS_PER_BUFFER && is_firefox() {
        _ = ArrayBuffer::new(BUFFER_BYTES);
    }
    UNCOUNTED.set(UNCOUNTED.get() % REQUESTS_PER_BUFFER);
}

/// For Chromium, whose first collection comes late.
pub(super) fn count_hits(count: usize) {
    thread_local!(static LEFT: Cell<usize> = const { Cell::new(HITS_BEFORE_FIRST_COLLECTION) });
    let left = LEFT.replace(LEFT.get().saturating_sub(count));
    if (1..=count).contains(&left) && is_chromium() {
        _ = ArrayBuffer::new(FIRST_COLLECTION_BYTES);
    }
}

fn is_chromium() -> bool {
    global("webkitRequestFileSystem").is_function()
}
