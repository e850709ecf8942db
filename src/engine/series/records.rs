//! The records of one document. The record that holds `data` is never rewritten with a value as it
//! was read, because putting a stored Blob back can corrupt it in Safari.
//!
//! A new document is written with `insert`, so that a counter which has been set back cannot overwrite
//! one.

use std::rc::Rc;

use super::corrections::History;
use super::definition::{Place, Series};
use super::misdating::Misdating;
use crate::engine::counters::key_value::{GivenKey, named, prefix};
use crate::engine::document::{Corrections, Document, Personal, PersonalMark, Voided};
pub(crate) use crate::engine::document::{DocumentRecord, JobId};
use crate::engine::limits::{self, check_length};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::sync::log::EventKind;
use crate::engine::sync::noting;
use crate::engine::text::folding::{fold, normalize, trim, without_spaces};
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Key, Opaque, Part, Record, Ruling, Scan, View};

/// Stored under `["nv", series, ...key, period, number]`.
#[derive(Clone)]
pub(crate) struct Void {
    pub voided: Voided,
    pub job: Option<JobId>,
}

codec! { struct Void { voided, job } }

/// Stored under `["nr", series, ref]`, and under `["nt", series, folded text]` for a text that the
/// format would not print. It outlives its document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub place: Place,
    pub number: i64,
}

codec! { struct Address { place, number } }

impl Record for Void {}
impl Record for Address {}

#[derive(Clone, Debug)]
pub struct Found {
    pub document: Document,
    pub data: Option<Opaque>,
    pub personal: Personal,
}

/// The voids of a run of documents.
pub(crate) struct Voids(Rc<[Hit]>);

impl Series {
    /// A ref as it is stored.
    pub fn reference(typed: &str, locale: &dyn Locale) -> Result<String, Error> {
        check_length("ref", typed, limits::REF_LENGTH)?;
        match normalize(typed, locale) {
            blank if blank.is_empty() => Err(Error::invalid("ref must not be blank.")),
            reference => Ok(reference),
        }
    }

    pub(crate) fn record_key(&self, kind: &str, address: &Address) -> Key {
        self.stem(kind, &address.place).number(address.number)
    }

    /// The prefix of the storage keys of all documents whose key begins with the values `key`. `label`
    /// narrows the prefix to one period, but only if `key` is complete.
    pub(crate) fn documents_stem(&self, key: &[Part], label: Option<&String>) -> Key {
        let stem = prefix(kind::DOCUMENT, &self.name, key);
        match label.filter(|_| key.len() == self.options.by.len()) {
            Some(label) => stem.text(label),
            None => stem,
        }
    }

    pub(crate) fn ref_key(&self, reference: &str) -> Key {
        prefix(kind::REF, &self.name, &[]).text(reference)
    }

    pub(crate) fn old_text_key(&self, text: &str, locale: &dyn Locale) -> Key {
        prefix(kind::OLD_TEXT, &self.name, &[]).text(&compact(text, locale))
    }

    /// The record of a document, and the record of its void if it has one.
    pub(crate) fn records(
        &self,
        view: &mut View,
        address: &Address,
    ) -> Ruling<Option<(Hit, Option<Hit>)>> {
        let void_key = self.record_key(kind::VOID, address);
        view.want(&void_key);
        match view.hit(self.record_key(kind::DOCUMENT, address))? {
            Some(document) => Ok(Some((document, view.hit(void_key)?))),
            None => Ok(None),
        }
    }

    pub(crate) fn read(
        &self,
        view: &mut View,
        address: &Address,
    ) -> Ruling<Option<(Found, Rc<DocumentRecord>)>> {
        let Some((document, void)) = self.records(view, address)? else {
            return Ok(None);
        };
        let found = self.found_in(&document, void.as_ref(), view.locale())?;
        Ok(Some((found, document.read()?)))
    }

    pub(crate) fn insert(
        &self,
        view: &mut View,
        address: &Address,
        record: DocumentRecord,
        extras: &GivenKey,
        (data, personal): (Option<Opaque>, &Personal),
    ) -> Ruling<()> {
        let key = self.record_key(kind::DOCUMENT, address);
        noting::check_value(view, "data", data.as_ref())?;
        noting::check_value(view, "personal", personal.value())?;
        view.insert(key.clone(), record, personal.pack(data, view.locale()));
        noting::document(view, EventKind::Issue, &key, 0)?;
        personal.mark::<DocumentRecord>(view, &key)?;
        if extras.is_empty() {
            return Ok(());
        }
        view.set_addition::<DocumentRecord>(&key, Feature::PRINTING, Some(extras))
    }

