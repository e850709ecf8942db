//! A link as it is sent to head office, with what the server needs to check it.

use super::ChainDefinition;
use super::documents::link_of;
use super::link::{Link, LinkKind};
use crate::engine::document::Document;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::record::damaged;
use crate::engine::{Key, Opaque, Part, Ruling, View};

#[derive(Clone, Debug)]
pub struct SentLink {
    pub chain: String,
    /// Whether the chain uses the default `link`, which the server can compute again.
    pub is_default: bool,
    pub link: Link,
    /// The value of the link before.
    pub previous: Option<Opaque>,
}

impl SentLink {
    /// The link under `key`. Gives `None` if it is gone, or belongs to a document.
    pub(crate) fn of_append_or_seed(view: &mut View, key: Key) -> Ruling<Option<Self>> {
        match stored(view, &key)?.filter(|link| link.kind.is_bundled()) {
            Some(link) => Self::new(view, &key, link).map(Some),
            None => Ok(None),
        }
    }

    /// The link of a document's issue or void. One whose record is lost has no value, which head office
    /// reports as a break in the chain.
    pub(crate) fn of_document(
        view: &mut View,
        document: &Document,
        is_void: bool,
    ) -> Ruling<Option<Self>> {
        let (stub, kind) = match is_void {
            true => (&document.links.void, LinkKind::Void),
            false => (&document.links.issue, LinkKind::Issue),
        };
        let (Some(stub), Some(key)) = (stub, link_of(view, document, is_void)?) else {
            return Ok(None);
        };
        let link = match stored(view, &key)? {
            Some(link) => link,
            None => Link {
                key: (chain_at(view, &key)?.1.options.by.into_iter())
                    .zip(key.parts().split_off(2))
                    .collect(),
                seq: stub.seq,
                follows: stub.seq - 1,
                at_ms: stub.at_ms,
                kind,
                draft: None,
                reason: None,
                value: None,
                data: None,
            },
        };
        Self::new(view, &key, link).map(Some)
    }

    fn new(view: &mut View, key: &Key, mut link: Link) -> Ruling<Self> {
        let (chain, _, is_default) = chain_at(view, key)?;
        let mut stem = key.parts();
        stem.pop();
        let previous = match link.follows {
            0 => None,
            seq => stored(view, &Key::from_parts(&stem).number(seq))?,
        };
        // The event of an issue or a void has its document beside the link.
        if !link.kind.is_bundled() {
            (link.draft, link.reason) = (None, None);
        }
        Ok(Self {
            chain,
            is_default,
            link,
            previous: previous.and_then(|previous| previous.value),
        })
    }
}

/// The link under `key`, unless it is missing or damaged.
fn stored(view: &mut View, key: &Key) -> Ruling<Option<Link>> {
    let Some(envelope) = view.envelope(key)? else {
        return Ok(None);
    };
    let Ok(link) = envelope.read::<Link>(key) else {
        return Ok(None);
    };
    let [value, data] = match &envelope.value {
        Some(bundle) if link.kind.is_bundled() => view.locale().unpair(bundle),
        value => [value.clone(), None],
    };
    Ok(Some(Link {
        value,
        data,
        ..Link::clone(&link)
    }))
}

/// The name and the definition of the chain that a link's key names, and whether it has the default `link`.
fn chain_at(view: &mut View, key: &Key) -> Ruling<(String, ChainDefinition, bool)> {
    let definitions = definitions::get(view)?;
    let definition = match key.parts().get(1) {
        Some(Part::Text(name)) => definitions.definition(Kind::Chain, name),
        _ => None,
    };
    let definition = definition.ok_or_else(|| damaged(key))?;
    let additions = definition.additions::<ChainDefinition>()?;
    let is_default = additions.get(Feature::DEFAULT_LINK, key)? == Some(true);
    Ok((definition.name.clone(), definition.read()?, is_default))
}
