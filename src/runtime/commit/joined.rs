//! Calls that were given the `tx` option. Each transaction runs one cohort at a time, even if the calls
//! come from several handles, because two cohorts at once could read the same value of a counter.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use super::call::{self, AnyCall, OnEnd, chunks_at};
use super::commit_loop::CommitLoop;
use super::decider::{Conditions, rules_of};
use super::uncommitted::Uncommitted;
use crate::engine::limits::COHORT_CALLS;
use crate::engine::store::cohort::Results;
use crate::engine::store::stamp::Evidence;
use crate::engine::{Code, Error};
use crate::platform::store::{self, RawTransaction, Transaction};
use crate::platform::{tab_local, task};
use crate::runtime::peers::news::Forthcoming;

tab_local!(UNDER_WAY: RefCell<Vec<Rc<Joined>>>);

/// Who keeps the transaction open and commits it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    App,
    /// `db.transaction`, while its body runs.
    Body,
    /// `db.transaction`, whose body has returned.
    Finishing,
}

pub struct Joined {
    pub(super) transaction: Rc<Transaction>,
    pub(super) owner: Cell<Owner>,
    calls: RefCell<VecDeque<(Rc<CommitLoop>, AnyCall)>>,
    sent: RefCell<Vec<SentCohort>>,
    endings: RefCell<Vec<OnEnd>>,
}

/// A cohort whose writes have been sent, to be published if the transaction commits.
struct SentCohort {
    commit_loop: Rc<CommitLoop>,
    uncommitted: Uncommitted,
    forthcoming: Option<Forthcoming>,
}

impl Joined {
    pub(super) fn find_or_serve(
        raw: &RawTransaction,
        database_name: &str,
    ) -> Result<Rc<Self>, Error> {
        let database = store::database_of(raw);
        if database != database_name {
            return Err(Error::invalid(format!(
                "options.tx belongs to the database \"{database}\", which does not hold this store. \
                 Use db.transaction, or open Counterfoil inside that database with `connection`."
            )));
        }
        if store::has_rolled_back(raw) {
            return Err(rolled_back());
        }
        let is_same = |joined: &&Rc<Self>| joined.transaction.raw == *raw;
        if let Some(joined) = UNDER_WAY.with(|all| all.borrow().iter().find(is_same).cloned()) {
            return Ok(joined);
        }
        let joined = Self::register(Transaction::join(raw)?, Owner::App);
        let served = joined.clone();
        task::spawn(async move { served.publish(served.serve().await) });
        Ok(joined)
    }

    pub(super) fn register(transaction: Rc<Transaction>, owner: Owner) -> Rc<Self> {
        let joined = Rc::new(Self {
            transaction,
            owner: Cell::new(owner),
            calls: RefCell::default(),
            sent: RefCell::default(),
            endings: RefCell::default(),
        });
        UNDER_WAY.with(|all| all.borrow_mut().push(joined.clone()));
        joined
    }

    pub(super) fn submit(&self, commit_loop: &Rc<CommitLoop>, call: AnyCall) {
        match self.transaction.ending() {
            Some(Err(_)) => call.finish(Err(rolled_back())),
            None if !self.transaction.is_committing() => {
                self.calls
                    .borrow_mut()
                    .push_back((commit_loop.clone(), call));
                self.transaction.alarm.ring();
            }
            _ => call.finish(Err(store::finished())),
        }
    }

    /// Runs calls until the transaction ends, and returns whether it committed.
    pub(super) async fn serve(&self) -> Result<(), Error> {
        let transaction = &self.transaction;
        loop {
            if let Some(ending) = transaction.ending() {
                return ending;
            }
            if let Some((commit_loop, calls)) = self.next_cohort() {
                self.run_cohort(commit_loop, calls).await;
            } else if self.owner.get() == Owner::App || transaction.is_committing() {
                transaction.let_end();
                transaction.alarm.wait().await;
            } else if self.owner.get() == Owner::Finishing {
                self.announce_ahead();
                if transaction.commit_whole(None).await.is_err() {
                    return transaction.ended().await;
                }
            } else if transaction.idle().await.is_err() {
                // The dummy request failed, so the transaction is ending. When that request succeeds,
                // calls that were made from a timer run in its callback, where the transaction is
                // active.
                return transaction.ended().await;
            }
        }
    }

    /// Returns the stamp to look for in the head if it is unknown whether the transaction committed.
    /// Each cohort's stamp replaces the one before, so only the last can be found.
    pub(super) fn evidence(&self) -> Option<Evidence> {
        let sent = self.sent.borrow();
        sent.iter()
            .rev()
            .find_map(|cohort| cohort.uncommitted.evidence.clone())
    }

