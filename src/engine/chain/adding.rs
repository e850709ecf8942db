//! Adding a link: the step that every kind shares, and `append` and `seed`.

use super::Chain;
use super::keys::note_first_key;
use super::link::{ChainHead, Draft, Link, LinkKind};
use crate::engine::counters::definition::announce;
use crate::engine::counters::device;
use crate::engine::counters::key_value::{check_number, named};
use crate::engine::counters::table;
use crate::engine::limits::MAX_SAFE_INTEGER;
use crate::engine::queue::{self, NewJob};
use crate::engine::series::records::clean_reason;
use crate::engine::series::{Enqueue, IssuedDocument, SameData};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::Kind;
use crate::engine::store::kind;
use crate::engine::sync::noting;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Key, Opaque, Part, Record, Ruling, View, halt};

#[derive(Clone, Default)]
pub struct Append {
    pub key: Vec<Part>,
    pub data: Option<Opaque>,
    /// The document that the link is about.
    pub doc: Option<IssuedDocument>,
    /// A ref, as `Series::reference` gives it.
    pub reference: Option<String>,
    /// Compares data, to tell a true repeat from a different link that reuses `reference`.
    pub same_data: SameData,
    pub enqueue: Option<Enqueue>,
}

#[derive(Clone, Debug)]
pub struct Appended {
    pub link: Link,
    pub replayed: bool,
}

/// The last link of a chain that was kept elsewhere.
#[derive(Clone, Default)]
pub struct Seed {
    pub key: Vec<Part>,
    pub seq: i64,
    pub value: Option<Opaque>,
    pub doc: Option<Opaque>,
    pub reason: String,
}

/// Stored under `["cr", chain, ...folded key, ref]`: the `seq` of a ref's link.
struct Referred(i64);

codec! { struct Referred { 0 } }

impl Record for Referred {}

/// The end of a key's chain, read and ready for one more link.
pub(super) struct Tip<'a> {
    chain: &'a Chain,
    key: Vec<Part>,
    head: ChainHead,
    previous: Option<Link>,
}

impl Chain {
    pub fn append(&self, view: &mut View, call: &Append) -> Ruling<Appended> {
        if let Some(enqueue) = &call.enqueue {
            enqueue.queue.want(view);
        }
        self.want_own_head(view, &call.key, call.reference.as_ref());
        if let Some(link) = self.replay(view, call)? {
            let replayed = true;
            return Ok(Appended { link, replayed });
        }
        let key = self.own_key(view, &call.key)?;
        let tip = self.tip(view, key, None)?;
        if let Some(reference) = &call.reference {
            let ref_key = self.ref_key(view, &tip.key, reference);
            view.put(ref_key, Referred(tip.head.last + 1));
        }
        let doc = call
            .doc
            .as_ref()
            .map(|doc| doc.as_issued(view, "options.doc"));
        let entry = Link {
            draft: doc.transpose()?.as_ref().map(Draft::of),
            data: call.data.clone(),
            ..tip.entry(view, LinkKind::Append)
        };
        let link = tip.add(view, entry)?;
        if let Some(enqueue) = &call.enqueue {
            let job = NewJob {
                value: Some(self.linker.payload(&link)),
                priority: enqueue.priority,
                delay: enqueue.delay,
                group: enqueue.group.clone(),
                carries_link: true,
                ..NewJob::default()
            };
            queue::add(view, &enqueue.queue, &[job])?;
        }
        let replayed = false;
        Ok(Appended { link, replayed })
    }

    /// Requests the end of the chain that a call would add to, and its ref, before anything stops the
    /// rule.
    fn want_own_head(&self, view: &mut View, key: &[Part], reference: Option<&String>) {
        if let Ok(key) = device::filled(view, &self.options.by, key) {
            self.want_head(view, &key);
            if let Some(reference) = reference {
                view.want(&self.ref_key(view, &key, reference));
            }
        }
    }

    /// The link that the call's ref names, if there is one. Fails unless the call is a true repeat.
    fn replay(&self, view: &mut View, call: &Append) -> Ruling<Option<Link>> {
        let Some(reference) = &call.reference else {
            return Ok(None);
        };
        let key = device::key_of_repeat(view, &self.options.by, &call.key)?;
        let keys = self.keys_named(view, &key)?;
        for key in &keys {
            view.want(&self.ref_key(view, key, reference));
        }
        let mut refusal = None;
        for key in &keys {
            let ref_key = self.ref_key(view, key, reference);
            let Some(&Referred(seq)) = view.get(&ref_key)?.as_deref() else {
                continue;
            };
            let link = self.require(view, key, seq)?;
            let is_about = |doc: &IssuedDocument| {
                let stored = link.draft.as_ref().map(|draft| &draft.0);
                stored.is_some_and(|stored| stored.series == doc.series && stored.text == doc.text)
            };
            if call.doc.as_ref().is_none_or(is_about)
                && call.same_data.is_repeat(view, &call.data, &link.data)?
            {
                return Ok(Some(link));
            }
            refusal = Some(format!(
                "ref {} belongs to link {seq} of the chain {}, which has other data or another doc. \
                 Another link needs a ref of its own.",
                quote(reference),
                quote(&self.name)
            ));
        }
        refusal.map_or(Ok(None), |message| {
            Err(Error::new(Code::Conflict, message).into())
        })
    }

