//! A rule's question to the app, answered while the transaction is kept open.

use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;

use crate::engine::store::view::Answer;
use crate::engine::{Code, Error, Opaque, Ruling, View};
use crate::platform::store::Transaction;
use crate::platform::task::{Awaited, Boxed, Returned};
use crate::platform::{Alarm, time};

struct Question {
    /// The name of the app's function, for error messages.
    name: &'static str,
    timeout_ms: i64,
    call: Box<dyn Fn() -> Returned>,
}

/// Calls the app from a rule, and gives the rule what `call` returned or threw, once that has settled.
/// The rule fails with TIMEOUT after `timeout_ms`.
///
/// `call` runs once in each transaction that decides the rule, and never in a rehearsal. So a rule
/// should ask as its last step, and should first request, with `want`, any record that it reads
/// afterwards.
pub fn ask(
    view: &mut View,
    name: &'static str,
    timeout_ms: i64,
    call: impl Fn() -> Returned + 'static,
) -> Ruling<Returned> {
    let call = Box::new(call);
    let answer = view.ask(Rc::new(Question {
        name,
        timeout_ms,
        call,
    }))?;
    Ok(answer.downcast_ref().cloned().ok_or_else(misdirected)?)
}

/// Puts a cohort's questions to the app. IndexedDB commits a transaction that has no pending request, so
/// the asker keeps a dummy request pending meanwhile. An answer is returned without waiting for that
/// request, because waiting would add a round trip to every answer.
pub(super) struct Asker<'a> {
    transaction: &'a Transaction,
    keepalive: Option<Boxed<'a, Result<(), Error>>>,
}

impl<'a> Asker<'a> {
    pub fn new(transaction: &'a Transaction) -> Self {
        Self {
            transaction,
            keepalive: None,
        }
    }

    /// Calls the app and waits for its answer. Fails if the transaction fails. The transaction may be
    /// inactive on return, so the caller must next await only another `answer`, or `resume`.
    pub async fn answer(&mut self, question: Opaque) -> Result<Answer, Error> {
        let Question {
            name,
            timeout_ms,
            call,
        } = question.downcast_ref().ok_or_else(misdirected)?;
        let (deadline_ms, settled) = (time::deadline_ms(*timeout_ms), Alarm::new());
        let awaited = Awaited::new(call(), settled.clone());
        loop {
            self.keep_alive_until(&settled).await?;
            if let Some(returned) = awaited.take() {
                return Ok(Ok(Rc::new(returned)));
            }
            if time::steady_ms() >= deadline_ms {
                let message = format!(
                    "{name} ran past {timeout_ms} ms, so the call wrote nothing. It must not await a call to the store."
                );
                return Ok(Err(Error::new(Code::Timeout, message)));
            }
        }
    }

    /// Waits for the dummy request, so that the caller can make requests again. A transaction accepts
    /// requests only while it is active, which here means in a request's callback.
    pub async fn resume(&mut self) -> Result<(), Error> {
        match self.keepalive.take() {
            Some(keepalive) => keepalive.await,
            None => Ok(()),
        }
    }

    /// Returns when the alarm rings or the request is answered, whichever comes first.
    async fn keep_alive_until(&mut self, alarm: &Alarm) -> Result<(), Error> {
        let transaction = self.transaction;
        let mut rung = pin!(alarm.wait());
        poll_fn(|context| {
            let keepalive = self
                .keepalive
                .get_or_insert_with(|| Box::pin(transaction.idle()));
            let answered = keepalive.as_mut().poll(context);
            if answered.is_pending() {
                return rung.as_mut().poll(context).map(Ok);
            }
            self.keepalive = None;
            answered
        })
        .await
    }
}

fn misdirected() -> Error {
    Error::new(
        Code::Corrupt,
        "A rule's question or its answer had the wrong type.",
    )
}
