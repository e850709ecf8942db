//! How a series adds links to its chain, and reads them back. A document's record holds only its
//! link's `seq` and time. The link's value is stored in the link's own record.

use std::rc::Rc;

use super::keys::{stem, stored_key};
use super::link::{Draft, Link, LinkKind};
use super::{Chain, ChainDefinition};
use crate::engine::counters::key_value::{list, named, position};
use crate::engine::document::{Document, LinkStub};
use crate::engine::series::records::{DocumentRecord, Void};
use crate::engine::series::{Address, Found, Series};
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Key, Opaque, Part, Ruling, Stop, View};

/// Builds a document's data from its draft.
pub type Composer = Rc<dyn Fn(&mut View, &Document) -> Ruling<Option<Opaque>>>;

impl Series {
    /// From now on, this handle adds its links to `chain`.
    pub fn join(&mut self, chain: Rc<Chain>) -> Result<(), Error> {
        let (own, by) = (&self.options.by, &chain.options.by);
        if by.iter().any(|field| position(own, field).is_none()) {
            return Err(Error::invalid(format!(
                "The chain's by, {}, must be among the series' own, {}.",
                list(by),
                list(own)
            )));
        }
        self.chain = Some(chain);
        Ok(())
    }

    /// Refuses a handle that lacks the chain that the series has used, since its writes would miss
    /// that chain.
    pub(crate) fn check_chain(&self, view: &mut View) -> Ruling<()> {
        let own = self.chain.as_ref().map(|chain| &chain.name);
        match chain_of(view, &self.name)? {
            Some((stored, _)) if Some(&stored) != own => {
                Err(self.chained(&stored, "pass that as its chain option"))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a new document from an import in a chained series, since it would have no link.
    pub(crate) fn check_unchained(&self, view: &mut View) -> Ruling<()> {
        chain_of(view, &self.name)?.map_or(Ok(()), |(stored, _)| {
            Err(self.chained(&stored, "import takes only repeats"))
        })
    }

    /// Fetches the end of the chain in the same round as whatever the caller reads first.
    pub(crate) fn want_tip(&self, view: &mut View, key: &[Part]) {
        if let Some(chain) = &self.chain {
            let key = named(&self.options.by, key);
            chain.want_head(view, &key_among(&chain.options.by, &key));
        }
    }

    /// Gives a new document its data, if that is to be composed, and then its link.
    pub(crate) fn compose_and_link(
        &self,
        view: &mut View,
        found: &mut Found,
        compose: Option<&Composer>,
    ) -> Ruling<()> {
        self.add_link(view, found, LinkKind::Issue, compose)
    }

    /// Adds the link of a document that has just been made void, unless the chain takes no voids.
    pub(crate) fn link_void(&self, view: &mut View, found: &mut Found) -> Ruling<()> {
        match &self.chain {
            Some(chain) if chain.options.voids => self.add_link(view, found, LinkKind::Void, None),
            Some(chain) => chain.admit(view).map(drop),
            None => Ok(()),
        }
    }

    /// Notes a document's latest link in the record that has just been written for it.
    pub(crate) fn save_link(
        &self,
        view: &mut View,
        address: &Address,
        document: &Document,
    ) -> Ruling<()> {
        let links = &document.links;
        if let Some(stub) = &links.void {
            let key = self.record_key(kind::VOID, address);
            view.set_addition::<Void>(&key, Feature::CHAINS, Some(&links.void))?;
            if !stub.foreign_key.is_empty() {
                view.set_addition::<Void>(&key, Feature::FOREIGN_VOIDS, Some(&stub.foreign_key))?;
            }
        } else if links.issue.is_some() && document.voided.is_none() {
            let key = self.record_key(kind::DOCUMENT, address);
            view.set_addition::<DocumentRecord>(&key, Feature::CHAINS, Some(&links.issue))?;
        }
        Ok(())
    }

    /// The storage keys of the links of a document's issue and void. Each lacks its first part, which
    /// is the kind of record.
    pub(crate) fn link_keys(
        &self,
        view: &mut View,
        document: &Document,
    ) -> Ruling<[Option<Vec<Part>>; 2]> {
        let links = &document.links;
        let Some(chain) = self.chain.as_ref().filter(|_| !links.is_empty()) else {
            return Ok([None, None]);
        };
        let mut key_of = |stub: &Option<LinkStub>| -> Ruling<_> {
            let Some(stub) = stub else { return Ok(None) };
            let key = stub.key_in(&chain.options.by, &document.key);
            let key = stored_key(view, &chain.name, &key)?;
            let link_key = chain.link_key(view, &key, stub.seq);
            Ok(Some(link_key.parts().split_off(1)))
        };
        Ok([key_of(&links.issue)?, key_of(&links.void)?])
    }

    fn add_link(
        &self,
        view: &mut View,
        Found { document, data, .. }: &mut Found,
        kind: LinkKind,
        compose: Option<&Composer>,
    ) -> Ruling<()> {
        let (mut tip, mut foreign_key) = (None, None);
        if let Some(chain) = &self.chain {
            let key = key_among(&chain.options.by, &document.key);
            if kind == LinkKind::Void {
                foreign_key = chain.key_of_void(view, &key)?;
            }
            let key = foreign_key.clone().unwrap_or(key);
            tip = Some(chain.tip(view, key, Some(&self.name))?);
        }
        if let Some(compose) = compose {
            *data = compose(view, document)?;
        }
        let Some(tip) = tip else { return Ok(()) };
        let entry = Link {
            draft: Some(Draft::of(document)),
            reason: document.voided.as_ref().map(|void| void.reason.clone()),
            data: data.clone(),
            ..tip.entry(view, kind)
        };
        let Link {
            seq, at_ms, value, ..
        } = tip.add(view, entry)?;
        let stub = Some(LinkStub {
            seq,
            at_ms,
            value,
            foreign_key: foreign_key.unwrap_or_default(),
        });
        match kind {
            LinkKind::Void => document.links.void = stub,
            _ => document.links.issue = stub,
        }
        Ok(())
    }

    fn chained(&self, chain: &str, consequence: &str) -> Stop {
        let (series, chain) = (quote(&self.name), quote(chain));
        Error::new(
            Code::Conflict,
            format!("The series {series} is in the chain {chain}, so {consequence}."),
        )
        .into()
    }
}

/// Gives stored documents the values of their links, in one round. A link that is lost or damaged
/// leaves its value out, so that the document can still be read.
pub fn fetch_link_values(
    view: &mut View,
    documents: &mut dyn Iterator<Item = &mut Found>,
) -> Ruling<()> {
    let mut outcome = Ok(());
    for Found { document, .. } in documents {
        if document.links.is_empty() {
            continue;
        }
        let Some((name, definition)) = chain_of(view, &document.series)? else {
            continue;
        };
        let links = &mut document.links;
        for stub in [&mut links.issue, &mut links.void].into_iter().flatten() {
            let key = stub.key_in(&definition.options.by, &document.key);
            match link_value(view, &name, &key, stub.seq) {
                Err(stop) if stop.is_miss() => outcome = Err(stop),
                value => stub.value = value.unwrap_or_default(),
            }
        }
    }
    outcome
}

/// The storage key of the link of a document's issue or void, if it has that link.
pub(super) fn link_of(view: &mut View, document: &Document, is_void: bool) -> Ruling<Option<Key>> {
    let stub = match is_void {
        true => &document.links.void,
        false => &document.links.issue,
    };
    let (Some(stub), Some((name, definition))) = (stub, chain_of(view, &document.series)?) else {
        return Ok(None);
    };
    let key = stub.key_in(&definition.options.by, &document.key);
    let key = stored_key(view, &name, &key)?;
    Ok(Some(
        stem(kind::LINK, &name, &key, view.locale()).number(stub.seq),
    ))
}

fn link_value(view: &mut View, chain: &str, key: &[Part], seq: i64) -> Ruling<Option<Opaque>> {
    let locale = view.locale();
    let link_key = |key: &[Part]| stem(kind::LINK, chain, key, locale).number(seq);
    let mut hit = view.hit(link_key(key))?;
    if hit.is_none() {
        let key = stored_key(view, chain, key)?;
        hit = view.hit(link_key(&key))?;
    }
    let Some(hit) = hit else { return Ok(None) };
    hit.read::<Link>()?;
    Ok(hit.envelope.and_then(|held| held.value.clone()))
}

/// The name and the definition of the chain that a series has used.
fn chain_of(view: &mut View, series: &String) -> Ruling<Option<(String, ChainDefinition)>> {
    for definition in definitions::get(view)?.all(Kind::Chain) {
        let stored: ChainDefinition = definition.read()?;
        if stored.series.contains(series) {
            return Ok(Some((definition.name.clone(), stored)));
        }
    }
    Ok(None)
}

/// Picks a chain's key out of a document's key.
pub(super) fn key_among(by: &[String], key: &[(String, Part)]) -> Vec<Part> {
    let mut values = Vec::new();
    for field in by {
        let found = key.iter().find(|(name, _)| name == field);
        values.extend(found.map(|(_, value)| value.clone()));
    }
    values
}
