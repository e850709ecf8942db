//! A series on a store in memory.

use std::cell::RefCell;
use std::rc::Rc;

use counterfoil::engine::counters::CounterStatus;
use counterfoil::engine::counters::key_value;
use counterfoil::engine::document::Document;
use counterfoil::engine::series::*;
use counterfoil::engine::store::Fold;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::{Date, Period};
use counterfoil::engine::{Error, Key, Opaque, Part, Ruling, View};
use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};

pub use crate::support::*;

/// The years and types of the example that the library was made for.
pub const FOUNDING_KEYS: [[&str; 2]; 6] = [
    ["2016", "A"],
    ["2016", "A"],
    ["2016", "A"],
    ["2016", "B"],
    ["2016", "A"],
    ["2017", "A"],
];

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

pub fn key(values: &[&str]) -> Vec<Part> {
    let clean =
        |value: &&str| key_value::clean("field", &Part::Text(value.to_string()), HOST).unwrap();
    values.iter().map(clean).collect()
}

pub fn date(text: &str) -> Option<Date> {
    Some(Date::parse("date", text).unwrap())
}

pub fn instant_ms(text: &str) -> i64 {
    text.parse::<Timestamp>().unwrap().as_millisecond()
}

/// An empty format is the default one.
pub fn options(by: &[&str], period: Option<Period>, format: &str) -> SeriesOptions {
    let format = (!format.is_empty()).then(|| format.into());
    SeriesOptions {
        by: names(by),
        period,
        format,
        ..SeriesOptions::default()
    }
}

/// India's fiscal year, which starts in April.
pub fn fiscal(format: &str) -> SeriesOptions {
    SeriesOptions {
        fiscal_year_start: Some("04-01".into()),
        time_zone: Some("Asia/Kolkata".into()),
        ..options(&[], Some(Period::FiscalYear), format)
    }
}

pub fn with_ref(values: &[&str], reference: &str) -> Issue {
    Issue {
        key: key(values),
        reference: Some(reference.into()),
        ..Issue::default()
    }
}

pub fn row(text: &str) -> Row {
    Row {
        text: text.into(),
        ..Row::default()
    }
}

/// Runs a fold to its end, calling `between` after each chunk. Gives the requests that it made.
pub fn run_fold<F: Fold>(
    store: &mut MemoryStore,
    fold: F,
    mut between: impl FnMut(&mut MemoryStore),
) -> Result<(F, usize), Error> {
    let (fold, mut requests) = (Rc::new(RefCell::new(fold)), 0);
    while fold.borrow().next().is_some() {
        let shared = fold.clone();
        let chunk = store.run(move |view| shared.borrow().decide(view))?;
        requests += store.cost.requests;
        fold.borrow_mut().absorb(chunk);
        between(store);
    }
    Ok((Rc::into_inner(fold).unwrap().into_inner(), requests))
}

pub struct Books {
    pub store: MemoryStore,
    pub series: Rc<Series>,
    /// Those of the last fold.
    pub requests: usize,
}

impl Books {
    pub fn new(options: SeriesOptions) -> Self {
        let series = Rc::new(Series::new("invoices".into(), options, HOST).unwrap());
        Self {
            store: store(),
            series,
            requests: 0,
        }
    }

    pub fn plain() -> Self {
        Self::new(SeriesOptions::default())
    }

    pub fn redefine(&mut self, options: SeriesOptions) {
        self.series = Self::new(options).series;
    }

