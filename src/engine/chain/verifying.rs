//! Verifying: short transactions each read a few links with their documents, and between them the
//! app checks the values, while other tabs go on writing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Chain;
use super::link::{Draft, Link, LinkKind};
use crate::engine::counters::device;
use crate::engine::counters::key_value::{named, usual_key};
use crate::engine::document::{Document, LinkStub};
use crate::engine::series::counter::span_log::Cause;
use crate::engine::series::query::chunk::ReadLength;
use crate::engine::series::records::number_of;
use crate::engine::series::{Address, Place, Series, SeriesOptions};
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::{Key, Opaque, Part, Ruling, Scan, Stop, View};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub checked: i64,
    pub unchecked: i64,
    pub seeds: Vec<i64>,
    pub first_bad: Option<i64>,
    /// The key whose chain holds `first_bad`. Set only when `verify` was asked to check every key.
    pub bad_key: Option<Vec<(String, Part)>>,
}

/// A stored link, with its document's data, for the app to check.
pub struct Check {
    pub entry: Link,
    pub previous: Option<Link>,
}

#[derive(Clone)]
pub struct Verifier {
    chain: Rc<Chain>,
    key: Vec<Part>,
    /// The key that was asked for, if it leaves out the device. Only keys that fit it are checked.
    wanted: Option<Vec<Part>>,
    scope: Scope,
    /// The key's fields as its links spell them, once one has been read.
    spelling: Option<Vec<(String, Part)>>,
    /// The `seq` and the value of a link that is known from elsewhere.
    known: Option<(i64, Option<Opaque>)>,
    /// The `seq` in the chain's head when verifying began. Links added since then are not checked.
    through: Option<i64>,
    read_length: ReadLength,
    /// The links that are read but not yet checked, the next one last. A link whose data is gone
    /// cannot be checked, and is marked `false`.
    waiting: Vec<(Link, bool)>,
    previous: Option<Link>,
    pruned: PrunedNumbers,
    /// Whether there is nothing more to read.
    pub is_done: bool,
    /// The verdict so far. It is final once `is_done` is set and `next_check` has given `None`.
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Single,
    /// Every key is to be checked, and none has been yet.
    BeforeFirstKey,
    WithinKey,
    /// The links of `key` have all been read.
    AfterKey,
}

/// For each counter whose log has been read, the first and the last number of each pruned span.
/// A pruned number stays pruned, so all copies of a verifier share what any has read.
#[derive(Clone, Default)]
struct PrunedNumbers(Rc<RefCell<BTreeMap<Key, BTreeMap<i64, i64>>>>);

impl PrunedNumbers {
    /// Reads the counter's log only for a number that is not yet known to be pruned.
    fn holds(&self, view: &mut View, series: &Series, address: &Address) -> Ruling<bool> {
        let mut counters = self.0.borrow_mut();
        let spans = counters
            .entry(series.stem(kind::SPAN_LOG, &address.place))
            .or_default();
        let is_within = |spans: &BTreeMap<i64, i64>| {
            let below = spans.range(..=address.number).next_back();
            below.is_some_and(|(_, &to)| address.number <= to)
        };
        if !is_within(spans) {
            let mut log = series
                .open(view, &address.place)?
                .log()
                .within(view, 0, i64::MAX)?;
            log.retain(|span| span.cause == Cause::Pruned);
            *spans = log.iter().map(|span| (span.from, span.to)).collect();
        }
        Ok(is_within(spans))
    }
}

impl Verifier {
    /// A key that leaves out the device names every device. With `known`, which is a link of one
    /// chain, it names the store's own.
    pub fn new(chain: Rc<Chain>, key: Vec<Part>, known: Option<(i64, Option<Opaque>)>) -> Self {
        let is_single = known.is_some() || device::left_out(&key).is_none();
        Self {
            chain,
            wanted: (!is_single).then(|| key.clone()),
            key,
            scope: match is_single {
                true => Scope::Single,
                false => Scope::BeforeFirstKey,
            },
            spelling: None,
            known,
            through: None,
            read_length: ReadLength::FIRST,
            waiting: Vec::new(),
            previous: None,
            pruned: PrunedNumbers::default(),
            is_done: false,
            verdict: Verdict::default(),
        }
    }

    /// Checks one key after another, in their order.
    pub fn of_every_key(chain: Rc<Chain>) -> Self {
        Self {
            scope: Scope::BeforeFirstKey,
            ..Self::new(chain, Vec::new(), None)
        }
    }

