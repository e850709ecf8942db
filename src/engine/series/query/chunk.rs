//! A counter's documents in chunks that are bounded by bytes as well as by count.
//!
//! A document cannot be read without its `data`, and nothing tells the size of that beforehand. So
//! a chunk is made of several reads, each sized by what the one before it found.

use crate::engine::limits::{CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS};
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::records::number_of;
use crate::engine::store::kind;
use crate::engine::store::view::{Hit, try_all};
use crate::engine::{Key, Ruling, Scan, View};

/// How many times longer a read may be than the one before it.
const GROWTH: usize = 8;

/// How many documents the next read asks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReadLength(usize);

/// Reads the documents of one transaction, from one counter or several, until it has had enough.
pub(crate) struct ChunkReader {
    pub read_length: ReadLength,
    count: usize,
    bytes: usize,
}

/// What one transaction read of one counter.
pub(crate) struct Chunk {
    pub hits: Vec<Hit>,
    /// Where the counter's next chunk begins, or `None` if it has no more documents.
    pub next: Option<i64>,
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

    /// A scan of the keys that a read of this length would cover, and of the one after them.
    pub(crate) fn look_ahead(self, lower: Key, upper: Key) -> Scan {
        Scan {
            upper,
            keys_only: true,
            ..Scan::prefix(lower, self.0 + 1)
        }
    }
}

impl Series {
    /// Fetches at once the documents and voids of the leading `places` that lie whole within the look
    /// `ahead`, so that reading each of them costs no request. Gives how many they are, or 0 if they are
    /// not several.
    pub(crate) fn read_short_counters(
        &self,
        view: &mut View,
        ahead: &Scan,
        places: &[Place],
    ) -> Ruling<usize> {
        let keys = view.scan(ahead.clone())?;
        let beyond = keys.get(ahead.limit - 1);
        let count = places.partition_point(|place| {
            beyond.is_none_or(|hit| self.stem(kind::DOCUMENT, place).end() < hit.key)
        });
        let short @ [first, .., last] = &places[..count] else {
            return Ok(0);
        };
        short
            .iter()
            .for_each(|place| self.want_counter(view, place));
        try_all([kind::DOCUMENT, kind::VOID].map(|kind| {
            view.scan(Scan {
                upper: self.stem(kind, last).end(),
                ..Scan::prefix(self.stem(kind, first), ahead.limit)
            })
        }))?;
        Ok(count)
    }
}

impl ChunkReader {
    pub fn new(read_length: ReadLength) -> Self {
        Self {
            read_length,
            count: 0,
            bytes: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.count >= CHUNK_ITEMS || self.bytes >= CHUNK_BYTES
    }

    /// Reads a counter from the number `from` on, and stops early after a read whose last hit
    /// `is_far_enough`.
    pub fn read(
        &mut self,
        view: &mut View,
        series: &Series,
        place: &Place,
        from: i64,
        is_far_enough: impl Fn(&Hit) -> bool,
    ) -> Ruling<Chunk> {
        let mut chunk = Chunk {
            hits: Vec::new(),
            next: Some(from),
        };
        while let Some(from) = chunk.next
            && !self.is_full()
            && !chunk.hits.last().is_some_and(&is_far_enough)
        {
            let limit = self.read_length.0.min(CHUNK_ITEMS - self.count);
            let hits = series.documents(view, place, from, limit)?;
            let sizes = hits.iter().map(|hit| data_bytes(view, hit));
            self.count += hits.len();
            self.bytes += sizes.clone().sum::<usize>();
            if let Some(largest_bytes) = sizes.max() {
                self.read_length = self.read_length.after(largest_bytes);
            }
            chunk.next = match hits.get(limit - 1) {
                Some(last) => Some(number_of(&last.key)? + 1),
                None => None,
            };
            chunk.hits.extend_from_slice(&hits);
        }
        Ok(chunk)
    }
}

/// About how much memory a document's `data` takes, counting no further than one chunk.
pub(super) fn data_bytes(view: &View, document: &Hit) -> usize {
    let envelope = document.envelope.as_ref();
    envelope.map_or(0, |held| held.value_bytes(view.locale()).min(CHUNK_BYTES))
}
