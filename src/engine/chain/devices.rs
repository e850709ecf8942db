//! How a chain treats the device field of a store that has a head office. See [`device`].

use super::Chain;
use super::documents::key_among;
use crate::engine::counters::device;
use crate::engine::document::LinkStub;
use crate::engine::store::kind;
use crate::engine::{Part, Ruling, View};

impl Chain {
    /// The key under which a call adds a link.
    pub(super) fn own_key(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        device::own_key(view, &self.options.by, key)
    }

    /// The key of the chain that takes the void of a document, given that of the document's own chain.
    /// `None` if they are the same. Another device may still be adding to its chain, so a link from this
    /// store would fork it.
    pub(super) fn key_of_void(&self, view: &mut View, key: &[Part]) -> Ruling<Option<Vec<Part>>> {
        let locale = view.locale();
        let is_foreign = |(index, own): &(usize, Part)| {
            (key.get(*index)).is_some_and(|value| !device::is_own(value, own, locale))
        };
        let field = device::field_in(view, &self.options.by)?.filter(is_foreign);
        Ok(field.map(|(index, own)| device::with(key, index, own)))
    }

    /// The keys that the leading values `key` name, in storage order. If the device field is left out,
    /// there is one for each device. Complete keys come in their stored spelling.
    pub(super) fn keys_named(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Vec<Part>>> {
        let Some(index) = device::left_out(key) else {
            return Ok(vec![self.spelled(view, key)?]);
        };
        let (stem, mut keys) = (self.stem(view, kind::LINK, &key[..index]), Vec::new());
        for device in device::devices_under(view, stem, 0)? {
            let key = device::with(key, index, device);
            let stored = self.spelled(view, &key)?;
            // A chain that lies under another spelling of the device comes in that spelling's turn.
            let device_of = |key: &[Part]| self.stem(view, kind::LINK, &key[index..=index]);
            if stored.len() == key.len() && device_of(&stored) == device_of(&key) {
                keys.push(stored);
            }
        }
        Ok(keys)
    }

    /// The stored spelling of a complete key. Fewer values stay as they are.
    pub(super) fn spelled(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        match key.len() == self.options.by.len() {
            true => self.stored_key(view, key),
            false => Ok(key.into()),
        }
    }
}

impl LinkStub {
    /// The key of the chain that holds this link. `by` is the chain's, and `key` is the document's.
    pub(crate) fn key_in(&self, by: &[String], key: &[(String, Part)]) -> Vec<Part> {
        match self.foreign_key.is_empty() {
            true => key_among(by, key),
            false => self.foreign_key.clone(),
        }
    }
}
