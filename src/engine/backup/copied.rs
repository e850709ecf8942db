//! A record on its way from one store to another.

use std::rc::Rc;

use crate::engine::store::codec::{Codec, Reader};
use crate::engine::store::record::{Envelope, Stored};
use crate::engine::{Error, Key, Record};

/// Its bytes are the body and the additions, without stamps or checksum. `None` deletes the record.
pub type Copied = (Key, Option<Stored>);

/// Bytes that are passed on as they are.
pub struct Undecoded(pub Vec<u8>);

impl Codec for Undecoded {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.0);
    }

    fn read(reader: &mut Reader) -> Self {
        Self(reader.rest().unwrap_or_default().into())
    }
}

impl Record for Undecoded {}

/// Fails for a damaged record, which a new checksum would hide. One that the browser has lost is
/// copied as absent, which is all that is left of it.
pub fn copy(key: Key, envelope: Option<&Envelope>) -> Result<Copied, Error> {
    let Some(envelope) = envelope.filter(|envelope| !envelope.is_unreadable()) else {
        return Ok((key, None));
    };
    let (Undecoded(bytes), value) = (envelope.decode_start(&key)?, envelope.value.clone());
    Ok((key, Some(Stored { bytes, value })))
}

/// The record as it would be fetched after it has been stored.
pub fn to_envelope(key: &Key, bytes: &[u8]) -> Rc<Envelope> {
    let written = Envelope::written(Rc::new(Undecoded(bytes.into())), None, Default::default());
    Envelope::fetched(written.encode(key, Vec::new()))
}