    /// Tells callers, caches and other sessions how the transaction ended. Nothing is published earlier,
    /// because a rollback would leave memory out of step with the store.
    pub(super) fn publish(&self, ending: Result<(), Error>) {
        UNDER_WAY.with(|all| {
            all.borrow_mut()
                .retain(|joined| !std::ptr::eq(&**joined, self))
        });
        let refusal = match ending {
            Ok(()) => store::finished(),
            Err(_) => {
                store::note_rollback(&self.transaction.raw);
                rolled_back()
            }
        };
        for (_, call) in self.calls.take() {
            call.finish(Err(refusal.clone()));
        }
        self.endings
            .take()
            .into_iter()
            .for_each(|on_end| on_end(ending.clone()));
        if ending.is_ok() {
            self.announce_ahead();
        }
        for SentCohort {
            commit_loop,
            uncommitted,
            forthcoming,
        } in self.sent.take()
        {
            match &ending {
                Ok(()) => commit_loop.remember(&uncommitted),
                Err(error) => commit_loop.note_joined_failure(error),
            }
            if let Some(forthcoming) = forthcoming {
                commit_loop
                    .news
                    .announce(forthcoming, ending.as_ref().err());
            }
        }
    }

    /// Announces the cohorts that have not been announced yet.
    fn announce_ahead(&self) {
        let mut sent = self.sent.take();
        for cohort in sent
            .iter_mut()
            .rev()
            .take_while(|cohort| cohort.forthcoming.is_none())
        {
            let notices = std::mem::take(&mut cohort.uncommitted.notices);
            cohort.forthcoming = Some(cohort.commit_loop.news.announce_ahead(notices));
        }
        self.sent.replace(sent);
    }

    fn next_cohort(&self) -> Option<(Rc<CommitLoop>, Vec<AnyCall>)> {
        let mut calls = self.calls.borrow_mut();
        let commit_loop = calls.front()?.0.clone();
        let mut cohort = Vec::new();
        while cohort.len() < COHORT_CALLS
            && calls
                .front()
                .is_some_and(|(other, _)| Rc::ptr_eq(other, &commit_loop))
            && let Some((_, call)) = calls.pop_front()
        {
            cohort.push(call);
        }
        Some((commit_loop, cohort))
    }

    async fn run_cohort(&self, commit_loop: Rc<CommitLoop>, calls: Vec<AnyCall>) {
        let results = match self.send(&commit_loop, &calls).await {
            Ok(results) => results,
            Err(error) if error.code == Code::Timeout => {
                return call::reject(calls, &rolled_back());
            }
            Err(error) => {
                if error.code.is_final() {
                    commit_loop.distrust();
                }
                return call::reject(calls, &error);
            }
        };
        if self.owner.get() == Owner::App {
            // Announce before replying, because the app may commit and leave the page as soon as it has
            // its reply.
            self.announce_ahead();
        }
        for (mut call, result) in calls.into_iter().zip(results) {
            if result.is_ok() {
                self.endings.borrow_mut().extend(call.on_end.take());
            }
            call.finish(result);
        }
    }

    async fn send(
        &self,
        commit_loop: &Rc<CommitLoop>,
        calls: &[AnyCall],
    ) -> Result<Results, Error> {
        let (transaction, decider, chunks) =
            (&self.transaction, &commit_loop.decider, chunks_at(calls, 0));
        let cohort = decider.prefetch(transaction, &rules_of(&chunks)).await?;
        let stamp = (self.owner.get() != Owner::App).then(|| decider.next_stamp());
        let conditions = Conditions {
            stamp,
            may_write: true,
            asking_deadline_ms: i64::MAX,
        };
        let (results, plan) = decider
            .decide(transaction, &chunks, cohort, conditions)
            .await?;
        let mut uncommitted = Uncommitted::default();
        uncommitted.send(transaction, plan)?;
        if !self
            .sent
            .borrow()
            .iter()
            .any(|cohort| cohort.uncommitted.has_ballast)
        {
            commit_loop
                .ballast
                .add(transaction, calls, &mut uncommitted)?;
        }
        uncommitted.confirm(transaction).await?;
        // Drop the finished requests, because a restore makes millions of them in one transaction.
        uncommitted.sent = Default::default();
        self.sent.borrow_mut().push(SentCohort {
            commit_loop: commit_loop.clone(),
            uncommitted,
            forthcoming: None,
        });
        Ok(results)
    }
}

fn rolled_back() -> Error {
    Error::new(
        Code::Aborted,
        "The transaction has rolled back, so this call wrote nothing.",
    )
}
