//! Group commit: one transaction in flight, while the calls made meanwhile gather for the next.

use std::cell::Cell;
use std::rc::Rc;

use super::Db;
use super::ballast::Ballast;
use super::call::{Access, Request};
use crate::engine::batch::{Batch, Reply, Rule};
use crate::engine::notice::Notice;
use crate::engine::plan::{LateRead, Plan};
use crate::engine::stamp::{Evidence, Stamp};
use crate::engine::{Env, Error, header};
use crate::host::{self, time};
use crate::store::{Mode, Sent, Transaction};

pub(super) type Results = Vec<Result<Reply, Error>>;

/// What a transaction has been sent. None of it may be seen before the commit.
#[derive(Default)]
pub(super) struct Provisional {
    pub write_count: usize,
    pub has_ballast: bool,
    /// Nothing was sent, because a `MostlyRead` call would write in a read-only transaction.
    pub needs_write_lock: bool,
    pub reads: Vec<LateRead>,
    pub sent: Sent,
    pub evidence: Option<Evidence>,
    pub notices: Vec<Notice>,
    pub flags: Vec<Rc<Cell<bool>>>,
}

impl Db {
    pub(super) async fn pump(self: Rc<Self>) {
        let mut has_failed = false;
        while !self.backlog.borrow().calls.is_empty() {
            match self.commit_batch().await {
                Ok(()) => has_failed = false,
                Err(_) if self.is_interrupted.get() => {}
                Err(error) if error.code.is_final() => self.end(error),
                // A lost connection is worth one more try.
                Err(error) if !has_failed => {
                    has_failed = true;
                    self.reconnect_after(&error);
                }
                Err(error) => self.reject_backlog(&error),
            }
            self.in_flight.take();
            self.apply_early_revocations();
        }
        self.is_pumping.set(false);
        if self.end.get().is_some() {
            self.connection.disconnect();
        }
    }

    /// Never begins while the page is frozen, when the transaction would block every other tab.
    pub(super) async fn begin(&self, mode: Mode) -> Result<Rc<Transaction>, Error> {
        self.is_interrupted.set(false);
        loop {
            if let Some(error) = self.end.get() {
                return Err(error.clone());
            }
            if self.page.is_awake() {
                self.connection.connect().await?;
            }
            if self.page.is_awake() {
                let transaction = self.connection.begin(mode)?;
                self.in_flight.replace(Some(transaction.clone()));
                return Ok(transaction);
            }
            self.pump_alarm.wait().await;
        }
    }

    /// The first round of reads.
    pub(super) async fn prefetch(
        &self,
        transaction: &Transaction,
        rules: &[Rule],
    ) -> Result<Batch, Error> {
        let wants = || self.forecast.borrow().wants(rules, &self.env());
        transaction.prefetch(header::key(), &wants).await
    }

    pub(super) async fn decide(
        &self,
        transaction: &Transaction,
        rules: &[Rule],
        mut batch: Batch,
        stamp: Option<Stamp>,
    ) -> Result<(Results, Plan), Error> {
        let env = Env {
            seed: host::random(),
            ..self.env()
        };
        loop {
            let wants = batch.advance(rules, self.pass.borrow().as_ref(), &env)?;
            let Some(wants) = wants else { break };
            transaction.fetch(wants, &mut batch).await?;
        }
        self.is_trusted.set(true);
        self.forecast.borrow_mut().learn(&batch);
        Ok(batch.finish(stamp))
    }

    /// Brings memory up to date with a transaction that has committed.
    pub(super) fn remember(&self, provisional: &Provisional) {
        provisional.flags.iter().for_each(|flag| flag.set(true));
        if provisional.has_ballast {
            self.ballast.set(Ballast::Stored);
        }
    }

    pub(super) fn reject_backlog(&self, error: &Error) {
        let calls = std::mem::take(&mut self.backlog.borrow_mut().calls);
        calls
            .into_iter()
            .for_each(|call| call.finish(Err(error.clone())));
    }

