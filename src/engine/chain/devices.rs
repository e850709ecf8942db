//! How a chain treats the device field of a store that has a head office. See [`device`].

use super::Chain;
use crate::engine::counters::device;
use crate::engine::store::kind;
use crate::engine::{Part, Ruling, View};

impl Chain {
    /// The key under which a call adds a link.
    pub(super) fn own_key(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        device::own_key(view, &self.options.by, key)
    }

    /// The keys that `key` names: one for each device if it leaves that field out, and else itself.
    /// Complete keys come in their stored spelling.
    pub(super) fn keys_named(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Vec<Part>>> {
        let mut keys = vec![key.to_vec()];
        if let Some(index) = device::left_out(key) {
            let stem = self.stem(view, kind::LINK, &key[..index]);
            keys.clear();
            for device in device::devices_under(view, stem, 0)? {
                keys.push(device::with(key, index, device));
            }
        }
        if key.len() == self.options.by.len() {
            for key in &keys {
                self.want_head(view, key);
            }
            for key in &mut keys {
                *key = self.stored_key(view, key)?;
            }
        }
        Ok(keys)
    }
}
