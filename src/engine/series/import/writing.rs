//! The second half of an import: chunks that run in order in one transaction.

use std::collections::btree_map::IntoValues;
use std::rc::Rc;

use super::problems::Problems;
use super::rows::{Import, ReadRow};
use crate::engine::counters::definition::Intent;
use crate::engine::document::Voided;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::counter::span_log::{Cause, Span};
use crate::engine::series::counter::state::OpenCounter;
use crate::engine::series::definition::Place;
use crate::engine::series::format::known_keys::Spelling;
use crate::engine::series::records::{Address, DocumentRecord, Found, Void, compact};
use crate::engine::store::key::kind;
use crate::engine::text::folding::quote;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Key, Part, Ruling, Stop, View};

pub struct ImportChunk {
    pub(crate) import: Rc<Import>,
    /// Places in the import's rows, by counter and number.
    rows: Vec<usize>,
}

pub(crate) struct Chunks {
    import: Rc<Import>,
    order: IntoValues<Key, usize>,
}

/// What one chunk made of its rows.
#[derive(Default)]
pub(crate) struct Intake {
    pub imported: i64,
    pub problems: Problems,
    /// Each counter's last number afterwards.
    pub counters: Vec<(Place, i64)>,
}

impl Import {
    /// If one chunk fails, none may commit.
    pub fn chunks(self) -> Vec<ImportChunk> {
        self.into_chunks().collect()
    }

    pub(crate) fn into_chunks(mut self) -> Chunks {
        Chunks {
            order: std::mem::take(&mut self.order).into_values(),
            import: Rc::new(self),
        }
    }
}

impl Iterator for Chunks {
    type Item = ImportChunk;

    fn next(&mut self) -> Option<ImportChunk> {
        let rows: Vec<usize> = self.order.by_ref().take(CHUNK_ITEMS).collect();
        let import = self.import.clone();
        (!rows.is_empty()).then_some(ImportChunk { import, rows })
    }
}

impl ImportChunk {
    /// Gives the number of new documents.
    pub fn run(&self, view: &mut View) -> Ruling<i64> {
        let taken = self.take(view)?;
        taken.problems.check()?;
        Ok(taken.imported)
    }

    /// Writes the good rows, and lists the others.
    pub(crate) fn take(&self, view: &mut View) -> Ruling<Intake> {
        let import = &*self.import;
        if import.series.admit(view, Intent::Write)? != import.zone {
            let message =
                "Another tab has just defined this series in another timeZone. Import again.";
            return Err(Error::new(Code::Conflict, message).into());
        }
        let rows: Vec<&ReadRow> = self
            .rows
            .iter()
            .filter_map(|&row| import.rows.get(row))
            .collect();
        let (mut taken, mut has_missed) = (Intake::default(), false);
        // Going on after a miss lets one round fetch for every counter.
        for rows in
            rows.chunk_by(|a, b| a.signature == b.signature && a.place.label == b.place.label)
        {
            match import
                .take_counter(view, rows, &mut taken)
                .map_err(Stop::failure)
            {
                Ok(()) => {}
                Err(Some(error)) => {
                    for row in rows {
                        taken.problems.add(row.position, &error);
                    }
                }
                Err(None) => has_missed = true,
            }
        }
        if has_missed {
            Err(Stop::miss())
        } else {
            Ok(taken)
        }
    }
}

