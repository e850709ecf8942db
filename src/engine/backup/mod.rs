//! Copying a store's records out and in, whatever their kind. The file is the package's business.

#[cfg(feature = "numbering")]
mod copied;
#[cfg(feature = "numbering")]
mod copying;
pub mod journal;
#[cfg(feature = "numbering")]
mod restoring;
#[cfg(feature = "numbering")]
mod source_header;

#[cfg(feature = "numbering")]
pub use copied::Copied;
#[cfg(feature = "numbering")]
pub use copying::{Backup, Portion, read_whole};
#[cfg(feature = "numbering")]
pub use restoring::{Progress, Receipt, Restore};

use super::Key;
use super::key::kind;

/// The header is copied apart, and the others mean something only in their own store.
const UNCOPIED_KINDS: [&str; 5] = [
    kind::BALLAST,
    kind::HEADER,
    kind::JOURNAL,
    kind::SIGN_OUT,
    kind::FAREWELL,
];

fn is_copied(key: &Key) -> bool {
    !UNCOPIED_KINDS.iter().any(|kind| is_of_kind(key, kind))
}

fn is_of_kind(key: &Key, kind: &str) -> bool {
    key.as_bytes().starts_with(Key::new(kind).as_bytes())
}
