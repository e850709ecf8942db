//! `db.transaction`: a transaction that stays open while its body runs.

use std::rc::Rc;

use super::Committer;
use super::commit_loop::CommitLoop;
use super::joined::{Joined, Owner};
use crate::engine::{Code, Error};
use crate::platform::store::{RawTransaction, Transaction};
use crate::platform::task::{self, Awaited, Returned};
use crate::platform::{Alarm, time};
use crate::runtime::life::mailbox::Mailbox;

/// Gives what the body returned, or what it or the transaction failed with.
pub async fn transaction(
    committer: &Committer,
    body: &dyn Fn(&RawTransaction) -> Returned,
    timeout_ms: i64,
) -> Returned {
    let (commit_loop, transaction) = (
        &committer.commit_loop,
        committer.borrow_transaction("transaction").await?,
    );
    let joined = Joined::register(transaction.clone(), Owner::Body);
    let (alarm, returned) = (Alarm::new(), Mailbox::new(Alarm::new()));
    let supervisor = Supervisor {
        commit_loop: commit_loop.clone(),
        joined: joined.clone(),
        body: Awaited::new(body(&transaction.raw), alarm.clone()),
        alarm: alarm.clone(),
        returned: returned.clone(),
    };
    task::spawn(supervisor.run(timeout_ms));

    let mut ending = joined.serve().await;
    alarm.ring();
    if let (Err(error), true) = (&ending, transaction.is_committing()) {
        ending = match joined.evidence() {
            // Only Counterfoil's calls leave a stamp. Without one, there is no way to tell whether the
            // app's own writes were committed.
            None if error.code == Code::Storage => Err(error.in_doubt()),
            evidence => commit_loop
                .find_outcome(evidence.as_ref(), &[], error.clone())
                .await
                .into_result(),
        };
    }
    joined.publish(ending.clone());
    commit_loop.end_loan();
    match (returned.take(), ending) {
        (Some(Err(thrown)), _) => Err(thrown),
        (_, Err(error)) => Err(error.into()),
        (Some(Ok(value)), Ok(())) => Ok(value),
        (None, Ok(())) => {
            Err(Error::invalid("The body committed `tx` itself. Return from it instead.").into())
        }
    }
}

/// Ends the transaction when its body does, or when its time is up.
struct Supervisor {
    commit_loop: Rc<CommitLoop>,
    joined: Rc<Joined>,
    body: Awaited,
    /// Rings when the body settles and when the transaction ends.
    alarm: Rc<Alarm>,
    returned: Rc<Mailbox<Returned>>,
}

impl Supervisor {
    async fn run(self, timeout_ms: i64) {
        let transaction: &Transaction = &self.joined.transaction;
        let deadline_ms = time::deadline_ms(timeout_ms);
        while transaction.ending().is_none() {
            if let Some(outcome) = self.body.take() {
                match outcome {
                    Ok(_) => self.joined.owner.set(Owner::Finishing),
                    Err(_) => {
                        _ = transaction
                            .abort(Error::new(Code::Aborted, "The transaction's body threw."))
                    }
                }
                self.returned.put(outcome);
            } else if time::steady_ms() < deadline_ms {
                self.alarm.wait_until(deadline_ms).await;
            } else {
                transaction.abort(self.timeout(timeout_ms));
                return;
            }
        }
    }

    fn timeout(&self, timeout_ms: i64) -> Error {
        let mut message = format!("The transaction ran past {timeout_ms} ms and rolled back.");
        let waiting = self.commit_loop.backlog.names();
        if !waiting.is_empty() {
            message += &format!(
                " Waiting for it, with no `tx`: {}. Pass `tx` to any that the body awaits, or move it out if it takes none.",
                waiting.join(", ")
            );
        }
        Error::new(Code::Timeout, message)
    }
}
