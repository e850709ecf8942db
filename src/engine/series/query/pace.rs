//! How many documents `list` asks for at a time.
//!
//! A scan cannot stop at the last day that is wanted, and it loads each document's `data`, so reading
//! too far is costly. A read therefore asks for as many documents as are cheap at their size, or for
//! as many as have been read since the last skip, whichever is more.

use super::chunk::data_bytes;
use crate::engine::View;
use crate::engine::limits::{CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS};
use crate::engine::store::view::Hit;

/// Reading this many small documents costs about as much as one more round of requests.
pub(super) const FEW_HITS: usize = 32;
/// Reading this many bytes of `data` costs about as much as one more round of requests.
const FEW_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// The most documents that the next read may ask for.
    pub most: usize,
    /// Documents read one after another since the scan last skipped any.
    pub run: usize,
}

impl Pace {
    /// Nothing is known of the documents' sizes yet.
    pub const FIRST: Self = Self { most: 1, run: 0 };

    pub fn after(self, view: &View, hits: &[Hit], has_skipped: bool) -> Self {
        let largest_bytes = hits.iter().map(|hit| data_bytes(view, hit)).max();
        let fitting = |bytes: usize| bytes / largest_bytes.unwrap_or(0).max(1);
        let run = if has_skipped {
            0
        } else {
            self.run + hits.len()
        };
        let most = fitting(FEW_BYTES).max(run).min(fitting(CHUNK_BYTES));
        // Large documents may follow small ones, so allow at most `READ_ITEMS` for each one read in
        // this run.
        let most = most.min(run.max(1) * READ_ITEMS).clamp(1, CHUNK_ITEMS);
        Self { most, run }
    }
}

/// How many documents like this one are cheaper to read through than to search further.
pub(super) fn few_like(view: &View, document: &Hit) -> usize {
    (FEW_BYTES / data_bytes(view, document).max(1)).clamp(1, FEW_HITS)
}
