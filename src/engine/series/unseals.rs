//! A series' unseals, indexed so that a sale's work does not grow with their number.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::engine::counters::device;
use crate::engine::store::codec::codec;
use crate::engine::time::calendar::Day;
use crate::engine::{Part, Record};

/// Stands in the values of a seal or an unseal for a device field that was left out. Folded values are
/// texts, so none of them equals this.
pub(super) const EVERY_DEVICE: Part = Part::Number(0);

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
#[derive(Default)]
struct Index {
    lists: BTreeMap<Vec<Part>, Vec<(usize, Day)>>,
    /// Where [`EVERY_DEVICE`] lies, if some unseal has it.
    device_field: Option<usize>,
}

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
        let index = self.index();
        let every_device = (index.device_field).map(|field| device::with(key, field, EVERY_DEVICE));
        let keys = [key, every_device.as_deref().unwrap_or_default()].into_iter();
        let prefixes = keys.flat_map(|key| (0..=key.len()).map(|length| &key[..length]));
        let lists = prefixes.filter_map(|values| index.lists.get(values));
        let firsts =
            lists.filter_map(|list| list.get(list.partition_point(|(at, _)| *at < skipped)));
        firsts.map(|(_, from)| *from).min()
    }

    /// The lists of values within `key` for which `day` or an earlier one was opened.
    pub fn keys_opened(&self, key: &[Part], day: Day) -> Vec<Vec<Part>> {
        let lists = self.index().lists.iter();
        let opened = lists.filter(|(_, list)| list.first().is_some_and(|(_, from)| *from <= day));
        opened
            .filter_map(|(values, _)| overlap(key, values))
            .collect()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (at, (values, from)) in self.all.iter().enumerate() {
                let field = values.iter().position(|value| *value == EVERY_DEVICE);
                index.device_field = index.device_field.or(field);
                let list = index.lists.entry(values.clone()).or_default();
                list.truncate(list.partition_point(|(_, earlier)| earlier < from));
                list.push((at, *from));
            }
            index
        })
    }
}

/// The values that name just the keys which both lists of values name. `None` if there are no such keys.
pub(super) fn overlap(one: &[Part], other: &[Part]) -> Option<Vec<Part>> {
    let (longer, shorter) = match one.len() < other.len() {
        true => (other, one),
        false => (one, other),
    };
    let mut values = longer.to_vec();
    for (value, wanted) in values.iter_mut().zip(shorter) {
        if *value == EVERY_DEVICE {
            *value = wanted.clone();
        } else if *wanted != EVERY_DEVICE && value != wanted {
            return None;
        }
    }
    Some(values)
}
