//! A shop whose documents' data are texts of cents, and a closing that is driven step by step.

use std::rc::Rc;

use counterfoil::engine::series::closing::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Error, View};

pub use crate::chains::support::series_in;
pub use crate::ledger::support::*;
use crate::storage::sample::{text_of, value};
pub use counterfoil::engine::series::*;

pub struct Shop {
    /// Has the series "R" in hand, whose texts look like "R-A-1".
    pub books: Books,
    pub reports: Rc<Series>,
    pub of: Vec<Rc<Series>>,
    /// Each transaction of the last closing.
    pub turns: Vec<Turn>,
    /// How many entries the last closing measured within its commit.
    pub late_entries: Rc<std::cell::Cell<usize>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Turn {
    pub requests: usize,
    pub records_scanned: usize,
}

pub fn sale(till: &str, day: &str, cents: &str) -> Issue {
    Issue {
        key: key(&[till]),
        date: date(day),
        data: value(cents),
        ..Issue::default()
    }
}

/// A report as the closing's data, such as "+3 -1 ?0 =120 [R-A-1..R-A-3/1]" for each series.
fn describe(report: &Report) -> String {
    let section = |section: &Section| {
        let run = |run: &Run| format!("{}..{}/{}", run.first_text, run.last_text, run.voided);
        let runs: Vec<_> = section.runs.iter().map(run).collect();
        let total: i128 = section.totals.0.iter().map(|(_, sum)| sum).sum();
        let Section {
            issued,
            voided,
            erased,
            ..
        } = section;
        format!(
            "+{issued} -{voided} ?{erased} ={total} [{}]",
            runs.join(" ")
        )
    };
    report
        .sections
        .iter()
        .map(section)
        .collect::<Vec<_>>()
        .join("; ")
}

fn amounts(entry: &Entry) -> Result<Amounts, Error> {
    assert!(entry.found.document.voided.is_none());
    let cents = text_of(&entry.found.data).unwrap().parse();
    Ok(vec![(
        "cents".into(),
        cents.map_err(|_| Error::invalid("no amount"))?,
    )])
}

impl Shop {
    /// Its clock stands at 10 March 2026.
    pub fn new() -> Self {
        Self::on(Books::plain().at("2026-03-10T12:00:00Z").store)
    }

    pub fn on(store: MemoryStore) -> Self {
        let series = series_in("R", None);
        Self {
            of: vec![series.clone()],
            books: Books {
                store,
                series,
                requests: 0,
            },
            reports: series_in("Z", None),
            turns: Vec::new(),
            late_entries: Rc::default(),
        }
    }

    /// Sells at the till "A", on a day of March.
    pub fn sell(&mut self, day: u32, cents: &[i64]) {
        let day = format!("2026-03-{day:02}");
        (self.books).fill(
            cents
                .iter()
                .map(|cents| sale("A", &day, &cents.to_string())),
        );
    }

    pub fn void(&mut self, number: i64) {
        self.books.void(&format!("R-A-{number}"), None).unwrap();
    }

    pub fn amend(&mut self, number: i64, cents: &str) {
        self.books
            .amend(&format!("R-A-{number}"), cents, None)
            .unwrap();
    }

    pub fn call(&self, till: &str, through: Option<u32>) -> Closing {
        Closing {
            series: self.reports.clone(),
            of: self.of.clone(),
            through: through.and_then(|day| date(&format!("2026-03-{day:02}"))),
            issue: Issue {
                key: key(&[till]),
                ..Issue::default()
            },
            describe: Box::new(|report| Ok(value(&describe(report)))),
        }
    }

    pub fn close(&mut self) -> String {
        self.close_beside(None, |_, _| {})
    }

    pub fn close_through(&mut self, day: u32) -> String {
        self.close_beside(Some(day), |_, _| {})
    }

    /// `between` runs after each transaction but the last, and is told how many there have been.
    pub fn close_beside(
        &mut self,
        through: Option<u32>,
        between: impl FnMut(&mut Self, usize),
    ) -> String {
        said(&self.drive(self.call("A", through), between).unwrap())
    }

    pub fn run(&mut self, call: Closing) -> Result<Issued, Error> {
        self.drive(call, |_, _| {})
    }

    pub fn drive(
        &mut self,
        call: Closing,
        mut between: impl FnMut(&mut Self, usize),
    ) -> Result<Issued, Error> {
        let (call, mut count, mut turns) = (Rc::new(call), None::<Count>, Vec::new());
        self.late_entries.set(0);
        loop {
            let (call, known, late) = (call.clone(), count.clone(), self.late_entries.clone());
            let (store, mut issued) = (&mut self.books.store, None);
            let scanned_before = store.records_scanned;
            match (&mut count, known) {
                (Some(count), Some(known)) if !known.is_read() => {
                    for entry in count.absorb(store.run(move |view| known.read(view))?) {
                        count.add(&entry, &amounts(&entry)?)?;
                    }
                }
                (_, known) => {
                    let ask = move |_: &mut View, entries: &[Entry]| {
                        late.set(entries.len());
                        Ok(entries.iter().map(amounts).collect::<Result<_, _>>()?)
                    };
                    match store.run(move |view| match &known {
                        Some(count) => call.finish(view, count, &ask),
                        None => call.begin(view),
                    })? {
                        Step::Counting(next) => count = Some(next),
                        Step::Overtaken => count = None,
                        Step::Issued(done) => issued = Some(*done),
                    }
                }
            }
            turns.push(Turn {
                requests: store.cost.requests,
                records_scanned: store.records_scanned - scanned_before,
            });
            if let Some(issued) = issued {
                self.turns = turns;
                return Ok(issued);
            }
            between(self, turns.len());
        }
    }
}

pub fn said(issued: &Issued) -> String {
    text_of(&issued.found.data).unwrap().into()
}

pub const NOTHING: &str = "+0 -0 ?0 =0 []";
