//! Ending a claim. The token fences out a holder whose claim was taken away.

use std::rc::Rc;

use super::Spec;
use super::job::{Failure, JobState};
use super::root::Queue;
use crate::engine::key::kind;
use crate::engine::{Code, Error, Opaque, Step, Tx};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub id: i64,
    pub token: i64,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Complete {
        result: Option<Opaque>,
    },
    Fail {
        failure: Failure,
        retry: bool,
        delay_ms: Option<i64>,
    },
    Release {
        delay_ms: i64,
    },
}

impl Outcome {
    pub const RELEASE: Self = Self::Release { delay_ms: 0 };
}

impl Ticket {
    pub fn lost(self, why: &str) -> Error {
        Error::new(
            Code::ClaimLost,
            format!("The claim on job {} is no longer held: {why}.", self.id),
        )
    }
}

pub fn settle(tx: &mut Tx, spec: &Spec, ticket: Ticket, outcome: &Outcome) -> Step<()> {
    let mut queue = Queue::load(tx, spec)?;
    let id = ticket.id;
    if queue
        .root
        .holder(id)
        .is_none_or(|holder| holder.token != ticket.token)
    {
        return Err(ticket
            .lost("it was settled, cancelled, timed out or taken over")
            .into());
    }
    let mut row = queue.row(id)?;
    queue.leave(id, &row)?;
    let ending = match outcome {
        Outcome::Complete { result } => {
            row.has_result = result.is_some();
            if row.has_result {
                queue
                    .tx
                    .replace(queue.job_key(kind::RESULT, id), Rc::new(()), result.clone());
            }
            Some(JobState::Done)
        }
        Outcome::Fail {
            failure,
            retry,
            delay_ms,
        } => {
            row.failures += 1;
            queue.record_failure(id, &mut row, failure.clone());
            let options = queue.root.options;
            let is_dead = !retry || row.failures >= options.max_attempts;
            let backoff_ms = options.backoff_ms(row.failures, queue.tx.random());
            row.due = queue.due_after(if is_dead {
                0
            } else {
                delay_ms.unwrap_or(backoff_ms)
            });
            if delay_ms.is_none() {
                row.note_backoff();
            }
            is_dead.then_some(JobState::Dead)
        }
        Outcome::Release { delay_ms } => {
            row.due = queue.due_after(*delay_ms);
            None
        }
    };
    queue.place(id, row, ending)?;
    queue.save(())
}
