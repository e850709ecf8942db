//! Fetches records under neighbouring keys by one scan.
//!
//! Firefox frees the requests of several seconds in one task, so a long walk that made one for each
//! record would pause the page.

use super::limits::PAGE_ITEMS;
use super::view::{Fetched, Hit, Slot, Wants};
use super::{Key, Scan, View};

/// A scan costs two requests.
const FEWEST_IN_SCAN: usize = 3;

impl View<'_> {
    /// Only for a call that is sent as a scan.
    pub fn fetch_neighbours_together(&mut self) {
        self.wants.has_neighbours = true;
    }
}

impl Fetched {
    /// The keys that it takes out of `wants` count as absent, unless their scan finds them.
    pub(super) fn scan_neighbours(&mut self, wants: &mut Wants) {
        let mut neighbours: Vec<Key> = Vec::new();
        for (key, _) in std::mem::take(&mut wants.keys) {
            if neighbours.last().is_some_and(|last| !key.follows(last)) {
                self.ask_for(std::mem::take(&mut neighbours), wants);
            }
            neighbours.push(key);
        }
        self.ask_for(neighbours, wants);
    }

    pub(super) fn note_found(&mut self, hits: &[Hit]) {
        for Hit { key, envelope } in hits {
            if let (Some(slot @ Slot::Absent), Some(found)) = (self.records.get_mut(key), envelope)
            {
                *slot = Slot::Present(found.clone());
            }
        }
    }

    fn ask_for(&mut self, neighbours: Vec<Key>, wants: &mut Wants) {
        let mut records = &mut wants.keys;
        if let [first, .., last] = &neighbours[..]
            && (FEWEST_IN_SCAN..PAGE_ITEMS).contains(&neighbours.len())
        {
            wants.scans.push(Scan {
                upper: last.clone(),
                ..Scan::prefix(first.clone(), PAGE_ITEMS)
            });
            records = &mut self.records;
        }
        for key in neighbours {
            records.insert(key, Slot::Absent);
        }
    }
}
