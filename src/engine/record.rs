//! How a record becomes bytes and back: stamps, then the record in postcard, then a checksum.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use crc::{CRC_32_ISCSI, Crc};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::stamp::Stamp;
use super::{Code, Error, Key};

/// A user's value or a browser's error. The engine carries it and never looks inside.
pub type Opaque = Rc<dyn Any>;

pub trait Record: Serialize + DeserializeOwned + 'static {
    /// True for a kind that is never deleted and is always read before it is written. Such a
    /// record carries the stamps that tell whether a batch landed.
    const STAMPED: bool = false;
}

/// For a record whose key or value says all.
impl Record for () {}

/// One value of the object store.
#[derive(Clone, Debug)]
pub struct Stored {
    pub bytes: Vec<u8>,
    pub value: Option<Opaque>,
}

/// A record as a transaction sees it: fetched and decoded on first use, or written by a rule.
pub struct Entry {
    bytes: Vec<u8>,
    record: OnceCell<Rc<dyn Encode>>,
    pub value: Option<Opaque>,
}

static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

impl Entry {
    pub fn fetched(stored: Stored) -> Rc<Self> {
        Rc::new(Self {
            bytes: stored.bytes,
            record: OnceCell::new(),
            value: stored.value,
        })
    }

    pub(super) fn written(record: Rc<dyn Encode>, value: Option<Opaque>) -> Rc<Self> {
        Rc::new(Self {
            bytes: Vec::new(),
            record: record.into(),
            value,
        })
    }

    pub fn read<T: Record>(&self, key: &Key) -> Result<Rc<T>, Error> {
        if self.record.get().is_none() {
            let record: T = self.decode_start(key)?;
            self.record.get_or_init(|| Rc::new(record));
        }
        let record = self.record.get().map(|record| record.clone() as Opaque);
        record
            .and_then(|record| record.downcast().ok())
            .ok_or_else(|| damaged(key))
    }

    /// Decodes only as much of a fetched record as `T` covers.
    pub(super) fn decode_start<T: DeserializeOwned>(&self, key: &Key) -> Result<T, Error> {
        let record = self
            .open(key)
            .and_then(|(_, body)| postcard::from_bytes(body).ok());
        record.ok_or_else(|| damaged(key))
    }

    pub(super) fn is_decoded(&self) -> bool {
        self.record.get().is_some()
    }

    pub(super) fn is_stamped(&self) -> bool {
        self.record.get().is_some_and(|record| record.is_stamped())
    }

    pub(super) fn stamps(&self) -> Vec<Stamp> {
        postcard::from_bytes(&self.bytes).unwrap_or_default()
    }

    /// Whether these bytes were written under `key`, and are whole.
    pub(super) fn belongs_to(&self, key: &Key) -> bool {
        self.open(key).is_some()
    }

    pub(super) fn encode(&self, key: &Key, stamps: &[Stamp]) -> Stored {
        let mut bytes = append(&stamps, Vec::with_capacity(128));
        if let Some(record) = self.record.get() {
            bytes = record.append_to(bytes);
        }
        bytes.extend_from_slice(&checksum(key, &bytes));
        Stored {
            bytes,
            value: self.value.clone(),
        }
    }

    fn open(&self, key: &Key) -> Option<(Vec<Stamp>, &[u8])> {
        let (content, stored_checksum) = self.bytes.split_last_chunk()?;
        (checksum(key, content) == *stored_checksum).then_some(())?;
        postcard::take_from_bytes(content).ok()
    }
}

pub fn damaged(key: &Key) -> Error {
    Error::new(
        Code::Corrupt,
        format!("The stored record {key} is damaged or missing."),
    )
}

/// Encodes `value` after `bytes`. Postcard fails only on kinds of value that we never store.
pub fn append<T: Serialize>(value: &T, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).unwrap_or_default()
}

/// Covers the key too, so that a record under the wrong key counts as damaged.
fn checksum(key: &Key, content: &[u8]) -> [u8; 4] {
    let mut digest = CHECKSUM.digest();
    digest.update(key.as_bytes());
    digest.update(content);
    digest.finalize().to_le_bytes()
}

pub(super) trait Encode: Any {
    fn append_to(&self, bytes: Vec<u8>) -> Vec<u8>;
    fn is_stamped(&self) -> bool;
}

impl<T: Record> Encode for T {
    fn append_to(&self, bytes: Vec<u8>) -> Vec<u8> {
        append(self, bytes)
    }

    fn is_stamped(&self) -> bool {
        T::STAMPED
    }
}
