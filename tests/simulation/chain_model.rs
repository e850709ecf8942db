//! What a chain and its two series should hold, and the app's `link`, which waits, throws and hangs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use counterfoil::engine::chain::{Chain, ChainOptions, Check, Link, LinkKind, Linker};
use counterfoil::engine::document::Document;
use counterfoil::engine::series::{Series, SeriesOptions};
use counterfoil::engine::{Error, Opaque, Ruling, View};
use counterfoil::platform::task::{self, Returned};
use counterfoil::platform::zones::HostLocale;
use counterfoil::platform::{Alarm, Value};
use counterfoil::runtime::numbering::{Checker, ask_for_value};

use crate::app::{any_of, sleep};
use crate::call::{unwrap, wrap};

pub const TIMEOUT_MS: i64 = 200;

pub struct ChainModel {
    pub chain: Rc<Chain>,
    pub series: [Rc<Series>; 2],
    pub tills: BTreeMap<&'static str, Till>,
}

#[derive(Default)]
pub struct Till {
    pub links: Vec<Linked>,
    /// Each series' documents in the order of their numbers, with their data.
    pub documents: [Vec<(Document, u64)>; 2],
    /// The place in `links` and the data of each append that had a ref.
    pub refs: BTreeMap<String, (usize, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linked {
    pub seq: i64,
    pub at_ms: i64,
    pub kind: LinkKind,
    pub value: u64,
}

/// What the app's function does when it meets a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conduct {
    Answers,
    Throws,
    Hangs,
}

/// A bundle is the digest of its values, under which it is kept here.
#[derive(Default)]
pub struct AppLinker {
    bundles: RefCell<BTreeMap<u64, Vec<Option<u64>>>>,
    /// Whether it stands in for the default `link`. The model's chain does not.
    is_default: bool,
}

impl Default for ChainModel {
    fn default() -> Self {
        let by = vec!["till".to_string()];
        let options = ChainOptions {
            by: by.clone(),
            voids: true,
        };
        let chain =
            Rc::new(Chain::new("fiscal".into(), options, Box::<AppLinker>::default()).unwrap());
        let series = ["sales", "refunds"].map(|name| {
            let options = SeriesOptions {
                by: by.clone(),
                ..SeriesOptions::default()
            };
            let mut series = Series::new(name.into(), options, &HostLocale).unwrap();
            series.join(chain.clone()).unwrap();
            Rc::new(series)
        });
        Self {
            chain,
            series,
            tills: BTreeMap::new(),
        }
    }
}

impl ChainModel {
    /// A handle on the same chain that has left its `link` out.
    pub fn without_link(&self) -> Chain {
        let linker = Box::new(AppLinker {
            is_default: true,
            ..AppLinker::default()
        });
        Chain::new(self.chain.name.clone(), self.chain.options.clone(), linker).unwrap()
    }
}

impl Till {
    pub fn last_seq(&self) -> i64 {
        self.links.last().map_or(0, |link| link.seq)
    }

    /// Adds the one link that can follow the last.
    pub fn extend(&mut self, kind: LinkKind, number: Option<i64>, data: u64, at_ms: i64) -> Linked {
        let (seq, previous) = (self.last_seq() + 1, self.links.last());
        let value = digest((
            seq,
            kind.name(),
            number,
            data,
            previous.map(|link| link.value),
        ));
        let link = Linked {
            seq,
            at_ms,
            kind,
            value,
        };
        self.links.push(link);
        link
    }

    /// The value of a job's payload for this document.
    pub fn job_value(&self, (document, data): &(Document, u64)) -> u64 {
        let value_at = |seq| {
            self.links
                .iter()
                .find(|link| link.seq == seq)
                .unwrap()
                .value
        };
        let [of_issue, of_void] = [&document.links.issue, &document.links.void]
            .map(|stub| stub.as_ref().map(|stub| value_at(stub.seq)));
        digest(vec![Some(*data), of_issue, of_void])
    }
}

impl Linked {
    pub fn of(link: &Link) -> Self {
        Self {
            seq: link.seq,
            at_ms: link.at_ms,
            kind: link.kind,
            value: unwrap(&link.value),
        }
    }
}

impl Conduct {
    pub fn at(value: u64) -> Self {
        match value % 20 {
            0 | 1 => Self::Throws,
            2 => Self::Hangs,
            _ => Self::Answers,
        }
    }

    pub fn give(self, value: u64) -> Returned {
        if self == Self::Throws {
            return Err("refused".into());
        }
        Ok(task::promise(async move {
            match self {
                Self::Hangs => Alarm::new().wait().await,
                _ => sleep(any_of(&[0, 0, 1, 5, 60])).await,
            }
            Ok(Value::Number(value))
        }))
    }
}

impl Linker for AppLinker {
    fn link(
        &self,
        view: &mut View,
        entry: &Link,
        previous: Option<&Link>,
    ) -> Ruling<Option<Opaque>> {
        let (conduct, value) = (Conduct::at(unwrap(&entry.data)), value_of(entry, previous));
        ask_for_value(
            view,
            "link",
            TIMEOUT_MS,
            Box::new(move || conduct.give(value)),
        )
    }

    fn is_default(&self) -> bool {
        self.is_default
    }

    fn is_same(&self, one: &Option<Opaque>, other: &Option<Opaque>) -> bool {
        unwrap(one) == unwrap(other)
    }

    fn bundle(&self, values: &[&Option<Opaque>]) -> Opaque {
        let number = |value: &&Option<Opaque>| value.is_some().then(|| unwrap(value));
        let numbers: Vec<_> = values.iter().map(number).collect();
        let bundle = digest(&numbers);
        self.bundles.borrow_mut().insert(bundle, numbers);
        Rc::new(bundle)
    }

    fn unbundle(&self, bundle: &Option<Opaque>, index: u32) -> Option<Opaque> {
        self.bundles.borrow()[&unwrap(bundle)][index as usize].and_then(wrap)
    }

    fn payload(&self, link: &Link) -> Opaque {
        Rc::new(unwrap(&link.value))
    }
}

impl Checker for AppLinker {
    fn start(&self, Check { entry, previous }: &Check) -> Returned {
        Ok(Value::Number(value_of(entry, previous.as_ref())))
    }

    fn accepts(&self, check: &Check, answer: Value) -> Result<bool, Error> {
        Ok(matches!(answer, Value::Number(value) if value == unwrap(&check.entry.value)))
    }
}

fn value_of(entry: &Link, previous: Option<&Link>) -> u64 {
    let number = entry.draft.as_ref().map(|draft| draft.0.number);
    let previous = previous.map(|link| unwrap(&link.value));
    digest((
        entry.seq,
        entry.kind.name(),
        number,
        unwrap(&entry.data),
        previous,
    ))
}

pub fn digest(message: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    message.hash(&mut hasher);
    hasher.finish()
}
