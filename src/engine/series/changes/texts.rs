//! No text is printed twice across a change.
//!
//! Within one era, every text parses back to its own document. So if another era has already printed a
//! text, parsing the text with that era's format leads to the document that has it. `claim_text`
//! therefore parses each new text with the other eras' formats, and refuses a text that leads to a
//! document. That check alone gives the guarantee. `refuse_foreseen_repeats` only reports the obvious
//! clashes earlier, when the series is defined.

use super::era::Era;
use super::timeline::Timeline;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::describe;
use crate::engine::counters::table;
use crate::engine::series::counter::state::Counter;
use crate::engine::series::definition::{Place, Series};
use crate::engine::series::format::known_keys::KnownKey;
use crate::engine::series::format::parse::Parsed;
use crate::engine::series::options::SeriesOptions;
use crate::engine::series::records::{Address, DocumentRecord, compact};
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Key, Part, Ruling, View};

impl Timeline {
    /// Refuses a change whose very first text is one that an earlier era prints for another counter.
    pub(super) fn refuse_foreseen_repeats(
        &self,
        options: &SeriesOptions,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let sample = Part::Number(1);
        let key = vec![sample.clone(); options.by.len()];
        for (index, era) in self.eras.iter().enumerate() {
            let extras = vec![(String::new(), sample.clone()); era.extras.len()];
            for earlier in &self.eras[..index] {
                let (day, number) = (era.first_day, era.start.max(earlier.start));
                let text = era.format.print_with(&key, &extras, day, number);
                let place = Place {
                    key: key.clone(),
                    label: era.label_of(day),
                };
                let Some(parsed) =
                    earlier.read_otherwise(&text, &Address { place, number }, locale)
                else {
                    continue;
                };
                let is_sure = parsed.number == number
                    && parsed.signature == earlier.format.signature(&key, locale)
                    && earlier.first_fit(&parsed.date, earlier.last_day).is_some();
                let way_out = match options.ranges {
                    true => "With ranges, no text of a new format may fit an earlier one",
                    false if is_sure => "Give it another format, or start it with a new period",
                    false => continue,
                };
                return Err(Error::invalid(format!(
                    "changes[{}] would print texts such as {}, which could also be those of documents \
                     from before it. {way_out}.",
                    index - 1,
                    quote(&text)
                )));
            }
        }
        Ok(())
    }
}

impl Era {
    /// Parses a text with this era's format. `None` if it does not parse, or names the document at
    /// `own`.
    fn read_otherwise(&self, text: &str, own: &Address, locale: &dyn Locale) -> Option<Parsed> {
        let parsed = self.format.parse(text, locale)?;
        let label = self.label_read(&parsed)?;
        let is_own = parsed.number == own.number
            && label == own.place.label
            && parsed.signature == self.format.signature(&own.place.key, locale);
        (!is_own).then_some(parsed)
    }
}

impl Series {
    /// Refuses a text that another document has had. A write also makes sure that later texts will be
    /// checked against this one. `is_printed` is false for an imported text in a format of its own.
    pub(crate) fn claim_text(
        &self,
        view: &mut View,
        era: &Era,
        (address, text): (&Address, &str),
        is_printed: bool,
        intent: Intent,
    ) -> Ruling<()> {
        let (timeline, locale) = (self.timeline(), view.locale());
        let old_text = self.old_text_key(text, locale);
        view.want(&old_text);
        self.claim_signature(view, era, &address.place.key, intent)?;
        for other in &timeline.eras {
            if is_printed && other.prints_like(era) {
                continue;
            }
            let Some(parsed) = other.read_otherwise(text, address, locale) else {
                continue;
            };
            // Another device may have printed this text, on any day if it learnt of the change late.
            if self.options.ranges && is_printed && other.index < era.index {
                let cause = "fits an earlier format too, so another device may have printed it";
                return Err(repeated(text, cause, "Add a change to another format").into());
            }
            if let Some(holder) = self.holder(view, other, text, &parsed)? {
                return Err(self.held_by(text, &holder).into());
            }
        }
        if let Some(holder) = view
            .get::<Address>(&old_text)?
            .filter(|holder| **holder != *address)
        {
            return Err(self.held_by(text, &holder).into());
        }
        match intent {
            Intent::Write => self.note_use(view, era),
            Intent::Read => Ok(()),
        }
    }

