//! One page of links, by key and `seq`.

use std::rc::Rc;

use super::{Chain, Link};
use crate::engine::counters::cursor;
use crate::engine::counters::device;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::query::window::resume;
use crate::engine::series::records::number_of;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::{Fold, Need};
use crate::engine::{Key, Part, Ruling, Scan, View};

#[derive(Clone, Debug, Default)]
pub struct LinkQuery {
    /// The leading values of a key.
    pub key: Vec<Part>,
    /// The lowest `seq` to list. The limit applies to each key, and in both directions.
    pub from_seq: i64,
    pub limit: usize,
    pub after: Option<String>,
    pub reverse: bool,
}

pub struct LinkListing {
    chain: Rc<Chain>,
    query: LinkQuery,
    position: Position,
    /// The scans of the devices that follow, the next one last, if the key leaves out the device.
    later_scans: Vec<Scan>,
    /// The page, and one link past it, which tells whether the page is the last.
    links: Vec<(Key, Link)>,
}

pub enum Position {
    Start,
    /// What is still to be read.
    Within(Scan),
    /// The scans to read, the next one last.
    BeforeEach(Vec<Scan>),
    End,
}

impl LinkListing {
    pub fn new(chain: Rc<Chain>, query: LinkQuery) -> Self {
        Self {
            chain,
            query,
            position: Position::Start,
            later_scans: Vec::new(),
            links: Vec::new(),
        }
    }

    fn first_scan(&self, view: &mut View) -> Ruling<Scan> {
        let (chain, query) = (&*self.chain, &self.query);
        let is_whole_key = query.key.len() == chain.options.by.len();
        let key = chain.spelled(view, &query.key)?;
        let stem = chain.stem(view, kind::LINK, &key);
        let mut scan = Scan {
            reverse: query.reverse,
            ..Scan::prefix(stem.clone(), 0)
        };
        if is_whole_key {
            scan.lower = stem.clone().number(query.from_seq);
        }
        if let Some(after) = &query.after {
            resume(&mut scan, cursor::decode(after, kind::LINK, &stem)?, true);
        }
        Ok(scan)
    }

    fn scan_of_each_device(&self, view: &mut View) -> Ruling<Vec<Scan>> {
        let (chain, query, mut stems) = (&*self.chain, &self.query, Vec::new());
        for key in chain.keys_named(view, &query.key)? {
            stems.push(chain.stem(view, kind::LINK, &key));
        }
        let all = chain.stem(view, kind::LINK, &[]);
        let after = (query.after.as_ref()).map(|after| cursor::decode(after, kind::LINK, &all));
        Ok(device::scans_of(stems, after.transpose()?, query.reverse))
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
    type Chunk = (Vec<(Key, Link)>, Position);

    fn next(&self) -> Option<Need> {
        let has_ended = matches!(self.position, Position::End);
        (!has_ended && self.links.len() <= self.query.limit).then_some(Need::Scan)
    }

    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk> {
        self.chain.admit(view)?;
        let mut links = Vec::new();
        let mut scan = match &self.position {
            Position::Start if device::left_out(&self.query.key).is_some() => {
                return Ok((links, Position::BeforeEach(self.scan_of_each_device(view)?)));
            }
            Position::Start => self.first_scan(view)?,
            Position::Within(scan) => scan.clone(),
            Position::BeforeEach(_) | Position::End => return Ok((links, Position::End)),
        };
        scan.limit = (self.query.limit + 1 - self.links.len()).min(CHUNK_ITEMS);
        let hits = view.scan(scan.clone())?;
        for hit in hits.iter() {
            if number_of(&hit.key)? >= self.query.from_seq {
                let envelope = hit.envelope.clone().ok_or_else(|| damaged(&hit.key))?;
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
        Ok(match hits.len() == scan.limit {
            true => (links, Position::Within(scan)),
            false => (links, Position::End),
        })
    }

    fn absorb(&mut self, (mut links, position): Self::Chunk) {
        self.links.append(&mut links);
        match position {
            Position::Start | Position::Within(_) => return self.position = position,
            Position::BeforeEach(scans) => self.later_scans = scans,
            Position::End => {}
        }
        self.position = self
            .later_scans
            .pop()
            .map_or(Position::End, Position::Within);
    }
}
