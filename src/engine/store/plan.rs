//! The requests that end a cohort. Each costs about the same, so neighbouring keys share one.

use std::cell::Cell;
use std::rc::Rc;

use super::cohort::Cohort;
use super::header;
use super::notice::Notice;
use super::record::{Envelope, Stored};
use super::stamp::{Evidence, Stamp};
use super::view::Slot;
use crate::engine::{Deferred, Key};

/// A job's payload, result and last error are asked for by turns, so this many runs stay open.
const DEFERRED_KINDS: usize = 3;

#[derive(Default)]
pub struct Plan {
    /// To be requested before the writes, which then cannot hide what an earlier call saw.
    pub reads: Vec<DeferredRead>,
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
pub struct DeferredRead(Vec<Deferred>);

impl Plan {
    pub(crate) fn new(cohort: Cohort, mut stamp: Option<Stamp>) -> Self {
        let Cohort {
            fetched,
            mut effects,
            ..
        } = cohort;
        let is_stamped = |slot: &Slot| {
            slot.envelope()
                .is_some_and(|envelope| envelope.is_stamped())
        };
        if stamp.is_some()
            && !effects.writes.is_empty()
            && !effects.writes.values().any(is_stamped)
            && let Some(slot) = fetched
                .records
                .get(header::key())
                .filter(|slot| is_stamped(slot))
        {
            effects.writes.insert(header::key().clone(), slot.clone());
        }
        let mut plan = Self {
            notices: effects.notices,
            flags: effects.flags,
            ..Self::default()
        };
        for (key, slot) in effects.writes {
            let Some(envelope) = slot.envelope() else {
                match plan.writes.last_mut() {
                    Some(Write::Delete(_, last)) if key.follows(last) => *last = key,
                    _ => plan.writes.push(Write::Delete(key.clone(), key)),
                }
                continue;
            };
            let mut stamps = Vec::new();
            if envelope.is_stamped() {
                let before = fetched.records.get(&key).and_then(Slot::envelope);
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
            let stored = envelope.encode(&key, stamps);
            plan.writes.push(match slot {
                Slot::Inserted(_) => Write::Insert(key, stored),
                _ => Write::Put(key, stored),
            });
        }
        for deferred in effects.deferred {
            match plan
                .reads
                .iter_mut()
                .rev()
                .take(DEFERRED_KINDS)
                .find(|read| deferred.key().follows(read.last()))
            {
                Some(read) => read.0.push(deferred),
                None => plan.reads.push(DeferredRead(vec![deferred])),
            }
        }
        plan
    }
}

impl DeferredRead {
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
        several.map(|deferred| Self(vec![deferred.clone()]))
    }

    /// Takes the values found from `first` to `last`.
    pub fn supply(&self, found: Vec<Stored>) {
        let all_there = found.len() == self.count();
        for (index, envelope) in found.into_iter().map(Envelope::fetched).enumerate() {
            // With one missing, the checksums tell which value is whose.
            let owner = match all_there {
                true => self.0.get(index),
                false => self
                    .0
                    .iter()
                    .find(|deferred| envelope.belongs_to(deferred.key())),
            };
            if let Some(deferred) = owner {
                deferred.fill(envelope);
            }
        }
        self.0.iter().for_each(Deferred::note_answer);
    }
}
