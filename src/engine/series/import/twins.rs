//! Twins are rows of one ledger that have the same number. They make one document if the later row
//! repeats the first, or adds line items to it. Any other difference could be two documents that
//! were given one number, and is refused.

use super::rows::ReadRow;
use crate::engine::series::records::compact;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Opaque};

/// Looks into the `data` of twins, which the engine cannot read.
pub trait LineItems {
    fn compare(&self, first: &Opaque, later: &Opaque) -> Likeness;
    /// Adds the `lines` of `later` to those of `first`.
    fn append(&self, first: &Opaque, later: &Opaque);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// The values are alike, and have no `lines`.
    Same,
    /// The values differ at most in their `lines`, and the first value's lines begin with all of the
    /// later value's.
    SameLines,
    /// The values are alike but for their `lines`.
    OtherLines,
    Different,
}

/// A later row that agrees with the first of its number in everything but perhaps its `data`.
pub struct Twin {
    text: String,
    first_position: usize,
    first_data: Option<Opaque>,
    data: Option<Opaque>,
    first_personal: Option<Opaque>,
    personal: Option<Opaque>,
    /// No other document's row stands between this row and the last one with its number.
    is_adjacent: bool,
}

impl Twin {
    pub(super) fn new(
        first: &ReadRow,
        later: ReadRow,
        is_adjacent: bool,
        locale: &dyn Locale,
    ) -> Result<Self, Error> {
        let difference = difference(first, &later, locale);
        let twin = Self {
            text: later.given.text,
            first_position: first.position,
            first_data: first.given.data.clone(),
            data: later.given.data,
            first_personal: first.given.personal.clone(),
            personal: later.given.personal,
            is_adjacent,
        };
        match difference {
            Some(part) => Err(twin.conflict(&format!("but another {part}. Correct one of them"))),
            None => Ok(twin),
        }
    }

    /// Adds the row's line items to its document. Gives a reason for passing over the row if it
    /// only repeats the first.
    pub(super) fn join(self, lines: &dyn LineItems) -> Result<Option<String>, Error> {
        if let Some(later) = &self.personal {
            let likeness = self
                .first_personal
                .as_ref()
                .map(|first| lines.compare(first, later));
            if !matches!(likeness, Some(Likeness::Same | Likeness::SameLines)) {
                return Err(self.conflict("but another personal part. Correct one of them"));
            }
        }
        let both = self.first_data.as_ref().zip(self.data.as_ref());
        let likeness = match both {
            Some((first, later)) => lines.compare(first, later),
            None if self.first_data.is_none() && self.data.is_none() => Likeness::Same,
            None => Likeness::Different,
        };
        match likeness {
            Likeness::Same => Ok(Some(format!(
                "The row repeats row {}.",
                self.first_position
            ))),
            // An invoice can list one item twice, but a repeat far from its document could also come
            // from two exports that overlap.
            Likeness::SameLines if !self.is_adjacent => Err(self.conflict(
                "and the same line item. Delete the row if it is a copy, or else move it next to \
                 that row",
            )),
            Likeness::SameLines | Likeness::OtherLines => {
                if let Some((first, later)) = both {
                    lines.append(first, later);
                }
                Ok(None)
            }
            Likeness::Different => Err(self.conflict(
                "but other data. Correct one of them. If each row is a line item, put the item's \
                 cells in the array data.lines",
            )),
        }
    }

    fn conflict(&self, detail: &str) -> Error {
        let (text, row) = (quote(&self.text), self.first_position);
        let message = format!("{text} has the same number as row {row}, {detail}.");
        Error::new(Code::Conflict, message)
    }
}

/// The name of the first part in which the rows differ, apart from their `data`.
fn difference(first: &ReadRow, later: &ReadRow, locale: &dyn Locale) -> Option<&'static str> {
    let text = |row: &ReadRow| compact(&row.given.text, locale);
    let key = |row: &ReadRow| -> Vec<String> {
        let values = row.place.key.iter();
        values
            .map(|value| compact(&value.to_string(), locale))
            .collect()
    };
    let (one, other) = (&first.given, &later.given);
    let is_same_void = one.voided == other.voided
        && one.voided_at_ms == other.voided_at_ms
        && one.is_misdated == other.is_misdated;
    let parts = [
        ("text", text(first) == text(later)),
        ("key", key(first) == key(later)),
        ("date", first.day == later.day),
        ("issuedAt", one.issued_at_ms == other.issued_at_ms),
        ("ref", one.reference == other.reference),
        ("value of voided", is_same_void),
    ];
    let differing = parts.into_iter().find(|&(_, is_same)| !is_same);
    differing.map(|(part, _)| part)
}
