//! A read of a range of keys, and the records that it finds.

use std::rc::Rc;

use super::codec::Codec;
use super::feature::Feature;
use super::record::{Envelope, damaged};
use crate::engine::{Error, Key, Record};

/// Up to `limit` records between two keys. A scan sees no write of its own cohort, so a call that
/// scans must not write, and must be sent as a scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    pub lower: Key,
    pub upper: Key,
    /// Whether to leave out the bound that the scan starts from: `lower` going forwards,
    /// `upper` in reverse.
    pub skip_start: bool,
    /// A reverse scan waits for up to four requests in turn, where a forward scan waits once.
    pub reverse: bool,
    pub keys_only: bool,
    pub limit: usize,
}

#[derive(Clone)]
pub struct Hit {
    pub key: Key,
    /// `None` in a scan of keys only.
    pub envelope: Option<Rc<Envelope>>,
}

impl Scan {
    /// A forward scan of the keys that begin with `prefix`.
    pub fn prefix(prefix: Key, limit: usize) -> Self {
        let upper = prefix.clone().end();
        Self {
            lower: prefix,
            upper,
            skip_start: false,
            reverse: false,
            keys_only: false,
            limit,
        }
    }

    pub(super) fn covers(&self, key: &Key) -> bool {
        let start = if self.reverse {
            &self.upper
        } else {
            &self.lower
        };
        (&self.lower..=&self.upper).contains(&key) && !(self.skip_start && key == start)
    }
}

impl Hit {
    pub fn is_unreadable(&self) -> bool {
        self.envelope
            .as_deref()
            .is_some_and(Envelope::is_unreadable)
    }

    pub fn read<T: Record>(&self) -> Result<Rc<T>, Error> {
        self.envelope
            .as_ref()
            .ok_or_else(|| damaged(&self.key))?
            .read(&self.key)
    }

    /// An addition of a record of type `T`, or the default if it has none.
    pub fn addition<T: Record, A: Codec + Default>(&self, feature: Feature) -> Result<A, Error> {
        let envelope = self.envelope.as_ref().ok_or_else(|| damaged(&self.key))?;
        let additions = envelope.additions::<T>(&self.key)?;
        Ok(additions.get(feature, &self.key)?.unwrap_or_default())
    }
}
