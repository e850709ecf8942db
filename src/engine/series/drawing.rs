//! Drawing a counter's next number and printing its text, with the checks that can refuse either.

use super::changes::era::Era;
use super::counter::span_log::Span;
use super::counter::state::OpenCounter;
use super::definition::{Place, Series};
use super::format::token::FIRST_SHORT_YEAR;
use super::issue::Issue;
use super::records::Address;
use super::server_time::is_clock_confirmed;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::{GivenKey, describe};
use crate::engine::document::Document;
use crate::engine::limits::TEXT_LENGTH;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::{Code, Error, Ruling, View};

impl Series {
    /// The number and the text that `issue` would give, or its error. Writes nothing.
    pub fn peek(&self, view: &mut View, call: &Issue) -> Ruling<(i64, String)> {
        let (place, day) = self.own_place(view, &call.key, &call.when(), Intent::Read)?;
        let mut opened = self.open(view, &place)?;
        let document = opened.draw(view, call, day, Intent::Read, &mut Vec::new())?;
        Ok((document.number, document.text))
    }

    fn print(
        &self,
        view: &View,
        era: &Era,
        place: &Place,
        extras: &GivenKey,
        day: Day,
        number: i64,
    ) -> Result<String, Error> {
        let text = era.format.print_with(&place.key, extras, day, number);
        let limit = self
            .options
            .max_length
            .unwrap_or(i64::MAX)
            .min(TEXT_LENGTH as i64);
        if text.chars().count() as i64 > limit {
            return Err(Error::new(
                Code::LimitExceeded,
                format!(
                    "The text {} is longer than {limit} characters.",
                    quote(&text)
                ),
            ));
        }
        // Reading the text back is the slowest part of an issue, and tells a rehearsal nothing.
        if !view.is_rehearsal() {
            era.check_reading(&text, place, extras, day, number, view.locale())?;
        }
        Ok(text)
    }
}

impl Era {
    /// Refuses a text that does not read back as the document that it was printed for.
    pub(crate) fn check_reading(
        &self,
        text: &str,
        place: &Place,
        extras: &GivenKey,
        day: Day,
        number: i64,
        locale: &dyn Locale,
    ) -> Result<(), Error> {
        let format = &self.format;
        let parsed = format.parse(text, locale).filter(|parsed| {
            parsed.number == number
                && parsed.signature == format.signature(&place.key, locale)
                && parsed.has_extras(extras, locale)
        });
        let cause = match parsed {
            Some(parsed) if parsed.date.fits(day, format.fiscal_start) => return Ok(()),
            Some(_) => format!(
                "date {day} is outside {FIRST_SHORT_YEAR} to {}, which is what a two-digit year means",
                FIRST_SHORT_YEAR + 99
            ),
            None if !extras.is_empty() => {
                "key or an extra runs into its neighbour. Give it a width or a separator in format"
                    .into()
            }
            None => format!(
                "key {} runs into what follows or precedes it. Give its field a width or a separator in format",
                describe(&place.key)
            ),
        };
        Err(Error::invalid(format!(
            "The text {} could be another document's, because the {cause}.",
            quote(text)
        )))
    }
}

impl OpenCounter<'_> {
    /// Makes the next document. The counter moves on in memory only, and the numbers that it passes
    /// over are added to `gaps`.
    pub(crate) fn draw(
        &mut self,
        view: &mut View,
        call: &Issue,
        day: Day,
        intent: Intent,
        gaps: &mut Vec<Span>,
    ) -> Ruling<Document> {
        let (series, place, locale) = (self.series, self.place, view.locale());
        let goes_by_clock = call.date.is_none_or(|date| date.is_now(view.now()));
        if goes_by_clock {
            series.check_clock(view, call.is_date_confirmed, intent)?;
        }
        series.check_day_open(view, place, day)?;
        let is_vouched_for =
            goes_by_clock && series.options.max_days_ahead.is_some() && is_clock_confirmed(view)?;
        if !call.is_date_confirmed && !is_vouched_for {
            self.check_days_ahead(view, day, intent)?;
        }
        let timeline = series.timeline();
        let era = timeline.at(day);
        self.start_if_new(era.start);
        let number = self.take_number(view, day, gaps)?;
        let mut document = series.new_document(place, number, day, view.now());
        document.reference = call.reference.clone();
        let given = match &call.extras {
            Some(source) => source(view, &document)?,
            None => Vec::new(),
        };
        document.extras = era.clean_extras(&given, locale)?;
        document.text = series.print(view, era, place, &document.extras, day, number)?;
        if timeline.has_changes() {
            let address = Address {
                place: place.clone(),
                number,
            };
            series.claim_text(view, era, (&address, &document.text), true, intent)?;
        }
        Ok(document)
    }

    fn take_number(&mut self, view: &mut View, day: Day, gaps: &mut Vec<Span>) -> Ruling<i64> {
        let (series, place) = (self.series, self.place);
        let refuse = |code, cause: String| {
            Error::new(code, format!("The {} {cause}.", series.describe(place)))
        };
        if let Some(latest) = self.counted
            && series.options.chronological
            && day < latest
        {
            let cause = format!(
                "is chronological and has reached {latest}, so it refuses {day}. Check the device's clock. If {latest} is the date that is wrong, void its documents as misdated"
            );
            return Err(refuse(Code::OutOfOrder, cause).into());
        }
        let number = match series.options.ranges {
            true => self.counter.take_granted(series.present(view)?, gaps),
            false => Some(self.counter.through + 1),
        };
        let number = match number {
            Some(number) if number <= series.max() => number,
            Some(_) => {
                return Err(refuse(
                    Code::Exhausted,
                    format!("has reached its max of {}", series.max()),
                )
                .into());
            }
            None => {
                return Err(refuse(Code::Exhausted, "has no granted numbers left".into()).into());
            }
        };
        self.note(number, day);
        Ok(number)
    }
}
