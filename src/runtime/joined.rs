//! Calls that were given `tx`. They run one batch at a time for each transaction, across handles,
//! or two of them would read the same counter.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::WeakSet;
use web_sys::IdbTransaction;

use super::Db;
use super::call::{OnEnd, Request};
use super::commit::{Provisional, Results};
use crate::engine::batch::Rule;
use crate::engine::limits::BATCH_CALLS;
use crate::engine::{Code, Error};
use crate::host::task;
use crate::store::Transaction;

thread_local! {
    static OPEN: RefCell<Vec<Rc<Joined>>> = const { RefCell::new(Vec::new()) };
    static ROLLED_BACK: WeakSet = WeakSet::new();
}

pub struct Joined {
    pub(super) transaction: Rc<Transaction>,
    calls: RefCell<VecDeque<(Rc<Db>, Request)>>,
    /// What each batch has sent, to be published if the transaction commits.
    pub(super) sent: RefCell<Vec<(Rc<Db>, Provisional)>>,
    endings: RefCell<Vec<OnEnd>>,
    /// Whether it is one of `db.transaction`, which we keep open and commit.
    is_ours: bool,
    pub(super) may_commit: Cell<bool>,
}

impl Db {
    pub fn join(&self, raw: &IdbTransaction) -> Result<Rc<Joined>, Error> {
        let database = raw.db().name();
        if database != self.database_name {
            return Err(Error::invalid(format!(
                "options.tx belongs to the database \"{database}\", which does not hold this store. \
                 Use db.transaction, or open Counterfoil inside that database with `connection`."
            )));
        }
        if ROLLED_BACK.with(|rolled_back| rolled_back.has(raw)) {
            return Err(rolled_back());
        }
        let known = OPEN.with_borrow(|open| {
            open.iter()
                .find(|joined| joined.transaction.raw == *raw)
                .cloned()
        });
        if let Some(joined) = known {
            return Ok(joined);
        }
        let joined = Joined::register(Transaction::join(raw)?, false);
        let served = joined.clone();
        task::spawn(async move {
            let ending = served.serve().await;
            served.publish(ending);
        });
        Ok(joined)
    }
}

impl Joined {
    pub(super) fn register(transaction: Rc<Transaction>, is_ours: bool) -> Rc<Self> {
        let (calls, sent, endings, may_commit) = Default::default();
        let joined = Rc::new(Self {
            transaction,
            calls,
            sent,
            endings,
            is_ours,
            may_commit,
        });
        OPEN.with_borrow_mut(|open| open.push(joined.clone()));
        joined
    }

    pub(super) fn submit(&self, db: &Rc<Db>, request: Request) {
        match self.transaction.ending() {
            Some(Err(_)) => request.finish(Err(rolled_back())),
            None if !self.transaction.is_committing() => {
                self.calls.borrow_mut().push_back((db.clone(), request));
                self.transaction.alarm.ring();
            }
            _ => request.finish(Err(Transaction::finished())),
        }
    }

    /// Runs calls until the transaction ends, and gives how it did.
    pub(super) async fn serve(&self) -> Result<(), Error> {
        let transaction = &self.transaction;
        loop {
            if let Some(ending) = transaction.ending() {
                return ending;
            }
            if let Some((db, calls)) = self.next_batch() {
                self.run_batch(db, calls).await;
            } else if !self.is_ours || transaction.is_committing() {
                transaction.let_end();
                transaction.alarm.wait().await;
            } else if self.may_commit.get() {
                if transaction.commit_whole(None).await.is_err() {
                    return transaction.ended().await;
                }
            } else if transaction.idle().await.is_err() {
                // Calls made after a timer run from this request's callback, when requests are allowed.
                return transaction.ended().await;
            }
        }
    }

    /// Memory must not outlive a rollback, so nothing is published before this.
    pub(super) fn publish(&self, ending: Result<(), Error>) {
        OPEN.with_borrow_mut(|open| open.retain(|joined| !std::ptr::eq(&**joined, self)));
        let refusal = if ending.is_ok() {
            Transaction::finished()
        } else {
            rolled_back()
        };
        self.calls
            .take()
            .into_iter()
            .for_each(|(_, call)| call.finish(Err(refusal.clone())));
        self.endings
            .take()
            .into_iter()
            .for_each(|on_end| on_end(ending.clone()));
        let sent = self.sent.take();
        if ending.is_err() {
            ROLLED_BACK.with(|rolled_back| rolled_back.add(&self.transaction.raw));
            return;
        }
        for (db, provisional) in sent {
            db.remember(&provisional);
            db.announce(provisional.notices);
        }
    }

    fn next_batch(&self) -> Option<(Rc<Db>, Vec<Request>)> {
        let mut calls = self.calls.borrow_mut();
        let db = calls.front()?.0.clone();
        let count = calls
            .iter()
            .take(BATCH_CALLS)
            .take_while(|(other, _)| Rc::ptr_eq(other, &db))
            .count();
        Some((db, calls.drain(..count).map(|(_, call)| call).collect()))
    }

    async fn run_batch(&self, db: Rc<Db>, calls: Vec<Request>) {
        let results = match self.send(&db, &calls).await {
            Ok(results) => results,
            Err(mut error) => {
                match error.code {
                    code if code.is_final() => db.distrust(),
                    Code::Timeout => error = rolled_back(),
                    _ => {}
                }
                return calls
                    .into_iter()
                    .for_each(|call| call.finish(Err(error.clone())));
            }
        };
        for (mut call, result) in calls.into_iter().zip(results) {
            if result.is_ok() {
                self.endings.borrow_mut().extend(call.on_end.take());
            }
            call.finish(result);
        }
    }

    async fn send(&self, db: &Rc<Db>, calls: &[Request]) -> Result<Results, Error> {
        let rules: &[Rule] = &calls
            .iter()
            .filter_map(|call| call.steps.first().cloned())
            .collect::<Vec<_>>();
        let transaction = &self.transaction;
        let batch = db.prefetch(transaction, rules).await?;
        let stamp = self.is_ours.then(|| db.next_stamp());
        let (results, plan) = db.decide(transaction, rules, batch, stamp).await?;
        let mut provisional = Provisional::default();
        provisional.send(transaction, plan)?;
        if !self.sent.borrow().iter().any(|(_, sent)| sent.has_ballast) {
            db.add_ballast(transaction, calls, &mut provisional)?;
        }
        provisional.confirm(transaction).await?;
        self.sent.borrow_mut().push((db.clone(), provisional));
        Ok(results)
    }
}

fn rolled_back() -> Error {
    Error::new(
        Code::Aborted,
        "The transaction has rolled back, so this call wrote nothing.",
    )
}
