//! The requests that end a cohort. Each costs about the same whatever it holds, so small records go
//! into the head, and neighbouring keys share a read or a deletion.

use std::cell::Cell;
use std::rc::Rc;

use super::cache::Cache;
use super::deferred::DeferredRead;
use super::fetched::Fetched;
use super::head::{Entry, Head};
use super::header;
use super::kind::Home;
use super::notice::Notice;
use super::record::Stored;
use super::stamp::{Evidence, Stamp};
use super::view::{Effects, Records, Slot};
use crate::engine::Key;

#[derive(Default)]
pub struct Plan {
    /// These reads must be requested before the writes, so that a later call's write cannot change what
    /// an earlier call reads.
    pub reads: Vec<DeferredRead>,
    pub writes: Vec<Write>,
    pub evidence: Option<Evidence>,
    /// The head's new `ledger_version`, if the cohort raises it.
    pub ledger_version: Option<u64>,
    pub notices: Vec<Notice>,
    /// These flags are set to true once the transaction has committed.
    pub flags: Vec<Rc<Cell<bool>>>,
}

#[derive(Clone)]
pub enum Write {
    Put(Key, Stored),
    /// Fails the transaction if the key is taken.
    Insert(Key, Stored),
    /// Deletes the range from the first key to the second, both included.
    Delete(Key, Key),
}

/// How a cohort's writes are to be stored.
#[derive(Clone, Copy)]
pub struct Storing {
    /// If given, the stamp is written to the head. It shows whether the commit landed, should the
    /// connection be lost before the browser answers.
    pub stamp: Option<Stamp>,
    /// The random number to use for whichever of the head's versions the cohort changes.
    pub new_version: u64,
    /// The most bytes that the head's entries may take.
    pub head_bytes: usize,
}

impl Plan {
    /// Plans a cohort's requests, and gives the handle's cache as it will be once they have
    /// been carried out.
    pub(super) fn new(mut fetched: Fetched, effects: Effects, storing: Storing) -> (Self, Cache) {
        for (key, slot) in &fetched.records {
            // A record that was never decoded may be damaged, so it is not cached.
            if slot.envelope().is_none_or(|found| found.is_decoded()) {
                fetched.cache.note(key, slot);
            }
        }
        let mut plan = Self {
            reads: DeferredRead::gather(effects.deferred),
            notices: effects.notices,
            flags: effects.flags,
            ..Self::default()
        };
        let mut writes = effects.writes;
        let changes_ledger = writes.keys().any(Key::is_of_ledger);
        let ledger_floor = effects.ledger_floor.or(changes_ledger.then_some(0));
        let Some(mut head) = next_head(&fetched, &mut writes, storing, ledger_floor.is_some())
        else {
            plan.add_writes(writes);
            return (plan, fetched.cache);
        };

        let own_writes = absorb(&mut head, &fetched, writes, storing.head_bytes);
        let mut cache = fetched.cache;
        for (key, slot) in &own_writes {
            match key.home() {
                Home::Setting => head.versions.settings = storing.new_version,
                Home::Head => head.versions.spilled = storing.new_version,
                Home::Own => continue,
            }
            cache.note(key, slot);
        }
        if let Some(floor) = ledger_floor {
            head.ledger_version = head.ledger_version.max(floor).saturating_add(1);
            plan.ledger_version = Some(head.ledger_version);
        }
        if let Some(stamp) = storing.stamp {
            let earlier = std::mem::take(&mut head.stamps);
            head.stamps = plan.evidence.insert(Evidence { stamp, earlier }).stamps();
        }
        plan.add_writes(own_writes);
        let bytes = head.encode();
        cache.note_head(bytes.clone(), Rc::new(head));
        let stored = Stored { bytes, value: None };
        plan.writes.push(Write::Put(header::key().clone(), stored));
        (plan, cache)
    }

    fn add_writes(&mut self, writes: Records) {
        for (key, slot) in writes {
            let write = match (slot, self.writes.last_mut()) {
                (Slot::Absent, Some(Write::Delete(_, last))) if key.follows(last) => {
                    *last = key;
                    continue;
                }
                (Slot::Absent, _) => Write::Delete(key.clone(), key),
                (Slot::Present(envelope), _) => {
                    let stored = envelope.to_stored(&key);
                    Write::Put(key, stored)
                }
                (Slot::Inserted(envelope), _) => {
                    let stored = envelope.to_stored(&key);
                    Write::Insert(key, stored)
                }
            };
            self.writes.push(write);
        }
    }
}

/// Gives the head that this commit will write, and moves any new header from `writes` into
/// it. Gives `None` if the commit does not touch the head. Writing a farewell and deleting
/// the ballast must not touch it.
fn next_head(
    fetched: &Fetched,
    writes: &mut Records,
    storing: Storing,
    changes_ledger: bool,
) -> Option<Head> {
    let header = writes
        .remove(header::key())
        .and_then(|slot| slot.envelope());
    let is_needed = header.is_some()
        || changes_ledger
        || writes
            .keys()
            .any(|key| storing.stamp.is_some() || key.home() != Home::Own);
    if !is_needed {
        return None;
    }
    let mut head = match (fetched.head(), header) {
        (Some(head), None) => Head::clone(head),
        (Some(head), Some(header)) => Head {
            header,
            ..Head::clone(head)
        },
        (None, header) => Head::new(header?),
    };
    if !head.is_stored() {
        (head.versions.settings, head.versions.spilled) =
            (storing.new_version, storing.new_version);
    }
    head.commit = head.commit.saturating_add(1);
    Some(head)
}

/// Puts into the head the writes that belong there. Gives the records to write under their own keys,
/// which are the other writes and the entries that have spilled.
fn absorb(head: &mut Head, fetched: &Fetched, writes: Records, room_bytes: usize) -> Records {
    let mut own_writes = Records::new();
    for (key, slot) in writes {
        let replaced = head.remove(&key);
        if !key.is_kept_in_head() {
            own_writes.insert(key, slot);
            continue;
        }
        let has_copy = match replaced {
            Some(entry) => entry.has_copy,
            None => !matches!(fetched.own_copy(&key), Some(Slot::Absent)),
        };
        match slot {
            Slot::Absent if !has_copy => {}
            Slot::Present(envelope) if envelope.value.is_none() => head.insert(Entry {
                key,
                envelope,
                changed_in: head.commit,
                has_copy,
            }),
            slot => _ = own_writes.insert(key, slot),
        }
    }
    for entry in head.spill(room_bytes) {
        own_writes.insert(entry.key.clone(), Slot::Present(entry.envelope.clone()));
    }
    own_writes
}
