//! What closings should count: each sale as it stands, less what earlier closings counted of it.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::series::closing::{Closing, Report};
use counterfoil::engine::series::{Series, SeriesOptions};
use counterfoil::engine::time::calendar::Day;
use counterfoil::platform::zones::HostLocale;

pub const TILLS: [&str; 2] = ["A", "B"];

pub struct ClosingModel {
    pub sales: Rc<Series>,
    pub reports: Rc<Series>,
    pub tills: [TillModel; 2],
    /// The closings that are counting, each with its till's sales as they stood when it began.
    pub begun: Vec<(Rc<Closing>, Vec<Sale>)>,
    /// The number of the closing that has each ref.
    pub refs: BTreeMap<String, i64>,
}

#[derive(Default)]
pub struct TillModel {
    /// A sale's number is its place here, plus one.
    pub sales: Vec<Sale>,
    /// The sales as the closings so far have counted them, by their places.
    pub counted: BTreeMap<usize, Sale>,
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
            sales: series("sales"),
            reports: series("reports"),
            tills: Default::default(),
            begun: Vec::new(),
            refs: BTreeMap::new(),
        }
    }
}

impl Sale {
    pub fn worth(&self) -> i128 {
        if self.is_void { 0 } else { self.cents.into() }
    }
}

impl TillModel {
    /// Checks a report of `sales`. Gives how many sales it put off, and how many it counted again.
    pub fn cover(&mut self, sales: &[Sale], report: &Report) -> (usize, usize) {
        let (mut numbers, mut voided, mut total, mut put_off, mut again) = (Vec::new(), 0, 0, 0, 0);
        for (index, sale) in sales.iter().enumerate() {
            if report.through.is_some_and(|last| sale.day > last) && !sale.is_misdated {
                put_off += 1;
                continue;
            }
            let before = self.counted.insert(index, *sale);
            numbers.extend(before.is_none().then_some(index as i64 + 1));
            voided += i64::from(sale.is_void && !before.is_some_and(|before| before.is_void));
            total += sale.worth() - before.map_or(0, |before| before.worth());
            again += usize::from(before.is_some_and(|before| before.worth() != sale.worth()));
        }
        let section = &report.sections[0];
        let in_runs: Vec<_> = section
            .runs
            .iter()
            .flat_map(|run| run.from..=run.to)
            .collect();
        let said = report.totals.0.first().map_or(0, |(_, sum)| *sum);
        assert_eq!(
            (section.issued, section.voided, said),
            (numbers.len() as i64, voided, total)
        );
        assert_eq!(in_runs, numbers);
        for run in &section.runs {
            let voids = (run.from..=run.to).filter(|number| sales[*number as usize - 1].is_void);
            assert_eq!(run.voided, voids.count() as i64);
        }
        self.sums.0 += section.issued;
        self.sums.1 += section.voided;
        self.sums.2 += said;
        (put_off, again)
    }
}
