//! The stored options of each sequence, series, chain and queue. They share one record, which a handle
//! reads once and then keeps in its cache.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::LazyLock;

use super::additions::Additions;
use super::codec::{Codec, Reader, codec, decode, encode};
use super::header::{self, Header};
use super::kind;
use super::record::damaged;
use crate::engine::{Code, Error, Key, Record, Ruling, View, limits};

#[derive(Clone, Default)]
pub struct Definitions {
    /// In the order of their first use.
    list: Vec<Definition>,
    /// The places in `list` of the definitions that have each name.
    places: BTreeMap<String, Vec<usize>>,
}

#[derive(Clone)]
pub struct Definition {
    pub kind: Kind,
    pub name: String,
    /// The options, then their additions. Only the calls that need them decode them.
    body: Vec<u8>,
}

codec! { struct Definition { kind, name, body } }

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sequence,
    Series,
    Queue,
    Chain,
    /// A later release's kind, which is kept and passed over.
    Unknown(u32),
}

pub fn key() -> &'static Key {
    static KEY: LazyLock<Key> = LazyLock::new(|| Key::new(kind::DEFINITIONS));
    &KEY
}

pub fn get(view: &mut View) -> Ruling<Rc<Definitions>> {
    match header::get(view)?.has_definitions {
        true => view.require(key()),
        false => Ok(Rc::default()),
    }
}

/// Stores a definition, or replaces its options and keeps its additions.
pub fn define<T: Codec>(view: &mut View, kind: Kind, name: &str, options: &T) -> Ruling<()> {
    let additions = match get(view)?.definition(kind, name) {
        Some(stored) => stored.additions::<T>()?,
        None => Additions::default(),
    };
    define_with(view, kind, name, options, &additions)
}

/// Stores a definition with `additions`, which replace the stored ones. To lose none, the caller must
/// start from the stored definition's additions, if there is one.
pub fn define_with<T: Codec>(
    view: &mut View,
    kind: Kind,
    name: &str,
    options: &T,
    additions: &Additions,
) -> Ruling<()> {
    let mut body = encode(options);
    additions.write_if_any(&mut body);
    let mut definitions = Rc::unwrap_or_clone(get(view)?);
    let name = name.into();
    definitions.set(Definition { kind, name, body });
    if definitions.list.len() > limits::DEFINITIONS {
        let message = format!(
            "A store holds at most {} sequences, series, chains and queues.",
            limits::DEFINITIONS
        );
        return Err(Error::new(Code::LimitExceeded, message).into());
    }
    put(view, definitions)
}

pub fn put(view: &mut View, definitions: Definitions) -> Ruling<()> {
    let header = header::get(view)?;
    if !header.has_definitions {
        let header = Header {
            has_definitions: true,
            ..Header::clone(&header)
        };
        view.put(header::key().clone(), header);
    }
    view.put(key().clone(), definitions);
    Ok(())
}

impl Definitions {
    pub fn definition(&self, kind: Kind, name: &str) -> Option<&Definition> {
        self.place_of(kind, name).map(|place| &self.list[place])
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Definition> {
        self.iter().filter(move |known| known.kind == kind)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.list.iter()
    }

    pub fn set(&mut self, definition: Definition) {
        match self.place_of(definition.kind, &definition.name) {
            Some(place) => self.list[place] = definition,
            None => {
                let places = self.places.entry(definition.name.clone()).or_default();
                places.push(self.list.len());
                self.list.push(definition);
            }
        }
    }

    fn place_of(&self, kind: Kind, name: &str) -> Option<usize> {
        let mut places = self.places.get(name)?.iter().copied();
        places.find(|&place| self.list[place].kind == kind)
    }
}

impl Definition {
    pub fn read<T: Codec>(&self) -> Result<T, Error> {
        decode(&self.body).ok_or_else(|| damaged(key()))
    }

    /// `T` is the type of the definition's options.
    pub fn additions<T: Codec>(&self) -> Result<Additions, Error> {
        let mut reader = Reader::new(&self.body);
        T::read(&mut reader);
        Additions::read_to_end(&mut reader).ok_or_else(|| damaged(key()))
    }

    /// The definition's stored bytes, which begin with its encoded options. Comparing the bytes is
    /// cheaper than decoding the options.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }
}

impl Codec for Definitions {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.list.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        let mut definitions = Self::default();
        for definition in Vec::read(reader) {
            definitions.set(definition);
        }
        definitions
    }
}

impl Record for Definitions {}

impl Codec for Kind {
    fn write(&self, bytes: &mut Vec<u8>) {
        let number = match *self {
            Self::Sequence => 0,
            Self::Series => 1,
            Self::Queue => 2,
            Self::Chain => 3,
            Self::Unknown(number) => number,
        };
        number.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        match u32::read(reader) {
            0 => Self::Sequence,
            1 => Self::Series,
            2 => Self::Queue,
            3 => Self::Chain,
            number => Self::Unknown(number),
        }
    }
}
