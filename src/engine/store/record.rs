//! How a record becomes bytes and back: stamps, the record, its additions, then a checksum.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::LazyLock;

use crc::{CRC_32_ISCSI, Crc};

use super::additions::Additions;
use super::codec::{self, Codec, Reader};
use super::locale::Locale;
use super::stamp::Stamp;
use crate::engine::{Code, Error, Key};

/// A user's value or a browser's error. The engine carries it and never looks inside.
pub type Opaque = Rc<dyn Any>;

pub trait Record: Codec + 'static {
    /// True for a kind that is never deleted and is always read before it is written. Such a
    /// record carries the stamps that tell whether a cohort landed.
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
#[derive(Default)]
pub struct Envelope {
    bytes: Vec<u8>,
    record: OnceCell<Rc<dyn Encode>>,
    /// Set with `record`, whose end is their start.
    additions: OnceCell<Additions>,
    pub value: Option<Opaque>,
    value_bytes: OnceCell<usize>,
    is_unreadable: bool,
}

/// Lazy, since its table would be a kilobyte of the wasm that cannot be compressed.
static CHECKSUM: LazyLock<Crc<u32>> = LazyLock::new(|| Crc::<u32>::new(&CRC_32_ISCSI));

impl Envelope {
    pub fn fetched(stored: Stored) -> Rc<Self> {
        Rc::new(Self {
            bytes: stored.bytes,
            value: stored.value,
            ..Self::default()
        })
    }

    /// A record whose key is there, but whose file the browser has lost. It reads as damaged.
    pub fn unreadable() -> Rc<Self> {
        Rc::new(Self {
            is_unreadable: true,
            ..Self::default()
        })
    }

    pub(crate) fn written(
        record: Rc<dyn Encode>,
        value: Option<Opaque>,
        additions: Additions,
    ) -> Rc<Self> {
        Rc::new(Self {
            record: record.into(),
            additions: additions.into(),
            value,
            ..Self::default()
        })
    }

    pub fn is_unreadable(&self) -> bool {
        self.is_unreadable
    }

    /// About how much memory the user's value takes.
    pub fn value_bytes(&self, locale: &dyn Locale) -> usize {
        let measure = || self.value.as_ref().map_or(0, |value| locale.size_of(value));
        *self.value_bytes.get_or_init(measure)
    }

    pub fn read<T: Record>(&self, key: &Key) -> Result<Rc<T>, Error> {
        downcast(self.decoded(key, decoder::<T>)?, key)
    }

    pub fn additions<T: Record>(&self, key: &Key) -> Result<Additions, Error> {
        self.read::<T>(key)?;
        Ok(self.decoded_additions())
    }

    /// The same record and value, once the record has been read.
    pub(crate) fn with_additions(&self, additions: Additions) -> Rc<Self> {
        Rc::new(Self {
            record: self.record.clone(),
            additions: additions.into(),
            value: self.value.clone(),
            ..Self::default()
        })
    }

    /// Empty until the record has been read.
    pub(crate) fn decoded_additions(&self) -> Additions {
        self.additions.get().cloned().unwrap_or_default()
    }

    /// Decodes only as much of a fetched record as `T` covers.
    pub(crate) fn decode_start<T: Codec>(&self, key: &Key) -> Result<T, Error> {
        self.body(key)
            .and_then(codec::decode)
            .ok_or_else(|| damaged(key))
    }

    pub(crate) fn is_decoded(&self) -> bool {
        self.record.get().is_some()
    }

    pub(crate) fn is_stamped(&self) -> bool {
        self.record.get().is_some_and(|record| record.is_stamped())
    }

    pub(crate) fn stamps(&self) -> Vec<Stamp> {
        codec::decode(&self.bytes).unwrap_or_default()
    }

    /// Whether these bytes were written under `key`, and are whole.
    pub(crate) fn belongs_to(&self, key: &Key) -> bool {
        self.body(key).is_some()
    }

    pub(crate) fn encode(&self, key: &Key, stamps: Vec<Stamp>) -> Stored {
        let mut bytes = Vec::with_capacity(128);
        stamps.write(&mut bytes);
        if let Some(record) = self.record.get() {
            record.append_to(&mut bytes);
        }
        if let Some(additions) = self.additions.get() {
            additions.write_if_any(&mut bytes);
        }
        bytes.extend_from_slice(&checksum(key, &bytes));
        Stored {
            bytes,
            value: self.value.clone(),
        }
    }

    pub(crate) fn decoded(&self, key: &Key, decode: Decoder) -> Result<Rc<dyn Encode>, Error> {
        if let Some(record) = self.record.get() {
            return Ok(record.clone());
        }
        let mut reader = Reader::new(self.body(key).ok_or_else(|| damaged(key))?);
        let record = decode(&mut reader);
        let additions = Additions::read_to_end(&mut reader).ok_or_else(|| damaged(key))?;
        _ = self.additions.set(additions);
        _ = self.record.set(record.clone());
        Ok(record)
    }

    fn body(&self, key: &Key) -> Option<&[u8]> {
        let (content, stored_checksum) = self.bytes.split_last_chunk()?;
        (checksum(key, content) == *stored_checksum).then_some(())?;
        let mut reader = Reader::new(content);
        Vec::<Stamp>::read(&mut reader);
        reader.rest()
    }
}

/// Stands for a record's type, so that code which serves every type is in the wasm once.
pub(crate) type Decoder = fn(&mut Reader) -> Rc<dyn Encode>;

/// [`Envelope::additions`] for one type of record.
pub(crate) type AdditionsOf = fn(&Envelope, &Key) -> Result<Additions, Error>;

pub(crate) fn decoder<T: Record>(reader: &mut Reader) -> Rc<dyn Encode> {
    Rc::new(T::read(reader))
}

#[inline(never)]
pub(crate) fn downcast<T: Record>(record: Opaque, key: &Key) -> Result<Rc<T>, Error> {
    record.downcast().map_err(|other| mistyped(other, key))
}

/// It takes the record, so that the code which drops it is in the wasm once.
#[inline(never)]
fn mistyped(_: Opaque, key: &Key) -> Error {
    damaged(key)
}

pub fn damaged(key: &Key) -> Error {
    Error::formatted(
        Code::Corrupt,
        format_args!("The stored record {key} is damaged or missing."),
    )
}

/// Covers the key too, so that a record under the wrong key counts as damaged.
fn checksum(key: &Key, content: &[u8]) -> [u8; 4] {
    let mut digest = CHECKSUM.digest();
    digest.update(key.as_bytes());
    digest.update(content);
    digest.finalize().to_le_bytes()
}

pub(crate) trait Encode: Any {
    fn append_to(&self, bytes: &mut Vec<u8>);
    fn is_stamped(&self) -> bool;
}

impl<T: Record> Encode for T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.write(bytes);
    }

    fn is_stamped(&self) -> bool {
        T::STAMPED
    }
}
