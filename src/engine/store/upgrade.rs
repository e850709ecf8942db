//! Reads the header of formats 1 and 2, in a store or in a backup. In those formats the header also held
//! the definitions.
//!
//! All other records of those formats are read as they are, so such a store is one whose head has
//! no entries. Its first commit writes it in today's format, all at once.

use std::rc::Rc;

use super::additions::Additions;
use super::codec::{Codec, Reader};
use super::definitions::{self, Definitions};
use super::head::{Entry, Head};
use super::header::{self, FORMAT, Header};
use super::record::{Envelope, damaged};
use crate::engine::Error;

/// Gives the header and the definitions as today's format has them.
pub fn split_header(body: &[u8]) -> Result<(Rc<Envelope>, Definitions), Error> {
    let reader = &mut Reader::new(body);
    let (_format, (store_id, creation)): (u32, _) = Codec::read(reader);
    let definitions = Definitions::read(reader);
    let additions = Additions::read_to_end(reader).ok_or_else(|| damaged(header::key()))?;
    let header = Header {
        format: FORMAT,
        store_id,
        creation,
        has_definitions: true,
    };
    Ok((
        Envelope::written(Rc::new(header), None, additions),
        definitions,
    ))
}

/// Makes a head from a header of an earlier format. The definitions become an entry, which the first
/// commit spills to its own key.
pub(super) fn head_of(body: &[u8]) -> Result<Head, Error> {
    let (header, definitions) = split_header(body)?;
    let mut head = Head::new(header);
    head.insert(Entry {
        key: definitions::key().clone(),
        envelope: Envelope::written(Rc::new(definitions), None, Additions::default()),
        changed_in: 0,
        has_copy: false,
    });
    Ok(head)
}
