//! Records that decide nothing, such as a job's payload. They are fetched beside a cohort's writes,
//! which spares a round of reads, and can be read once it has committed.

use std::cell::OnceCell;
use std::rc::Rc;

use super::record::{Envelope, Stored, damaged};
use crate::engine::{Error, Key, Opaque, Record};

/// How many of the latest reads a key may join. Jobs ask for records of several kinds and documents of
/// several counters, so neighbouring keys do not arrive one after another.
const OPEN_RUNS: usize = 16;

#[derive(Clone)]
pub struct Deferred(Rc<(Key, OnceCell<Option<Rc<Envelope>>>)>);

/// Deferred records under neighbouring keys, in order, which share a request. Never empty.
#[derive(Clone)]
pub struct DeferredRead(Vec<Deferred>);

impl Deferred {
    /// `known` is the record as it stands, if the cohort has it already.
    pub(super) fn new(key: Key, known: Option<Option<Rc<Envelope>>>) -> Self {
        Self(Rc::new((
            key,
            known.map_or_else(OnceCell::new, OnceCell::from),
        )))
    }

    pub fn key(&self) -> &Key {
        &self.0.0
    }

    /// The record and the user's value. A record that is absent counts as damaged.
    pub fn read<T: Record>(&self) -> Result<(Rc<T>, Option<Opaque>), Error> {
        let envelope = self.envelope()?;
        Ok((envelope.read(self.key())?, envelope.value.clone()))
    }

    /// The user's value of a record of any type, which must be there and whole.
    pub fn value(&self) -> Result<Option<Opaque>, Error> {
        let envelope = self.envelope()?;
        envelope
            .body(self.key())
            .ok_or_else(|| damaged(self.key()))?;
        Ok(envelope.value.clone())
    }

    pub fn envelope(&self) -> Result<&Rc<Envelope>, Error> {
        let found = self.0.1.get().and_then(Option::as_ref);
        found.ok_or_else(|| damaged(self.key()))
    }

    /// Whether the read failed, perhaps only temporarily. A record that was found to be
    /// absent counts as read.
    pub fn is_unread(&self) -> bool {
        self.0.1.get().is_none()
    }

    fn fill(&self, envelope: Option<Rc<Envelope>>) {
        self.0.1.get_or_init(|| envelope);
    }
}

impl DeferredRead {
    pub(super) fn gather(records: Vec<Deferred>) -> Vec<Self> {
        let mut reads: Vec<Self> = Vec::new();
        for deferred in records {
            let mut open_runs = reads.iter_mut().rev().take(OPEN_RUNS);
            let key = deferred.key();
            match open_runs.find(|read| key.follows(read.last()) || read.first().follows(key)) {
                Some(read) if key.follows(read.last()) => read.0.push(deferred),
                Some(read) => read.0.insert(0, deferred),
                None => reads.push(Self(vec![deferred])),
            }
        }
        reads
    }

    pub fn first(&self) -> &Key {
        self.0[0].key()
    }

    pub fn last(&self) -> &Key {
        self.0[self.count() - 1].key()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Splits this read into one for each record. Use it after a failure, since one unreadable record
    /// fails the whole request.
    pub fn singly(&self) -> impl Iterator<Item = Self> {
        let several = self.0.iter().filter(|_| self.count() > 1);
        several.map(|deferred| Self(vec![deferred.clone()]))
    }

    /// Takes the values found from `first` to `last`.
    pub fn supply(&self, found: Vec<Stored>) {
        let all_there = found.len() == self.count();
        for (index, envelope) in found.into_iter().map(Envelope::fetched).enumerate() {
            // If a record is missing, positions no longer match keys. A checksum covers its record's
            // key, so it tells which key each value belongs to.
            let is_owner = |deferred: &&Deferred| envelope.body(deferred.key()).is_some();
            let owner = match all_there {
                true => self.0.get(index),
                false => self.0.iter().find(is_owner),
            };
            if let Some(deferred) = owner {
                deferred.fill(Some(envelope));
            }
        }
        self.0.iter().for_each(|deferred| deferred.fill(None));
    }
}
