//! Where a job's payload lies, and reading it from there.
//!
//! A job that `enqueue` made points at its document, so the document's data is stored once. The job for
//! an issue needs no payload record. The job for a void or an amendment has one, which holds the
//! document's fields as they were at the time, but not its data.
//! An amendment gives each earlier job a copy of the old data.

use std::rc::Rc;

use super::job::Card;
use super::root::Queue;
use crate::engine::document::{Document, DocumentRecord, PersonalMark};
use crate::engine::store::codec::{Codec, Reader, codec};
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::{Deferred, Error, Key, Opaque, Part, Record, Ruling};

/// The record under `["qp", queue, id]`, with the user's value.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    pub document: Option<Document>,
}

/// The addition of a card whose job carries a document. Each key is stored without its kind.
#[derive(Clone)]
pub struct DocumentPointer {
    pub(crate) document: Vec<Part>,
    /// The keys of the chain links for the document's issue and for its void. Each link's value is
    /// stored only in the link.
    pub(crate) links: [Option<Vec<Part>>; 2],
    /// Whether the job has a payload record, for the document's fields.
    pub(crate) has_record: bool,
}

codec! { struct DocumentPointer { document, links, has_record } }

/// The records that make up a job's payload. They can be read once the call has committed.
#[derive(Clone)]
pub struct PayloadRecords {
    own: Option<Deferred>,
    document: Option<Deferred>,
    links: [Option<Deferred>; 2],
    /// The `by` option of the document's series, if the job points at a document. Reading the document's
    /// record needs it.
    by: Vec<String>,
}

/// A job's payload.
#[derive(Default)]
pub struct Carried {
    pub document: Option<Document>,
    /// The user's payload, or the document's data.
    pub value: Option<Opaque>,
    /// Whether `value` is an array of the data and the values of both links, as format 2 stored it.
    pub is_bundle: bool,
    /// Tells how to split `value` into the document's data and its personal part.
    pub personal: PersonalMark,
}

impl PayloadRecords {
    pub fn read(&self) -> Result<Carried, Error> {
        let own = self
            .own
            .as_ref()
            .map(Deferred::read::<Payload>)
            .transpose()?;
        let (fields, own_value) = own.unwrap_or_default();
        let own_mark = match &self.own {
            Some(own) => PersonalMark::of::<Payload>(own.key(), own.envelope()?)?,
            None => None,
        };
        let Some(stored) = &self.document else {
            let document = fields.document.clone();
            return Ok(Carried {
                is_bundle: document.as_ref().is_some_and(|held| !held.links.is_empty()),
                document,
                value: own_value,
                personal: own_mark.unwrap_or_default(),
            });
        };
        let envelope = stored.envelope()?;
        let as_issued = Document::as_issued(stored.key(), envelope, &self.by)?;
        let mut document = fields.document.clone().unwrap_or(as_issued);
        let stubs = [&mut document.links.issue, &mut document.links.void];
        for (stub, link) in stubs.into_iter().zip(&self.links) {
            if let (Some(stub), Some(link)) = (stub, link) {
                stub.value = link.value()?;
            }
        }
        let (value, mark) = match own_mark {
            Some(_) => (own_value, own_mark),
            None => (
                envelope.value.clone(),
                PersonalMark::of::<DocumentRecord>(stored.key(), envelope)?,
            ),
        };
        Ok(Carried {
            document: Some(document),
            value,
            personal: mark.unwrap_or_default(),
            is_bundle: false,
        })
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &Deferred> {
        [&self.own, &self.document]
            .into_iter()
            .chain(&self.links)
            .flatten()
    }
}

impl Queue<'_, '_> {
    pub fn document_pointer(&self, id: i64, card: &Card) -> Result<Option<DocumentPointer>, Error> {
        card.additions
            .get(Feature::DOCUMENT_POINTERS, &self.deck_key(id))
    }

    pub fn has_payload_record(&self, id: i64, card: &Card) -> Result<bool, Error> {
        Ok(self
            .document_pointer(id, card)?
            .is_none_or(|pointer| pointer.has_record))
    }

