//! What a handle remembers of the store from one transaction to the next: the head as it last saw it,
//! and the settings and spilled records that it has read or written.
//!
//! Two random versions in the head say whether the cached records are still current, whatever other tabs
//! have done. It is safe to cache the writes of a transaction that then rolls back: the stored head will
//! not have that transaction's versions, so those records will be dropped.

use std::rc::Rc;

use super::head::{Head, Versions};
use super::kind::{self, Home};
use super::record::Envelope;
use super::view::{Records, Slot};
use crate::engine::limits::{CACHED_DECKS, CACHED_RECORDS};
use crate::engine::{Error, Key};

#[derive(Clone, Default)]
pub struct Cache {
    /// The head's stored bytes and their decoded form. If the same bytes are fetched again,
    /// they need no decoding.
    head: Option<Rc<(Vec<u8>, Rc<Head>)>>,
    versions: Versions,
    settings: Rc<Records>,
    spilled: Rc<Records>,
    /// Spilled decks are kept apart, and fewer of them, because each is large once decoded.
    decks: Rc<Records>,
}

impl Cache {
    pub(super) fn last_head(&self) -> Option<Rc<Head>> {
        self.head.as_ref().map(|known| known.1.clone())
    }

    /// Decodes the head that a transaction has fetched, and drops the cached records if the head's
    /// versions show that they are out of date.
    pub(super) fn meet_head(&mut self, stored: &Envelope) -> Result<Rc<Head>, Error> {
        let bytes = stored.stored_bytes();
        if let Some(known) = self.head.as_ref().filter(|known| known.0 == bytes) {
            return Ok(known.1.clone());
        }
        let head = Rc::new(Head::read(stored).inspect_err(|_| *self = Self::default())?);
        if !head.is_stored() || head.versions.settings != self.versions.settings {
            self.settings = Rc::default();
        }
        if !head.is_stored() || head.versions.spilled != self.versions.spilled {
            (self.spilled, self.decks) = Default::default();
        }
        self.note_head(bytes.into(), head.clone());
        Ok(head)
    }

    /// Remembers `head` and its versions. The caller must first bring the cached records up
    /// to date with it.
    pub(super) fn note_head(&mut self, bytes: Vec<u8>, head: Rc<Head>) {
        self.versions = head.versions;
        self.head = Some(Rc::new((bytes, head)));
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Slot> {
        [&self.settings, &self.spilled, &self.decks]
            .into_iter()
            .find_map(|records| records.get(key))
    }

    /// Caches what is stored under a record's own key. Only settings and spilled records are cached,
    /// since the head's versions track no others.
    pub(super) fn note(&mut self, key: &Key, slot: &Slot) {
        let (records, most) = match key.home() {
            Home::Setting => (&mut self.settings, CACHED_RECORDS),
            Home::Head if key.is_of_kind(kind::DECK) => (&mut self.decks, CACHED_DECKS),
            Home::Head => (&mut self.spilled, CACHED_RECORDS),
            Home::Own => return,
        };
        if records.len() >= most && !records.contains_key(key) {
            *records = Rc::default();
        }
        Rc::make_mut(records).insert(key.clone(), slot.clone());
    }
}
