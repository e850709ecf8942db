//! Copying a store's records out and in, whatever their kind. The file format is handled in `pkg/src`.

mod copied;
mod copying;
mod restoring;
mod source_header;

pub use copied::Copied;
pub use copying::{Backup, Portion, read_whole};
pub use restoring::{Progress, Receipt, Restore};
