//! The kinds of record, and where each lives. A kind is the first part of a record's key, and its
//! letters are part of the stored format.

use crate::engine::Key;

pub const BALLAST: &str = "b";
pub const CHAIN: &str = "c";
pub const CHAIN_KEY: &str = "ck";
pub const LINK: &str = "cl";
pub const LINK_REF: &str = "cr";
pub const DEFINITIONS: &str = "d";
pub const HEAD: &str = "h";
pub const SERIES: &str = "n";
pub const LATEST_DAY: &str = "na";
pub const SEALS: &str = "nc";
pub const DOCUMENT: &str = "nd";
pub const VALUE_SPELLING: &str = "nf";
pub const TRAIL: &str = "nj";
pub const KEY_SPELLING: &str = "nk";
pub const SPAN_LOG: &str = "nl";
pub const OLD_DATA: &str = "no";
pub const REF: &str = "nr";
pub const OLD_TEXT: &str = "nt";
pub const UNSEALS: &str = "nu";
pub const VOID: &str = "nv";
pub const CLOSERS: &str = "nw";
pub const COVERAGE: &str = "nz";
pub const SEQUENCE: &str = "s";
pub const SIGN_OUT: &str = "o";
pub const QUEUE: &str = "q";
pub const DECK: &str = "qj";
pub const SET_NODE: &str = "qs";
pub const PAYLOAD: &str = "qp";
pub const RESULT: &str = "qr";
pub const LAST_ERROR: &str = "qe";
pub const GROUP: &str = "qg";
pub const DEDUPE: &str = "qd";
pub const JOURNAL: &str = "j";
pub const HALTS: &str = "x";
pub const GATE: &str = "qa";
pub const GATE_VALUE: &str = "qv";
pub const PARENTS: &str = "qw";
pub const PROGRESS: &str = "qc";
pub const STEP: &str = "qt";
pub const LOG: &str = "y";
pub const REPLACED_DATA: &str = "yv";
/// This kind sorts after every other, so one scan that stops before it tells whether a store holds
/// anything but farewells.
pub const FAREWELL: &str = "z";

/// Where a record is written, and whether a handle may cache it. This is no part of the stored
/// format, but every tab that can open a store must agree on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// The record is small and changes often, so it stays in the head until it spills.
    Head,
    /// The record is read by many calls and seldom changes, so it lies under its own key and is cached.
    Setting,
    /// The record is seldom rewritten, or holds a user's value, so it lies under its own key
    /// and is not cached.
    Own,
}

const KEPT_IN_HEAD: &[&str] = &[
    QUEUE, DECK, SET_NODE, GROUP, DEDUPE, GATE, SPAN_LOG, LATEST_DAY, LOG,
];
/// For these kinds, the head keeps only the record whose key ends in 0, since that is the one that
/// changes. It is a counter, a job's list of steps, or the open leg of a trail.
const FIRST_KEPT_IN_HEAD: &[&str] = &[SERIES, SEQUENCE, CHAIN, STEP, TRAIL];
const SETTINGS: &[&str] = &[DEFINITIONS, SEALS, UNSEALS];
/// Only these kinds can hold an app's value, and so be large enough for a browser to lose.
const WITH_VALUES: &[&str] = &[
    DOCUMENT,
    LINK,
    PAYLOAD,
    RESULT,
    LAST_ERROR,
    GATE_VALUE,
    PROGRESS,
    STEP,
    OLD_DATA,
    REPLACED_DATA,
];
/// The first letters of the kinds that hold numbers, documents and links.
const LEDGER_LETTERS: &[u8] = b"cns";

impl Key {
    pub(super) fn home(&self) -> Home {
        let is_among = |kinds: &[&str]| kinds.iter().any(|kind| self.is_of_kind(kind));
        if is_among(KEPT_IN_HEAD) || is_among(FIRST_KEPT_IN_HEAD) && self.last_number() == Some(0) {
            Home::Head
        } else if is_among(SETTINGS) {
            Home::Setting
        } else {
            Home::Own
        }
    }

    pub(super) fn is_kept_in_head(&self) -> bool {
        self.home() == Home::Head
    }

    pub fn may_hold_value(&self) -> bool {
        WITH_VALUES.iter().any(|kind| self.is_of_kind(kind))
    }

    pub(super) fn is_of_ledger(&self) -> bool {
        self.first_letter()
            .is_some_and(|letter| LEDGER_LETTERS.contains(&letter))
    }
}
