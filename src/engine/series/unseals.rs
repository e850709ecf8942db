//! A series' unseals, indexed so that a sale's work does not grow with their number.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::engine::store::codec::codec;
use crate::engine::time::calendar::Day;
use crate::engine::{Part, Record};

/// Stored under `["nu", series]`.
#[derive(Default)]
pub(super) struct Unseals {
    /// Each unseal, oldest first: the folded key values that it names, and the first day that it
    /// opens.
    pub all: Vec<(Vec<Part>, Day)>,
    /// Made on first use, and kept for as long as a handle keeps the record.
    index: OnceCell<Index>,
}

codec! { struct Unseals { all } except index }

impl Record for Unseals {}

/// For each list of key values, its unseals, each as an index into `all` and the first day opened. An
/// unseal is left out if a later one opens the same day or an earlier one, so both indexes and days
/// rise.
type Index = BTreeMap<Vec<Part>, Vec<(usize, Day)>>;

impl Unseals {
    pub fn with(&self, key: Vec<Part>, from: Day) -> Self {
        let mut all = self.all.clone();
        all.push((key, from));
        Self {
            all,
            index: OnceCell::new(),
        }
    }

    /// The earliest day that was opened for `key`, leaving out the first `skipped` unseals.
    pub fn earliest_opened(&self, key: &[Part], skipped: usize) -> Option<Day> {
        let lists = (0..=key.len()).filter_map(|length| self.index().get(&key[..length]));
        let firsts =
            lists.filter_map(|list| list.get(list.partition_point(|(at, _)| *at < skipped)));
        firsts.map(|(_, from)| *from).min()
    }

    /// The lists of values that begin with `key`, and for which `day` or an earlier one was opened.
    pub fn keys_opened(&self, key: &[Part], day: Day) -> Vec<&[Part]> {
        let longer = self.index().range(key.to_vec()..);
        let longer = longer.take_while(|(values, _)| values.starts_with(key));
        let opened = longer.filter(|(_, list)| list.first().is_some_and(|(_, from)| *from <= day));
        opened.map(|(values, _)| &values[..]).collect()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::new();
            for (at, (values, from)) in self.all.iter().enumerate() {
                let list = index.entry(values.clone()).or_default();
                list.truncate(list.partition_point(|(_, earlier)| earlier < from));
                list.push((at, *from));
            }
            index
        })
    }
}
