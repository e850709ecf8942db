//! Group commit: one transaction in flight, while the calls made meanwhile gather for the next.

use std::cell::Cell;
use std::rc::Rc;

use super::backlog::Backlog;
use super::ballast::Ballast;
use super::call::{self, Access, AnyCall, Call, Pending, Sharing, chunks_at};
use super::compactor::Compactor;
use super::connector::Connector;
use super::decider::{Conditions, Decider, rules_of};
use super::outcome::{Outcome, StampSearch, reconnect_after};
use super::rerun;
use super::uncommitted::Uncommitted;
use crate::engine::limits::ASKING_MS;
use crate::engine::store::cohort::{Cohort, Reply, Results};
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::stamp::Evidence;
use crate::engine::{Code, Error};
use crate::platform::store::{Mode, Transaction};
use crate::platform::{Alarm, task, time};
use crate::runtime::life::stage::Life;
use crate::runtime::peers::news::News;
use crate::runtime::peers::session::Session;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Idle,
    Running,
    /// The transaction in flight has been lent to `db.transaction` or `destroy`.
    Lent,
}

pub(super) struct CommitLoop {
    pub life: Rc<Life>,
    pub session: Rc<Session>,
    pub news: Rc<News>,
    pub backlog: Rc<Backlog>,
    pub connector: Connector,
    pub decider: Decider,
    pub ballast: Ballast,
    pub compactor: Compactor,
    pub busy_timeout_ms: i64,
    pub state: Cell<State>,
    /// Rings when a lent transaction is given back, or when the handle ends.
    pub loan_alarm: Rc<Alarm>,
}

/// One try at committing a cohort: its calls, and what has come of them so far.
struct Attempt {
    transaction: Rc<Transaction>,
    mode: Mode,
    calls: Vec<AnyCall>,
    results: Results,
    uncommitted: Uncommitted,
}

impl CommitLoop {
    pub fn submit(self: &Rc<Self>, call: AnyCall) {
        if let Some(error) = self.life.ending() {
            return call.finish(Err(error));
        }
        if !self.is_running() {
            self.state.set(State::Running);
            task::spawn(self.clone().run());
        }
        self.backlog.push(call);
    }

    pub fn is_running(&self) -> bool {
        self.state.get() != State::Idle
    }

    pub fn check_store(self: &Rc<Self>) -> Pending<()> {
        let (call, pending) = Call::new("checking the store", Access::Read, |_| Ok(())).split();
        self.submit(call);
        pending
    }

    pub fn distrust(self: &Rc<Self>) {
        self.decider.distrust();
        self.check_store();
    }

    pub fn end_loan(&self) {
        if self.state.get() == State::Lent {
            self.state.set(State::Running);
            self.loan_alarm.ring();
        }
    }

    /// Brings memory up to date with a transaction that has committed.
    pub fn remember(self: &Rc<Self>, committed: &Uncommitted) {
        committed.flags.iter().for_each(|flag| flag.set(true));
        if let Some(version) = committed.ledger_version {
            self.decider.watcher.clone().after_ledger_change(version);
        }
        if committed.write_count > 0 {
            self.compactor.note_writes();
        }
        if let Some(call) = self.ballast.note_commit(committed) {
            self.submit(call);
        }
    }

    /// Asks for a compaction if a joined transaction failed on a full disk. Only the app can run that
    /// transaction again, and the compaction makes room for its next try.
    pub fn note_joined_failure(self: &Rc<Self>, error: &Error) {
        if error.code == Code::QuotaExceeded && self.compactor.request() {
            self.check_store();
        }
    }

    /// Finds out whether a transaction committed after all, when it failed with `error` after `commit()`
    /// had been called.
    pub async fn find_outcome(
        &self,
        evidence: Option<&Evidence>,
        reads: &[DeferredRead],
        error: Error,
    ) -> Outcome {
        let (Some(evidence), Code::Storage | Code::Aborted) = (evidence, error.code) else {
            return Outcome::RolledBack(error);
        };
        let search = StampSearch {
            connector: &self.connector,
            decider: &self.decider,
            timeout_ms: self.busy_timeout_ms,
            evidence,
            reads,
        };
        let outcome = search.outcome(error).await;
        if let Outcome::Unknown = outcome {
            // The cohort may have stored claims that no caller knows of, and so nobody would settle.
            // Starting a new session gives them back.
            self.session.renew();
        }
        outcome
    }