    /// Reads the next links, and gives a copy of the verifier with those links in `waiting`. The rule
    /// scans, so the caller must run it with `Access::Scan`.
    pub fn read(&self, view: &mut View) -> Ruling<Self> {
        let mut next = match self.scope {
            Scope::Single => return self.read_links(view),
            Scope::WithinKey => self.read_links(view)?,
            Scope::BeforeFirstKey | Scope::AfterKey => match self.next_key(view)? {
                None => {
                    return Ok(Self {
                        is_done: true,
                        ..self.clone()
                    });
                }
                Some(key) if !self.wants(view, &key) => {
                    return Ok(Self {
                        key,
                        scope: Scope::AfterKey,
                        ..self.clone()
                    });
                }
                Some(key) => Self {
                    scope: Scope::WithinKey,
                    wanted: self.wanted.clone(),
                    read_length: self.read_length,
                    pruned: self.pruned.clone(),
                    verdict: self.verdict.clone(),
                    ..Self::new(self.chain.clone(), key, None)
                }
                .read_links(view)?,
            },
        };
        if let Some(seq) = next.verdict.first_bad {
            next.blame(seq);
        } else if next.is_done {
            (next.scope, next.is_done) = (Scope::AfterKey, false);
        }
        Ok(next)
    }

    fn wants(&self, view: &View, key: &[Part]) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| {
            let index = device::left_out(wanted).unwrap_or_default();
            let usual = |key| device::with(&usual_key(key, view.locale()), index, device::LEFT_OUT);
            usual(wanted) == usual(key)
        })
    }

    /// The next key that has a chain's head or a link. Both are searched, so that a key is still
    /// checked when its links or its chain's head have been lost.
    fn next_key(&self, view: &mut View) -> Ruling<Option<Vec<Part>>> {
        let chain = &*self.chain;
        let [heads, links] = [kind::CHAIN, kind::LINK].map(|kind| {
            let mut scan = Scan {
                keys_only: true,
                ..Scan::prefix(chain.stem(view, kind, &[]), 1)
            };
            if self.scope == Scope::AfterKey {
                scan.lower = chain.stem(view, kind, &self.key).end();
            }
            view.scan(scan)
        });
        chain.admit(view)?;
        let key_of = |hits: Rc<[Hit]>| {
            let parts = hits.first()?.key.parts();
            Some(parts.get(2..2 + chain.options.by.len())?.to_vec())
        };
        Ok(match (key_of(heads?), key_of(links?)) {
            (Some(one), Some(other)) if Key::from_parts(&other) < Key::from_parts(&one) => {
                Some(other)
            }
            (one, other) => one.or(other),
        })
    }

    fn blame(&mut self, seq: i64) {
        (self.verdict.first_bad, self.is_done) = (Some(seq), true);
        if self.scope != Scope::Single {
            let stored = || named(&self.chain.options.by, &self.key);
            self.verdict.bad_key = Some(self.spelling.clone().unwrap_or_else(stored));
        }
    }

    fn read_links(&self, view: &mut View) -> Ruling<Self> {
        let (chain, mut next) = (&*self.chain, self.clone());
        let mut reached = self.previous.as_ref().map_or(0, |link| link.seq);
        if self.through.is_none() && self.scope == Scope::Single {
            if let Some((index, own)) = device::field_in(view, &chain.options.by)?
                && device::left_out(&self.key) == Some(index)
            {
                next.key = device::with(&self.key, index, own);
            }
            next.key = chain.stored_key(view, &next.key)?;
        }
        let stem = chain.stem(view, kind::LINK, &next.key);
        let scan = Scan {
            lower: stem.clone().number(reached + 1),
            ..Scan::prefix(stem, self.read_length.count())
        };
        let (hits, head) = (view.scan(scan), chain.load_head(view, &next.key));
        let (head, hits) = (head?, hits?);
        let through = *next.through.get_or_insert(head.last);
        next.is_done = hits.len() < self.read_length.count();

        view.fetch_neighbours_together(1);
        let (mut readers, mut has_missed, mut is_broken) = (Vec::new(), false, false);
        // The `seq` to blame if the chain breaks off after the last good link.
        let mut due = head.first.max(reached + 1);
        for hit in hits.iter() {
            let seq = number_of(&hit.key)?;
            if (through + 1..=head.last).contains(&seq) {
                next.is_done = true;
                break;
            }
            let link = chain.link_in(
                &hit.key,
                hit.envelope.as_ref().ok_or_else(|| damaged(&hit.key))?,
            );
            if next.spelling.is_none() {
                next.spelling = link.as_ref().ok().map(|link| link.key.clone());
            }
            let in_place = |link: &Link| link.follows == reached && link.seq == seq;
            let Some(mut link) = link.ok().filter(|link| in_place(link) && seq <= through) else {
                is_broken = true;
                break;
            };
            let known = self.known.as_ref().filter(|(known, _)| *known == seq);
            is_broken = known.is_some_and(|(_, value)| !chain.linker.is_same(value, &link.value));
            let mut can_check = false;
            match read_document(view, &mut readers, &self.pruned, &mut link).map_err(Stop::failure)
            {
                Ok(has_data) => can_check = has_data,
                // The loop goes on after a miss, so that one round fetches every document.
                Err(None) => has_missed = true,
                Err(Some(_)) => is_broken = true,
            }
            if is_broken {
                due = seq;
                break;
            }
            (reached, due) = (seq, seq + 1);
            next.waiting.insert(0, (link, can_check));
        }
        if has_missed {
            return Err(Stop::Miss);
        }

        let last_wanted = self.known.as_ref().map_or(0, |(seq, _)| *seq).max(through);
        if is_broken || next.is_done && reached < last_wanted {
            (next.verdict.first_bad, next.is_done) = (Some(due), true);
        }
        let mut largest_bytes = 0;
        for (link, _) in &next.waiting {
            for value in [&link.value, &link.data].into_iter().flatten() {
                largest_bytes = largest_bytes.max(view.locale().size_of(value));
            }
        }
        next.read_length = self.read_length.after(largest_bytes);
        Ok(next)
    }

    /// Gives the next waiting link that the app must check. Pass the app's answer to `note`.
    pub fn next_check(&mut self) -> Option<Check> {
        loop {
            let (entry, can_check) = self.waiting.pop()?;
            let mut stored = entry.clone();
            stored.data = stored.data.filter(|_| entry.kind.is_bundled());
            let previous = self.previous.replace(stored);
            match entry.kind {
                LinkKind::Seed => self.verdict.seeds.push(entry.seq),
                _ if can_check => return Some(Check { entry, previous }),
                _ => self.verdict.unchecked += 1,
            }
        }
    }

    pub fn note(&mut self, check: &Check, is_good: bool) {
        if is_good {
            self.verdict.checked += 1;
        } else {
            self.waiting.clear();
            self.blame(check.entry.seq);
        }
    }
}

