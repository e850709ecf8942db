//! What this handle has learnt about each series' dates. All `series` handles of one name share this
//! memory, so an app loses nothing by making a new `series` handle for each call.

use std::cell::RefCell;

use crate::engine::limits::DATED_SERIES;
use crate::engine::series::{DatesSeen, Series};

/// The most recently defined series comes last. When the list is full, its first entry is dropped.
#[derive(Default)]
pub struct DateMemories(RefCell<Vec<(String, DatesSeen)>>);

impl DateMemories {
    pub fn share_with(&self, series: &mut Series) {
        let mut all = self.0.borrow_mut();
        match all.iter().position(|(name, _)| *name == series.name) {
            Some(index) => series.dates_seen = all.remove(index).1,
            None if all.len() == DATED_SERIES => drop(all.remove(0)),
            None => {}
        }
        all.push((series.name.clone(), series.dates_seen.clone()));
    }
}
