//! How many documents `list` asks for at a time.
//!
//! A scan cannot stop at the last day that is wanted, and reads each document with its `data`. So a
//! read is only as long as the documents' sizes make cheap, or as the run of reads before it.

use super::chunk::data_bytes;
use crate::engine::View;
use crate::engine::limits::{CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS};
use crate::engine::store::view::Hit;

/// Small documents that cost about as much to read as one more round does.
pub(super) const FEW_HITS: usize = 32;
/// The same, in bytes of `data`.
const FEW_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// The most documents that the next read may ask for.
    pub most: usize,
    /// Documents read one after another since the scan last skipped any.
    run: usize,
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
        // Large documents may follow small ones, so each that was read vouches for only a few more.
        let most = most.min(run.max(1) * READ_ITEMS).clamp(1, CHUNK_ITEMS);
        Self { most, run }
    }
}

/// How many documents like this one are cheaper to read through than to search further.
pub(super) fn few_like(view: &View, document: &Hit) -> usize {
    (FEW_BYTES / data_bytes(view, document).max(1)).clamp(1, FEW_HITS)
}
