//! The log: every event of a tied store, in the order of commits. An entry only points at its record,
//! and the open page lies in the head, so logging a sale costs no request of its own.
//!
//! Entries are kept after they have been sent, because a server that was restored from a backup asks
//! for them again.

use std::rc::Rc;

use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::{Key, Part, Record, Ruling, View};

/// As many as a deck has cards, so that a page leaves the head no more often than a queue's deck does.
pub(super) const ENTRIES_IN_PAGE: i64 = 64;
/// A stamp must be a number that JSON keeps exactly.
const STAMP_BITS: u32 = 48;

/// The log's extent, kept as an addition of the header.
#[derive(Clone, Default)]
pub struct Log {
    pub length: i64,
    /// While the records from before the tie are being logged: the key of the last one so far.
    pub(super) backfilling_after: Option<Vec<Part>>,
    /// The log's length when the last of those records had been logged.
    pub(super) backfilled_through: i64,
}

codec! { struct Log { length, backfilling_after, backfilled_through } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Issue,
    Void,
    Amend,
    Erase,
    /// An append or a seed.
    Link,
    Grant,
}

codec! { enum EventKind { 0 => Issue, 1 => Void, 2 => Amend, 3 => Erase, 4 => Link, 5 => Grant } }

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub kind: EventKind,
    /// The place of the record's stem among the page's stems.
    stem: u32,
    /// The document's number, the link's `seq`, or the last number of a granted range.
    pub number: i64,
    /// A random number, which tells this event from one that a copy of the store has at the same place.
    pub stamp: u64,
    pub version: i64,
    /// How many amendments the document had had once this event was over.
    pub amendments: i64,
}

codec! { struct Entry { kind, stem, number, stamp, version, amendments } }

/// Stored under `["y", floor((seq - 1) / 64)]`.
#[derive(Clone, Default)]
struct Page {
    /// The keys of the entries' records, without their kind and their last number.
    stems: Vec<Vec<Part>>,
    entries: Vec<Entry>,
}

codec! { struct Page { stems, entries } }

impl Record for Page {}

/// An entry with its place in the log.
pub(super) struct Logged {
    pub seq: i64,
    pub entry: Entry,
    page: Rc<Page>,
}

impl Log {
    pub fn get(view: &mut View) -> Ruling<Self> {
        let key = header::key();
        let log = view.additions::<Header>(key)?.get(Feature::LOG, key)?;
        Ok(log.unwrap_or_default())
    }

    pub(super) fn save(&self, view: &mut View) -> Ruling<()> {
        view.set_addition::<Header>(header::key(), Feature::LOG, Some(self))
    }

    /// Whether the backfill has yet to reach the record under `key`, and so will log it as it then stands.
    pub(super) fn will_backfill(&self, key: &Key) -> bool {
        (self.backfilling_after.as_ref()).is_some_and(|last| *key > Key::from_parts(last))
    }

    /// Adds an event about the record under `key`, and gives its stamp. The caller saves the log.
    pub(super) fn append(
        &mut self,
        view: &mut View,
        (kind, key): (EventKind, &Key),
        version: i64,
        amendments: i64,
    ) -> Ruling<u64> {
        let (page_key, filled) = (page_key(self.length + 1), self.length % ENTRIES_IN_PAGE);
        let mut page = match filled {
            0 => Page::default(),
            _ => Page::clone(&*view.require(&page_key)?),
        };
        // An older copy of the store that was put back over this one can leave later entries behind.
        page.entries.truncate(filled as usize);
        let mut stem = key.parts().split_off(1);
        stem.pop();
        let known = page.stems.iter().position(|known| *known == stem);
        let entry = Entry {
            kind,
            stem: known.unwrap_or(page.stems.len()) as u32,
            number: key.last_number().unwrap_or_default(),
            stamp: view.random() >> (u64::BITS - STAMP_BITS),
            version,
            amendments,
        };
        page.stems.extend(known.is_none().then_some(stem));
        page.entries.push(entry);
        view.put(page_key, page);
        self.length += 1;
        Ok(entry.stamp)
    }
}

impl Logged {
    pub fn at(view: &mut View, seq: i64) -> Ruling<Self> {
        let key = page_key(seq);
        let page: Rc<Page> = view.require(&key)?;
        let entry = page.entries.get(((seq - 1) % ENTRIES_IN_PAGE) as usize);
        let entry = *entry
            .filter(|entry| (entry.stem as usize) < page.stems.len())
            .ok_or_else(|| damaged(&key))?;
        Ok(Self { seq, entry, page })
    }

    /// The series, the key's values and the period, or the chain and the key's values.
    pub fn stem(&self) -> &[Part] {
        &self.page.stems[self.entry.stem as usize]
    }

    /// The key of the entry's record of the given kind.
    pub fn key(&self, kind: &str) -> Key {
        (self.stem().iter().fold(Key::new(kind), Key::part)).number(self.entry.number)
    }
}

/// Asks for the pages that hold the entries from `first` to `last`, so that one round fetches them.
pub(super) fn want_entries(view: &mut View, first: i64, last: i64) {
    let page_start = first - (first - 1) % ENTRIES_IN_PAGE;
    for seq in (page_start..=last).step_by(ENTRIES_IN_PAGE as usize) {
        view.want(&page_key(seq));
    }
}

fn page_key(seq: i64) -> Key {
    Key::new(kind::LOG).number((seq - 1) / ENTRIES_IN_PAGE)
}
