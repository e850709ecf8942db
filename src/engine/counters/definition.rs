//! What sequences and series share in keeping their stored definitions.

use crate::engine::store::definitions::Kind;
use crate::engine::store::notice::Notice;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, View};

/// Whether a call may write. A call that only reads must not store a definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    Read,
    Write,
}

/// The error for a handle that changes an option which must stay as it was stored.
pub(crate) fn changed(noun: &str, name: &str, option: &str, stored: &str) -> Error {
    Error::new(
        Code::Conflict,
        format!(
            "The {noun} {} is stored with {option} {stored}, which cannot change. Pass the stored \
         options, which status() gives, or use a new name and advance its counters.",
            quote(name)
        ),
    )
}

pub(crate) fn announce(view: &mut View, kind: Kind, name: &str) {
    view.notify(Notice::Changed {
        kind,
        name: name.into(),
    });
}
