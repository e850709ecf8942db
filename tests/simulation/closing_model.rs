//! What closings should count: each sale as it stands, less what earlier closings counted of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::series::closing::Report;
use counterfoil::engine::series::{Series, SeriesOptions};
use counterfoil::engine::time::calendar::Day;
use counterfoil::platform::zones::HostLocale;

pub const TILLS: [&str; 2] = ["A", "B"];

pub struct ClosingModel {
    pub sales: Rc<Series>,
    pub reports: Rc<Series>,
    pub tills: [TillModel; 2],
    /// The number of the closing that has each ref.
    pub refs: BTreeMap<String, i64>,
}

#[derive(Default)]
pub struct TillModel {
    /// A sale's number is its place here, plus one.
    pub sales: Vec<Sale>,
    /// The sales as the closings so far have counted them, by their places.
    pub counted: BTreeMap<usize, Sale>,
    /// The sales as they stood before each change since the last closing. One with no `through` must
    /// report one of these states, or the present one.
    pub earlier: Vec<Vec<Sale>>,
    pub sealed: Option<Day>,
    pub closings: i64,
    /// The sums of the closings' `issued`, `voided` and totals.
    pub sums: (i64, i64, i128),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sale {
    pub day: Day,
    pub cents: u64,
    pub is_void: bool,
    pub is_misdated: bool,
}

impl Default for ClosingModel {
    fn default() -> Self {
        let series = |name: &str| {
            let options = SeriesOptions {
                by: vec!["till".into()],
                time_zone: Some("UTC".into()),
                ..SeriesOptions::default()
            };
            Rc::new(Series::new(name.into(), options, &HostLocale).unwrap())
        };
        Self {
            sales: series("closed sales"),
            reports: series("reports"),
            tills: Default::default(),
            refs: BTreeMap::new(),
        }
    }
}

impl Sale {
    pub fn worth(&self) -> i128 {
        if self.is_void { 0 } else { self.cents.into() }
    }
}

/// The numbers that a closing counts for the first time, its voids and its total.
type Figures = (Vec<i64>, i64, i128);

impl TillModel {
    pub fn note_change(&mut self) {
        self.earlier.push(self.sales.clone());
    }

    /// Checks a report. Gives how many sales it put off, and how many it counted again.
    pub fn cover(&mut self, report: &Report) -> (usize, usize) {
        let section = &report.sections[0];
        let numbers: Vec<_> = section
            .runs
            .iter()
            .flat_map(|run| run.from..=run.to)
            .collect();
        assert_eq!(section.issued, numbers.len() as i64);
        let said = (
            numbers,
            section.voided,
            report.totals.0.first().map_or(0, |(_, sum)| *sum),
        );
        let is_reported =
            |sales: &Vec<Sale>| report.through.is_none() && self.figures(sales, None) == said;
        let moment = self
            .earlier
            .iter()
            .position(is_reported)
            .unwrap_or(self.earlier.len());
        self.earlier.drain(..moment);
        let sales = self.earlier.first().unwrap_or(&self.sales).clone();
        assert_eq!(said, self.figures(&sales, report.through));
        for run in &section.runs {
            let voids = (run.from..=run.to).filter(|number| sales[*number as usize - 1].is_void);
            assert_eq!(run.voided, voids.count() as i64);
        }
        let (mut put_off, mut again) = (sales.len(), 0);
        for (index, sale) in due(&sales, report.through) {
            let before = self.counted.insert(index, *sale);
            again += usize::from(before.is_some_and(|before| before.worth() != sale.worth()));
            put_off -= 1;
        }
        self.sums = (
            self.sums.0 + section.issued,
            self.sums.1 + said.1,
            self.sums.2 + said.2,
        );
        (put_off, again)
    }

    fn figures(&self, sales: &[Sale], through: Option<Day>) -> Figures {
        let (mut numbers, mut voided, mut total) = Figures::default();
        for (index, sale) in due(sales, through) {
            let before = self.counted.get(&index);
            numbers.extend(before.is_none().then_some(index as i64 + 1));
            voided += i64::from(sale.is_void && !before.is_some_and(|before| before.is_void));
            total += sale.worth() - before.map_or(0, Sale::worth);
        }
        (numbers, voided, total)
    }
}

fn due(sales: &[Sale], through: Option<Day>) -> impl Iterator<Item = (usize, &Sale)> {
    let is_due = move |sale: &Sale| through.is_none_or(|last| sale.day <= last) || sale.is_misdated;
    sales
        .iter()
        .enumerate()
        .filter(move |(_, sale)| is_due(sale))
}
