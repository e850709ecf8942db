//! One page of links, by key and `seq`.

use std::rc::Rc;

use super::link::stem;
use super::{Chain, Link};
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::query::window::resume;
use crate::engine::series::records::number_of;
use crate::engine::store::cursor;
use crate::engine::store::key::kind;
use crate::engine::store::locale::Locale;
use crate::engine::store::{Fold, Need};
use crate::engine::{Error, Key, Part, Ruling, Scan, View};

#[derive(Clone, Debug, Default)]
pub struct LinkQuery {
    /// The leading values of a key.
    pub key: Vec<Part>,
    /// The lowest wanted, for each key and in either direction.
    pub from_seq: i64,
    pub limit: usize,
    pub after: Option<String>,
    pub reverse: bool,
}

pub struct LinkListing {
    chain: Rc<Chain>,
    query: LinkQuery,
    /// What is still to be read. It looks one link past the page, to know whether it is the last.
    scan: Option<Scan>,
    links: Vec<(Key, Link)>,
}

impl LinkListing {
    pub fn new(chain: Rc<Chain>, query: LinkQuery, locale: &dyn Locale) -> Result<Self, Error> {
        let stem = stem(kind::LINK, &chain.name, &query.key, locale);
        let mut scan = Scan {
            reverse: query.reverse,
            ..Scan::prefix(stem.clone(), 0)
        };
        if query.key.len() == chain.options.by.len() {
            scan.lower = stem.clone().number(query.from_seq);
        }
        if let Some(after) = &query.after {
            resume(&mut scan, cursor::decode(after, kind::LINK, &stem)?, true);
        }
        Ok(Self {
            chain,
            query,
            scan: Some(scan),
            links: Vec::new(),
        })
    }

    /// The links, and the cursor of the next page.
    pub fn page(&self) -> (impl Iterator<Item = &Link>, Option<String>) {
        let page = self.links.get(..self.query.limit).unwrap_or(&self.links);
        let last = page.last().filter(|_| self.links.len() > page.len());
        let next = last.map(|(key, _)| cursor::encode(key));
        (page.iter().map(|(_, link)| link), next)
    }
}

impl Fold for LinkListing {
    type Chunk = (Vec<(Key, Link)>, Option<Scan>);

    fn next(&self) -> Option<Need> {
        (self.scan.is_some() && self.links.len() <= self.query.limit).then_some(Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        self.chain.admit(view)?;
        let mut links = Vec::new();
        let Some(mut scan) = self.scan.clone() else {
            return Ok((links, None));
        };
        scan.limit = (self.query.limit + 1 - self.links.len()).min(CHUNK_ITEMS);
        let hits = view.scan(scan.clone())?;
        for hit in hits.iter() {
            if number_of(&hit.key)? >= self.query.from_seq {
                let envelope = hit.envelope.clone().unwrap_or_default();
                links.push((hit.key.clone(), self.chain.link_in(&hit.key, &envelope)?));
                resume(&mut scan, hit.key.clone(), true);
                continue;
            }
            // Skips the rest of this key's links that are too early.
            let mut parts = hit.key.parts();
            parts.pop();
            let start = match scan.reverse {
                true => Key::from_parts(&parts),
                false => Key::from_parts(&parts).number(self.query.from_seq),
            };
            resume(&mut scan, start, false);
        }
        Ok((links, (hits.len() == scan.limit).then_some(scan)))
    }

    fn absorb(&mut self, (mut links, scan): Self::Chunk) {
        self.links.append(&mut links);
        self.scan = scan;
    }
}