    pub fn run<R: 'static>(
        &mut self,
        call: impl Fn(&Series, &mut View) -> Ruling<R> + 'static,
    ) -> Result<R, Error> {
        let series = self.series.clone();
        self.store.run(move |view| call(&series, view))
    }

    pub fn issue_with(&mut self, call: Issue) -> Result<Issued, Error> {
        self.run(move |series, view| series.issue(view, &call))
    }

    pub fn issue(&mut self, values: &[&str]) -> Result<Document, Error> {
        Ok(self
            .issue_with(Issue {
                key: key(values),
                ..Issue::default()
            })?
            .found
            .document)
    }

    pub fn issue_on(&mut self, values: &[&str], dated: &str) -> Result<Document, Error> {
        Ok(self
            .issue_with(Issue {
                key: key(values),
                date: date(dated),
                ..Issue::default()
            })?
            .found
            .document)
    }

    pub fn numbers(&mut self, count: usize) -> Vec<i64> {
        (0..count)
            .map(|_| self.issue(&[]).unwrap().number)
            .collect()
    }

    /// Issues many documents in few cohorts.
    pub fn fill(&mut self, calls: impl Iterator<Item = Issue>) {
        let issue = |call: Issue| {
            let series = self.series.clone();
            rule(move |view| series.issue(view, &call))
        };
        for cohort in calls.map(issue).collect::<Vec<_>>().chunks(256) {
            assert!(
                self.store
                    .run_cohort(cohort)
                    .unwrap()
                    .iter()
                    .all(Result::is_ok)
            );
        }
    }

    pub fn find(&mut self, text: &str) -> Option<Document> {
        let which = Locator::Text(text.into());
        self.run(move |series, view| series.find(view, &which))
            .unwrap()
            .map(|found| found.document)
    }

    pub fn void(&mut self, text: &str, enqueue: Option<Enqueue>) -> Result<Document, Error> {
        let which = Locator::Text(text.into());
        Ok(self
            .run(move |series, view| series.void(view, &which, "mistake", enqueue.as_ref()))?
            .document)
    }

    pub fn advance(&mut self, last: i64) {
        self.run(move |series, view| {
            series.advance(view, &[], last, &When::default(), Some("paper book"))
        })
        .unwrap();
    }

    pub fn import(&mut self, rows: impl IntoIterator<Item = Row>) -> Result<i64, Error> {
        let zone = self.run(|series, view| series.zone(view))?;
        let same = |a: &Opaque, b: &Opaque| a.downcast_ref::<i32>() == b.downcast_ref::<i32>();
        let mut import = Import::new(self.series.clone(), zone, self.store.now_ms, same, HOST)?;
        for (index, row) in rows.into_iter().enumerate() {
            import.push(index + 1, row, HOST)?;
        }
        let chunks = import.chunks();
        self.store
            .run(move |view| chunks.iter().map(|chunk| chunk.run(view)).sum())
    }

    pub fn fold<F: Fold>(&mut self, fold: F) -> Result<F, Error> {
        let (fold, requests) = run_fold(&mut self.store, fold, |_| {})?;
        self.requests = requests;
        Ok(fold)
    }

    pub fn lines(&mut self) -> Vec<CounterStatus> {
        self.fold(self.series.counters(Filter::default()))
            .unwrap()
            .found
    }

    pub fn page(&mut self, query: Query) -> Result<(Vec<Document>, Option<String>), Error> {
        let (items, next) = self
            .fold(Listing::new(self.series.clone(), query)?)?
            .take_page();
        Ok((
            items.into_iter().map(|found| found.document).collect(),
            next,
        ))
    }

    pub fn documents(&mut self) -> Vec<Document> {
        self.page(Query {
            limit: 10_000,
            ..Query::default()
        })
        .unwrap()
        .0
    }

    pub fn texts(&mut self) -> Vec<String> {
        self.documents()
            .into_iter()
            .map(|document| document.text)
            .collect()
    }

    pub fn audit(&mut self) -> Vec<Audit> {
        let lines = self.lines();
        self.fold(Auditor::new(self.series.clone(), lines))
            .unwrap()
            .found
    }

    pub fn gaps(&mut self) -> Vec<(i64, i64, &'static str)> {
        self.audit()
            .iter()
            .flat_map(|audit| &audit.gaps)
            .map(|gap| (gap.from, gap.to, gap.cause))
            .collect()
    }

    pub fn pruner(&mut self, before: &str) -> Pruner {
        Pruner::new(
            self.series.clone(),
            &Filter::default(),
            date(before).unwrap(),
        )
    }

    pub fn prune(&mut self, before: &str) -> i64 {
        let pruner = self.pruner(before);
        self.fold(pruner).unwrap().pruned
    }

    /// Deletes a document of a series with no key and no period, behind the engine's back.
    pub fn lose(&mut self, number: i64) {
        let key = Key::new(kind::DOCUMENT)
            .text("invoices")
            .text("")
            .number(number);
        self.store.records.remove(&key).unwrap();
    }
}

/// The one counter of a series with no key and no period.
pub fn counter_key() -> Key {
    Key::new(kind::SERIES).text("invoices").text("").number(0)
}
