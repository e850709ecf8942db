//! A counter's documents in chunks that are bounded by bytes as well as by count.
//!
//! A document cannot be read without its `data`, and nothing tells the size of that beforehand. So
//! a chunk is made of several reads, each sized by what the one before it found.

use crate::engine::limits::{CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS};
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::number_of;
use crate::engine::store::view::Hit;
use crate::engine::{Ruling, View};

/// How many times longer a read may be than the one before it.
const GROWTH: usize = 8;

/// How many documents the next read asks for.
#[derive(Clone, Copy)]
pub(crate) struct ReadLength(usize);

pub(crate) struct Chunk {
    pub hits: Vec<Hit>,
    /// Where the next chunk begins, or `None` if this is the last.
    pub next: Option<i64>,
    pub read_length: ReadLength,
}

impl ReadLength {
    pub const FIRST: Self = Self(1);

    pub fn count(self) -> usize {
        self.0
    }

    pub fn after(self, largest_bytes: usize) -> Self {
        let fitting = CHUNK_BYTES / largest_bytes.max(1);
        Self(fitting.min(self.0 * GROWTH).clamp(1, READ_ITEMS))
    }
}

impl Series {
    /// From the number `from` on. A read that ends with a hit that `is_far_enough` is the last.
    pub(crate) fn chunk(
        &self,
        view: &mut View,
        place: &Place,
        from: i64,
        read_length: ReadLength,
        is_far_enough: &dyn Fn(&Hit) -> bool,
    ) -> Ruling<Chunk> {
        let mut chunk = Chunk {
            hits: Vec::new(),
            next: Some(from),
            read_length,
        };
        let mut bytes = 0;
        while let Some(from) = chunk.next
            && chunk.hits.len() < CHUNK_ITEMS
            && bytes < CHUNK_BYTES
        {
            let limit = chunk.read_length.0.min(CHUNK_ITEMS - chunk.hits.len());
            let hits = self.documents(view, place, from, limit)?;
            let mut largest_bytes = 0;
            for envelope in hits.iter().filter_map(|hit| hit.envelope.as_ref()) {
                let value_bytes = envelope.value_bytes(view.locale()).min(CHUNK_BYTES);
                bytes += value_bytes;
                largest_bytes = largest_bytes.max(value_bytes);
            }
            chunk.next = None;
            if let Some(last) = hits.last() {
                chunk.read_length = chunk.read_length.after(largest_bytes);
                if hits.len() == limit && !is_far_enough(last) {
                    chunk.next = Some(number_of(&last.key)? + 1);
                }
            }
            chunk.hits.extend_from_slice(&hits);
        }
        Ok(chunk)
    }
}
