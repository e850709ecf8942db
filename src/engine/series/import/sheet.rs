//! A ledger as it was given, copied row by row when the call is made.

use std::collections::VecDeque;

use super::cells::Cell;
use super::dates::{DateOrder, Dates};
use super::problems::Problems;
use super::rows::Row;
use crate::engine::{Error, Part};

#[derive(Clone, Copy, Default)]
pub struct ImportOptions {
    pub date_order: Option<DateOrder>,
    pub is_dry_run: bool,
}

pub enum SheetRow {
    /// Holds nothing, and its `text` is not even empty: the mark of a column that was misnamed.
    Undefined,
    Blank,
    /// The cell, once the whole ledger has been seen, becomes the row's date.
    Filled(Box<Row>, Option<Cell>),
}

impl SheetRow {
    /// What it counts towards the size of its call.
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
    pub(crate) is_dry_run: bool,
    /// The filled rows and their positions.
    pub(crate) rows: VecDeque<(usize, Box<Row>, Option<Cell>)>,
    pub(crate) dates: Dates,
    pub(crate) problems: Problems,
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
            Ok(SheetRow::Filled(row, date)) => {
                if let Some(date) = &date {
                    self.dates.note(self.count, date);
                }
                self.rows.push_back((self.count, row, date));
            }
            Err(error) => return self.refuse(self.count, &error),
        }
        Ok(())
    }

    /// Were such a ledger taken for an empty one, the series would issue its numbers again.
    pub(crate) fn check_defined(&mut self) -> Result<(), Error> {
        if self.count == 0 || self.undefined_count < self.count {
            return Ok(());
        }
        let message = "text is undefined in this row and in every other, so there is nothing to \
                       import. Check the names of the columns, and their letter case.";
        self.refuse(1, &Error::invalid(message))
    }

    /// Only a dry run goes on after a bad row.
    pub(crate) fn refuse(&mut self, position: usize, error: &Error) -> Result<(), Error> {
        self.problems.add(position, error);
        match self.is_dry_run {
            true => Ok(()),
            false => self.problems.check(),
        }
    }
}
