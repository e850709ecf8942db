//! A read of a range of keys, and the records that it finds.

use std::rc::Rc;

use super::codec::{Codec, Reader};
use super::feature::Feature;
use super::record::{AdditionsOf, Envelope, damaged};
use crate::engine::{Error, Key, Record};

/// Up to `limit` records between two keys. It sees no write of its own cohort, so a call that
/// scans must not write, and must be sent as a scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    pub lower: Key,
    pub upper: Key,
    /// Which bound is left out: `lower` going forwards, `upper` in reverse.
    pub skip_start: bool,
    /// Costs a request for each key, where a forward scan costs one or two in all.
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
    /// Forwards over every key that begins with `prefix`.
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
        let mut addition = A::default();
        self.read_addition(Envelope::additions::<T>, feature, &mut |reader| {
            addition = A::read(reader)
        })?;
        Ok(addition)
    }

    fn read_addition(
        &self,
        additions_of: AdditionsOf,
        feature: Feature,
        read: &mut dyn FnMut(&mut Reader),
    ) -> Result<(), Error> {
        let envelope = self.envelope.as_ref().ok_or_else(|| damaged(&self.key))?;
        additions_of(envelope, &self.key)?.read_with(feature, &self.key, read)
    }
}
