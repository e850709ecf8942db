//! `db.transaction`: a transaction that stays open while its body runs.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;
use wasm_bindgen::JsValue;

use super::call::Request;
use super::commit::Provisional;
use super::{Access, Call, Db, Joined};
use crate::engine::{Code, Error};
use crate::host::task::{self, Returned};
use crate::host::{Alarm, time};
use crate::store::Transaction;

impl Db {
    /// Gives what the body returned, or what it or the transaction failed with.
    pub async fn transaction(self: &Rc<Self>, body: Function, timeout_ms: i64) -> Returned {
        let transaction = self.borrow_transaction("transaction").await?;
        let joined = Joined::register(transaction.clone(), true);
        let returned = Rc::new(RefCell::new(None));
        let (running, slot) = (joined.clone(), returned.clone());
        let promise = body.call1(&JsValue::UNDEFINED, &transaction.raw);
        task::spawn(async move {
            let outcome = task::settled(promise).await;
            if running.transaction.ending().is_some() {
                return;
            }
            running.may_commit.set(outcome.is_ok());
            if outcome.is_err() {
                running
                    .transaction
                    .abort(Error::new(Code::Aborted, "The transaction's body threw."));
            }
            slot.replace(Some(outcome));
        });
        let alarm = Alarm::new();
        task::spawn(
            self.clone()
                .time_out(transaction, alarm.clone(), timeout_ms),
        );

        let mut ending = joined.serve().await;
        alarm.ring();
        if let Err(error) = &ending
            && joined.transaction.is_committing()
        {
            ending = self.check_transaction_landed(&joined, error.clone()).await;
        }
        joined.publish(ending.clone());
        self.give_back_transaction();
        match (returned.take(), ending) {
            (Some(Err(thrown)), _) => Err(thrown),
            (_, Err(error)) => Err(error.into()),
            (Some(Ok(value)), Ok(())) => Ok(value),
            (None, Ok(())) => Err(Error::invalid(
                "The body committed `tx` itself. Return from it instead.",
            )
            .into()),
        }
    }

    /// Takes a turn in the backlog like any call. Other calls wait until it is given back.
    pub(super) async fn borrow_transaction(
        self: &Rc<Self>,
        name: &'static str,
    ) -> Result<Rc<Transaction>, Error> {
        let header_only = crate::engine::batch::rule(|_| Ok(()));
        self.run(Call::from_rule(name, Access::Hold, header_only), None)
            .await
    }

    /// The pump's side of `borrow_transaction`.
    pub(super) async fn lend(&self, transaction: Rc<Transaction>, call: Request) {
        self.is_lent.set(true);
        call.finish(Ok(Box::new(transaction)));
        while self.is_lent.get() && self.end.get().is_none() {
            self.lent_alarm.wait().await;
        }
    }

    fn give_back_transaction(&self) {
        self.is_lent.set(false);
        self.lent_alarm.ring();
    }

    async fn check_transaction_landed(
        self: &Rc<Self>,
        joined: &Joined,
        error: Error,
    ) -> Result<(), Error> {
        // A later batch's stamp replaces an earlier one's, so only the last is evidence.
        let evidence = joined
            .sent
            .borrow()
            .iter()
            .rev()
            .find_map(|(_, sent)| sent.evidence.clone());
        self.check_landed(
            &Provisional {
                evidence,
                ..Provisional::default()
            },
            error,
        )
        .await
    }

    async fn time_out(
        self: Rc<Self>,
        transaction: Rc<Transaction>,
        alarm: Rc<Alarm>,
        timeout_ms: i64,
    ) {
        let deadline_ms = time::deadline_ms(timeout_ms);
        while transaction.ending().is_none() && time::steady_ms() < deadline_ms {
            alarm.wait_until(deadline_ms).await;
        }
        let mut waiting: Vec<&str> = Vec::new();
        for call in &self.backlog.borrow().calls {
            if !waiting.contains(&call.name) {
                waiting.push(call.name);
            }
        }
        let mut message = format!("The transaction ran past {timeout_ms} ms and rolled back.");
        if !waiting.is_empty() {
            message += &format!(
                " Waiting for it, with no `tx`: {}. Pass `tx` to any that the body awaits.",
                waiting.join(", ")
            );
        }
        transaction.abort(Error::new(Code::Timeout, message));
    }
}