    fn ref_key(&self, view: &View, key: &[Part], reference: &str) -> Key {
        self.stem(view, kind::LINK_REF, key).text(reference)
    }

    /// Continues the chain from a link that was kept elsewhere. A seed does not read the latest link,
    /// so it also mends a chain that has lost that link.
    pub fn seed(&self, view: &mut View, seed: &Seed) -> Ruling<()> {
        check_number("seq", seed.seq, 1)?;
        let reason = clean_reason(&seed.reason)?;
        let key = self.own_key(view, &seed.key)?;
        let key = self.stored_key(view, &key)?;
        let head = self.load_head(view, &key)?;
        let known = self.find(view, &key, seed.seq)?;
        if seed.seq <= head.last || known.is_some() {
            if known.is_some_and(|known| self.linker.is_same(&known.value, &seed.value)) {
                // Putting an older copy of the store back over this one can leave links above the
                // chain's head. Move the chain's head up to the seeded link.
                if seed.seq > head.last {
                    let stem = self.stem(view, kind::CHAIN, &key);
                    table::save(
                        view,
                        stem,
                        ChainHead {
                            last: seed.seq,
                            ..head
                        },
                        head.last == 0,
                    );
                    announce(view, Kind::Chain, &self.name);
                }
                return Ok(());
            }
            return Err(Error::new(
                Code::Conflict,
                format!(
                    "The chain {} has reached link {}, so a seed's seq must be above that.",
                    quote(&self.name),
                    head.last.max(seed.seq)
                ),
            )
            .into());
        }
        self.define(view, None)?;
        let tip = Tip {
            chain: self,
            key,
            head,
            previous: None,
        };
        let link = Link {
            seq: seed.seq,
            reason: Some(reason),
            value: seed.value.clone(),
            data: seed.doc.clone(),
            ..tip.entry(view, LinkKind::Seed)
        };
        tip.write(view, &link)
    }

    /// Reads the end of a key's chain. Every check that can refuse a link is here, so that the app is
    /// asked only about a link that can be stored.
    pub(super) fn tip(
        &self,
        view: &mut View,
        key: Vec<Part>,
        series: Option<&String>,
    ) -> Ruling<Tip<'_>> {
        halt::check(view)?;
        self.define(view, series)?;
        let key = self.stored_key(view, &key)?;
        let head = self.load_head(view, &key)?;
        if head.last == MAX_SAFE_INTEGER {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("The chain {} has used its last seq.", quote(&self.name)),
            )
            .into());
        }
        Ok(Tip {
            chain: self,
            previous: self.head(view, &key)?,
            key,
            head,
        })
    }
}

impl Tip<'_> {
    pub fn entry(&self, view: &View, kind: LinkKind) -> Link {
        Link {
            key: match &self.previous {
                Some(previous) => previous.key.clone(),
                None => named(&self.chain.options.by, &self.key),
            },
            seq: self.head.last + 1,
            follows: self.head.last,
            at_ms: view.now(),
            kind,
            draft: None,
            reason: None,
            value: None,
            data: None,
        }
    }

    /// Asks the app for the entry's value, and stores the link.
    pub fn add(&self, view: &mut View, mut link: Link) -> Ruling<Link> {
        link.value = (self.chain.linker).link(view, &link, self.previous.as_ref())?;
        link.data = link.data.filter(|_| link.kind.is_bundled());
        self.write(view, &link)?;
        Ok(link)
    }

    fn write(&self, view: &mut View, link: &Link) -> Ruling<()> {
        noting::check_link_value(view, link.value.as_ref())?;
        noting::check_value(view, "data", link.data.as_ref())?;
        let (chain, is_first) = (self.chain, self.head.last == 0);
        let value = match link.kind.is_bundled() {
            true => Some(chain.linker.bundle(&[&link.value, &link.data])),
            false => link.value.clone(),
        };
        // `insert` fails on an existing key, so even if the chain's head was set back, no link is
        // overwritten.
        let link_key = chain.link_key(view, &self.key, link.seq);
        if link.kind.is_bundled() {
            noting::link(view, &link_key)?;
        }
        view.insert(link_key, link.clone(), value);
        let head = ChainHead {
            first: if is_first { link.seq } else { self.head.first },
            last: link.seq,
        };
        if is_first {
            note_first_key(view, &chain.name, &self.key);
        }
        let stem = chain.stem(view, kind::CHAIN, &self.key);
        table::save(view, stem, head, is_first);
        announce(view, Kind::Chain, &chain.name);
        Ok(())
    }
}