impl Import {
    /// Takes rows of one counter. It fails if the counter itself is at fault.
    fn take_counter(&self, view: &mut View, rows: &[&ReadRow], taken: &mut Intake) -> Ruling<()> {
        let series = &*self.series;
        let Some(first) = rows.first() else {
            return Ok(());
        };
        for row in rows {
            self.lookups(view, row)
                .iter()
                .for_each(|(key, _)| view.want(key));
        }
        let place = Place {
            key: self.spell(view, self.surest(first))?,
            label: first.place.label.clone(),
        };
        let mut ledger = series.open(view, &place)?;
        let through = ledger.counter.through;
        for row in rows.iter().filter(|row| row.number <= through) {
            let address = Address {
                place: place.clone(),
                number: row.number,
            };
            view.want(&series.record_key(kind::DOCUMENT, &address));
            view.want(&series.record_key(kind::VOID, &address));
        }
        let (mut imported, mut segment_hint) = (0, 0);
        for row in rows {
            match self
                .take_row(view, row, &mut ledger, through, &mut segment_hint)
                .map_err(Stop::failure)
            {
                Ok(is_new) => imported += i64::from(is_new),
                Err(Some(error)) => taken.problems.add(row.position, &error),
                Err(None) => return Err(Stop::miss()),
            }
        }
        let last = ledger.counter.last;
        if imported > 0 {
            ledger.save(view)?;
        }
        taken.imported += imported;
        taken.counters.extend(last.map(|last| (place, last)));
        Ok(())
    }

    /// False for a repeat. No document is stored above `through`. The checks come before the
    /// counter moves, so that a dry run can go on after a row that is refused.
    fn take_row(
        &self,
        view: &mut View,
        row: &ReadRow,
        ledger: &mut OpenCounter,
        through: i64,
        segment_hint: &mut u32,
    ) -> Ruling<bool> {
        let series = &*self.series;
        self.check_key(view, row, &ledger.place.key)?;
        let address = Address {
            place: ledger.place.clone(),
            number: row.number,
        };
        if row.number <= through
            && let Some((found, record)) = series.read(view, &address)?
        {
            self.check_repeat(view, row, &found, &record)?;
            return Ok(false);
        }
        series.check_unchained(view)?;
        series.check_day_open(view, &address.place, row.day)?;
        let lookups = self.lookups(view, row);
        for (key, name) in &lookups {
            if let Some(owner) = view.get::<Address>(key)?.filter(|owner| **owner != address) {
                let counter = series.describe(&owner.place);
                let other = format!(
                    "number {} of the {counter}, which has the same {name}",
                    owner.number
                );
                return Err(collision(row, &other).into());
            }
        }
        let text = match row.is_current {
            true => series
                .format
                .print_with(&address.place.key, &row.extras, row.day, row.number),
            false => self.reserve_old_text(view, row)?,
        };
        ledger.make_room(view, row, segment_hint)?;
        for (key, _) in lookups {
            view.put(key, address.clone());
        }
        self.write(view, row, &address, text)?;
        if row.given.is_misdated {
            ledger.counter.note(row.number, row.day);
            ledger.mark_misdated(view, row.number, None)?;
        } else {
            ledger.note(row.number, row.day);
        }
        Ok(true)
    }

    /// The row's key in the letter case that the series knows, or else that the rows elected.
    fn spell(&self, view: &mut View, row: &ReadRow) -> Ruling<Vec<Part>> {
        let series = &*self.series;
        series.want_spelling(view, &row.place.key);
        if let Some(known) = series.key_signed(view, &row.signature)?
            && known.0.len() == row.place.key.len()
        {
            return Ok(known.0.clone());
        }
        if row.is_key_unsure {
            let text = quote(&row.given.text);
            return Err(Error::invalid_formatted(format_args!(
                "{text} splits into a key in more than one way, so the row needs its key."
            ))
            .into());
        }
        let mut key = row.place.key.clone();
        for (field, value) in key.iter_mut().enumerate() {
            if let Part::Text(_) = value {
                let ballot = series.value_key(field, value, view.locale());
                let known = view.get::<Spelling>(&ballot)?;
                let spelling = known.as_ref().and_then(|known| known.0.first());
                if let Some(spelling) = spelling.or(self.elected(&ballot)) {
                    *value = spelling.clone();
                }
            }
        }
        Ok(key)
    }

    /// Keys such as ("a-b", "c") and ("a", "b-c") share a signature, and must not share a counter.
    fn check_key(&self, view: &View, row: &ReadRow, key: &[Part]) -> Result<(), Error> {
        let folded = |value: &Part| compact(&format!("{value}"), view.locale());
        let mut pairs = row.place.key.iter().zip(key);
        if row.is_key_given
            && pairs.any(|(own, known)| own != known && folded(own) != folded(known))
        {
            return Err(self.series.alike(&row.place.key, key));
        }
        Ok(())
    }

