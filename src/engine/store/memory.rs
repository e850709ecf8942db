//! A store in memory that drives cohorts as the runtime does, for the native tests of rules. The
//! simulated platform also keeps its records in a `MemoryStore`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included};
use std::rc::Rc;

use super::cache::Cache;
use super::cohort::{Cohort, Results, Rule, forecast, rule};
use super::deferred::DeferredRead;
use super::head::Head;
use super::header::{self, Admission, Opened};
use super::locale::Locale;
use super::notice::Notice;
use super::plan::{Plan, Storing, Write};
use super::record::{Envelope, Stored, damaged};
use super::stamp::Stamp;
use super::view::{Hit, Wants};
use crate::engine::limits::HEAD_BYTES;
use crate::engine::{Env, Error, Key, Ruling, Scan, SessionId, View};

pub struct MemoryStore {
    pub records: BTreeMap<Key, Stored>,
    /// The records whose file the browser has lost. Their keys remain.
    pub unreadable: BTreeSet<Key>,
    pub now_ms: i64,
    pub trusts_clock: bool,
    pub app_version: Option<i64>,
    pub session: SessionId,
    /// Two copies of a store draw the same random numbers unless this differs.
    pub seed: u64,
    pub locale: Rc<dyn Locale>,
    pub admission: Option<Admission>,
    pub cache: Cache,
    /// The most bytes that the head's entries may take.
    pub head_bytes: usize,
    /// What the last cohort would have asked of IndexedDB.
    pub cost: Cost,
    /// How many records all scans so far have read, which a count of requests does not show.
    pub records_scanned: usize,
    /// The stored bytes of the records that all point reads so far have fetched, without the app's values.
    pub bytes_fetched: usize,
    /// The notices of the last cohort.
    pub notices: Vec<Notice>,
    cohorts: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub requests: usize,
    pub read_rounds: usize,
}

impl MemoryStore {
    /// A store that has just been created and opened.
    pub fn new(locale: Rc<dyn Locale>) -> Self {
        let mut store = Self {
            records: BTreeMap::new(),
            unreadable: BTreeSet::new(),
            now_ms: 1_767_225_600_000,
            trusts_clock: false,
            app_version: None,
            session: 1,
            seed: 0,
            locale,
            admission: None,
            cache: Cache::default(),
            head_bytes: HEAD_BYTES,
            cost: Cost::default(),
            records_scanned: 0,
            bytes_fetched: 0,
            notices: Vec::new(),
            cohorts: 0,
        };
        if let Ok(Opened::Admitted(admission)) =
            store.run(|view| header::open(view, "memory", false))
        {
            store.admission = Some(admission);
        }
        store
    }

