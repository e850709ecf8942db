//! An entry of the log as it is sent, with the document or the link that it points at.

use crc::{CRC_32_ISCSI, Crc};

use super::log::{EventKind, Logged};
use super::noting::{LogPlace, replaced_data_key};
use crate::engine::chain::{SentLink, fetch_link_values};
use crate::engine::counters::key_value::{GivenKey, named};
use crate::engine::document::{Corrections, DocumentRecord};
use crate::engine::series::{Found, Place};
use crate::engine::store::codec::encode;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::{Error, Part, Ruling, Stop, View};

#[derive(Clone, Debug)]
pub struct Event {
    pub seq: i64,
    pub stamp: u64,
    pub version: i64,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Document(Box<SentDocument>),
    Link(Box<SentLink>),
    Grant {
        counter: CounterName,
        last: i64,
    },
    /// The record has been pruned or cannot be read.
    Lost,
}

#[derive(Clone, Debug)]
pub struct SentDocument {
    pub kind: EventKind,
    pub found: Found,
    /// Tells this document from another that a copy of the store issued under the same number.
    pub origin: String,
    pub link: Option<SentLink>,
}

/// A counter as head office names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterName {
    pub series: String,
    pub key: GivenKey,
    pub period: Option<String>,
}

impl CounterName {
    /// Names the counter of an entry about a series.
    pub(super) fn of(view: &mut View, logged: &Logged) -> Ruling<Self> {
        let (series, by) = series_of(view, logged)?;
        let place = Place::from_parts(logged.stem()[1..].to_vec());
        Ok(Self {
            series,
            key: named(&by, &place.key),
            period: place.period(),
        })
    }
}

impl Logged {
    /// Reads what the entry points at. Damage makes the event a lost one, so that it holds up no other.
    pub(super) fn event(&self, view: &mut View) -> Ruling<Event> {
        let content = match self.content(view) {
            Err(Stop::Failure(_)) => None,
            content => content?,
        };
        Ok(Event {
            seq: self.seq,
            stamp: self.entry.stamp,
            version: self.entry.version,
            content: content.unwrap_or(Content::Lost),
        })
    }

    /// Asks for the records that `event` reads first.
    pub(super) fn want_records(&self, view: &mut View) {
        let kinds: &[&str] = match self.entry.kind {
            EventKind::Issue | EventKind::Amend => &[kind::DOCUMENT],
            EventKind::Void | EventKind::Erase => &[kind::DOCUMENT, kind::VOID],
            EventKind::Link => &[kind::LINK],
            EventKind::Grant => &[],
        };
        kinds.iter().for_each(|kind| view.want(&self.key(kind)));
    }

    fn content(&self, view: &mut View) -> Ruling<Option<Content>> {
        Ok(match self.entry.kind {
            EventKind::Link => SentLink::of_append_or_seed(view, self.key(kind::LINK))?
                .map(|link| Content::Link(link.into())),
            EventKind::Grant => Some(Content::Grant {
                counter: CounterName::of(view, self)?,
                last: self.entry.number,
            }),
            _ => (self.document(view)?).map(|document| Content::Document(document.into())),
        })
    }

    fn document(&self, view: &mut View) -> Ruling<Option<SentDocument>> {
        let kind = self.entry.kind;
        let Some(hit) = view.hit(self.key(kind::DOCUMENT))? else {
            return Ok(None);
        };
        let is_before_void = matches!(kind, EventKind::Issue | EventKind::Amend);
        let void = match is_before_void {
            true => None,
            false => view.hit(self.key(kind::VOID))?,
        };
        if kind == EventKind::Void && void.is_none() {
            return Ok(None);
        }
        let by = series_of(view, self)?.1;
        let mut found = Found::read(&hit, void.as_ref(), &by, view.locale())?;
        if is_before_void {
            self.undo_later_amendments(view, &hit, &mut found)?;
        }
        let link = match kind {
            EventKind::Issue => SentLink::of_document(view, &found.document, false),
            EventKind::Void => SentLink::of_document(view, &found.document, true),
            _ => Ok(None),
        };
        fetch_link_values(view, &mut [&mut found].into_iter())?;
        Ok(Some(SentDocument {
            kind,
            found,
            origin: origin(&hit)?,
            link: link?,
        }))
    }

    /// Gives the document the data that it had at this event, if that is still kept.
    fn undo_later_amendments(&self, view: &mut View, hit: &Hit, found: &mut Found) -> Ruling<()> {
        let corrections = &mut found.document.corrections;
        if corrections.amendments > self.entry.amendments
            && let Some(kept) = view.hit(replaced_data_key(&hit.key, self.entry.amendments))?
            && let Ok(earlier) = kept.read::<Corrections>()
        {
            *corrections = Corrections::clone(&earlier);
            found.data = kept.envelope.and_then(|envelope| envelope.value.clone());
        }
        Ok(())
    }
}

/// The name and the `by` of an entry's series.
fn series_of(view: &mut View, logged: &Logged) -> Ruling<(String, Vec<String>)> {
    let definitions = definitions::get(view)?;
    let definition = match logged.stem() {
        [Part::Text(name), ..] => definitions.definition(Kind::Series, name),
        _ => None,
    };
    let definition = definition.ok_or_else(|| damaged(definitions::key()))?;
    // The stored options begin with `by`, so the rest need not be decoded.
    Ok((definition.name.clone(), definition.read()?))
}

/// A document that was issued under the tie goes by the stamp of its issue. Any other goes by its fixed
/// fields, so that two stores which hold the same old or imported document agree on it.
fn origin(document: &Hit) -> Result<String, Error> {
    const CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
    let record = document.read::<DocumentRecord>()?;
    let place: LogPlace = document.addition::<DocumentRecord, _>(Feature::TIE)?;
    if place.stamp != 0 && !record.is_imported {
        return Ok(format!("{:x}", place.stamp));
    }
    let issued_at_ms = if record.is_imported {
        0
    } else {
        record.issued_at_ms
    };
    let fields = (record.text.clone(), (record.day, record.reference.clone()));
    let checksum = u64::from(CHECKSUM.checksum(&encode(&fields)));
    Ok(format!("{issued_at_ms}-{checksum:x}"))
}
