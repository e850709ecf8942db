//! The records of a chain. Each key has its links, and one record, the chain's head, that holds the
//! `seq` of its first and last link. The chain's head is not the store's head record.
//!
//! A link's value lies only in the link. Its document and that document's jobs point at it, so they
//! cannot disagree. The price is one more request to read a linked document.

use super::Chain;
use super::keys::{stem, stored_key};
use crate::engine::counters::device;
use crate::engine::counters::key_value::is_safe;
use crate::engine::counters::table;
use crate::engine::document::Document;
use crate::engine::store::codec::{Codec, Reader, codec};
use crate::engine::store::kind;
use crate::engine::store::record::{Envelope, damaged};
use crate::engine::{Error, Key, Opaque, Part, Record, Ruling, View};

/// Stored once under `["cl", chain, ...folded key, seq]`, with the app's values beside it.
#[derive(Clone, Debug)]
pub struct Link {
    /// Each field's name and value, in the order of `by`.
    pub key: Vec<(String, Part)>,
    pub seq: i64,
    /// The `seq` of the previous link, or 0 for the first. Only a seed's `seq` may exceed
    /// `follows + 1`.
    pub follows: i64,
    pub at_ms: i64,
    pub kind: LinkKind,
    /// The document of an issue or a void, or the one that an append names. The link keeps it after
    /// the document is pruned.
    pub draft: Option<Draft>,
    pub reason: Option<String>,
    pub value: Option<Opaque>,
    /// The data given to `append`, or a seed's `doc`. For an issue or a void, this holds the
    /// document's data only while the app computes or checks the value. That data is never stored in
    /// the link, so erasing the document leaves no copy.
    pub data: Option<Opaque>,
}

codec! { struct Link { key, seq, follows, at_ms, kind, draft, reason } except value, data }

impl Record for Link {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    Issue,
    Void,
    Append,
    Seed,
}

codec! { enum LinkKind { 0 => Issue, 1 => Void, 2 => Append, 3 => Seed } }

/// The part of a document that never changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft(pub Document);

/// The chain's head for one key: the `seq` of its first link and of its last. Stored under
/// `["c", chain, ...folded key, 0]`.
#[derive(Clone, Copy)]
pub struct ChainHead {
    pub first: i64,
    pub last: i64,
}

codec! { struct ChainHead { first, last } }

impl Record for ChainHead {}

impl ChainHead {
    pub const EMPTY: Self = Self { first: 1, last: 0 };
}

impl LinkKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Issue => "issue",
            Self::Void => "void",
            Self::Append => "append",
            Self::Seed => "seed",
        }
    }

    /// Whether the link's record carries a bundle of its value and its data, or the value alone.
    pub(super) fn is_bundled(self) -> bool {
        matches!(self, Self::Append | Self::Seed)
    }
}

impl Draft {
    pub fn of(document: &Document) -> Self {
        Self(Document {
            voided: None,
            corrections: Default::default(),
            links: Default::default(),
            ..document.clone()
        })
    }
}

impl Codec for Draft {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.0.extras.write(bytes);
    }

    fn read(reader: &mut Reader) -> Self {
        let mut document = Document::read(reader);
        document.extras = Codec::read(reader);
        Self(document)
    }
}

impl Chain {
    /// The latest link of a key.
    pub fn head(&self, view: &mut View, key: &[Part]) -> Ruling<Option<Link>> {
        let key = device::filled(view, &self.options.by, key)?;
        let key = &self.stored_key(view, &key)?;
        match self.load_head(view, key)?.last {
            0 => Ok(None),
            last => self.require(view, key, last).map(Some),
        }
    }

    /// Requests the chain's head. If that is already known, as it may be in a forecast, this also
    /// requests the latest link, so that one round of reads fetches both.
    pub(super) fn want_head(&self, view: &mut View, key: &[Part]) {
        let head_key = table::counter_key(&self.stem(view, kind::CHAIN, key));
        if let Ok(Some(head)) = view.get::<ChainHead>(&head_key) {
            view.want(&self.link_key(view, key, head.last));
        }
    }

    /// Turns a complete key, as a caller spelled it, into the stored spelling that the methods below
    /// take.
    pub(super) fn stored_key(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        self.admit(view)?;
        stored_key(view, &self.name, key)
    }

    pub(super) fn load_head(&self, view: &mut View, key: &[Part]) -> Ruling<ChainHead> {
        self.admit(view)?;
        let stem = self.stem(view, kind::CHAIN, key);
        match table::load::<ChainHead>(view, &stem)?.as_deref() {
            None => Ok(ChainHead::EMPTY),
            Some(head) if is_safe(head.last) && (1..=head.last).contains(&head.first) => Ok(*head),
            Some(_) => Err(damaged(&stem).into()),
        }
    }

    pub(super) fn find(&self, view: &mut View, key: &[Part], seq: i64) -> Ruling<Option<Link>> {
        let link_key = self.link_key(view, key, seq);
        let envelope = view.envelope(&link_key)?;
        Ok(envelope
            .map(|envelope| self.link_in(&link_key, &envelope))
            .transpose()?)
    }

    /// Like `find`, for a link whose absence means damage.
    pub(super) fn require(&self, view: &mut View, key: &[Part], seq: i64) -> Ruling<Link> {
        let link = self.find(view, key, seq)?;
        Ok(link.ok_or_else(|| damaged(&self.link_key(view, key, seq)))?)
    }

    pub(super) fn link_in(&self, key: &Key, envelope: &Envelope) -> Result<Link, Error> {
        let mut link = Link::clone(&*envelope.read(key)?);
        link.value = envelope.value.clone();
        if link.kind.is_bundled() {
            link.data = self.linker.unbundle(&link.value, 1);
            link.value = self.linker.unbundle(&link.value, 0);
        }
        Ok(link)
    }

    pub(super) fn link_key(&self, view: &View, key: &[Part], seq: i64) -> Key {
        self.stem(view, kind::LINK, key).number(seq)
    }

    pub(super) fn stem(&self, view: &View, kind: &str, key: &[Part]) -> Key {
        stem(kind, &self.name, key, view.locale())
    }
}
