//! The head: the one record that every transaction reads. It holds the header, and the latest bytes
//! of the small records that changed lately, so a commit that changes several of them makes one write.
//!
//! When the head is full, its oldest entries spill to their own keys in the same commit. A copy under
//! its own key is stale while the head has an entry for it, so nothing may be read without the head.
//! Rules know nothing of this: [`super::fetched`] lays the entries over the other records.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use super::codec::{Codec, Reader, write_bytes};
use super::header::{self, FORMAT};
use super::record::{self, Envelope, damaged};
use super::stamp::Stamp;
use super::upgrade;
use crate::engine::{Error, Key};

/// An entry spills once commits have rewritten it unchanged for this many bytes in all. Every commit
/// rewrites every entry, so by then keeping it has cost about as much as the request that spills it.
const IDLE_BYTES: u64 = 16 * 1024;

#[derive(Clone)]
pub struct Head {
    /// Counts the commits that have written the head.
    pub commit: u64,
    /// Rises with each commit that changes numbers, documents or links, and never falls.
    pub ledger_version: u64,
    pub(super) versions: Versions,
    pub(super) stamps: Vec<Stamp>,
    pub(super) header: Rc<Envelope>,
    /// In key order.
    pub(super) entries: Vec<Rc<Entry>>,
}

/// One version for the settings and one for the spilled records. Each changes when such a record is
/// written under its own key, which tells other handles to drop those that they have cached. The
/// versions are random, since a count would repeat after a rollback.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Versions {
    pub settings: u64,
    pub spilled: u64,
}

pub(super) struct Entry {
    pub key: Key,
    pub envelope: Rc<Envelope>,
    /// The head's `commit` when the record last changed.
    pub changed_in: u64,
    /// Whether an older copy may lie under the record's own key. If so, deleting the record must delete
    /// that copy too.
    pub has_copy: bool,
}

impl Head {
    /// A head with no entries, for a store that is being created or whose header is of an
    /// earlier format.
    pub(super) fn new(header: Rc<Envelope>) -> Self {
        Self {
            commit: 0,
            ledger_version: 0,
            versions: Versions::default(),
            stamps: Vec::new(),
            header,
            entries: Vec::new(),
        }
    }

    pub(super) fn read(stored: &Envelope) -> Result<Self, Error> {
        let key = header::key();
        let body = stored.body(key).ok_or_else(|| damaged(key))?;
        if header::format_of(body)? < FORMAT {
            return upgrade::head_of(body);
        }
        let reader = &mut Reader::new(body);
        let [_format, commit, ledger_version, settings, spilled] = Codec::read(reader);
        let header = Envelope::of_body(reader.bytes().into(), None);
        let entries: Vec<_> = (0..reader.length()).map(|_| Entry::read(reader)).collect();
        let is_sound = reader.rest().is_some_and(<[u8]>::is_empty)
            && entries.is_sorted_by(|one, next| one.key < next.key);
        let head = Self {
            commit,
            ledger_version,
            versions: Versions { settings, spilled },
            stamps: stored.stamps(),
            header,
            entries,
        };
        is_sound.then_some(head).ok_or_else(|| damaged(key))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let (key, Versions { settings, spilled }) = (header::key(), self.versions);
        let mut body = Vec::with_capacity(self.entry_bytes() + 256);
        let format = u64::from(FORMAT);
        [format, self.commit, self.ledger_version, settings, spilled].write(&mut body);
        write_bytes(self.header.body(key).unwrap_or_default(), &mut body);
        (self.entries.len() as u64).write(&mut body);
        self.entries.iter().for_each(|entry| entry.write(&mut body));
        record::enclose(key, &self.stamps, &body)
    }

    /// False until a first commit has written the store in today's format.
    pub(super) fn is_stored(&self) -> bool {
        self.commit > 0
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Rc<Envelope>> {
        if key == header::key() {
            return Some(&self.header);
        }
        Some(&self.entries[self.search(key).ok()?].envelope)
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let index = self.search(&entry.key).unwrap_or_else(|index| index);
        self.entries.insert(index, Rc::new(entry));
    }

    pub(super) fn remove(&mut self, key: &Key) -> Option<Rc<Entry>> {
        Some(self.entries.remove(self.search(key).ok()?))
    }

    /// Takes out the entries that have lain unchanged for long, and then the oldest until the rest
    /// fit into `room_bytes`.
    pub(super) fn spill(&mut self, room_bytes: usize) -> Vec<Rc<Entry>> {
        let commit = self.commit;
        let must_go = |entry: &mut Rc<Entry>| {
            let idle_commits = commit.saturating_sub(entry.changed_in);
            !entry.key.is_kept_in_head()
                || entry.size() > room_bytes / 2
                || idle_commits.saturating_mul(entry.size() as u64) > IDLE_BYTES
        };
        let mut spilled: Vec<_> = self.entries.extract_if(.., must_go).collect();
        let excess_bytes = self.entry_bytes().saturating_sub(room_bytes);
        if excess_bytes > 0 {
            let mut is_old = self.oldest(excess_bytes).into_iter();
            spilled.extend(self.entries.extract_if(.., |_| is_old.next() == Some(true)));
        }
        spilled
    }

    /// Says of each entry whether it is among the oldest, which together take at least `bytes`.
    fn oldest(&self, mut bytes: usize) -> Vec<bool> {
        let ages = self.entries.iter().map(|entry| entry.changed_in);
        let mut oldest_first: BinaryHeap<_> = ages.zip(0..).map(Reverse).collect();
        let mut is_old = vec![false; self.entries.len()];
        while bytes > 0
            && let Some(Reverse((_, index))) = oldest_first.pop()
        {
            is_old[index] = true;
            bytes = bytes.saturating_sub(self.entries[index].size());
        }
        is_old
    }

    fn entry_bytes(&self) -> usize {
        self.entries.iter().map(|entry| entry.size()).sum()
    }

    fn search(&self, key: &Key) -> Result<usize, usize> {
        self.entries.binary_search_by(|entry| entry.key.cmp(key))
    }
}

impl Entry {
    fn read(reader: &mut Reader) -> Rc<Self> {
        let key = Key::from_bytes(reader.bytes()).unwrap_or_else(|| {
            reader.fail();
            Key::new("")
        });
        Rc::new(Self {
            key,
            changed_in: Codec::read(reader),
            has_copy: Codec::read(reader),
            envelope: Envelope::of_body(reader.bytes().into(), None),
        })
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        write_bytes(self.key.as_bytes(), bytes);
        (self.changed_in, self.has_copy).write(bytes);
        write_bytes(self.body(), bytes);
    }

    fn body(&self) -> &[u8] {
        self.envelope.body(&self.key).unwrap_or_default()
    }

    fn size(&self) -> usize {
        self.key.as_bytes().len() + self.body().len()
    }
}
