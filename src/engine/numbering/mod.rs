//! Sequences and series. Each method that takes a `View` is a rule, and each long call is a [`Fold`].

mod audit;
pub mod calendar;
mod chain;
mod chunk;
mod control;
mod counter;
mod cursor;
pub mod date;
mod dates_seen;
mod definition;
mod find;
mod fold;
pub mod format;
mod import;
mod import_call;
mod import_cells;
mod import_date_spelling;
mod import_dates;
mod import_dry_run;
mod import_problems;
mod import_rows;
mod import_sheet;
mod issue;
pub mod key_value;
mod list;
pub mod parse;
pub mod period;
mod plain;
mod prune;
mod ranges;
mod sequence;
mod series;
mod span_log;
mod spelling;
mod stored;
pub mod token;
pub mod typed;
mod window;

pub use audit::{Audit, Auditor, Gap};
pub use chain::{
    Append, Appended, Chain, ChainDefinition, ChainOptions, Check, Composer, Draft, Link, LinkKind,
    LinkListing, LinkQuery, Linker, Seed, Verdict, Verifier,
};
pub use control::{CounterStatus, Counters};
pub use date::Date;
pub use dates_seen::DatesSeen;
pub use find::Locator;
pub use fold::{Fold, Need};
pub use import::ImportChunk;
pub use import_call::{DataComparer, ImportTask, Imported, Importer};
pub use import_cells::{Cell, Column};
pub use import_dates::DateOrder;
pub use import_dry_run::Findings;
pub use import_problems::Problem;
pub use import_rows::{Import, Row};
pub use import_sheet::{ImportOptions, Sheet, SheetRow};
pub use issue::{Enqueue, Issue, Issued};
pub use list::{Listing, Query};
pub use period::Period;
pub use prune::Pruner;
pub use ranges::{Balance, Range, RangeRequest, usual_refill_below};
pub use sequence::{Block, Sequence, SequenceOptions};
pub use series::{Filter, Place, Series, SeriesOptions, When};
pub use stored::{Address, Found};
