//! A record on its way from one store to another.

use crate::engine::store::header;
use crate::engine::store::record::{Envelope, Stored, damaged};
use crate::engine::store::view::Hit;
use crate::engine::{Code, Error, Key, Ruling, View};

/// A key with the record's body, which has no stamps or checksum. `None` deletes the record.
pub type Copied = (Key, Option<Stored>);

/// The records of one read.
pub(super) struct Copies {
    pub records: Vec<Copied>,
    pub lost: Vec<Key>,
    allows_lost: bool,
}

impl Copies {
    pub fn new(allows_lost: bool) -> Self {
        Self {
            records: Vec::new(),
            lost: Vec::new(),
            allows_lost,
        }
    }

    pub fn add_header(&mut self, view: &mut View) -> Ruling<()> {
        Ok(self.add(header::key(), view.envelope(header::key())?.as_deref())?)
    }

    pub fn add_hits(&mut self, hits: &[Hit]) -> Result<(), Error> {
        hits.iter()
            .try_for_each(|hit| self.add(&hit.key, hit.envelope.as_deref()))
    }

    /// Copies one record. A damaged record is never copied, since a new checksum would hide the damage.
    /// It may be left out only if it holds an app's value, because a store restored without a counter or
    /// a ref could repeat a number.
    pub fn add(&mut self, key: &Key, envelope: Option<&Envelope>) -> Result<(), Error> {
        let stored = match envelope.map(|envelope| copy(key, envelope)).transpose() {
            Ok(stored) => stored,
            Err(error) if !key.may_hold_value() => return Err(error),
            Err(_) if self.allows_lost => {
                self.lost.push(key.clone());
                None
            }
            Err(_) => {
                let message = format!(
                    "The stored record {key} cannot be read. Try again, since that may pass, or give \
                     allowLost to leave it out."
                );
                return Err(Error::new(Code::Corrupt, message));
            }
        };
        self.records.push((key.clone(), stored));
        Ok(())
    }
}

fn copy(key: &Key, envelope: &Envelope) -> Result<Stored, Error> {
    let bytes = envelope.body(key).ok_or_else(|| damaged(key))?.into();
    let value = envelope.value.clone();
    Ok(Stored { bytes, value })
}
