//! The part of a document that a customer may ask to have erased.
//!
//! The personal part is stored in the same record as the document's data, so it costs no extra
//! request. The record's value is then a pair of the data and the personal part.

use super::Correction;
use crate::engine::store::codec::{Codec, Reader};
use crate::engine::store::feature::Feature;
use crate::engine::store::locale::Locale;
use crate::engine::store::record::Envelope;
use crate::engine::{Error, Key, Opaque, Record, Ruling, View};

#[derive(Clone, Debug, Default)]
pub enum Personal {
    #[default]
    Absent,
    Held(Opaque),
    /// Only the personal part was erased. Erasure of the data is noted in `Corrections::erased`.
    Erased(Correction),
}

/// The addition that says what has become of the personal part of a record's value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PersonalMark {
    #[default]
    Absent,
    Held,
    Erased(Correction),
}

impl Personal {
    pub fn of(given: Option<Opaque>) -> Self {
        given.map_or(Self::Absent, Self::Held)
    }

    pub fn value(&self) -> Option<&Opaque> {
        match self {
            Self::Held(value) => Some(value),
            _ => None,
        }
    }

    /// The value to store for a document: `data`, paired with the personal part if there is one.
    pub(crate) fn pack(&self, data: Option<Opaque>, locale: &dyn Locale) -> Option<Opaque> {
        match self.value() {
            Some(value) => Some(locale.pair([data, Some(value.clone())])),
            None => data,
        }
    }

    /// Adds the `PersonalMark` to a record that has just been written with the value from `pack`.
    pub(crate) fn mark<T: Record>(&self, view: &mut View, key: &Key) -> Ruling<()> {
        let mark = match self {
            Self::Absent => return Ok(()),
            Self::Held(_) => PersonalMark::Held,
            Self::Erased(erased) => PersonalMark::Erased(erased.clone()),
        };
        view.set_addition::<T>(key, Feature::PERSONAL, Some(&mark))
    }
}

impl PersonalMark {
    pub(crate) fn of<T: Record>(key: &Key, envelope: &Envelope) -> Result<Option<Self>, Error> {
        envelope.additions::<T>(key)?.get(Feature::PERSONAL, key)
    }

    /// Splits the value of a record with this mark into its data and its personal part.
    pub fn unpack(self, value: Option<Opaque>, locale: &dyn Locale) -> (Option<Opaque>, Personal) {
        match self {
            Self::Absent => (value, Personal::Absent),
            Self::Erased(erased) => (value, Personal::Erased(erased)),
            Self::Held => {
                let [data, personal] = value.map_or([None, None], |pair| locale.unpair(&pair));
                (data, Personal::of(personal))
            }
        }
    }
}

impl Codec for PersonalMark {
    fn write(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Absent => bytes.push(0),
            Self::Held => bytes.push(1),
            Self::Erased(erased) => {
                bytes.push(2);
                erased.write(bytes);
            }
        }
    }

    fn read(reader: &mut Reader) -> Self {
        match reader.at_most(2) {
            0 => Self::Absent,
            1 => Self::Held,
            _ => Self::Erased(Correction::read(reader)),
        }
    }
}
