//! A numbered document as replies and enqueued jobs carry it. Its `data` travels beside it.

mod personal;
mod record;

pub use personal::{Personal, PersonalMark};
pub(crate) use record::{DocumentRecord, JobId};

use super::store::codec::{Codec, Reader, codec};
use super::{Opaque, Part};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub series: String,
    /// Each field's name and value, in the order of `by`.
    pub key: Vec<(String, Part)>,
    pub period: Option<String>,
    pub number: i64,
    pub text: String,
    /// The calendar day in the series' time zone, as YYYY-MM-DD.
    pub date: String,
    pub issued_at_ms: i64,
    pub reference: Option<String>,
    pub voided: Option<Voided>,
    /// Each extra's name and value, in the order of the series' `extras`.
    pub extras: Vec<(String, Part)>,
    pub corrections: Corrections,
    pub links: Links,
}

codec! {
    struct Document {
        series, key, period, number, text, date, issued_at_ms, reference, voided,
    } except extras, corrections, links
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Voided {
    pub reason: String,
    pub at_ms: i64,
    pub is_misdated: bool,
}

codec! { struct Voided { reason, at_ms } except is_misdated }

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Corrections {
    pub amendments: i64,
    /// The latest amendment.
    pub amended: Option<Correction>,
    pub erased: Option<Correction>,
}

codec! { struct Corrections { amendments, amended, erased } }

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correction {
    pub reason: String,
    pub at_ms: i64,
}

codec! { struct Correction { reason, at_ms } }

/// The links of a chained document's issue and of its void.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Links {
    pub issue: Option<LinkStub>,
    pub void: Option<LinkStub>,
}

codec! { struct Links { issue, void } }

#[derive(Clone, Debug)]
pub struct LinkStub {
    pub seq: i64,
    pub at_ms: i64,
    /// The link's value. The stub does not store it: it lies in the link's own record.
    pub value: Option<Opaque>,
    /// Empty, unless this links the void of another device's document. Then it is the key of the chain
    /// that holds the link, and the void's record stores it as an addition of its own.
    pub foreign_key: Vec<Part>,
}

codec! { struct LinkStub { seq, at_ms } except value, foreign_key }

impl PartialEq for LinkStub {
    fn eq(&self, other: &Self) -> bool {
        (self.seq, self.at_ms) == (other.seq, other.at_ms)
    }
}

impl Eq for LinkStub {}

impl Links {
    pub fn is_empty(&self) -> bool {
        self.issue.is_none() && self.void.is_none()
    }
}

impl Document {
    pub fn is_misdated(&self) -> bool {
        self.voided
            .as_ref()
            .is_some_and(|voided| voided.is_misdated)
    }

    /// Writes the fields that the document's [`Codec`] leaves out.
    pub(super) fn write_rest(&self, bytes: &mut Vec<u8>) {
        self.extras.write(bytes);
        self.corrections.write(bytes);
        self.links.write(bytes);
        self.is_misdated().write(bytes);
    }

    pub(super) fn read_rest(&mut self, reader: &mut Reader) {
        self.extras = Codec::read(reader);
        self.corrections = Codec::read(reader);
        self.links = Codec::read(reader);
        let is_misdated = Codec::read(reader);
        if let Some(voided) = &mut self.voided {
            voided.is_misdated = is_misdated;
        }
    }
}
