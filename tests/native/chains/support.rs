//! Two series that share a chain, on a store in memory. Values are texts.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use counterfoil::engine::chain::*;
use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Error, Key, Opaque, Ruling, View};

pub use crate::numbering::support::*;

pub fn value(text: &str) -> Option<Opaque> {
    Some(Rc::new(text.to_string()))
}

/// Empty for no value.
pub fn text(value: &Option<Opaque>) -> String {
    let text = value.as_ref().map(|value| value.downcast_ref::<String>());
    text.map_or(String::new(), |text| text.unwrap().clone())
}

pub fn same_text() -> SameData {
    SameData(Rc::new(|_, given, stored| {
        Ok(given.downcast_ref::<String>() == stored.downcast_ref())
    }))
}

/// What a link's value is made from.
pub fn message(entry: &Link, previous: Option<&Link>) -> String {
    let number = entry.draft.as_ref().map_or("", |draft| &draft.0.text);
    let before = previous.map_or(String::new(), |link| text(&link.value));
    let (kind, data) = (entry.kind.name(), text(&entry.data));
    format!("{}:{kind}:{number}:{data}:{before}", entry.seq)
}

fn digest(entry: &Link, previous: Option<&Link>) -> String {
    let mut hasher = DefaultHasher::new();
    message(entry, previous).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// Answers at once. It refuses the data "refuse", and counts its calls, reruns included.
#[derive(Clone)]
pub struct TextLinker {
    pub value_of: fn(&Link, Option<&Link>) -> String,
    pub calls: Rc<Cell<usize>>,
}

impl Linker for TextLinker {
    fn link(&self, _: &mut View, entry: &Link, previous: Option<&Link>) -> Ruling<Option<Opaque>> {
        self.calls.update(|calls| calls + 1);
        // Or a link made in the same commit as the one before would not verify.
        assert!(previous.is_none_or(|link| link.kind == LinkKind::Append
            || link.draft.is_none()
            || link.data.is_none()));
        match text(&entry.data).as_str() {
            "refuse" => Err(Error::invalid("link refused").into()),
            _ => Ok(value(&(self.value_of)(entry, previous))),
        }
    }

    fn is_same(&self, one: &Option<Opaque>, other: &Option<Opaque>) -> bool {
        text(one) == text(other)
    }

    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque {
        let texts: Vec<_> = values.iter().map(|value| text(value)).collect();
        Rc::new(texts.join("|"))
    }

    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque> {
        let bundle = text(bundle);
        let part = bundle.split('|').nth(index as usize);
        part.filter(|part| !part.is_empty()).and_then(value)
    }

    fn payload(&self, link: &Link) -> Opaque {
        Rc::new(format!("link {} {}", link.seq, text(&link.value)))
    }
}

/// The same, standing in for the default `link`.
pub struct DefaultLinker(pub TextLinker);

impl Linker for DefaultLinker {
    fn link(
        &self,
        view: &mut View,
        entry: &Link,
        previous: Option<&Link>,
    ) -> Ruling<Option<Opaque>> {
        self.0.link(view, entry, previous)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn is_same(&self, one: &Option<Opaque>, other: &Option<Opaque>) -> bool {
        self.0.is_same(one, other)
    }

    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque {
        self.0.bundle(values)
    }

    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque> {
        self.0.unbundle(bundle, index)
    }

    fn payload(&self, link: &Link) -> Opaque {
        self.0.payload(link)
    }
}

pub fn chain_of(name: &str, by: &[&str], voids: bool, linker: TextLinker) -> Rc<Chain> {
    let by = names(by);
    Rc::new(Chain::new(name.into(), ChainOptions { by, voids }, Box::new(linker)).unwrap())
}

/// Its texts look like "F-A-1" for the name "F".
pub fn series_in(name: &str, chain: Option<&Rc<Chain>>) -> Rc<Series> {
    let options = options(&["till"], None, &format!("{name}-{{till}}-{{n}}"));
    let mut series = Series::new(name.into(), options, HOST).unwrap();
    chain.inspect(|&chain| series.join(chain.clone()).unwrap());
    Rc::new(series)
}

pub fn sale(till: &str, data: &str) -> Issue {
    Issue {
        key: key(&[till]),
        data: value(data),
        ..Issue::default()
    }
}

pub fn link_key(till: &str, seq: i64) -> Key {
    Key::new(kind::LINK).text("fiscal").text(till).number(seq)
}

pub fn head_key(till: &str) -> Key {
    Key::new(kind::CHAIN).text("fiscal").text(till).number(0)
}

/// A record of a document of the series "F" at the till "A".
pub fn record_key(kind: &str, number: i64) -> Key {
    Key::new(kind).text("F").text("A").text("").number(number)
}

/// `books` has the series "F" in hand, until `use_series` picks another.
pub struct Shop {
    pub books: Books,
    pub chain: Rc<Chain>,
    pub linker: TextLinker,
    /// The requests of each transaction of the last `verify`, and the links that it held.
    pub reads: Vec<(usize, usize)>,
}

impl Shop {
    pub fn new() -> Self {
        Self::with(&["till"], true)
    }

    pub fn with(by: &[&str], voids: bool) -> Self {
        let linker = TextLinker {
            value_of: digest,
            calls: Rc::default(),
        };
        let chain = chain_of("fiscal", by, voids, linker.clone());
        let books = Books {
            series: series_in("F", Some(&chain)),
            ..Books::plain()
        };
        let reads = Vec::new();
        Self {
            books,
            chain,
            linker,
            reads,
        }
    }

    /// With `count` sales at the till "A".
    pub fn after(count: usize) -> Self {
        let mut shop = Self::new();
        (shop.books).fill((1..=count).map(|index| sale("A", &format!("sale {index}"))));
        shop
    }

    pub fn store(&mut self) -> &mut MemoryStore {
        &mut self.books.store
    }

    pub fn use_series(&mut self, name: &str) {
        self.books.series = series_in(name, Some(&self.chain));
    }

    pub fn run<R: 'static>(
        &mut self,
        call: impl Fn(&Chain, &mut View) -> Ruling<R> + 'static,
    ) -> Result<R, Error> {
        let chain = self.chain.clone();
        self.store().run(move |view| call(&chain, view))
    }

    /// The `seq` of the new document's link.
    pub fn sell(&mut self, till: &str, data: &str) -> Result<i64, Error> {
        let issued = self.books.issue_with(sale(till, data))?;
        Ok(issued.found.document.links.issue.unwrap().seq)
    }

    pub fn append(&mut self, till: &str, data: &str, reference: Option<&str>) -> Appended {
        let call = Append {
            key: key(&[till]),
            data: value(data),
            reference: reference.map(Into::into),
            same_data: same_text(),
            ..Append::default()
        };
        self.run(move |chain, view| chain.append(view, &call))
            .unwrap()
    }

    pub fn seed(&mut self, seq: i64, last: &str) -> Result<(), Error> {
        let seed = Seed {
            key: key(&["A"]),
            seq,
            value: value(last),
            doc: value("the old till's last"),
            reason: "moved".into(),
        };
        self.run(move |chain, view| chain.seed(view, &seed))
    }

    pub fn head(&mut self, till: &str) -> Result<Option<Link>, Error> {
        let key = key(&[till]);
        self.run(move |chain, view| chain.head(view, &key))
    }

    pub fn page(&mut self, query: LinkQuery) -> Result<(Vec<Link>, Option<String>), Error> {
        let listing = LinkListing::new(self.chain.clone(), query);
        let listing = self.books.fold(listing)?;
        let (links, next) = listing.page();
        Ok((links.cloned().collect(), next))
    }

    pub fn links(&mut self) -> Vec<Link> {
        let query = LinkQuery {
            limit: 10_000,
            ..LinkQuery::default()
        };
        self.page(query).unwrap().0
    }

    /// Of the till "A".
    pub fn verify(&mut self) -> Verdict {
        self.verify_with(None, |_| {})
    }

    pub fn verify_till(&mut self, till: &str) -> Verdict {
        let verifier = Verifier::new(self.chain.clone(), key(&[till]), None);
        self.walk(verifier, |_| {})
    }

    pub fn verify_every_key(&mut self) -> Verdict {
        self.walk(Verifier::of_every_key(self.chain.clone()), |_| {})
    }

    /// `between` runs after each transaction.
    pub fn verify_with(
        &mut self,
        known: Option<(i64, Option<Opaque>)>,
        between: impl FnMut(&mut Self),
    ) -> Verdict {
        let verifier = Verifier::new(self.chain.clone(), key(&["A"]), known);
        self.walk(verifier, between)
    }

    pub fn walk(&mut self, verifier: Verifier, mut between: impl FnMut(&mut Self)) -> Verdict {
        let verifier = Rc::new(RefCell::new(verifier));
        self.reads.clear();
        while !verifier.borrow().is_done {
            let reading = verifier.clone();
            let read = self.store().run(move |view| reading.borrow().read(view));
            let (mut next, mut held) = (read.unwrap(), 0);
            while let Some(check) = next.next_check() {
                let again = digest(&check.entry, check.previous.as_ref());
                next.note(&check, again == text(&check.entry.value));
                held += 1;
            }
            self.reads.push((self.books.store.cost.requests, held));
            verifier.replace(next);
            between(self);
        }
        verifier.borrow().verdict.clone()
    }
}

pub fn good(checked: i64, unchecked: i64, seeds: &[i64]) -> Verdict {
    Verdict {
        checked,
        unchecked,
        seeds: seeds.into(),
        ..Verdict::default()
    }
}