    async fn run(self: Rc<Self>) {
        let mut has_failed = false;
        while !self.backlog.is_empty() {
            self.compactor.run_if_due(&self.connector).await;
            match self.run_cohort().await {
                Ok(()) => has_failed = false,
                Err(_) if self.connector.was_interrupted() => {}
                Err(error) if error.code.is_final() => self.life.end(error),
                // The connection may have been lost, so try once more before failing the calls.
                Err(error) if !has_failed => {
                    has_failed = true;
                    reconnect_after(&self.connector, &self.decider, &error);
                }
                Err(error) => self.backlog.reject_all(&error),
            }
            self.connector.finish();
        }
        self.state.set(State::Idle);
        if self.life.ending().is_some() {
            self.connector.connection.disconnect();
        }
    }

    /// Runs the next cohort in a transaction. Returns an error only if the transaction failed before any
    /// call had left the backlog.
    async fn run_cohort(self: &Rc<Self>) -> Result<(), Error> {
        let mode = self.backlog.mode();
        let transaction = self.connector.begin(mode).await?;
        let cohort = self
            .decider
            .prefetch(&transaction, &self.backlog.rules(mode))
            .await?;
        // The transaction has the store to itself now, so its calls can no longer be BUSY.
        let mut attempt = Attempt {
            transaction,
            mode,
            calls: self.backlog.take_cohort(mode),
            results: Vec::new(),
            uncommitted: Uncommitted::default(),
        };
        if let Err(error) = self.decide_and_send(&mut attempt, cohort).await {
            self.after_rollback(attempt, error);
        } else if let Some(borrower) = attempt.calls.pop_if(|call| call.access == Access::Borrow) {
            self.lend(attempt.transaction, borrower).await;
        } else {
            self.commit_and_reply(attempt).await;
        }
        Ok(())
    }

    /// Decides the calls and sends their writes. A cohort is either several calls with one chunk each,
    /// or one call with many chunks. Calls that must wait for another transaction go back to the
    /// backlog.
    async fn decide_and_send(
        &self,
        attempt: &mut Attempt,
        mut cohort: Cohort,
    ) -> Result<(), Error> {
        let Attempt {
            transaction,
            calls,
            results,
            uncommitted,
            ..
        } = attempt;
        let Some(first) = calls.first() else {
            return Ok(());
        };
        let (chunk_count, is_chunked) = (first.chunks.len(), first.sharing == Sharing::Chunked);
        let conditions = Conditions {
            stamp: (first.access != Access::Delete).then(|| self.decider.next_stamp()),
            may_write: attempt.mode == Mode::Write,
            asking_deadline_ms: time::deadline_ms(ASKING_MS),
        };
        for index in 0..chunk_count {
            let chunks = chunks_at(calls, index);
            if index > 0 {
                uncommitted.confirm(transaction).await?;
                cohort = self
                    .decider
                    .prefetch(transaction, &rules_of(&chunks))
                    .await?;
            }
            let fetched = std::mem::take(&mut cohort);
            let (mut decided, plan) = self
                .decider
                .decide(transaction, &chunks, fetched, conditions)
                .await?;
            if let (true, Some(Err(error))) = (is_chunked, decided.first()) {
                return Err(error.clone());
            }
            if attempt.mode == Mode::Read && !plan.writes.is_empty() {
                let looks = calls
                    .iter_mut()
                    .filter(|call| call.access == Access::MostlyRead);
                looks.for_each(|call| call.access = Access::Upkeep);
                debug_assert!(
                    calls.iter().any(|call| call.access.writes()),
                    "a read must not write"
                );
                self.backlog.put_back(std::mem::take(calls));
                return Ok(());
            }
            self.backlog.put_back(calls.split_off(decided.len()));
            results.append(&mut decided);
            uncommitted.send(transaction, plan)?;
        }
        self.ballast.add(transaction, calls, uncommitted)
    }