/// Puts the data of the link's document into `link`. Gives false if the data was pruned or erased.
/// Fails unless the stored document matches the link's draft and points back at the link.
fn read_document(
    view: &mut View,
    readers: &mut Vec<Series>,
    pruned: &PrunedNumbers,
    link: &mut Link,
) -> Ruling<bool> {
    // An append has data of its own, and the document that it names does not point back at it.
    let of_document = link
        .draft
        .as_ref()
        .filter(|_| link.kind != LinkKind::Append);
    let Some(draft @ Draft(document)) = of_document else {
        return Ok(true);
    };
    let (mut by, mut key) = (Vec::new(), Vec::new());
    for (field, value) in &document.key {
        by.push(field.clone());
        key.push(value.clone());
    }
    let known = readers.iter().position(|own| own.name == document.series);
    let index = known.unwrap_or(readers.len());
    if known.is_none() {
        // Reading by address takes only a series' name and fields, so no handle of the app's is needed.
        let (name, options) = (document.series.clone(), SeriesOptions::default());
        let mut series = Series::new(name, options, view.locale())?;
        series.options.by = by;
        readers.push(series);
    }
    let (series, number) = (&readers[index], document.number);
    let label = document.period.clone().unwrap_or_default();
    let address = Address {
        place: Place { key, label },
        number,
    };
    if let Some((found, _)) = series.read(view, &address)? {
        let stored = &found.document;
        let (stub, reason) = match link.kind {
            LinkKind::Void => (&stored.links.void, stored.voided.as_ref()),
            _ => (&stored.links.issue, None),
        };
        if Draft::of(stored) == *draft
            && stub
                .as_ref()
                .is_some_and(|stub| points_at(view, stub, stored, link))
            && reason.map(|void| &void.reason) == link.reason.as_ref()
        {
            link.data = found.data;
            return Ok(stored.corrections.erased.is_none());
        }
    } else if pruned.holds(view, series, &address)? {
        return Ok(false);
    }
    Err(damaged(&series.record_key(kind::DOCUMENT, &address)).into())
}

/// Whether a document's stub names this link. A void may lie in another chain than its document's issue,
/// so its key is compared too.
fn points_at(view: &View, stub: &LinkStub, document: &Document, link: &Link) -> bool {
    let (by, key): (Vec<_>, Vec<_>) = link.key.iter().cloned().unzip();
    let usual = |key: &[Part]| usual_key(key, view.locale());
    stub.seq == link.seq
        && (link.kind != LinkKind::Void || usual(&stub.key_in(&by, &document.key)) == usual(&key))
}
