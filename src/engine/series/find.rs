//! Finding one document.

use super::changes::era::Era;
use super::definition::{Place, Series, When};
use super::format::parse::Parsed;
use super::records::{Address, DocumentRecord, Found, compact};
use crate::engine::chain::fetch_link_values;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::device;
use crate::engine::counters::key_value::check_number;
use crate::engine::document::Document;
use crate::engine::limits::{TEXT_LENGTH, check_length};
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{quote, trim};
use crate::engine::text::lookalikes::lookup_variants;
use crate::engine::{Code, Error, Part, Ruling, View};

#[derive(Clone, Debug)]
pub enum Locator {
    /// A document's text, as a person typed it.
    Text(String),
    /// A ref, as [`Series::reference`] gives it.
    Ref(String),
    /// A counter and a number. A `label` of `None` means today's period. An empty label means the days
    /// that have no period, or today's period if the series has no such days.
    Parts {
        key: Vec<Part>,
        label: Option<String>,
        number: i64,
    },
    /// A whole document. Its series and text are checked too, since its parts alone could also fit a
    /// document of another series.
    Whole {
        parts: Box<Locator>,
        series: Option<String>,
        text: Option<String>,
    },
}

impl Locator {
    pub(super) fn is_ref_alone(&self) -> bool {
        match self {
            Self::Ref(_) => true,
            Self::Whole { parts, text, .. } => text.is_none() && parts.is_ref_alone(),
            Self::Text(_) | Self::Parts { .. } => false,
        }
    }
}

pub(super) type Located = Option<(Address, Found)>;

/// What the format of one era makes of a text.
struct TextRead<'a> {
    era: &'a Era,
    parsed: Parsed,
    is_exact: bool,
}

impl Series {
    pub fn find(&self, view: &mut View, which: &Locator) -> Ruling<Option<Found>> {
        Ok(self.locate(view, which)?.map(|(_, found)| found))
    }

    /// The numbers that a text or a ref stands for, whether or not a document is stored there.
    pub fn addresses_named(&self, view: &mut View, which: &Locator) -> Ruling<Vec<Address>> {
        self.zone(view)?;
        let locale = view.locale();
        let (index_key, text) = match which {
            Locator::Ref(reference) => (self.ref_key(reference), None),
            Locator::Text(text) => {
                let text = trim(text);
                check_length("text", text, TEXT_LENGTH)?;
                (self.old_text_key(text, locale), Some(text))
            }
            Locator::Whole { parts, .. } => return self.addresses_named(view, parts),
            Locator::Parts { .. } => return Ok(Vec::new()),
        };
        let mut addresses = Vec::from_iter(view.get::<Address>(&index_key)?.as_deref().cloned());
        for era in &self.timeline().eras {
            if let Some(parsed) = text.and_then(|text| era.format.parse_typed(text, locale)) {
                addresses.extend(self.address_read(view, era, &parsed)?);
            }
        }
        Ok(addresses)
    }

    /// Finds the document that a call is about to change, or fails with NOT_FOUND.
    pub(crate) fn require(&self, view: &mut View, which: &Locator) -> Ruling<(Address, Found)> {
        Ok(self
            .locate(view, which)?
            .ok_or_else(|| self.not_found(view, which))?)
    }

    pub(super) fn locate(&self, view: &mut View, which: &Locator) -> Ruling<Located> {
        self.zone(view)?;
        if let Some(key) = which.key()
            && let Some(index) = device::left_out(key)
        {
            return self.locate_on_any_device(view, which, (key, index));
        }
        let address = match which {
            Locator::Text(text) => return self.locate_text(view, trim(text)),
            Locator::Whole {
                parts,
                series,
                text,
            } => {
                if series.as_ref().is_some_and(|series| *series != self.name) {
                    return Ok(None);
                }
                let locale = view.locale();
                let has_text = |found: &Found| {
                    let is_same =
                        |text| compact(text, locale) == compact(&found.document.text, locale);
                    text.as_deref().is_none_or(is_same)
                };
                return Ok(self
                    .locate(view, parts)?
                    .filter(|(_, found)| has_text(found)));
            }
            Locator::Ref(reference) => view.get(&self.ref_key(reference))?.as_deref().cloned(),
            Locator::Parts { key, label, number } => {
                check_number("number", *number, 0)?;
                let when = When {
                    date: None,
                    label: (label.clone())
                        .filter(|label| !label.is_empty() || self.has_days_without_period()),
                };
                let (place, _) = self.place(view, key, &when, Intent::Read)?;
                let mut address = Address {
                    place,
                    number: *number,
                };
                if self.records(view, &address)?.is_none() {
                    address.place.key = self.known_key(view, key)?;
                }
                Some(address)
            }
        };
        self.locate_address(view, address, None)
    }

    /// Tries the exact reading of the text first, then the imported texts, and then looser readings.
    fn locate_text(&self, view: &mut View, text: &str) -> Ruling<Located> {
        check_length("text", text, TEXT_LENGTH)?;
        let old_text = self.old_text_key(text, view.locale());
        view.want(&old_text);
        let locale = view.locale();
        if let Some(located) =
            self.locate_read(view, true, &|era| era.format.parse(text, locale))?
        {
            return Ok(Some(located));
        }
        if let Some(address) = view.get::<Address>(&old_text)? {
            return self.locate_address(view, Some(Address::clone(&address)), None);
        }
        match self.locate_read(view, false, &|era| era.format.parse_typed(text, locale))? {
            None => self.locate_with_lookalikes(view, text),
            located => Ok(located),
        }
    }

