//! A ledger as it was given, copied row by row when the call is made.

use std::collections::VecDeque;

use super::asides::Aside;
use super::cells::Cell;
use super::dates::{DateOrder, Dates};
use super::problems::{Problems, Skipped, keep_first};
use super::rows::Row;
use crate::engine::{Error, Part};

#[derive(Clone, Copy, Default)]
pub struct ImportOptions {
    pub date_order: Option<DateOrder>,
    pub is_dry_run: bool,
}

pub enum SheetRow {
    /// The row holds nothing, and its `text` is `undefined`, as when a column was misnamed.
    Undefined,
    Blank,
    Aside(Aside),
    /// A row and its date cell, which can be read only once the whole ledger has been seen.
    Filled(Box<Row>, Option<Cell>),
}

impl SheetRow {
    /// The refusal of a row that has cells but no `text`, and is no [`Aside`].
    pub fn missing_text() -> Error {
        Error::invalid(
            "text is missing or blank, though the row is not empty. Give the row its number, or \
             delete it.",
        )
    }

    /// The bytes that the row counts towards the limit on the text of one call.
    pub fn text_bytes(&self) -> usize {
        let Self::Filled(row, date) = self else {
            return 0;
        };
        let key = row.key.iter().flatten().filter_map(|part| match part {
            Part::Text(text) => Some(text.len()),
            _ => None,
        });
        let date = match date {
            Some(Cell::Text(text)) => text.len(),
            _ => 0,
        };
        let others = [&row.reference, &row.voided, &row.period]
            .into_iter()
            .flatten();
        row.text.len() + date + key.chain(others.map(String::len)).sum::<usize>()
    }
}

pub struct Sheet {
    pub(super) is_dry_run: bool,
    /// The filled rows and their positions.
    pub(super) rows: VecDeque<(usize, Box<Row>, Option<Cell>)>,
    pub(super) dates: Dates,
    pub(super) problems: Problems,
    pub(super) skipped: Vec<Skipped>,
    /// The position of a row of sums, while no document has followed it.
    sums_position: Option<usize>,
    count: usize,
    undefined_count: usize,
}

impl Sheet {
    pub fn new(options: ImportOptions) -> Self {
        Self {
            is_dry_run: options.is_dry_run,
            rows: VecDeque::new(),
            dates: Dates::new(options.date_order),
            problems: Problems::default(),
            skipped: Vec::new(),
            sums_position: None,
            count: 0,
            undefined_count: 0,
        }
    }

    /// Takes the next row, or the reason why its cells could not be read.
    pub fn push(&mut self, row: Result<SheetRow, Error>) -> Result<(), Error> {
        self.count += 1;
        match row {
            Ok(SheetRow::Undefined) => self.undefined_count += 1,
            Ok(SheetRow::Blank) => {}
            Ok(SheetRow::Aside(Aside::Units)) if !self.rows.is_empty() => {
                let message = "The row has no number and no date, and could belong to the \
                               document above it. Give the row both, or delete it.";
                return self.refuse(self.count, &Error::invalid(message));
            }
            Ok(SheetRow::Aside(aside)) => {
                if aside == Aside::Sums {
                    self.refuse_sums()?;
                    self.sums_position = Some(self.count);
                }
                self.skip(self.count, aside.reason().into());
            }
            Ok(SheetRow::Filled(row, date)) => {
                self.refuse_sums()?;
                if let Some(date) = &date {
                    self.dates.note(self.count, date);
                }
                self.rows.push_back((self.count, row, date));
            }
            Err(error) => return self.refuse(self.count, &error),
        }
        Ok(())
    }

    /// Refuses the last row of unlabelled figures, now that another row follows it. Such a row counts as
    /// totals only at the very end of the ledger.
    fn refuse_sums(&mut self) -> Result<(), Error> {
        let Some(position) = self.sums_position.take() else {
            return Ok(());
        };
        self.skipped.retain(|skipped| skipped.row != position);
        self.refuse(position, &SheetRow::missing_text())
    }

    /// Refuses a ledger that seems to hold no document only because its columns were mixed up. If
    /// it were taken for an empty one, the series would issue its numbers again.
    pub(super) fn check_not_misread(&mut self) -> Result<(), Error> {
        let (position, message) = match self.skipped.first() {
            Some(first) if self.rows.is_empty() => (
                first.row,
                "text holds no number in this row or in any other, so there is nothing to import. \
                 Check which column is given as text.",
            ),
            None if self.count > 0 && self.undefined_count == self.count => (
                1,
                "text is undefined in this row and in every other, so there is nothing to import. \
                 Check the names of the columns, and their letter case.",
            ),
            _ => return Ok(()),
        };
        self.refuse(position, &Error::invalid(message))
    }

    pub(super) fn skip(&mut self, row: usize, reason: String) {
        keep_first(&mut self.skipped, Skipped { row, reason }, |skipped| {
            skipped.row
        });
    }

    /// Only a dry run goes on after a bad row.
    pub(super) fn refuse(&mut self, position: usize, error: &Error) -> Result<(), Error> {
        self.problems.add(position, error);
        match self.is_dry_run {
            true => Ok(()),
            false => self.problems.check(),
        }
    }
}
