//! Record keys. In IndexedDB a key is an array of numbers and texts; here it is packed into bytes,
//! so that making and comparing one is cheap.

use std::fmt;

use super::codec::codec;

/// Keys sort as IndexedDB sorts them, so a scan's bounds can be compared here.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Vec<u8>);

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
        Self(Vec::with_capacity(64)).text(kind)
    }

    pub fn from_parts(parts: &[Part]) -> Self {
        parts.iter().fold(Self(Vec::new()), Self::part)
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

    /// Whether this key is `previous` with its last number raised by at least 1 and at most `reach`.
    pub fn follows_within(&self, previous: &Self, reach: i64) -> bool {
        let stem = ..self.offsets().0;
        let numbers = self.last_number().zip(previous.last_number());
        self.0.len() == previous.0.len()
            && self.0.get(stem) == previous.0.get(stem)
            && numbers.is_some_and(|(number, before)| {
                (1..=reach).contains(&number.saturating_sub(before))
            })
    }

    pub fn is_of_kind(&self, kind: &str) -> bool {
        let packed = self.0.get(1..kind.len() + 2).unwrap_or_default();
        packed.iter().copied().eq(kind.bytes().map(pack).chain([0]))
    }

    pub(super) fn first_letter(&self) -> Option<u8> {
        self.0.get(1).filter(|&&byte| byte > 0).copied().map(unpack)
    }

    /// `None` unless `bytes` are what `as_bytes` gives of some key.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let key = Self(bytes.into());
        (key.offsets().1 == bytes.len()).then_some(key)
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

/// Packs one byte of a text. Bytes are raised by one, so that zero can mark the text's end. The first
/// bytes of U+E000 to U+FFFF are raised further, to values that UTF-8 never uses, because IndexedDB
/// compares UTF-16 units and so sorts those characters after all others.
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