    /// Reads other digits as ASCII and drops invisible marks. This comes last, since a stored text
    /// may itself hold such characters.
    fn locate_with_lookalikes(&self, view: &mut View, text: &str) -> Ruling<Located> {
        let variants = lookup_variants(text);
        for variant in &variants {
            if let Some(address) =
                view.get::<Address>(&self.old_text_key(variant, view.locale()))?
            {
                return self.locate_address(view, Some(Address::clone(&address)), None);
            }
        }
        let locale = view.locale();
        for variant in &variants {
            let parse = |era: &Era| era.format.parse_with_lookalikes(variant, locale);
            // The first variant with a known key decides, so a stored key is never taken for its
            // lookalike.
            for era in &self.timeline().eras {
                if let Some(parsed) = parse(era)
                    && self.key_signed_in(view, era, &parsed.signature)?.is_some()
                {
                    return self.locate_read(view, false, &parse);
                }
            }
        }
        Ok(None)
    }

    /// The address in a text that `era` has parsed, or `None` if its key or period is unknown.
    fn address_read(&self, view: &mut View, era: &Era, parsed: &Parsed) -> Ruling<Option<Address>> {
        let key = self.key_signed_in(view, era, &parsed.signature)?;
        Ok(key.zip(era.label_read(parsed)).map(|(key, label)| Address {
            place: Place { key, label },
            number: parsed.number,
        }))
    }

    /// Tries the reading of each era, the latest first.
    fn locate_read(
        &self,
        view: &mut View,
        is_exact: bool,
        parse: &dyn Fn(&Era) -> Option<Parsed>,
    ) -> Ruling<Located> {
        for era in self.timeline().eras.iter().rev() {
            let Some(parsed) = parse(era) else {
                continue;
            };
            let address = self.address_read(view, era, &parsed)?;
            let read = TextRead {
                era,
                parsed,
                is_exact,
            };
            if let Some(located) = self.locate_address(view, address, Some(&read))? {
                return Ok(Some(located));
            }
        }
        Ok(None)
    }

    fn locate_address(
        &self,
        view: &mut View,
        address: Option<Address>,
        text: Option<&TextRead>,
    ) -> Ruling<Located> {
        let Some(address) = address else {
            return Ok(None);
        };
        let (locale, has_changes) = (view.locale(), self.timeline().has_changes());
        let mut read = self.read(view, &address)?.filter(|(found, record)| {
            text.is_none_or(|text| {
                text.fits(&found.document, record, locale)
                    && (!has_changes
                        || text.is_in_format_of(&address, &found.document, record, locale))
            })
        });
        fetch_link_values(view, &mut read.iter_mut().map(|(found, _)| found))?;
        Ok(read.map(|(found, _)| (address, found)))
    }

    fn not_found(&self, view: &View, which: &Locator) -> Error {
        let fits = |text| {
            let parses = |era: &Era| era.format.parse_any(text, view.locale()).is_some();
            self.timeline().eras.iter().any(parses)
        };
        let wanted = match which {
            Locator::Text(text) if !fits(text) => {
                format!("{}, which does not fit its format", quote(text))
            }
            Locator::Whole {
                series: Some(series),
                ..
            } if *series != self.name => {
                format!("that belongs to the series {}", quote(series))
            }
            Locator::Text(text)
            | Locator::Whole {
                text: Some(text), ..
            } => format!("{}", quote(text)),
            Locator::Whole { parts, .. } => return self.not_found(view, parts),
            Locator::Ref(reference) => format!("with the ref {}", quote(reference)),
            Locator::Parts { number, .. } => format!("number {number} under that key and period"),
        };
        Error::new(
            Code::NotFound,
            format!("The series {} has no document {wanted}.", quote(&self.name)),
        )
    }
}

impl TextRead<'_> {
    /// Whether the date and the extras in the text match the document. A format may print more of the
    /// date than the period needs, so finding the counter and the number is not enough.
    fn fits(&self, document: &Document, record: &DocumentRecord, locale: &dyn Locale) -> bool {
        self.parsed
            .date
            .fits(record.day, self.era.format.fiscal_start)
            && self.parsed.has_extras(&document.extras, locale)
    }

    /// Whether the document's text was printed in this era's format. A counter continues through a
    /// change of format, so its number 7 may be "A-7" or "B-7", and only the real text may find it. As
    /// an exception, a loose search also finds an imported document by the text that its era would
    /// have printed.
    fn is_in_format_of(
        &self,
        Address { place, number }: &Address,
        document: &Document,
        record: &DocumentRecord,
        locale: &dyn Locale,
    ) -> bool {
        let printed =
            (self.era.format).print_with(&place.key, &document.extras, record.day, *number);
        compact(&printed, locale) == compact(&record.text, locale)
            || !self.is_exact && record.is_imported && self.era.holds(record.day)
    }
}
