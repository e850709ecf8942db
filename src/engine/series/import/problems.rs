//! The rows that an import refuses or passes over.

use crate::engine::Error;
use crate::engine::limits::PROBLEMS_REPORTED;

#[derive(Clone, Debug)]
pub struct Problem {
    /// Counted from 1, blank rows included.
    pub row: usize,
    pub error: Error,
}

/// A row that is not blank, but that neither makes a document nor adds line items to one.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// Counted from 1, blank rows included.
    pub row: usize,
    pub reason: String,
}

/// The problems with the lowest row numbers, up to `PROBLEMS_REPORTED`. They are kept sorted by row,
/// whatever order they were found in.
#[derive(Clone, Default)]
pub(super) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, row: usize, error: &Error) {
        let message = show_invisible(&error.message);
        let error = Error::with_cause(error.code, message, error.cause.clone());
        keep_first(&mut self.0, Problem { row, error }, |problem| problem.row);
    }

    /// Fails with the first problem, if there is one.
    pub fn check(&self) -> Result<(), Error> {
        let Some(Problem { row, error }) = self.0.first() else {
            return Ok(());
        };
        let message = format!("Import stopped at row {row}: {}", error.message);
        Err(Error::with_cause(error.code, message, error.cause.clone()))
    }
}

/// Inserts `item` in the order of rows, and cuts `list` to the length that a dry run reports.
pub(super) fn keep_first<T>(list: &mut Vec<T>, item: T, row: impl Fn(&T) -> usize) {
    let index = list.partition_point(|known| row(known) <= row(&item));
    list.insert(index, item);
    list.truncate(PROBLEMS_REPORTED);
}

/// Spells out invisible characters, so that a refused value does not look correct in the message.
fn show_invisible(message: &str) -> String {
    let mut shown = String::new();
    for typed in message.chars() {
        match is_invisible(typed) {
            true => shown += &format!("<U+{:04X}>", u32::from(typed)),
            false => shown.push(typed),
        }
    }
    shown
}

/// Controls, spaces that pass for the plain one, and Unicode's default-ignorable code points.
fn is_invisible(typed: char) -> bool {
    typed.is_control()
        || typed.is_whitespace() && typed != ' '
        || matches!(
            u32::from(typed),
            0xad | 0x34f
                | 0x61c
                | 0x115f..=0x1160
                | 0x17b4..=0x17b5
                | 0x180b..=0x180f
                | 0x200b..=0x200f
                | 0x202a..=0x202e
                | 0x2060..=0x206f
                | 0x3164
                | 0xfe00..=0xfe0f
                | 0xfeff
                | 0xffa0
                | 0xfff0..=0xfffb
                | 0xe0000..=0xe0fff
        )
}
