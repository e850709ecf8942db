//! A store in memory that drives batches as the runtime does, for the native tests of rules.
//! The simulated platform keeps its records in one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};
use std::rc::Rc;

use super::batch::{Batch, Reply, Rule, rule};
use super::forecast::Forecast;
use super::header::{self, Opened, Pass};
use super::locale::Locale;
use super::notice::Notice;
use super::plan::{LateRead, Plan, Write};
use super::record::{Entry, Stored, damaged};
use super::stamp::Stamp;
use super::tx::{Row, Wants};
use super::{Env, Error, Key, Scan, SessionId, Step, Tx};

pub struct MemoryStore {
    pub records: BTreeMap<Key, Stored>,
    /// The records whose file the browser has lost. Their keys remain.
    pub unreadable: BTreeSet<Key>,
    pub now_ms: i64,
    pub session: SessionId,
    pub locale: Rc<dyn Locale>,
    pub pass: Option<Pass>,
    pub forecast: Forecast,
    /// What the last batch would have asked of IndexedDB.
    pub cost: Cost,
    /// Those of the last batch.
    pub notices: Vec<Notice>,
    batches: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub requests: usize,
    pub read_rounds: usize,
}

pub type Results = Vec<Result<Reply, Error>>;

impl MemoryStore {
    /// A store that has just been created and opened.
    pub fn new(locale: Rc<dyn Locale>) -> Self {
        let mut store = Self {
            records: BTreeMap::new(),
            unreadable: BTreeSet::new(),
            now_ms: 1_767_225_600_000,
            session: 1,
            locale,
            pass: None,
            forecast: Forecast::default(),
            cost: Cost::default(),
            notices: Vec::new(),
            batches: 0,
        };
        if let Ok(Opened::Admitted(pass)) = store.run(|tx| header::open(tx, "memory", false)) {
            store.pass = Some(pass);
        }
        store
    }

    /// Commits one call alone.
    pub fn run<R: 'static>(
        &mut self,
        call: impl Fn(&mut Tx) -> Step<R> + 'static,
    ) -> Result<R, Error> {
        let reply = self.run_batch(&[rule(call)])?.remove(0)?;
        Ok(*reply.downcast().expect("a rule replies with its own type"))
    }

    pub fn run_batch(&mut self, rules: &[Rule]) -> Result<Results, Error> {
        let (results, plan) = self.decide(rules)?;
        self.commit(plan)?;
        Ok(results)
    }

    /// Decides a batch and writes nothing. Dropping the plan is an abort.
    pub fn decide(&mut self, rules: &[Rule]) -> Result<(Results, Plan), Error> {
        self.batches += 1;
        self.cost = Cost::default();
        let locale = self.locale.clone();
        let seed = u64::from(self.batches) << 32;
        let env = Env {
            now_ms: self.now_ms,
            seed,
            session: self.session,
            locale: &*locale,
        };
        let mut batch = Batch::default();
        let mut next = Some(self.forecast.wants(rules, &env));
        while let Some(wants) = next {
            self.fetch(wants, &mut batch);
            next = batch.advance(rules, self.pass.as_ref(), &env)?;
        }
        self.forecast.learn(&batch);
        let (results, plan) = batch.finish(Some(Stamp {
            writer: self.session as u32,
            batch: self.batches,
        }));
        plan.reads.iter().for_each(|read| self.read_late(read));
        self.cost.requests += plan.writes.len();
        Ok((results, plan))
    }

    pub fn commit(&mut self, plan: Plan) -> Result<(), Error> {
        for write in &plan.writes {
            if let Write::Insert(key, _) = write
                && self.records.contains_key(key)
            {
                return Err(damaged(key));
            }
        }
        for write in plan.writes {
            match write {
                Write::Put(key, stored) | Write::Insert(key, stored) => {
                    self.unreadable.remove(&key);
                    self.records.insert(key, stored);
                }
                Write::Delete(first, last) => {
                    let keys: Vec<Key> = self
                        .records
                        .range(first..=last)
                        .map(|(key, _)| key.clone())
                        .collect();
                    keys.iter().for_each(|key| drop(self.records.remove(key)));
                }
            }
        }
        plan.flags.iter().for_each(|flag| flag.set(true));
        self.notices = plan.notices;
        Ok(())
    }

    pub fn fetch(&mut self, wants: Wants, batch: &mut Batch) {
        self.cost.read_rounds += 1;
        for key in wants.keys() {
            self.cost.requests += 1;
            batch.supply(key.clone(), self.entry(key));
        }
        for scan in wants.scans {
            let rows = self.scan(&scan);
            let for_keys = if scan.reverse { rows.len().max(1) } else { 1 };
            self.cost.requests += for_keys + usize::from(!scan.keys_only);
            if rows.iter().any(Row::is_unreadable) {
                self.cost.requests += rows.len();
            }
            batch.supply_scan(scan, rows);
        }
    }

    fn entry(&self, key: &Key) -> Option<Rc<Entry>> {
        let stored = self.records.get(key)?;
        Some(match self.unreadable.contains(key) {
            true => Entry::unreadable(),
            false => Entry::fetched(stored.clone()),
        })
    }

    /// As in a browser, one unreadable record fails the whole request.
    fn read_late(&mut self, read: &LateRead) {
        self.cost.requests += 1;
        let found = self.records.range(read.first()..=read.last());
        if found.clone().any(|(key, _)| self.unreadable.contains(key)) {
            read.singly().for_each(|single| self.read_late(&single));
        } else {
            read.supply(found.map(|(_, stored)| stored.clone()).collect());
        }
    }

    fn scan(&self, scan: &Scan) -> Vec<Row> {
        let bound = |key, skip| if skip { Excluded(key) } else { Included(key) };
        let range = self.records.range::<Key, _>((
            bound(&scan.lower, scan.skip_start && !scan.reverse),
            bound(&scan.upper, scan.skip_start && scan.reverse),
        ));
        let row = |(key, _): (&Key, &Stored)| Row {
            key: key.clone(),
            entry: self.entry(key).filter(|_| !scan.keys_only),
        };
        match scan.reverse {
            true => range.rev().take(scan.limit).map(row).collect(),
            false => range.take(scan.limit).map(row).collect(),
        }
    }
}
