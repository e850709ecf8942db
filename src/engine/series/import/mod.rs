//! Taking over a ledger from rows as people keep them.

pub(crate) mod asides;
pub(crate) mod cells;
pub(crate) mod date_spelling;
pub(crate) mod dates;
pub(crate) mod dry_run;
pub(crate) mod importer;
pub(crate) mod problems;
pub(crate) mod rows;
pub(crate) mod sheet;
pub(crate) mod twins;
pub(crate) mod writing;
