//! The kinds of record that can hold an app's value. Only they are large enough for a browser to lose.

use super::key::kind;
use crate::engine::Key;

const KINDS: &[&str] = &[
    kind::DOCUMENT,
    kind::LINK,
    kind::PAYLOAD,
    kind::RESULT,
    kind::LAST_ERROR,
    kind::GATE_VALUE,
    kind::PROGRESS,
    kind::STEP,
];

impl Key {
    pub fn may_hold_value(&self) -> bool {
        KINDS.iter().any(|kind| self.is_of_kind(kind))
    }
}
