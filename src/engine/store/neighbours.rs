//! Fetches records under neighbouring keys by one scan.
//!
//! Firefox frees several seconds' worth of requests in one task, so a long read that made a request for
//! each record would pause the page.

use super::fetched::Fetched;
use super::view::{Hit, Slot, Wants};
use crate::engine::limits::PAGE_ITEMS;
use crate::engine::{Key, Scan, View};

/// A scan costs two requests, so it saves nothing for fewer keys than this.
const FEWEST_IN_SCAN: usize = 3;

impl View<'_> {
    /// Lets one scan fetch the neighbouring keys that this rule wants, and any records between them.
    /// Keys are neighbours if their last numbers are at most `reach` apart. Only a call that is sent as
    /// a scan may use this.
    pub fn fetch_neighbours_together(&mut self, reach: i64) {
        self.neighbour_reach = reach;
    }
}

impl Fetched {
    /// Replaces runs of wanted keys with scans. Those keys count as absent, unless their scan finds them.
    pub(crate) fn scan_neighbours(&mut self, wants: &mut Wants, reach: i64) {
        let mut neighbours: Vec<Key> = Vec::new();
        for key in std::mem::take(&mut wants.keys) {
            if neighbours
                .last()
                .is_some_and(|last| !key.follows_within(last, reach))
            {
                self.ask_for(std::mem::take(&mut neighbours), wants);
            }
            neighbours.push(key);
        }
        self.ask_for(neighbours, wants);
    }

    pub(crate) fn note_found(&mut self, hits: &[Hit]) {
        for Hit { key, envelope } in hits {
            if let (Some(slot @ Slot::Absent), Some(found)) = (self.records.get_mut(key), envelope)
            {
                *slot = Slot::Present(found.clone());
            }
        }
    }

    fn ask_for(&mut self, neighbours: Vec<Key>, wants: &mut Wants) {
        if let [first, .., last] = &neighbours[..]
            && neighbours.len() >= FEWEST_IN_SCAN
            && last.follows_within(first, PAGE_ITEMS as i64 - 1)
        {
            wants.scans.push(Scan {
                upper: last.clone(),
                ..Scan::prefix(first.clone(), PAGE_ITEMS)
            });
            self.records
                .extend(neighbours.into_iter().map(|key| (key, Slot::Absent)));
        } else {
            wants.keys.extend(neighbours);
        }
    }
}
