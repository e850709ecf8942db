//! An *aside* is a row of a ledger that is not a document, such as a row of totals. An import
//! skips asides.
//!
//! Skipping a real document would lose it silently, so a row that has a date or a number is never an
//! aside. A doubtful row is not skipped either, and is refused later.

use crate::engine::series::definition::Series;
use crate::engine::store::locale::Locale;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    /// The row calls itself a total. It may stand anywhere, as subtotals do.
    Totals,
    /// A row of units or headings, with no digit at all. It must come before every document, since below
    /// one it could be a line item.
    Units,
    /// A row with figures and no words. It must come after every document, since between documents it
    /// could be a line item.
    Sums,
}

const TOTALS_WORDS: [&str; 11] = [
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "totaal",
    "totale",
    "totaux",
];

impl Aside {
    /// Tells which kind of aside a row is, if any. `date` is `None` if the ledger has no date column.
    ///
    /// `other_cells` gives the row's remaining cells that are not blank, or `None` if one of them marks
    /// a document. For most rows `text` and `date` are enough, so it is not called.
    pub fn of(
        series: &Series,
        text: &str,
        date: Option<&str>,
        other_cells: impl FnOnce() -> Option<Vec<String>>,
        locale: &dyn Locale,
    ) -> Option<Self> {
        let (is_dated_ledger, date) = (date.is_some(), date.unwrap_or_default());
        // "Total 2026" is a label, but "SUM 2026" could be a number in an older format.
        let is_label = words(text).next().is_some_and(|word| word == "total");
        if has_digit(date)
            || has_digit(text) && !is_label
            || [text, date].into_iter().any(is_error)
            || (series.timeline().eras.iter())
                .any(|era| era.format.parse_typed(text, locale).is_some())
        {
            return None;
        }
        let mut cells = other_cells()?;
        cells.push(date.into());
        let has_text = text.contains(char::is_alphanumeric);
        if words(text).any(|word| is_totals_word(&word))
            || !has_text && cells.iter().any(|cell| is_totals_label(cell))
        {
            Some(Self::Totals)
        } else if !is_dated_ledger {
            // In a ledger with no date column, this row could be a document that has lost its number.
            None
        } else if !cells.iter().any(|cell| has_digit(cell)) {
            (!has_text || has_letter(date)).then_some(Self::Units)
        } else {
            (!has_text && !cells.iter().any(|cell| has_letter(cell))).then_some(Self::Sums)
        }
    }

    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Totals | Self::Sums => "The row holds totals, and has no number or date.",
            Self::Units => "The row holds units or headings, and has no number or date.",
        }
    }
}

/// The whole cell must be the label, since a customer may be called "Total Care".
fn is_totals_label(cell: &str) -> bool {
    words(cell).any(|word| is_totals_word(&word))
        && words(cell).all(|word| word == "grand" || is_totals_word(&word))
}

/// A spreadsheet's error, such as `#REF!`, may stand where a number or a date was.
fn is_error(cell: &str) -> bool {
    cell.trim()
        .strip_prefix('#')
        .is_some_and(|name| !name.is_empty())
}

fn is_totals_word(word: &str) -> bool {
    TOTALS_WORDS.contains(&word)
}

fn words(cell: &str) -> impl Iterator<Item = String> {
    cell.split(|typed: char| typed.is_whitespace() || typed == ':')
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
}

fn has_digit(cell: &str) -> bool {
    cell.contains(char::is_numeric)
}

fn has_letter(cell: &str) -> bool {
    cell.contains(char::is_alphabetic)
}
