//! The cursor that a page gives as `next`. It is the key of the page's last record without its kind,
//! written in hexadecimal so that it is safe in a URL.

use crate::engine::limits::MAX_SAFE_INTEGER;
use crate::engine::store::codec::{self, Codec, Reader};
use crate::engine::text::folding::trim;
use crate::engine::{Error, Key, Part};

pub(crate) fn encode(key: &Key) -> String {
    let parts: Vec<Part> = key.parts().into_iter().skip(1).collect();
    let mut cursor = String::new();
    for byte in codec::encode(&parts) {
        cursor += &format!("{byte:02x}");
    }
    cursor
}

/// Turns a cursor back into a key of this `kind`. Fails unless the key begins with `stem` and
/// ends in a number.
pub(crate) fn decode(cursor: &str, kind: &str, stem: &Key) -> Result<Key, Error> {
    let key = parts_of(cursor).map(|parts| parts.iter().fold(Key::new(kind), Key::part));
    let is_number = |last: i64| (0..=MAX_SAFE_INTEGER).contains(&last);
    key.filter(|key| {
        key.last_number().is_some_and(is_number) && key.as_bytes().starts_with(stem.as_bytes())
    })
    .ok_or_else(|| Error::invalid("after must be the next of an earlier page of the same list."))
}

fn parts_of(cursor: &str) -> Option<Vec<Part>> {
    let mut digits = trim(cursor).chars().map(|digit| digit.to_digit(16));
    let mut bytes = Vec::new();
    while let Some(high) = digits.next() {
        bytes.push((high? * 16 + digits.next()??) as u8);
    }
    let mut reader = Reader::new(&bytes);
    let parts = Vec::read(&mut reader);
    reader.rest()?.is_empty().then_some(parts)
}