    /// The key that has this signature in the era's format.
    pub(crate) fn key_signed_in(
        &self,
        view: &mut View,
        era: &Era,
        signature: &str,
    ) -> Ruling<Option<Vec<Part>>> {
        let known = match self.later_signature_key(era, signature) {
            Some(record) => view.get::<KnownKey>(&record)?,
            None => self.key_signed(view, signature)?,
        };
        Ok(known.map(|known| known.0.clone()))
    }

    /// Refuses a key that prints like another key in this era's format. Two keys that the first format
    /// tells apart may print alike in a later one.
    fn claim_signature(
        &self,
        view: &mut View,
        era: &Era,
        key: &[Part],
        intent: Intent,
    ) -> Ruling<()> {
        let signature = era.format.signature(key, view.locale());
        let Some(record) = self.later_signature_key(era, &signature) else {
            return Ok(());
        };
        match view.get::<KnownKey>(&record)? {
            Some(known) if known.0 != key => return Err(self.alike(key, &known.0).into()),
            Some(_) => {}
            // The server keeps keys apart by their signature in the first format only.
            None if self.options.ranges
                && key.len() > 1
                && !era.format.has_one_split(&signature, view.locale()) =>
            {
                let message = format!(
                    "Since its change of format, the series {} prints the key {} as it could print \
                     another device's key. Use values that hold no separator.",
                    quote(&self.name),
                    describe(key)
                );
                return Err(Error::new(Code::Conflict, message).into());
            }
            None if intent == Intent::Write => view.put(record, KnownKey(key.into())),
            None => {}
        }
        Ok(())
    }

    /// The storage key that records who has `signature` in a later format. `None` if the series has no
    /// key fields, or if the era has the first format, whose signatures `claim_key` records.
    fn later_signature_key(&self, era: &Era, signature: &str) -> Option<Key> {
        (era.format_index > 0 && !self.options.by.is_empty()).then(|| {
            self.signature_key(signature)
                .number(era.format_index as i64)
        })
    }

    /// The document that `era` reads the text as, if that document has the text or may have had it.
    fn holder(
        &self,
        view: &mut View,
        era: &Era,
        text: &str,
        parsed: &Parsed,
    ) -> Ruling<Option<Address>> {
        let key = self.key_signed_in(view, era, &parsed.signature)?;
        let Some((key, label)) = key.zip(era.label_read(parsed)) else {
            return Ok(None);
        };
        let address = Address {
            place: Place { key, label },
            number: parsed.number,
        };
        self.want_counter(view, &address.place);
        let hit = view.hit(self.record_key(kind::DOCUMENT, &address))?;
        if let Some(hit) = hit.filter(|hit| !hit.is_unreadable()) {
            let stored = compact(&hit.read::<DocumentRecord>()?.text, view.locale());
            return Ok((stored == compact(text, view.locale())).then_some(address));
        }
        // A number that was pruned, advanced past or lost has left no text to compare.
        let counter = table::load::<Counter>(view, &self.stem(kind::SERIES, &address.place))?;
        let may_have_had = counter.is_some_and(|counter| {
            // A misdated document may lie past the end of the era that printed it.
            let last_day = era.last_day.max(counter.latest.unwrap_or(era.last_day));
            (counter.first..=counter.through).contains(&address.number)
                && era.first_fit(&parsed.date, last_day).is_some()
        });
        Ok(may_have_had.then_some(address))
    }

    fn held_by(&self, text: &str, Address { place, number }: &Address) -> Error {
        let cause = format!("belongs to number {number} of the {}", self.describe(place));
        let way_out = "Call advance to pass the numbers whose texts are taken, or add a change to \
                       another format";
        repeated(text, &cause, way_out)
    }
}

fn repeated(text: &str, cause: &str, way_out: &str) -> Error {
    let message = format!("The text {} {cause}. {way_out}.", quote(text));
    Error::new(Code::Conflict, message)
}
