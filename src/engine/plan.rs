//! The requests that end a batch. Each costs about the same, so neighbouring keys share one.

use std::cell::Cell;
use std::rc::Rc;

use super::batch::Batch;
use super::notice::Notice;
use super::record::{Entry, Stored};
use super::stamp::{Evidence, Stamp};
use super::tx::Slot;
use super::{Key, Late, header};

/// A job's payload, result and last error are asked for by turns, so this many runs stay open.
const LATE_KINDS: usize = 3;

#[derive(Default)]
pub struct Plan {
    /// To be requested before the writes, which then cannot hide what an earlier call saw.
    pub reads: Vec<LateRead>,
    pub writes: Vec<Write>,
    pub evidence: Option<Evidence>,
    pub notices: Vec<Notice>,
    /// To be raised once the transaction has committed.
    pub flags: Vec<Rc<Cell<bool>>>,
}

#[derive(Clone)]
pub enum Write {
    Put(Key, Stored),
    /// Fails the transaction if the key is taken.
    Insert(Key, Stored),
    /// Both keys are included.
    Delete(Key, Key),
}

/// Records under neighbouring keys, in order. Never empty.
#[derive(Clone)]
pub struct LateRead(Vec<Late>);

impl Plan {
    pub(super) fn new(batch: Batch, mut stamp: Option<Stamp>) -> Self {
        let Batch {
            fetched,
            mut effects,
            ..
        } = batch;
        let is_stamped = |slot: &Slot| slot.entry().is_some_and(|entry| entry.is_stamped());
        if stamp.is_some()
            && !effects.writes.is_empty()
            && !effects.writes.values().any(is_stamped)
            && let Some(slot) = fetched
                .records
                .get(&header::key())
                .filter(|slot| is_stamped(slot))
        {
            effects.writes.insert(header::key(), slot.clone());
        }
        let mut plan = Self {
            notices: effects.notices,
            flags: effects.flags,
            ..Self::default()
        };
        for (key, slot) in effects.writes {
            let Some(entry) = slot.entry() else {
                match plan.writes.last_mut() {
                    Some(Write::Delete(_, last)) if key.follows(last) => *last = key,
                    _ => plan.writes.push(Write::Delete(key.clone(), key)),
                }
                continue;
            };
            let mut stamps = Vec::new();
            if entry.is_stamped() {
                let before = fetched.records.get(&key).and_then(Slot::entry);
                stamps = before.map(|before| before.stamps()).unwrap_or_default();
                if let Some(stamp) = stamp.take() {
                    let evidence = Evidence {
                        key: key.clone(),
                        stamp,
                        earlier: stamps,
                    };
                    stamps = plan.evidence.insert(evidence).stamps();
                }
            }
            let stored = entry.encode(&key, stamps);
            plan.writes.push(match slot {
                Slot::Inserted(_) => Write::Insert(key, stored),
                _ => Write::Put(key, stored),
            });
        }
        for late in effects.late {
            match plan
                .reads
                .iter_mut()
                .rev()
                .take(LATE_KINDS)
                .find(|read| late.key().follows(read.last()))
            {
                Some(read) => read.0.push(late),
                None => plan.reads.push(LateRead(vec![late])),
            }
        }
        plan
    }
}

impl LateRead {
    pub fn first(&self) -> &Key {
        self.0[0].key()
    }

    pub fn last(&self) -> &Key {
        self.0[self.count() - 1].key()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// What to ask instead if this read fails, since one unreadable record fails it whole.
    pub fn singly(&self) -> impl Iterator<Item = Self> {
        let several = self.0.iter().filter(|_| self.count() > 1);
        several.map(|late| Self(vec![late.clone()]))
    }

    /// Takes the values found from `first` to `last`.
    pub fn supply(&self, found: Vec<Stored>) {
        let all_there = found.len() == self.count();
        for (index, entry) in found.into_iter().map(Entry::fetched).enumerate() {
            // With one missing, the checksums tell which value is whose.
            let owner = match all_there {
                true => self.0.get(index),
                false => self.0.iter().find(|late| entry.belongs_to(late.key())),
            };
            if let Some(late) = owner {
                late.fill(entry);
            }
        }
    }
}