    /// Refuses a row that differs from the stored document with its number.
    fn check_repeat(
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
        let difference =
            if compact(&given.text, view.locale()) != compact(&record.text, view.locale()) {
                "has another text"
            } else if given.date.is_some() && row.day != record.day {
                "has another date"
            } else if given.reference.is_some() && given.reference != record.reference {
                "has another ref"
            } else if given.data.as_ref().is_some_and(is_other_data) {
                "has other data"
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

    /// The records that will lead to the row's document, each with the name of what it is for.
    fn lookups(&self, view: &View, row: &ReadRow) -> Vec<(Key, &'static str)> {
        let mut lookups = Vec::new();
        if let Some(reference) = row
            .given
            .reference
            .as_ref()
            .filter(|_| !row.given.is_misdated)
        {
            lookups.push((self.series.ref_key(reference), "ref"));
        }
        if !row.is_current {
            lookups.push((
                self.series.old_text_key(&row.given.text, view.locale()),
                "text",
            ));
        }
        lookups
    }

    fn write(&self, view: &mut View, row: &ReadRow, address: &Address, text: String) -> Ruling<()> {
        let (series, given) = (&*self.series, &row.given);
        let issued_at_ms = given.issued_at_ms.unwrap_or(match given.date {
            Some(Date::Instant(instant_ms)) => instant_ms,
            _ => view.now(),
        });
        if let Some(reason) = given.voided.clone() {
            let voided = Voided {
                reason,
                at_ms: given.voided_at_ms.unwrap_or(view.now()),
                is_misdated: false,
            };
            view.put(
                series.record_key(kind::VOID, address),
                Void { voided, job: None },
            );
        }
        let record = DocumentRecord {
            text,
            day: row.day,
            issued_at_ms,
            reference: given.reference.clone(),
            job: None,
            is_imported: true,
        };
        series.insert(view, address, record, &row.extras, given.data.clone())
    }

    /// Makes sure that the format never prints a text of an older format for another document.
    fn reserve_old_text(&self, view: &mut View, row: &ReadRow) -> Ruling<String> {
        let series = &*self.series;
        if let Some(parsed) = series.format.parse(&row.given.text, view.locale())
            && let Some(label) = series.label_read(&parsed)
        {
            let is_taken = match parsed.signature == row.signature {
                true => label != row.place.label || parsed.number != row.number,
                false => {
                    let known = series.key_signed(view, &parsed.signature)?;
                    let is_in_use = known.is_some_and(|known| !known.0.is_empty());
                    if !is_in_use {
                        view.put(
                            series.signature_key(&parsed.signature),
                            Spelling(Vec::new()),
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
        Ok(row.given.text.clone())
    }
}

impl OpenCounter<'_> {
    /// Accounts for an imported number that has no document, wherever it lies.
    fn make_room(&mut self, view: &mut View, row: &ReadRow, segment_hint: &mut u32) -> Ruling<()> {
        let (number, first, through) = (row.number, self.counter.first, self.counter.through);
        if number > through {
            if number > through + 1 {
                self.log()
                    .append(view, Span::new(through + 1, number - 1, Cause::Imported))?;
            }
            self.counter.drop_held(through + 1, number);
        } else if number < first {
            self.log()
                .append(view, Span::new(number + 1, first - 1, Cause::Imported))?;
            self.counter.first = number;
        } else if self
            .counter
            .grants
            .held
            .iter()
            .any(|range| (range.from..=range.to).contains(&number))
        {
            return Err(collision(row, "a granted range that is not yet used").into());
        } else if self.log().carve(view, number, number, segment_hint)? == Some(Cause::Pruned) {
            return Err(collision(row, "a document that has been pruned").into());
        }
        Ok(())
    }
}

fn collision(row: &ReadRow, other: &str) -> Error {
    Error::formatted(
        Code::Conflict,
        format_args!("{} collides with {other}.", quote(&row.given.text)),
    )
}
