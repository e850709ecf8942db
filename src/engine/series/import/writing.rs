//! Stores the rows of one counter as documents, and moves the counter past them.

use super::chunks::Intake;
use super::collisions::collision;
use super::rows::{Import, ReadRow};
use crate::engine::counters::definition::Intent;
use crate::engine::document::Personal;
use crate::engine::document::Voided;
use crate::engine::series::counter::span_log::{Cause, Span};
use crate::engine::series::counter::state::OpenCounter;
use crate::engine::series::definition::Place;
use crate::engine::series::records::{Address, DocumentRecord, Void};
use crate::engine::store::kind;
use crate::engine::sync::noting;
use crate::engine::time::date::Date;
use crate::engine::{Key, Ruling, Stop, View};

impl Import {
    /// Stores rows that share a counter. A bad row is listed in `taken`, and only a fault of the
    /// counter itself fails the call.
    pub(super) fn take_counter(
        &self,
        view: &mut View,
        rows: &[&ReadRow],
        taken: &mut Intake,
    ) -> Ruling<()> {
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
        let mut open = series.open(view, &place)?;
        let through = open.counter.through;
        for row in rows.iter().filter(|row| row.number <= through) {
            let address = Address {
                place: place.clone(),
                number: row.number,
            };
            view.want(&series.record_key(kind::DOCUMENT, &address));
            view.want(&series.record_key(kind::VOID, &address));
        }
        if self.timeline.has_changes() {
            // Every row is tried before a miss stops the rule, so that one round serves them all.
            for row in rows {
                _ = self.claim_text(view, row, &place, Intent::Read);
            }
        }
        let (mut imported, mut segment_hint) = (0, 0);
        for row in rows {
            match self
                .take_row(view, row, &mut open, through, &mut segment_hint)
                .map_err(Stop::failure)
            {
                Ok(is_new) => imported += i64::from(is_new),
                Err(Some(error)) => taken.problems.add(row.position, &error),
                Err(None) => return Err(Stop::Miss),
            }
        }
        let last = open.counter.last;
        if imported > 0 {
            open.save(view)?;
            series.note_used_elsewhere(view, &place, last.unwrap_or(0))?;
        }
        taken.imported += imported;
        taken.counters.extend(last.map(|last| (place, last)));
        Ok(())
    }

    /// Stores one row, or gives false if it repeats a stored document. No document is stored above
    /// `through`. The checks come before the counter moves, so that a dry run can go on after a row
    /// that is refused.
    fn take_row(
        &self,
        view: &mut View,
        row: &ReadRow,
        open: &mut OpenCounter,
        through: i64,
        segment_hint: &mut u32,
    ) -> Ruling<bool> {
        let series = &*self.series;
        self.check_key(view, row, &open.place.key)?;
        let address = Address {
            place: open.place.clone(),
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
        if !row.is_current {
            self.reserve_old_text(view, row)?;
        }
        if self.timeline.has_changes() {
            self.claim_text(view, row, &address.place, Intent::Write)?;
        }
        let text = self.text_of(row, &address.place);
        open.make_room(view, row, segment_hint)?;
        for (key, _) in lookups {
            view.put(key, address.clone());
        }
        self.write(view, row, &address, text)?;
        series.trail_issue(view, &address)?;
        if row.given.voided.is_some() {
            noting::void(view, &series.record_key(kind::VOID, &address))?;
        }
        if row.given.is_misdated {
            open.counter.note(row.number, row.day);
            open.mark_misdated(view, row.number, None)?;
        } else {
            open.note(row.number, row.day);
        }
        Ok(true)
    }

    /// The text that the row's document is stored with.
    fn text_of(&self, row: &ReadRow, place: &Place) -> String {
        let format = &self.timeline.at(row.day).format;
        match row.is_current {
            true => format.print_with(&place.key, &row.extras, row.day, row.number),
            false => row.given.text.clone(),
        }
    }

    fn claim_text(
        &self,
        view: &mut View,
        row: &ReadRow,
        place: &Place,
        intent: Intent,
    ) -> Ruling<()> {
        let address = Address {
            place: place.clone(),
            number: row.number,
        };
        let (era, text) = (self.timeline.at(row.day), self.text_of(row, place));
        (self.series).claim_text(view, era, (&address, &text), row.is_current, intent)
    }

    /// The keys by which the row's document will be found, each with its name for a message.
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
        series.insert(
            view,
            address,
            record,
            &row.extras,
            (given.data.clone(), &Personal::of(given.personal.clone())),
        )
    }
}

impl OpenCounter<'_> {
    /// Extends the counter to include the row's number, which has no document yet. Any numbers that are
    /// skipped are logged as a gap.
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
