//! Runs a cohort's rules on a transaction: it fetches what they miss and answers what they ask.
//!
//! The head is requested before the forecast runs, so that the browser works meanwhile. For the same
//! reason, listeners are removed only after `commit()`. Together these gain 1 to 7%.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::asking::Asker;
use super::call::Chunk;
use crate::engine::store::cache::Cache;
use crate::engine::store::cohort::{Cohort, Results, Rule, forecast};
use crate::engine::store::header::{self, Admission};
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::{Plan, Storing};
use crate::engine::store::stamp::Stamp;
use crate::engine::{Env, Error, Ruling, View};
use crate::platform::store::Transaction;
use crate::platform::zones::HostLocale;
use crate::platform::{self, time};
use crate::runtime::Settings;
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

/// A hook that lets another part of the runtime take part in every commit. The keeper of the rollback
/// mark implements it.
pub(crate) trait CommitWatcher {
    /// A rule that runs before the calls of each cohort that may write. It may read only the header.
    fn before_writes(&self, view: &mut View) -> Ruling<()>;
    /// Called once a transaction that changed numbers, documents or links has committed.
    fn after_ledger_change(self: Rc<Self>, ledger_version: u64);
}

pub(super) struct Decider {
    life: Rc<Life>,
    session: Rc<Session>,
    settings: Settings,
    pub watcher: Rc<dyn CommitWatcher>,
    /// `None` until `open` has been admitted.
    pub admission: RefCell<Option<Admission>>,
    /// Whether this handle's caches can be relied on. Becomes false on any hint that the store may be
    /// gone, and true again once the header has been read.
    pub is_trusted: Cell<bool>,
    cache: RefCell<Cache>,
    last_stamp: Cell<Stamp>,
}

/// How a cohort is to be decided.
#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub stamp: Option<Stamp>,
    /// Whether the cohort may put records, which the watcher's rule needs.
    pub may_write: bool,
    /// After this time on the steady clock, a call that would ask the app is left undecided, and so are
    /// the calls after it. The cohort's first call is always decided.
    pub asking_deadline_ms: i64,
}

impl Conditions {
    pub const READING: Self = Self {
        stamp: None,
        may_write: false,
        asking_deadline_ms: i64::MAX,
    };
}

impl Decider {
    pub fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        settings: Settings,
        watcher: Rc<dyn CommitWatcher>,
    ) -> Self {
        let writer = platform::random() as u32;
        Self {
            life: life.clone(),
            session: session.clone(),
            settings,
            watcher,
            admission: RefCell::default(),
            is_trusted: Cell::default(),
            cache: RefCell::default(),
            last_stamp: Cell::new(Stamp { writer, cohort: 0 }),
        }
    }

    pub fn next_stamp(&self) -> Stamp {
        self.last_stamp.update(|last| Stamp {
            cohort: last.cohort.wrapping_add(1),
            ..last
        });
        self.last_stamp.get()
    }

    /// Drops what this handle remembers of the store, after a hint that something else has changed it.
    pub fn distrust(&self) {
        self.is_trusted.set(false);
        self.cache.take();
    }

    /// The first round of reads: the head, and whatever the rules are expected to need beside it.
    pub async fn prefetch(
        &self,
        transaction: &Transaction,
        rules: &[Rule],
    ) -> Result<Cohort, Error> {
        let mut cohort = Cohort::new(self.cache.borrow().clone());
        let wants = || {
            let wants = forecast(&self.cache.borrow(), rules, &self.env(0));
            self.wake_claimers(&wants.notices);
            wants
        };
        transaction
            .prefetch(header::key(), &wants, &mut cohort)
            .await?;
        Ok(cohort)
    }

    /// Runs the rules, and returns their results and the plan of writes. If time runs out, only the
    /// first calls have results. The transaction is still active on return.
    pub async fn decide(
        &self,
        transaction: &Transaction,
        chunks: &[Chunk],
        mut cohort: Cohort,
        conditions: Conditions,
    ) -> Result<(Results, Plan), Error> {
        let (rules, env) = (rules_of(chunks), self.env(platform::random()));
        if conditions.may_write {
            cohort.run_first(&env, |view| self.watcher.before_writes(view));
        }
        let mut asker = Asker::new(transaction);
        loop {
            let wants = cohort.advance(&rules, self.admission.borrow().as_ref(), &env)?;
            let Some(mut wants) = wants else { break };
            let is_out_of_time = || time::steady_ms() >= conditions.asking_deadline_ms;
            match wants.question.take() {
                None => {
                    asker.resume().await?;
                    transaction.fetch(wants, &mut cohort).await?;
                }
                Some(_) if cohort.may_stop() && is_out_of_time() => break,
                Some(question) => cohort.answer(asker.answer(question).await?),
            }
        }
        asker.resume().await?;
        self.is_trusted.set(true);
        // Drop this reference to the cache, so that the cohort has the only one and can change the cache
        // without copying it.
        self.cache.take();
        let (results, plan, cache) = cohort.finish(self.storing(conditions.stamp));
        self.cache.replace(cache);
        show_simulator(transaction, chunks, &results, &plan, &env);
        Ok((results, plan))
    }

    /// Runs rules that read nothing, and returns their plan of writes.
    pub fn decide_blindly(&self, transaction: &Transaction, chunks: &[Chunk]) -> Plan {
        let (mut cohort, env) = (Cohort::default(), self.env(0));
        let wants = cohort.advance(&rules_of(chunks), None, &env);
        debug_assert!(matches!(wants, Ok(None)), "a blind write must read nothing");
        let (results, plan, _) = cohort.finish(self.storing(None));
        show_simulator(transaction, chunks, &results, &plan, &env);
        plan
    }

    /// Wakes this handle's workers if the rehearsal added a job. The cohort is fixed only after the
    /// first round of reads, so their claims still join it, and a job is added and claimed in one
    /// commit.
    fn wake_claimers(&self, expected: &[Notice]) {
        for notice in expected {
            if let Notice::Claimable { .. } = notice {
                self.life.events.deliver(notice);
            }
        }
    }

    fn storing(&self, stamp: Option<Stamp>) -> Storing {
        Storing {
            stamp,
            new_version: platform::random(),
            head_bytes: self.settings.head_bytes,
        }
    }

    fn env(&self, seed: u64) -> Env<'static> {
        Env {
            now_ms: time::now_ms(),
            seed,
            trusts_clock: self.settings.trusts_clock,
            app_version: self.settings.app_version,
            session: self.session.id(),
            locale: &HostLocale,
        }
    }
}

pub(super) fn rules_of(chunks: &[Chunk]) -> Vec<Rule> {
    chunks.iter().map(|chunk| chunk.rule.clone()).collect()
}

fn show_simulator(
    transaction: &Transaction,
    chunks: &[Chunk],
    results: &Results,
    plan: &Plan,
    env: &Env,
) {
    let observers = chunks.iter().map(|chunk| &chunk.observer);
    transaction.observe(observers.zip(results), plan, env);
}
