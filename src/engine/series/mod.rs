//! Series: gapless numbers with a document for each. A method that takes a `View` is a rule, and a
//! long call is a `Fold`.

mod changes;
mod clock_guard;
pub mod closing;
mod corrections;
pub(crate) mod counter;
mod days_ahead;
mod definition;
mod devices;
mod drawing;
mod enqueue;
mod find;
pub mod format;
pub(crate) mod import;
mod issue;
mod job_of;
mod misdating;
mod options;
mod prune;
pub(crate) mod query;
pub(crate) mod records;
mod repeats;
mod seals;
mod server_time;
mod trail;
mod unseals;
mod voiding;

pub use changes::entry::Change;
pub use corrections::{Amendment, Detach};
pub use counter::ranges::{Balance, Range, RangeRequest, usual_refill_below};
pub use counter::restored::drop_ranges;
pub use definition::{Filter, Place, Series, When};
pub use enqueue::Enqueue;
pub use find::Locator;
pub use format::extras::ExtrasSource;
pub use import::{
    Aside, Cell, Column, DataComparer, DateOrder, Findings, Import, ImportChunk, ImportOptions,
    ImportTask, Imported, Importer, Likeness, LineItems, Problem, Row, Sheet, SheetRow, Skipped,
};
pub use issue::{Issue, Issued};
pub use job_of::IssuedDocument;
pub use options::SeriesOptions;
pub use prune::Pruner;
pub use query::audit::{Audit, Auditor, Gap};
pub use query::dates_seen::DatesSeen;
pub use query::list::{Listing, Query};
pub use query::summary::{Run, Summary};
pub use records::{Address, Found};
pub use repeats::SameData;
pub use seals::Reopening;
pub(crate) use server_time::{hear_server_time, is_clock_disputed};
