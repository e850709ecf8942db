//! Turns the cells of one row, sorted by column, into the engine's row.

use wasm_bindgen::JsValue;

use super::cell::{cell, has_only_blanks, holds_nothing, is_array, is_blank, shown, texts_within};
use crate::api::binding::argument::{Argument, Read};
use crate::api::numbering_arguments;
use crate::api::series::arguments::{reason, reference, text};
use crate::engine::Error;
use crate::engine::limits::NAME_LENGTH;
use crate::engine::series::{Aside, Cell, Column, Row, Series, SheetRow};
use crate::engine::time::Date;
use crate::platform::value::describe;
use crate::platform::zones::HostLocale;

/// A row's values, with a slot for each column that an import stores.
#[derive(Default)]
pub struct Cells([JsValue; Column::IssuedAt as usize + 1]);

impl Cells {
    pub fn get(&self, column: Column) -> &JsValue {
        &self.0[column as usize]
    }

    pub fn put(&mut self, column: Column, value: JsValue) -> Read<()> {
        // papaparse gathers the cells beyond the last heading in an array.
        let is_empty = || is_blank(&value) || is_array(&value) && has_only_blanks(&value);
        let fault = match self.0.get_mut(column as usize) {
            Some(slot) if is_blank(slot) => {
                if !value.is_undefined() {
                    *slot = value;
                }
                return Ok(());
            }
            _ if column == Column::Ignored || is_empty() => return Ok(()),
            Some(_) => "whose heading another column has too. Leave one of them out",
            None => "with no heading. Put it inside data, or leave it out",
        };
        let value = describe(&value);
        Err(Error::invalid(format!(
            "{value} stands in a column {fault}."
        )))
    }

    /// What the cell shows, or `None` if it is blank.
    fn filled(&self, column: Column, name: &'static str) -> Read<Option<Argument<'static>>> {
        if self.get(column).is_undefined() {
            return Ok(None);
        }
        let cell = shown(name, self.get(column).clone())?;
        Ok((!is_blank(&cell.value)).then_some(cell))
    }

    pub fn to_row(&self, series: &Series) -> Read<SheetRow> {
        let mut row = Box::<Row>::default();
        let voided = self.filled(Column::Voided, "voided")?;
        let given_text = self.filled(Column::Text, "text")?;
        if given_text.is_none() && self.is_empty_beside_text(voided.as_ref()) {
            return Ok(match self.get(Column::Text).is_undefined() {
                true => SheetRow::Undefined,
                false => SheetRow::Blank,
            });
        }
        if let Some(aside) = self.aside(series, voided.as_ref()) {
            return Ok(SheetRow::Aside(aside));
        }
        let given_text = given_text.ok_or_else(SheetRow::missing_text)?;
        row.text = text(&given_text)?;
        if let Some(voided) = voided {
            (row.voided, row.voided_at_ms, row.is_misdated) = void(&voided)?;
        }
        if let Some(given) = self.filled(Column::Ref, "ref")? {
            row.reference = Some(reference(&given)?);
        }
        if let Some(period) = self.filled(Column::Period, "period")? {
            row.period = Some(period.label(NAME_LENGTH)?);
        }
        if let Some(number) = self.filled(Column::Number, "number")? {
            row.number = Some(number.integer(0)?);
        }
        if let Some(issued_at) = self.filled(Column::IssuedAt, "issuedAt")? {
            row.issued_at_ms = Some(moment_ms(&issued_at)?);
        }
        if !holds_nothing(self.get(Column::Key)) {
            let key = Argument::new("key", self.get(Column::Key).clone());
            row.key = Some(numbering_arguments::whole_key(&series.options.by, &key)?);
        }
        row.data = Argument::new("data", self.get(Column::Data).clone()).copy()?;
        // An empty cell must not make `erase` spare the data.
        let personal = Argument::new("personal", self.get(Column::Personal).clone());
        if !is_blank(&personal.value) {
            row.personal = personal.copy()?;
        }
        let date = self
            .filled(Column::Date, "date")?
            .map(|date| cell(&date)?.ok_or_else(|| date.must_be("text, a number or a valid Date")));
        // A cell that was left empty would otherwise date the document by its text, or today.
        if date.is_none() && row.period.is_none() && !self.get(Column::Date).is_undefined() {
            return Err(Error::invalid(
                "date is empty. Fill it in, or leave date out to have the row dated by its text.",
            ));
        }
        Ok(SheetRow::Filled(row, date.transpose()?))
    }

    fn aside(&self, series: &Series, voided: Option<&Argument>) -> Option<Aside> {
        let text_of = |column, name| match self.filled(column, name).ok()? {
            None => Some(String::new()),
            Some(filled) => match cell(&filled).ok()?? {
                Cell::Text(text) => Some(text),
                _ => None,
            },
        };
        let other_cells = || {
            let identifying = [
                Column::Ref,
                Column::Key,
                Column::Period,
                Column::Number,
                Column::IssuedAt,
            ];
            let is_document = identifying
                .iter()
                .any(|&column| !holds_nothing(self.get(column)))
                || voided.is_some_and(|voided| matches!(void(voided), Ok((Some(_), ..))));
            let mut cells = texts_within(self.get(Column::Data)).filter(|_| !is_document)?;
            cells.extend(text_of(Column::Voided, "voided"));
            Some(cells)
        };
        let date = text_of(Column::Date, "date")?;
        let text = text_of(Column::Text, "text")?;
        let date = (!self.get(Column::Date).is_undefined()).then_some(date.as_str());
        Aside::of(series, &text, date, other_cells, &HostLocale)
    }

    /// An unticked `voided` does not count as content, since a column of tick boxes often runs on
    /// below the ledger.
    fn is_empty_beside_text(&self, voided: Option<&Argument>) -> bool {
        let is_unticked = |voided: &Argument| matches!(void(voided), Ok((None, ..)));
        let is_empty = |&(name, column): &(&'static str, Column)| match column {
            Column::Text => true,
            Column::Voided => {
                voided.is_none_or(|voided| holds_nothing(&voided.value) || is_unticked(voided))
            }
            Column::Key | Column::Data | Column::Personal => holds_nothing(self.get(column)),
            _ => matches!(self.filled(column, name), Ok(None)),
        };
        Column::NAMES.iter().all(is_empty)
    }
}

/// The reason and the time of a void, and whether it is misdated.
fn void(voided: &Argument) -> Read<(Option<String>, Option<i64>, bool)> {
    if let Some(flag) = cell(voided)? {
        return Ok((flag.void_reason()?, None, false));
    }
    let fields = voided.fields(&["reason", "at", "misdated", "link"])?;
    let at_ms = fields.read("at", moment_ms)?;
    Ok((
        Some(reason(&fields.get("reason"))?),
        at_ms,
        fields.flag("misdated")?,
    ))
}

/// Reads a `Date`, or the text that JSON makes of one.
fn moment_ms(moment: &Argument) -> Read<i64> {
    match numbering_arguments::date(moment) {
        Ok(Date::Instant(instant_ms)) => Ok(instant_ms),
        _ => Err(moment.must_be("a Date or an ISO timestamp with its offset")),
    }
}
