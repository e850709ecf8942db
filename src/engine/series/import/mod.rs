//! Imports an existing ledger from rows such as a spreadsheet's. `importer` leads the rows
//! through three steps:
//!
//! 1. `sheet` copies them when the call is made, with the help of `cells` and `asides`.
//! 2. `rows` reads each one's number, key and day, with `dates`, `key_spelling` and `twins`.
//! 3. `chunks` has `writing` store them, unless `collisions` refuses one. `dry_run` runs the same
//!    chunks and keeps their writes in memory.

mod asides;
mod cells;
mod chunks;
mod collisions;
mod date_spelling;
mod dates;
mod dry_run;
mod eras;
mod importer;
mod key_spelling;
mod problems;
mod rows;
mod sheet;
mod twins;
mod writing;

pub use asides::Aside;
pub use cells::{Cell, Column};
pub use chunks::ImportChunk;
pub use dates::DateOrder;
pub use dry_run::Findings;
pub use importer::{DataComparer, ImportTask, Imported, Importer};
pub use problems::{Problem, Skipped};
pub use rows::{Import, Row};
pub use sheet::{ImportOptions, Sheet, SheetRow};
pub use twins::{Likeness, LineItems};
