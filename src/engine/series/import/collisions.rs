//! Refuses a row that clashes with a stored document, or with a text that the format can print.

use super::rows::{Import, ReadRow};
use crate::engine::document::Personal;
use crate::engine::series::format::known_keys::KnownKey;
use crate::engine::series::records::{DocumentRecord, Found, compact};
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Ruling, View};

impl Import {
    /// Refuses a row that differs from the stored document with its number.
    pub(super) fn check_repeat(
        &self,
        view: &View,
        row: &ReadRow,
        found: &Found,
        record: &DocumentRecord,
    ) -> Result<(), Error> {
        let given = &row.given;
        let is_other_data = |own| {
            !found
                .data
                .as_ref()
                .is_some_and(|data| (self.same_data)(own, data))
        };
        // A row cannot bring back what was erased, and is no other document for still having it.
        let is_other_personal = |own| match &found.personal {
            Personal::Absent => true,
            Personal::Held(stored) => !(self.same_data)(own, stored),
            Personal::Erased(_) => false,
        };
        let difference =
            if compact(&given.text, view.locale()) != compact(&record.text, view.locale()) {
                "has another text"
            } else if given.date.is_some() && row.day != record.day {
                "has another date"
            } else if given.reference.is_some() && given.reference != record.reference {
                "has another ref"
            } else if given.data.as_ref().is_some_and(is_other_data) {
                "has other data"
            } else if given.personal.as_ref().is_some_and(is_other_personal) {
                "has another personal part"
            } else if given.voided.is_some() && found.document.voided.is_none() {
                "is not void"
            } else if !record.is_imported
                && given.reference.is_none()
                && given.data.is_none()
                && given.issued_at_ms != Some(record.issued_at_ms)
            {
                "was issued here"
            } else {
                return Ok(());
            };
        Err(collision(
            row,
            &format!("the stored {}, which {difference}", quote(&record.text)),
        ))
    }

    /// Refuses a row in an older format whose text the format of its day prints for another document.
    /// If the series' first format could print it for a key that is not yet in use, the key is
    /// reserved, so that no later document gets the same text.
    pub(super) fn reserve_old_text(&self, view: &mut View, row: &ReadRow) -> Ruling<()> {
        let (series, era) = (&*self.series, self.timeline.at(row.day));
        if let Some(parsed) = era.format.parse(&row.given.text, view.locale())
            && let Some(label) = era.label_read(&parsed)
        {
            let signature = era.format.signature(&row.place.key, view.locale());
            let is_taken = match parsed.signature == signature {
                true => label != row.place.label || parsed.number != row.number,
                // After a change, every new text is looked up among the imported ones.
                false if era.index > 0 => false,
                false => {
                    let known = series.key_signed(view, &parsed.signature)?;
                    let is_in_use = known.is_some_and(|known| !known.0.is_empty());
                    if !is_in_use {
                        view.put(
                            series.signature_key(&parsed.signature),
                            KnownKey(Vec::new()),
                        );
                    }
                    is_in_use
                }
            };
            if is_taken {
                let other = format!(
                    "what the format prints for another document, number {}",
                    parsed.number
                );
                return Err(collision(row, &other).into());
            }
        }
        Ok(())
    }
}

pub(super) fn collision(row: &ReadRow, other: &str) -> Error {
    Error::new(
        Code::Conflict,
        format!("{} collides with {other}.", quote(&row.given.text)),
    )
}
