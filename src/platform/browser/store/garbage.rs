//! Makes Firefox collect finished requests in good time.
//!
//! Its collector starts by the bytes allocated, and counts next to none for a request. So it may
//! let 100,000 gather, and then free them in one task of over 100 ms.

use std::cell::Cell;

use js_sys::ArrayBuffer;

use super::transaction::is_firefox;

const REQUESTS_PER_BUFFER: usize = 256;
/// 2 KB for each request, which brings a collection after about 20,000.
const BUFFER_BYTES: u32 = 512 * 1024;

/// Allocates a buffer in the requests' stead, which nothing writes to or keeps.
pub(super) fn count_requests(count: usize) {
    thread_local!(static UNCOUNTED: Cell<usize> = const { Cell::new(0) });
    UNCOUNTED.set(UNCOUNTED.get() + count);
    if UNCOUNTED.get() >= REQUESTS_PER_BUFFER && is_firefox() {
        ArrayBuffer::new(BUFFER_BYTES);
    }
    UNCOUNTED.set(UNCOUNTED.get() % REQUESTS_PER_BUFFER);
}
