//! Runs a cohort's rules on a transaction: it fetches what they miss and answers what they ask.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::asking;
use super::call::Chunk;
use crate::engine::store::cohort::{Cohort, Reply, Rule};
use crate::engine::store::forecast::Forecast;
use crate::engine::store::header::{self, Admission};
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::Plan;
use crate::engine::store::stamp::Stamp;
use crate::engine::{Env, Error};
use crate::platform::store::Transaction;
use crate::platform::zones::HostLocale;
use crate::platform::{self, time};
use crate::runtime::halt::mark_keeper::MarkKeeper;
use crate::runtime::life::stage::Life;
use crate::runtime::peers::session::Session;

pub(super) type Results = Vec<Result<Reply, Error>>;

pub(super) struct Decider {
    life: Rc<Life>,
    session: Rc<Session>,
    trusts_clock: bool,
    /// `None` until `open` has been admitted.
    pub admission: RefCell<Option<Admission>>,
    /// False from a hint that the store may be gone until its header has been read again.
    pub is_trusted: Cell<bool>,
    pub mark_keeper: Rc<MarkKeeper>,
    forecast: RefCell<Forecast>,
    last_stamp: Cell<Stamp>,
}

/// How a cohort is to be decided.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub stamp: Option<Stamp>,
    /// After this time on the steady clock, a call that would ask the app is left undecided, with
    /// those behind it. The first call is always decided.
    pub asking_deadline_ms: i64,
}

impl Terms {
    pub fn whole(stamp: Option<Stamp>) -> Self {
        let asking_deadline_ms = i64::MAX;
        Self {
            stamp,
            asking_deadline_ms,
        }
    }
}

impl Decider {
    pub fn new(life: &Rc<Life>, session: &Rc<Session>, trusts_clock: bool) -> Self {
        let writer = platform::random() as u32;
        Self {
            life: life.clone(),
            session: session.clone(),
            trusts_clock,
            admission: RefCell::default(),
            is_trusted: Cell::default(),
            mark_keeper: MarkKeeper::new(&session.database_name),
            forecast: RefCell::default(),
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

    /// The first round of reads.
    pub async fn prefetch(
        &self,
        transaction: &Transaction,
        rules: &[Rule],
    ) -> Result<Cohort, Error> {
        let wants = || {
            let wants = self.forecast.borrow().wants(rules, &self.env(0));
            self.wake_claimers(&wants.notices);
            wants
        };
        transaction.prefetch(header::key().clone(), &wants).await
    }

    /// Gives the results of the calls that it decided, which are the first ones. It returns while
    /// the transaction is active.
    pub async fn decide(
        &self,
        transaction: &Transaction,
        chunks: &[Chunk],
        mut cohort: Cohort,
        terms: Terms,
    ) -> Result<(Results, Plan), Error> {
        let (rules, env) = (rules_of(chunks), self.env(platform::random()));
        loop {
            let wants = cohort.advance(&rules, self.admission.borrow().as_ref(), &env)?;
            let is_out_of_time = || time::steady_ms() >= terms.asking_deadline_ms;
            let wants = wants.filter(|wants| {
                !(wants.question.is_some() && cohort.may_stop() && is_out_of_time())
            });
            let wants = wants.or_else(|| self.mark_keeper.review(&mut cohort, &env));
            let Some(mut wants) = wants else { break };
            match wants.question.take() {
                None => transaction.fetch(wants, &mut cohort).await?,
                Some(question) => cohort.answer(asking::answer(transaction, question).await?),
            }
        }
        self.is_trusted.set(true);
        self.forecast.borrow_mut().learn(&cohort);
        Ok(finish(transaction, chunks, cohort, terms.stamp, &env))
    }

    /// The plan of rules that read nothing.
    pub fn decide_blindly(&self, transaction: &Transaction, chunks: &[Chunk]) -> Plan {
        let (mut cohort, env) = (Cohort::default(), self.env(0));
        let wants = cohort.advance(&rules_of(chunks), None, &env);
        debug_assert!(matches!(wants, Ok(None)), "a blind write must read nothing");
        finish(transaction, chunks, cohort, None, &env).1
    }

    /// A worker of this handle that looks now joins the cohort, which is fixed only after the first
    /// round. So a free handler gets a job by the commit that adds it.
    fn wake_claimers(&self, expected: &[Notice]) {
        for notice in expected {
            if let Notice::Claimable { .. } = notice {
                self.life.events.deliver(notice);
            }
        }
    }

    fn env(&self, seed: u64) -> Env<'static> {
        Env {
            now_ms: time::now_ms(),
            seed,
            trusts_clock: self.trusts_clock,
            session: self.session.id(),
            locale: &HostLocale,
        }
    }
}

pub(super) fn rules_of(chunks: &[Chunk]) -> Vec<Rule> {
    chunks.iter().map(|chunk| chunk.rule.clone()).collect()
}

fn finish(
    transaction: &Transaction,
    chunks: &[Chunk],
    cohort: Cohort,
    stamp: Option<Stamp>,
    env: &Env,
) -> (Results, Plan) {
    let (results, plan) = cohort.finish(stamp);
    let observeres = chunks.iter().map(|chunk| &chunk.observer);
    transaction.observe(observeres.zip(&results), &plan, env);
    (results, plan)
}