    pub(crate) fn found_in(
        &self,
        hit: &Hit,
        void: Option<&Hit>,
        locale: &dyn Locale,
    ) -> Result<Found, Error> {
        Found::read(hit, void, &self.options.by, locale)
    }

    /// A document that has no text and no ref yet.
    pub(crate) fn new_document(
        &self,
        place: &Place,
        number: i64,
        day: Day,
        issued_at_ms: i64,
    ) -> Document {
        Document {
            series: self.name.clone(),
            key: named(&self.options.by, &place.key),
            period: place.period(),
            number,
            text: String::new(),
            date: format!("{day}"),
            issued_at_ms,
            reference: None,
            voided: None,
            links: Default::default(),
            extras: Vec::new(),
            corrections: Corrections::default(),
        }
    }

    /// Up to `limit` of a counter's documents, from the number `from` on.
    pub(crate) fn documents(
        &self,
        view: &mut View,
        place: &Place,
        from: i64,
        limit: usize,
    ) -> Ruling<Rc<[Hit]>> {
        let stem = self.stem(kind::DOCUMENT, place);
        view.scan(Scan {
            lower: stem.clone().number(from),
            ..Scan::prefix(stem, limit)
        })
    }

    pub(crate) fn voids(&self, view: &mut View, documents: &[Hit], reverse: bool) -> Ruling<Voids> {
        let (Some(first), Some(last)) = (documents.first(), documents.last()) else {
            return Ok(Voids(Vec::new().into()));
        };
        let (lowest, highest) = if reverse {
            (last, first)
        } else {
            (first, last)
        };
        let (lower, upper) = (self.void_key(lowest)?, self.void_key(highest)?);
        Ok(Voids(view.scan(Scan {
            upper,
            ..Scan::prefix(lower, limits::PAGE_ITEMS)
        })?))
    }

    pub(crate) fn void_of<'a>(
        &self,
        voids: &'a Voids,
        document: &Hit,
    ) -> Result<Option<&'a Hit>, Error> {
        if voids.0.is_empty() {
            return Ok(None);
        }
        let key = self.void_key(document)?;
        let void = voids.0.iter().find(|void| void.key == key);
        void.map(Hit::read::<Void>).transpose()?;
        Ok(void)
    }

    fn void_key(&self, document: &Hit) -> Result<Key, Error> {
        Ok(self.record_key(kind::VOID, &Address::of(&document.key)?))
    }
}

impl Found {
    /// Puts a stored document together from its record and the record of its void. `by` is its series'.
    pub(crate) fn read(
        hit: &Hit,
        void: Option<&Hit>,
        by: &[String],
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        let envelope = hit.envelope.as_ref().ok_or_else(|| damaged(&hit.key))?;
        let mut document = Document::as_issued(&hit.key, envelope, by)?;
        document.corrections = History::of(hit)?.corrections;
        if let Some(void) = void {
            document.links.void = void.addition::<Void, _>(Feature::CHAINS)?;
            if let Some(stub) = &mut document.links.void {
                stub.foreign_key = void.addition::<Void, _>(Feature::FOREIGN_VOIDS)?;
            }
            document.voided = Some(Voided {
                is_misdated: Misdating::of(void)?.is_misdated,
                ..void.read::<Void>()?.voided.clone()
            });
        }
        let mark = PersonalMark::of::<DocumentRecord>(&hit.key, envelope)?.unwrap_or_default();
        let (data, personal) = mark.unpack(envelope.value.clone(), locale);
        Ok(Self {
            document,
            data,
            personal,
        })
    }
}

impl Address {
    /// Reads the address out of a document's key.
    pub fn of(key: &Key) -> Result<Self, Error> {
        let number = number_of(key)?;
        let mut parts = key.parts();
        let mut parts = parts.split_off(parts.len().min(2));
        parts.pop();
        Ok(Self {
            place: Place::from_parts(parts),
            number,
        })
    }
}

pub(crate) fn number_of(key: &Key) -> Result<i64, Error> {
    let number = key
        .last_number()
        .filter(|number| (0..=limits::MAX_SAFE_INTEGER).contains(number));
    number.ok_or_else(|| damaged(key))
}

/// A form that two texts share if they differ only in letter case and spaces.
pub(crate) fn compact(text: &str, locale: &dyn Locale) -> String {
    without_spaces(&fold(text, locale))
}

pub(crate) fn clean_reason(reason: &str) -> Result<String, Error> {
    check_length("reason", reason, limits::REASON_LENGTH)?;
    match trim(reason) {
        "" => Err(Error::invalid("reason must not be blank.")),
        reason => Ok(reason.into()),
    }
}
