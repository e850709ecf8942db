//! The part of a document that a customer may ask to have erased.
//!
//! It shares the record of the document's data, so it costs no request. While a record holds it, the
//! record's value is the pair of both.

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
    /// The data is still there. `Corrections::erased` is only for a document that has lost that.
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

    /// The value of a record that holds `data` and this.
    pub(crate) fn pack(&self, data: Option<Opaque>, locale: &dyn Locale) -> Option<Opaque> {
        match self.value() {
            Some(value) => Some(locale.pair([data, Some(value.clone())])),
            None => data,
        }
    }

    /// Marks the record that has just been written with what `pack` gave.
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
