//! The columns of a ledger, and what their cells may hold.

use crate::engine::Error;
use crate::engine::text::folding::{quote, without_spaces};

/// A value of `date` or `voided`, which spreadsheets give in many types.
#[derive(Clone, Debug)]
pub enum Cell {
    Text(String),
    Flag(bool),
    /// A JavaScript `Date`, in milliseconds since 1970.
    Moment(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Text,
    Date,
    Ref,
    Voided,
    Key,
    Period,
    Number,
    Data,
    Personal,
    IssuedAt,
    /// A column that a program added, and that holds nothing for an import to store.
    Ignored,
    /// A column with no heading, as after a trailing comma. Its cells must be empty.
    Nameless,
}

/// The reason that is stored for a void when the ledger gives none.
const FLAGGED_VOID: &str = "Void in the imported ledger";

/// Flags, and the statuses by which invoicing programs mark a void document.
const VOID_WORDS: [&str; 8] = [
    "true",
    "yes",
    "y",
    "1",
    "void",
    "voided",
    "cancelled",
    "canceled",
];

/// The flags and statuses that mean a document is not void. A draft is among them, since it has taken
/// its number. "Deleted", "reversed" and "refunded" are not, since programs differ in what they mean.
const STANDING_WORDS: [&str; 24] = [
    "false",
    "no",
    "n",
    "0",
    "approved",
    "autopaid",
    "closed",
    "disputed",
    "draft",
    "due",
    "fullypaid",
    "issued",
    "open",
    "outstanding",
    "overdue",
    "paid",
    "partial",
    "partiallypaid",
    "pastdue",
    "saved",
    "sent",
    "unpaid",
    "unsent",
    "viewed",
];

impl Column {
    /// The columns that a person may write.
    pub const NAMES: [(&str, Self); 9] = [
        ("text", Self::Text),
        ("date", Self::Date),
        ("ref", Self::Ref),
        ("voided", Self::Voided),
        ("key", Self::Key),
        ("period", Self::Period),
        ("number", Self::Number),
        ("data", Self::Data),
        ("personal", Self::Personal),
    ];

    /// Finds the column by its heading, whatever its letter case, spaces or byte-order mark.
    pub fn named(heading: &str) -> Result<Self, Error> {
        // `list`, `issue`, SheetJS and papaparse write these headings. They must match exactly,
        // since any other spelling is a person's own column, whose meaning is unknown.
        match heading {
            "issuedAt" => return Ok(Self::IssuedAt),
            "series" | "extras" | "amended" | "erased" | "link" | "replayed" | "jobId"
            | "__rowNum__" => return Ok(Self::Ignored),
            "__parsed_extra" => return Ok(Self::Nameless),
            _ => {}
        }
        let name = without_spaces(heading);
        let mut names = Self::NAMES.iter();
        match names.find(|(known, _)| known.eq_ignore_ascii_case(&name)) {
            Some(&(_, column)) => Ok(column),
            None if is_nameless(&name) => Ok(Self::Nameless),
            None => Err(Error::invalid(format!(
                "The column {} is unknown. Put it inside data, or leave it out. The columns are \
                 text, date, ref, voided, key, period, number, data and personal.",
                quote(heading)
            ))),
        }
    }
}

/// SheetJS calls a column with no heading `__EMPTY`. SheetJS and papaparse both add `_1`, `_2` and
/// so on to the later ones.
fn is_nameless(name: &str) -> bool {
    let suffix = name.strip_prefix("__EMPTY").unwrap_or(name);
    let count = suffix.strip_prefix('_');
    suffix.is_empty() || count.is_some_and(|count| count.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Cell {
    /// The reason to store, or `None` if the cell says that the document is not void. An unknown
    /// word is refused and not taken for a reason, since it could be a "no" in another language.
    pub fn void_reason(&self) -> Result<Option<String>, Error> {
        let word = match self {
            Self::Text(text) => without_spaces(text).to_ascii_lowercase(),
            other => other.shown(),
        };
        // Underscores and hyphens are dropped, since programs write "partially_paid" and "auto-paid". A
        // word with a digit keeps them, so that "-1" is not read as "1".
        let word = match word.contains(char::is_numeric) {
            true => word,
            false => word.replace(['_', '-'], ""),
        };
        let is_void = VOID_WORDS.contains(&word.as_str());
        if !is_void && !STANDING_WORDS.contains(&word.as_str()) {
            return Err(Error::invalid(format!(
                "voided must be true or false, yes or no, 1 or 0, a status such as paid or \
                 cancelled, or {{ reason }}, not {}.",
                self.shown()
            )));
        }
        Ok(is_void.then(|| FLAGGED_VOID.into()))
    }

    pub(super) fn shown(&self) -> String {
        match self {
            Self::Text(text) => quote(text).to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::Moment(_) => "a Date".into(),
        }
    }
}
