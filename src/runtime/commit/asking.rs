//! A rule's question to the app, answered while the transaction is kept open.

use std::rc::Rc;

use crate::engine::store::view::Answer;
use crate::engine::{Code, Error, Opaque, Ruling, View};
use crate::platform::store::Transaction;
use crate::platform::task::{Awaited, Returned};
use crate::platform::{Alarm, time};

struct Question {
    /// Names the app's function, for a message.
    name: &'static str,
    timeout_ms: i64,
    call: Box<dyn Fn() -> Returned>,
}

/// Gives a rule what `call` returned or threw, once that has settled. The rule fails with TIMEOUT after `timeout_ms`.
///
/// `call` runs once in each transaction that decides the rule, and never in a rehearsal. So ask
/// last, and `want` beforehand whatever is read afterwards.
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

/// Fails if the transaction does. Otherwise it returns while the transaction is active.
pub(super) async fn answer(transaction: &Transaction, question: Opaque) -> Result<Answer, Error> {
    let Question {
        name,
        timeout_ms,
        call,
    } = question.downcast_ref().ok_or_else(misdirected)?;
    let deadline_ms = time::deadline_ms(*timeout_ms);
    let awaited = Awaited::new(call(), Alarm::new());
    loop {
        // A transaction with no request would commit, and only a request's callback may use it.
        transaction.idle().await?;
        if let Some(returned) = awaited.take() {
            return Ok(Ok(Rc::new(returned)));
        }
        if time::steady_ms() >= deadline_ms {
            return Ok(Err(Error::new(
                Code::Timeout,
                format!(
                    "{name} ran past {timeout_ms} ms, so the call wrote nothing. It must not await a call to the store."
                ),
            )));
        }
    }
}

fn misdirected() -> Error {
    Error::new(
        Code::Corrupt,
        "A rule's question or its answer had the wrong type.",
    )
}