    async fn lend(&self, transaction: Rc<Transaction>, borrower: AnyCall) {
        self.state.set(State::Lent);
        borrower.finish(Ok(Box::new(transaction)));
        while self.state.get() == State::Lent && self.life.ending().is_none() {
            self.loan_alarm.wait().await;
        }
    }

    /// Commits, and tells the callers and everyone else.
    async fn commit_and_reply(self: &Rc<Self>, mut attempt: Attempt) {
        let forthcoming = self
            .news
            .announce_ahead(std::mem::take(&mut attempt.uncommitted.notices));
        let outcome = self
            .commit(&attempt.transaction, &attempt.uncommitted)
            .await;
        let failure = match outcome {
            Outcome::Committed => {
                self.remember(&attempt.uncommitted);
                attempt.reply();
                None
            }
            Outcome::RolledBack(error) => {
                self.after_rollback(attempt, error.clone());
                Some(error)
            }
            Outcome::Unknown => {
                let doubt = Outcome::doubt();
                call::reject(attempt.calls, &doubt);
                Some(doubt)
            }
        };
        self.news.announce(forthcoming, failure.as_ref());
    }

    async fn commit(&self, transaction: &Transaction, uncommitted: &Uncommitted) -> Outcome {
        let Uncommitted {
            sent,
            reads,
            write_count,
            ..
        } = uncommitted;
        if *write_count <= 1 {
            transaction.commit();
        } else if let Err(error) = transaction.commit_whole(Some(sent)).await {
            return Outcome::RolledBack(sent.failure().unwrap_or(error));
        }
        if *write_count == 0 && reads.is_empty() {
            return Outcome::Committed;
        }
        if let Err(error) = transaction.ended().await {
            let error = sent.failure().unwrap_or(error);
            return self
                .find_outcome(uncommitted.evidence.as_ref(), reads, error)
                .await;
        }
        transaction.await_reads(sent, reads).await;
        self.read_again(&sent.supply(reads)).await;
        Outcome::Committed
    }

    /// Repeats, in a new transaction, deferred reads whose own transaction has ended. A record that
    /// cannot be read here either counts as damaged.
    async fn read_again(&self, reads: &[DeferredRead]) {
        while !reads.is_empty()
            && let Ok(transaction) = self.connector.begin(Mode::Read).await
        {
            let outcome = transaction.read_deferred(reads).await;
            transaction.commit();
            if outcome.is_ok() || !self.connector.was_interrupted() {
                return;
            }
        }
    }

    fn after_rollback(
        &self,
        Attempt {
            transaction,
            mut calls,
            ..
        }: Attempt,
        error: Error,
    ) {
        transaction.abort(error.clone());
        if error.code.is_final() {
            self.life.end(error.clone());
        }
        if let Some(ending) = self.life.ending() {
            return call::reject(calls, &ending);
        }
        if !self.connector.was_interrupted() && !rerun::prepare(&mut calls, &error) {
            if let ([only], Code::QuotaExceeded) = (&mut calls[..], error.code)
                && !std::mem::replace(&mut only.has_awaited_compaction, true)
                && self.compactor.request()
            {
                return self.backlog.put_back(calls);
            }
            return call::reject(calls, &error);
        }
        reconnect_after(&self.connector, &self.decider, &error);
        if error.code == Code::QuotaExceeded && calls.len() == 1 {
            calls.insert(0, self.ballast.spend());
        }
        self.backlog.put_back(calls);
    }
}

impl Attempt {
    fn reply(mut self) {
        if self
            .calls
            .first()
            .is_some_and(|call| call.sharing == Sharing::Chunked)
        {
            let replies: Vec<Reply> = self.results.into_iter().flatten().collect();
            self.results = vec![Ok(Box::new(replies))];
        }
        debug_assert_eq!(
            self.calls.len(),
            self.results.len(),
            "every call gets a reply"
        );
        for (call, result) in self.calls.into_iter().zip(self.results) {
            call.finish(result);
        }
    }
}