    pub(super) fn payload_records(&mut self, id: i64, card: &Card) -> Ruling<PayloadRecords> {
        let own_key = match card.flow.payload_gate {
            Some(gate) => self.job_key(kind::GATE_VALUE, gate),
            None => self.job_key(kind::PAYLOAD, id),
        };
        let Some(pointer) = self.document_pointer(id, card)? else {
            return Ok(PayloadRecords {
                own: Some(self.view.deferred(own_key)),
                document: None,
                links: [None, None],
                by: Vec::new(),
            });
        };
        let by = self.key_fields(&pointer)?;
        let view = &mut *self.view;
        Ok(PayloadRecords {
            own: pointer.has_record.then(|| view.deferred(own_key)),
            document: Some(view.deferred(key_of(kind::DOCUMENT, &pointer.document))),
            links: pointer
                .links
                .map(|link| Some(view.deferred(key_of(kind::LINK, &link?)))),
            by,
        })
    }

    /// Gives a job that points at its document a copy of it, since the document is about to change.
    ///
    /// The job of a chained document goes on pointing, for the values of its links. A mark on its own
    /// record then shows that it has a copy.
    pub fn copy_document(&mut self, id: i64) -> Ruling<()> {
        let Some(mut card) = self.find_card(id)? else {
            return Ok(());
        };
        let Some(mut pointer) = self.document_pointer(id, &card)? else {
            return Ok(());
        };
        let (key, own_key) = (
            key_of(kind::DOCUMENT, &pointer.document),
            self.job_key(kind::PAYLOAD, id),
        );
        let stored = self.view.envelope(&key)?.ok_or_else(|| damaged(&key))?;
        let payload = match pointer.has_record {
            true => {
                let own = self
                    .view
                    .envelope(&own_key)?
                    .ok_or_else(|| damaged(&own_key))?;
                if PersonalMark::of::<Payload>(&own_key, &own)?.is_some() {
                    return Ok(());
                }
                own.read(&own_key)?
            }
            false => {
                let document = Document::as_issued(&key, &stored, &self.key_fields(&pointer)?)?;
                Rc::new(Payload {
                    document: Some(document),
                })
            }
        };
        self.view
            .replace(own_key.clone(), payload, stored.value.clone());
        let mut mark = PersonalMark::of::<DocumentRecord>(&key, &stored)?;
        if pointer.links.iter().any(Option::is_some) {
            mark.get_or_insert_default();
            pointer.has_record = true;
            card.additions
                .set(self.view, Feature::DOCUMENT_POINTERS, &pointer)?;
        } else {
            card.additions.remove(Feature::DOCUMENT_POINTERS);
        }
        self.view
            .set_addition::<Payload>(&own_key, Feature::PERSONAL, mark.as_ref())?;
        self.put_card(id, Some(card))
    }

    /// The `by` option of the document's series. It comes first in the stored options, so the rest need
    /// not be decoded.
    fn key_fields(&mut self, pointer: &DocumentPointer) -> Ruling<Vec<String>> {
        let definitions = definitions::get(self.view)?;
        let series = match pointer.document.first() {
            Some(Part::Text(name)) => definitions.definition(Kind::Series, name),
            _ => None,
        };
        Ok(series.ok_or_else(|| damaged(definitions::key()))?.read()?)
    }
}

fn key_of(kind: &str, parts: &[Part]) -> Key {
    parts.iter().fold(Key::new(kind), Key::part)
}

/// The first byte of a payload record. Format 1 stored fewer of a document's fields.
const NO_DOCUMENT: u8 = 0;
const WHOLE_DOCUMENT: u8 = 2;

impl Codec for Payload {
    fn write(&self, bytes: &mut Vec<u8>) {
        let Some(document) = &self.document else {
            return bytes.push(NO_DOCUMENT);
        };
        bytes.push(WHOLE_DOCUMENT);
        document.write(bytes);
        document.write_rest(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        let shape = reader.at_most(WHOLE_DOCUMENT.into()) as u8;
        let mut document = (shape != NO_DOCUMENT).then(|| Document::read(reader));
        if let (Some(document), WHOLE_DOCUMENT) = (&mut document, shape) {
            document.read_rest(reader);
        }
        Self { document }
    }
}

impl Record for Payload {}
