//! The store as a transaction found it. This is the one place where the head's entries are laid over
//! the records under their own keys, for point reads and for scans.

use std::rc::Rc;

use super::cache::Cache;
use super::head::Head;
use super::header;
use super::record::Envelope;
use super::view::{Hit, Records, Slot};
use crate::engine::{Error, Key, Scan};

#[derive(Default)]
pub(super) struct Fetched {
    pub(super) head: HeadState,
    pub(super) cache: Cache,
    /// What was read under each record's own key.
    pub records: Records,
    pub(super) scans: Vec<(Scan, Rc<[Hit]>)>,
}

#[derive(Clone, Default)]
pub(super) enum HeadState {
    #[default]
    Unread,
    Missing,
    /// The head is damaged, or of a newer format.
    Refused(Error),
    Read(Rc<Head>),
}

impl Fetched {
    /// The store as the cache last saw it, on which calls are rehearsed.
    pub(super) fn remembered(cache: &Cache) -> Self {
        Self {
            head: cache.last_head().map_or(HeadState::Unread, HeadState::Read),
            cache: cache.clone(),
            ..Self::default()
        }
    }

    pub(super) fn head(&self) -> Option<&Rc<Head>> {
        match &self.head {
            HeadState::Read(head) => Some(head),
            _ => None,
        }
    }

    pub(super) fn supply(&mut self, key: Key, envelope: Option<Rc<Envelope>>) {
        if key != *header::key() {
            self.records.insert(key, Slot::of(envelope));
            return;
        }
        self.head = match envelope.map(|stored| self.cache.meet_head(&stored)) {
            Some(Ok(head)) => HeadState::Read(head),
            Some(Err(error)) => HeadState::Refused(error),
            None => {
                self.cache = Cache::default();
                HeadState::Missing
            }
        };
    }

    /// The head must have been supplied first.
    pub(super) fn supply_scan(&mut self, scan: Scan, hits: Vec<Hit>) {
        self.note_found(&hits);
        let hits = match self.head() {
            Some(head) => overlay(head, &scan, hits),
            None => hits,
        };
        self.scans.push((scan, hits.into()));
    }

    /// What a scan finds, if it has been made, or if it lies within one that reached its own end.
    pub(super) fn hits_of(&self, scan: &Scan) -> Option<Rc<[Hit]>> {
        if let Some((_, hits)) = self.scans.iter().find(|(done, _)| done == scan) {
            return Some(hits.clone());
        }
        let (_, hits) = self.scans.iter().find(|(done, hits)| {
            hits.len() < done.limit
                && (done.reverse, done.keys_only) == (scan.reverse, scan.keys_only)
                && done.covers(&scan.lower)
                && done.covers(&scan.upper)
        })?;
        let within = hits.iter().filter(|hit| scan.covers(&hit.key));
        Some(within.take(scan.limit).cloned().collect())
    }

    /// The record as it stands, or `None` if that is not known yet.
    pub(super) fn get(&self, key: &Key) -> Option<Option<Rc<Envelope>>> {
        match &self.head {
            HeadState::Read(head) => {
                if let Some(envelope) = head.get(key) {
                    return Some(Some(envelope.clone()));
                }
            }
            HeadState::Unread if key.is_kept_in_head() => return None,
            HeadState::Missing if key == header::key() => return Some(None),
            // Without the head, the copy under the record's own key cannot be trusted. It may be stale,
            // and a stale counter would repeat a number.
            HeadState::Refused(_) if key == header::key() || key.is_kept_in_head() => {
                return Some(Some(Envelope::unreadable()));
            }
            _ => {}
        }
        self.own_copy(key).map(Slot::envelope)
    }

    /// What lies under the record's own key, if that is known.
    pub(super) fn own_copy(&self, key: &Key) -> Option<&Slot> {
        let cached = || self.head().and_then(|_| self.cache.get(key));
        self.records.get(key).or_else(cached)
    }
}

/// Gives the hits that a scan would find if each of the head's entries lay under its own key. A record
/// is deleted from both places at once, so the head only ever replaces or adds hits.
fn overlay(head: &Head, scan: &Scan, mut hits: Vec<Hit>) -> Vec<Hit> {
    for entry in head.entries.iter().filter(|entry| scan.covers(&entry.key)) {
        let hit = Hit {
            key: entry.key.clone(),
            envelope: (!scan.keys_only).then(|| entry.envelope.clone()),
        };
        let order = |found: &Hit| match scan.reverse {
            true => entry.key.cmp(&found.key),
            false => found.key.cmp(&entry.key),
        };
        match hits.binary_search_by(order) {
            Ok(index) => hits[index] = hit,
            Err(index) => hits.insert(index, hit),
        }
    }
    hits.truncate(scan.limit);
    hits
}
