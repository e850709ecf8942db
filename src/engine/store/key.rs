//! Record keys. In IndexedDB a key is an array of numbers and texts; here it is packed into bytes,
//! so that making and comparing one is cheap.

use std::fmt;

use super::codec::codec;

/// The first part of every key. The letters are part of the stored format.
pub mod kind {
    pub const BALLAST: &str = "b";
    pub const CHAIN: &str = "c";
    pub const CHAIN_KEY: &str = "ck";
    pub const LINK: &str = "cl";
    pub const LINK_REF: &str = "cr";
    pub const HEADER: &str = "h";
    pub const SERIES: &str = "n";
    pub const LATEST_DAY: &str = "na";
    pub const SEALS: &str = "nc";
    pub const DOCUMENT: &str = "nd";
    pub const VALUE_SPELLING: &str = "nf";
    pub const KEY_SPELLING: &str = "nk";
    pub const SPAN_LOG: &str = "nl";
    pub const REF: &str = "nr";
    pub const OLD_TEXT: &str = "nt";
    pub const UNSEALS: &str = "nu";
    pub const VOID: &str = "nv";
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
    /// Sorts after every other kind, so one bounded scan tells whether a store holds anything else.
    pub const FAREWELL: &str = "z";

    /// This list never grows: writing any other kind raises the store's format.
    pub(crate) const OF_FIRST_FORMAT: [&str; 20] = [
        BALLAST,
        HEADER,
        SERIES,
        DOCUMENT,
        VALUE_SPELLING,
        KEY_SPELLING,
        SPAN_LOG,
        REF,
        OLD_TEXT,
        VOID,
        SEQUENCE,
        QUEUE,
        DECK,
        SET_NODE,
        PAYLOAD,
        RESULT,
        LAST_ERROR,
        GROUP,
        DEDUPE,
        FAREWELL,
    ];
}

/// Orders like IndexedDB, so a scan's bounds can be compared here.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(
    clippy::box_collection,
    reason = "one word is far less code to pass and to drop"
)]
pub struct Key(Box<Vec<u8>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Number(i64),
    Text(String),
}

codec! { enum Part { 0 => Number(value), 1 => Text(value) } }

const NUMBER: u8 = 1;
const TEXT: u8 = 2;
const END: u8 = 0xff;
const NUMBER_LENGTH: usize = 9;

impl Key {
    pub fn new(kind: &str) -> Self {
        Self(Box::new(Vec::with_capacity(48))).text(kind)
    }

    pub fn from_parts(parts: &[Part]) -> Self {
        parts.iter().fold(Self(Box::default()), Self::part)
    }

    pub fn text(mut self, text: &str) -> Self {
        self.0.push(TEXT);
        self.0.extend(text.bytes().map(pack));
        self.0.push(0);
        self
    }

    pub fn number(mut self, number: i64) -> Self {
        self.0.push(NUMBER);
        self.0.extend_from_slice(&(number ^ i64::MIN).to_be_bytes());
        self
    }

    pub fn part(self, part: &Part) -> Self {
        match part {
            Part::Number(number) => self.number(*number),
            Part::Text(text) => self.text(text),
        }
    }

    /// A bound for scans, above every key that begins with this one.
    pub fn end(mut self) -> Self {
        self.0.push(END);
        self
    }

    pub fn is_end(&self) -> bool {
        self.0.get(self.offsets().1) == Some(&END)
    }

    pub fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut rest = &self.0[..];
        while let Some((part, after)) = split_part(rest) {
            parts.push(match part {
                [TEXT, text @ .., 0] => {
                    let bytes = text.iter().copied().map(unpack).collect();
                    Part::Text(String::from_utf8(bytes).unwrap_or_default())
                }
                _ => Part::Number(read_number(part).unwrap_or_default()),
            });
            rest = after;
        }
        parts
    }

    pub fn last_number(&self) -> Option<i64> {
        read_number(self.0.get(self.offsets().0..)?)
    }

    /// Whether this key is `previous` with its last number raised by one.
    pub fn follows(&self, previous: &Self) -> bool {
        self.follows_within(previous, 1)
    }

    /// The same, by one to `reach`.
    pub fn follows_within(&self, previous: &Self, reach: i64) -> bool {
        let stem = ..self.offsets().0;
        let numbers = self.last_number().zip(previous.last_number());
        self.0.len() == previous.0.len()
            && self.0.get(stem) == previous.0.get(stem)
            && numbers.is_some_and(|(number, before)| {
                (1..=reach).contains(&number.saturating_sub(before))
            })
    }

    pub(crate) fn is_of_first_format(&self) -> bool {
        // Kinds are ASCII, so packing raised each letter by one.
        let packed = self.0.iter().skip(1).take_while(|&&byte| byte != 0);
        let letters = packed.map(|byte| byte - 1);
        kind::OF_FIRST_FORMAT
            .iter()
            .any(|kind| kind.bytes().eq(letters.clone()))
    }

    pub fn is_of_kind(&self, kind: &str) -> bool {
        self.0.starts_with(Self::new(kind).as_bytes())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Where the last part begins and ends.
    fn offsets(&self) -> (usize, usize) {
        let (mut start, mut end) = (0, 0);
        let mut rest = &self.0[..];
        while let Some((part, after)) = split_part(rest) {
            (start, end) = (end, end + part.len());
            rest = after;
        }
        (start, end)
    }
}

/// Shifting by one frees zero to end the text. U+E000 to U+FFFF move to bytes that UTF-8 never
/// uses, because IndexedDB compares UTF-16 units and so puts them after all other characters.
fn pack(byte: u8) -> u8 {
    byte + if matches!(byte, 0xee | 0xef) { 8 } else { 1 }
}

fn unpack(byte: u8) -> u8 {
    byte - if byte >= 0xf6 { 8 } else { 1 }
}

fn split_part(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = match *bytes.first()? {
        NUMBER => NUMBER_LENGTH,
        TEXT => bytes.iter().position(|&byte| byte == 0)? + 1,
        _ => return None,
    };
    bytes.split_at_checked(length)
}

fn read_number(part: &[u8]) -> Option<i64> {
    let bytes = part.strip_prefix(&[NUMBER])?.try_into().ok()?;
    Some(i64::from_be_bytes(bytes) ^ i64::MIN)
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (index, part) in self.parts().iter().enumerate() {
            write!(formatter, "{}{part}", if index == 0 { "[" } else { ", " })?;
        }
        formatter.write_str("]")
    }
}