    /// Commits one call alone.
    pub fn run<R: 'static>(
        &mut self,
        call: impl Fn(&mut View) -> Ruling<R> + 'static,
    ) -> Result<R, Error> {
        let reply = self.run_cohort(&[rule(call)])?.remove(0)?;
        Ok(*reply.downcast().expect("a rule replies with its own type"))
    }

    pub fn run_cohort(&mut self, rules: &[Rule]) -> Result<Results, Error> {
        let (results, plan) = self.decide(rules)?;
        self.commit(plan)?;
        Ok(results)
    }

    /// Decides a cohort and writes nothing. Dropping the plan is an abort.
    pub fn decide(&mut self, rules: &[Rule]) -> Result<(Results, Plan), Error> {
        self.cohorts += 1;
        self.cost = Cost::default();
        let locale = self.locale.clone();
        let seed = self.seed ^ u64::from(self.cohorts) << 32;
        let env = Env {
            now_ms: self.now_ms,
            seed,
            trusts_clock: self.trusts_clock,
            app_version: self.app_version,
            session: self.session,
            locale: &*locale,
        };
        let mut cohort = Cohort::new(self.cache.clone());
        let mut next = Some(forecast(&self.cache, rules, &env));
        while let Some(wants) = next {
            self.fetch(wants, &mut cohort);
            next = cohort.advance(rules, self.admission.as_ref(), &env)?;
        }
        let stamp = Stamp {
            writer: self.session as u32,
            cohort: self.cohorts,
        };
        let (results, plan, cache) = cohort.finish(Storing {
            stamp: Some(stamp),
            new_version: self.new_version(),
            head_bytes: self.head_bytes,
        });
        self.cache = cache;
        plan.reads.iter().for_each(|read| self.read_deferred(read));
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

    pub fn fetch(&mut self, wants: Wants, cohort: &mut Cohort) {
        self.cost.read_rounds += 1;
        for key in wants.keys() {
            self.cost.requests += 1;
            self.bytes_fetched += self.records.get(key).map_or(0, |found| found.bytes.len());
            cohort.supply(key.clone(), self.envelope(key));
        }
        for scan in wants.scans {
            let hits = self.scan(&scan);
            self.records_scanned += hits.iter().filter(|hit| hit.envelope.is_some()).count();
            let moves_cursor = scan.reverse && scan.limit > 1 && !hits.is_empty();
            let for_keys = if moves_cursor { 3 } else { 1 };
            self.cost.requests += for_keys + usize::from(!scan.keys_only);
            if hits.iter().any(Hit::is_unreadable) {
                self.cost.requests += hits.len();
            }
            cohort.supply_scan(scan, hits);
        }
    }

    /// Moves each of the head's entries to its own key and empties the cache, so that a test can look
    /// at any record, or tamper with it.
    pub fn spill_head(&mut self) -> &mut BTreeMap<Key, Stored> {
        self.records = spilled(&self.records);
        self.cache = Cache::default();
        &mut self.records
    }

    /// A new version for the head. It must differ from any that the store has had, but cannot be random,
    /// since each run of a test must be the same.
    fn new_version(&self) -> u64 {
        let head = self.records.get(header::key());
        let checksum = head.and_then(|head| head.bytes.last_chunk().copied());
        u64::from(self.cohorts) << 32 | u64::from(u32::from_le_bytes(checksum.unwrap_or_default()))
    }

    fn envelope(&self, key: &Key) -> Option<Rc<Envelope>> {
        let stored = self.records.get(key)?;
        Some(match self.unreadable.contains(key) {
            true => Envelope::unreadable(),
            false => Envelope::fetched(stored.clone()),
        })
    }

    /// As in a browser, one unreadable record fails the whole request.
    fn read_deferred(&mut self, read: &DeferredRead) {
        self.cost.requests += 1;
        let found = self.records.range(read.first()..=read.last());
        if found.clone().any(|(key, _)| self.unreadable.contains(key)) {
            read.singly().for_each(|single| self.read_deferred(&single));
        } else {
            read.supply(found.map(|(_, stored)| stored.clone()).collect());
        }
    }

    fn scan(&self, scan: &Scan) -> Vec<Hit> {
        let bound = |key, skip| if skip { Excluded(key) } else { Included(key) };
        let range = self.records.range::<Key, _>((
            bound(&scan.lower, scan.skip_start && !scan.reverse),
            bound(&scan.upper, scan.skip_start && scan.reverse),
        ));
        let hit = |(key, _): (&Key, &Stored)| Hit {
            key: key.clone(),
            envelope: self.envelope(key).filter(|_| !scan.keys_only),
        };
        match scan.reverse {
            true => range.rev().take(scan.limit).map(hit).collect(),
            false => range.take(scan.limit).map(hit).collect(),
        }
    }
}

/// The same store with each of the head's entries under its own key.
pub fn spilled(records: &BTreeMap<Key, Stored>) -> BTreeMap<Key, Stored> {
    let mut records = records.clone();
    let stored = records.get(header::key()).cloned().map(Envelope::fetched);
    if let Some(Ok(mut head)) = stored.map(|stored| Head::read(&stored))
        && head.is_stored()
    {
        for entry in std::mem::take(&mut head.entries) {
            records.insert(entry.key.clone(), entry.envelope.to_stored(&entry.key));
        }
        let (bytes, value) = (head.encode(), None);
        records.insert(header::key().clone(), Stored { bytes, value });
    }
    records
}
