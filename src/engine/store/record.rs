//! How a record becomes bytes and back. A record under its own key is stored as a list of stamps, a body
//! and a checksum. The body is the record's fields and then its additions. An entry in the head stores
//! only the body.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use crc::{CRC_32_ISCSI, Crc};

use super::additions::Additions;
use super::codec::{self, Codec, Reader};
use super::locale::Locale;
use super::stamp::Stamp;
use crate::engine::{Code, Error, Key};

/// A user's value or a browser's error. The engine carries it and never looks inside.
pub type Opaque = Rc<dyn Any>;

pub trait Record: Codec + 'static {}

/// A record with no fields, for when only its key or the user's value matters.
impl Record for () {}

/// One value of the object store.
#[derive(Clone, Debug)]
pub struct Stored {
    pub bytes: Vec<u8>,
    pub value: Option<Opaque>,
}

/// A record as a transaction sees it. One that was fetched is decoded on first use, and one that a
/// rule wrote is encoded on first use.
pub struct Envelope {
    bytes: Bytes,
    /// The additions follow the record in the same bytes, so both are decoded together.
    decoded: OnceCell<(Rc<dyn AnyRecord>, Additions)>,
    pub value: Option<Opaque>,
    value_bytes: OnceCell<usize>,
}

enum Bytes {
    /// As fetched from under the record's own key, and not yet checked.
    Stored(Vec<u8>),
    Body(OnceCell<Vec<u8>>),
    /// The key is there, but the browser has lost the record's file.
    Unreadable,
}

const CHECKSUM_BYTES: usize = 4;
static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);

impl Envelope {
    pub fn fetched(stored: Stored) -> Rc<Self> {
        Self::new(Bytes::Stored(stored.bytes), OnceCell::new(), stored.value)
    }

    /// A record whose file the browser has lost. It reads as damaged.
    pub fn unreadable() -> Rc<Self> {
        Self::new(Bytes::Unreadable, OnceCell::new(), None)
    }

    /// A record from the head or from a backup. It has no checksum of its own, since the head's or the
    /// file's has already been checked.
    pub fn of_body(body: Vec<u8>, value: Option<Opaque>) -> Rc<Self> {
        Self::new(Bytes::Body(body.into()), OnceCell::new(), value)
    }

    pub(super) fn written(
        record: Rc<dyn AnyRecord>,
        value: Option<Opaque>,
        additions: Additions,
    ) -> Rc<Self> {
        Self::new(
            Bytes::Body(OnceCell::new()),
            (record, additions).into(),
            value,
        )
    }

    fn new(
        bytes: Bytes,
        decoded: OnceCell<(Rc<dyn AnyRecord>, Additions)>,
        value: Option<Opaque>,
    ) -> Rc<Self> {
        Rc::new(Self {
            bytes,
            decoded,
            value,
            value_bytes: OnceCell::new(),
        })
    }

    pub fn is_unreadable(&self) -> bool {
        matches!(self.bytes, Bytes::Unreadable)
    }

    /// About how much memory the user's value takes.
    pub fn value_bytes(&self, locale: &dyn Locale) -> usize {
        let measure = || self.value.as_ref().map_or(0, |value| locale.size_of(value));
        *self.value_bytes.get_or_init(measure)
    }

    pub fn read<T: Record>(&self, key: &Key) -> Result<Rc<T>, Error> {
        let record: Opaque = self.decode::<T>(key)?.0.clone();
        record.downcast().map_err(|_| damaged(key))
    }

    pub fn additions<T: Record>(&self, key: &Key) -> Result<&Additions, Error> {
        Ok(&self.decode::<T>(key)?.1)
    }

    /// The record's fields and additions, or `None` unless they were written under `key` and are whole.
    pub fn body(&self, key: &Key) -> Option<&[u8]> {
        match &self.bytes {
            Bytes::Stored(bytes) => {
                let (content, stored_checksum) = bytes.split_last_chunk()?;
                (checksum(key, content) == *stored_checksum).then_some(())?;
                let mut reader = Reader::new(content);
                Vec::<Stamp>::read(&mut reader);
                reader.rest()
            }
            Bytes::Body(body) => Some(body.get_or_init(|| self.encode_body())),
            Bytes::Unreadable => None,
        }
    }

    /// The record's additions, or none if the record has not been decoded yet.
    pub(super) fn decoded_additions(&self) -> Additions {
        let additions = self.decoded.get().map(|(_, additions)| additions);
        additions.cloned().unwrap_or_default()
    }

    pub(super) fn is_decoded(&self) -> bool {
        self.decoded.get().is_some()
    }

    /// The bytes as they were fetched from under the record's own key. They are empty for any
    /// other record.
    pub(super) fn stored_bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Stored(bytes) => bytes,
            _ => &[],
        }
    }

    pub(super) fn stamps(&self) -> Vec<Stamp> {
        codec::decode(self.stored_bytes()).unwrap_or_default()
    }

    pub(super) fn to_stored(&self, key: &Key) -> Stored {
        Stored {
            bytes: enclose(key, &[], self.body(key).unwrap_or_default()),
            value: self.value.clone(),
        }
    }

    fn decode<T: Record>(&self, key: &Key) -> Result<&(Rc<dyn AnyRecord>, Additions), Error> {
        if let Some(decoded) = self.decoded.get() {
            return Ok(decoded);
        }
        let mut reader = Reader::new(self.body(key).ok_or_else(|| damaged(key))?);
        let record = Rc::new(T::read(&mut reader));
        let additions = Additions::read_to_end(&mut reader).ok_or_else(|| damaged(key))?;
        Ok(self.decoded.get_or_init(|| (record, additions)))
    }

    fn encode_body(&self) -> Vec<u8> {
        let mut body = Vec::with_capacity(128);
        if let Some((record, additions)) = self.decoded.get() {
            record.append_to(&mut body);
            additions.write_if_any(&mut body);
        }
        body
    }
}

/// The bytes of a record under its own key.
pub(super) fn enclose(key: &Key, stamps: &[Stamp], body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(1 + 10 * stamps.len() + body.len() + CHECKSUM_BYTES);
    (stamps.len() as u64).write(&mut bytes);
    stamps.iter().for_each(|stamp| stamp.write(&mut bytes));
    bytes.extend_from_slice(body);
    bytes.extend_from_slice(&checksum(key, &bytes));
    bytes
}

pub fn damaged(key: &Key) -> Error {
    let message = format!("The stored record {key} is damaged or missing.");
    Error::new(Code::Corrupt, message)
}

/// The checksum covers the key too, so that a record under the wrong key counts as damaged.
fn checksum(key: &Key, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut digest = CHECKSUM.digest();
    digest.update(key.as_bytes());
    digest.update(content);
    digest.finalize().to_le_bytes()
}

pub(super) trait AnyRecord: Any {
    fn append_to(&self, bytes: &mut Vec<u8>);
}

impl<T: Record> AnyRecord for T {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        self.write(bytes);
    }
}

/// What was read, or `None` if a record was lost or damaged. For calls that name such a record and go on.
pub(crate) fn unless_damaged<T>(read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read {
        Err(error) if error.code == Code::Corrupt => Ok(None),
        read => read.map(Some),
    }
}