    /// An error means that no call entered the transaction.
    async fn commit_batch(self: &Rc<Self>) -> Result<(), Error> {
        let mode = self.backlog.borrow().mode();
        let transaction = self.begin(mode).await?;
        let rules = self.backlog.borrow().rules(mode);
        let batch = self.prefetch(&transaction, &rules).await?;
        // The transaction has the store to itself now, so its calls can no longer be BUSY.
        let mut calls = self.backlog.borrow_mut().seal(mode, time::steady_ms());
        let mut provisional = Provisional::default();
        let mut results = Vec::new();
        let mut outcome = self
            .send_steps(
                &transaction,
                mode,
                &calls,
                batch,
                &mut provisional,
                &mut results,
            )
            .await;
        if provisional.needs_write_lock {
            transaction.commit();
            let looks = calls
                .iter_mut()
                .filter(|call| call.access == Access::MostlyRead);
            looks.for_each(|call| call.access = Access::Tidy);
            self.backlog.borrow_mut().put_back(calls);
            self.watch_for_busy();
            return Ok(());
        }

        if outcome.is_ok()
            && let Some(hold) = calls.pop_if(|call| call.access == Access::Hold)
        {
            self.lend(transaction, hold).await;
            return Ok(());
        }
        if outcome.is_ok() {
            outcome = self.commit(&transaction, &calls, &mut provisional).await;
        }
        if let Err(error) = outcome {
            transaction.abort(error.clone());
            self.rerun_or_reject(calls, error);
            return Ok(());
        }
        self.remember(&provisional);
        if calls.first().is_some_and(|call| call.has_many_replies) {
            results = vec![Ok(Box::new(
                results.into_iter().flatten().collect::<Vec<Reply>>(),
            ))];
        }
        calls
            .into_iter()
            .zip(results)
            .for_each(|(call, result)| call.finish(result));
        self.announce(provisional.notices);
        Ok(())
    }

    /// A batch is either the one step of each call, or the many steps of one.
    async fn send_steps(
        &self,
        transaction: &Transaction,
        mode: Mode,
        calls: &[Request],
        mut batch: Batch,
        provisional: &mut Provisional,
        results: &mut Results,
    ) -> Result<(), Error> {
        let Some(first) = calls.first() else {
            return Ok(());
        };
        let stamp = (!first.only_deletes).then(|| self.next_stamp());
        for step in 0..first.steps.len() {
            let rules: Vec<Rule> = calls
                .iter()
                .filter_map(|call| call.steps.get(step).cloned())
                .collect();
            if step > 0 {
                provisional.confirm(transaction).await?;
                batch = self.prefetch(transaction, &rules).await?;
            }
            let (mut decided, plan) = self
                .decide(transaction, &rules, std::mem::take(&mut batch), stamp)
                .await?;
            if let (true, Some(Err(error))) = (first.has_many_replies, decided.first()) {
                return Err(error.clone());
            }
            if mode == Mode::Read && !plan.writes.is_empty() {
                provisional.needs_write_lock = true;
                break;
            }
            results.append(&mut decided);
            provisional.send(transaction, plan)?;
        }
        Ok(())
    }

    async fn commit(
        self: &Rc<Self>,
        transaction: &Transaction,
        calls: &[Request],
        provisional: &mut Provisional,
    ) -> Result<(), Error> {
        self.add_ballast(transaction, calls, provisional)?;
        self.announce_ahead(&mut provisional.notices);
        if provisional.has_ballast || provisional.write_count > 1 {
            let sent = transaction.commit_whole(Some(&provisional.sent)).await;
            sent.map_err(|error| provisional.sent.failure().unwrap_or(error))?;
        } else {
            transaction.commit();
        }
        if provisional.write_count == 0 && provisional.reads.is_empty() {
            return Ok(());
        }
        if let Err(error) = transaction.ended().await {
            let error = provisional.sent.failure().unwrap_or(error);
            return self.check_landed(provisional, error).await;
        }
        transaction
            .await_reads(&provisional.sent, &provisional.reads)
            .await;
        let singly = provisional.sent.supply(&provisional.reads);
        self.read_again(&singly).await;
        Ok(())
    }

    /// Makes late reads whose own transaction has ended. What fails here too counts as damaged.
    async fn read_again(&self, reads: &[LateRead]) {
        while !reads.is_empty()
            && let Ok(transaction) = self.begin(Mode::Read).await
        {
            let outcome = transaction.read_late(reads).await;
            transaction.commit();
            if outcome.is_ok() || !self.is_interrupted.get() {
                return;
            }
        }
    }
}

impl Provisional {
    pub fn send(&mut self, transaction: &Transaction, plan: Plan) -> Result<(), Error> {
        self.sent = transaction.send(&plan.reads, &plan.writes)?;
        self.write_count += plan.writes.len();
        self.reads = plan.reads;
        self.evidence = self.evidence.take().or(plan.evidence);
        self.flags.extend(plan.flags);
        for notice in plan.notices {
            notice.add_to(&mut self.notices);
        }
        Ok(())
    }

    /// Waits for the last requests sent, without committing.
    pub async fn confirm(&mut self, transaction: &Transaction) -> Result<(), Error> {
        transaction.confirm(&self.sent).await?;
        let singly = self.sent.supply(&std::mem::take(&mut self.reads));
        transaction.read_late(&singly).await
    }
}
