//! Values as bytes, laid out as postcard lays them out: varints, lengths first, no names.
//!
//! A reader that fails gives zeros from then on, so it is checked once, at the end of a record, and
//! not after every field.
//!
//! The codec is our own because serde adds too much to the size of the wasm.

use std::rc::Rc;

pub trait Codec: Sized {
    fn write(&self, bytes: &mut Vec<u8>);
    fn read(reader: &mut Reader) -> Self;
}

/// Holds the bytes that are left to read, or `None` once reading has failed.
pub struct Reader<'a>(Option<&'a [u8]>);

pub fn encode<T: Codec>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes
}

/// Reads a value from the start of `bytes`.
pub fn decode<T: Codec>(bytes: &[u8]) -> Option<T> {
    let mut reader = Reader::new(bytes);
    let value = T::read(&mut reader);
    reader.rest().map(|_| value)
}

/// Implements [`Codec`]. The order of the fields and the variants' numbers are part of the
/// stored format. Fields after `except` are skipped, so the code that stores the struct must
/// write and read them itself.
macro_rules! codec {
    (struct $name:ident { $($field:tt),* $(,)? } $(except $($other:ident),+)?) => {
        impl $crate::engine::store::codec::Codec for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                $($crate::engine::store::codec::Codec::write(&self.$field, bytes);)*
            }

            fn read(reader: &mut $crate::engine::store::codec::Reader) -> Self {
                Self {
                    $($field: $crate::engine::store::codec::Codec::read(reader),)*
                    $($($other: Default::default(),)+)?
                }
            }
        }
    };
    (enum $name:ident { $($tag:literal => $variant:ident $(($item:ident))? $({ $($field:ident),* })?),* $(,)? }) => {
        impl $crate::engine::store::codec::Codec for $name {
            fn write(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($item))? $({ $($field),* })? => {
                        bytes.push($tag);
                        $($crate::engine::store::codec::Codec::write($item, bytes);)?
                        $($($crate::engine::store::codec::Codec::write($field, bytes);)*)?
                    })*
                }
            }

            fn read(reader: &mut $crate::engine::store::codec::Reader) -> Self {
                loop {
                    match reader.varint() {
                        $($tag => {
                            $(let $item = $crate::engine::store::codec::Codec::read(reader);)?
                            $($(let $field = $crate::engine::store::codec::Codec::read(reader);)*)?
                            return Self::$variant $(($item))? $({ $($field),* })?;
                        })*
                        // A reader that has failed gives zeros, so the loop ends with variant 0.
                        _ => reader.fail(),
                    }
                }
            }
        }
    };
}
pub(crate) use codec;

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Some(bytes))
    }

    /// What has not been read, unless reading failed.
    pub fn rest(&self) -> Option<&'a [u8]> {
        self.0
    }

    pub fn fail(&mut self) {
        self.0 = None;
    }

    pub fn varint(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        while let (Some([byte, rest @ ..]), ..64) = (self.0, shift) {
            self.0 = Some(rest);
            number |= u64::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                return number;
            }
            shift += 7;
        }
        self.fail();
        0
    }

    /// Reads a list's length, and fails if it exceeds the bytes that are left. Every item takes at least
    /// a byte, so this stops a damaged length from causing a huge allocation.
    pub(crate) fn length(&mut self) -> usize {
        let length = self.varint();
        self.check(length, self.0.map_or(0, <[u8]>::len) as u64) as usize
    }

    pub(crate) fn bytes(&mut self) -> &'a [u8] {
        let length = self.length();
        let split = self.0.and_then(|rest| rest.split_at_checked(length));
        self.0 = split.map(|(_, rest)| rest);
        split.map_or(&[], |(bytes, _)| bytes)
    }

    fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).unwrap_or_else(|_| {
            self.fail();
            ""
        })
    }

    pub(crate) fn at_most(&mut self, most: u64) -> u64 {
        let number = self.varint();
        self.check(number, most)
    }

    fn check(&mut self, number: u64, most: u64) -> u64 {
        if number > most {
            self.fail();
            return 0;
        }
        number
    }
}

impl Codec for u64 {
    fn write(&self, bytes: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }

    fn read(reader: &mut Reader) -> Self {
        reader.varint()
    }
}

/// Signed numbers use zigzag encoding, so that small negative numbers are short too.
impl Codec for i64 {
    fn write(&self, bytes: &mut Vec<u8>) {
        ((self << 1 ^ self >> 63) as u64).write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        let zigzag = reader.varint();
        (zigzag >> 1) as Self ^ -((zigzag & 1) as Self)
    }
}

impl Codec for i32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        i64::from(*self).write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        Self::try_from(i64::read(reader)).unwrap_or_else(|_| {
            reader.fail();
            0
        })
    }
}

impl Codec for u32 {
    fn write(&self, bytes: &mut Vec<u8>) {
        u64::from(*self).write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        reader.at_most(Self::MAX.into()) as Self
    }
}

impl Codec for u8 {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self);
    }

    fn read(reader: &mut Reader) -> Self {
        let split = reader.0.and_then(<[u8]>::split_first);
        reader.0 = split.map(|(_, rest)| rest);
        split.map_or(0, |(byte, _)| *byte)
    }
}

impl Codec for bool {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }

    fn read(reader: &mut Reader) -> Self {
        reader.at_most(1) == 1
    }
}

impl Codec for () {
    fn write(&self, _: &mut Vec<u8>) {}

    fn read(_: &mut Reader) {}
}

/// Writes what [`Reader::bytes`] reads.
pub(crate) fn write_bytes(content: &[u8], bytes: &mut Vec<u8>) {
    (content.len() as u64).write(bytes);
    bytes.extend_from_slice(content);
}

impl Codec for String {
    fn write(&self, bytes: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        reader.text().into()
    }
}

impl Codec for Rc<str> {
    fn write(&self, bytes: &mut Vec<u8>) {
        write_bytes(self.as_bytes(), bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        reader.text().into()
    }
}

impl<T: Codec> Codec for Rc<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        T::write(self, bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        Self::new(T::read(reader))
    }
}

impl<T: Codec> Codec for Option<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.is_some().write(bytes);
        if let Some(value) = self {
            value.write(bytes);
        }
    }

    fn read(reader: &mut Reader) -> Self {
        if bool::read(reader) {
            Some(T::read(reader))
        } else {
            None
        }
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.len() as u64).write(bytes);
        for item in self {
            item.write(bytes);
        }
    }

    fn read(reader: &mut Reader) -> Self {
        let length = reader.length();
        let mut items = Self::with_capacity(length);
        while items.len() < length {
            items.push(T::read(reader));
        }
        items
    }
}

impl<T: Codec, const LENGTH: usize> Codec for [T; LENGTH] {
    fn write(&self, bytes: &mut Vec<u8>) {
        for item in self {
            item.write(bytes);
        }
    }

    fn read(reader: &mut Reader) -> Self {
        std::array::from_fn(|_| T::read(reader))
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        (A::read(reader), B::read(reader))
    }
}
