//! Ending a claim. The token fences out a holder whose claim was taken away.

use std::rc::Rc;

use super::Spec;
use super::job::{Failure, JobState};
use super::root::Queue;
use crate::engine::key::kind;
use crate::engine::{Code, Error, Opaque, Ruling, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub id: i64,
    pub token: i64,
}

#[derive(Clone, Debug)]
pub enum Settlement {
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

impl Settlement {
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

pub fn settle(view: &mut View, spec: &Spec, ticket: Ticket, outcome: &Settlement) -> Ruling<()> {
    let mut queue = Queue::load(view, spec)?;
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
    let mut card = queue.card(id)?;
    queue.leave(id, &card)?;
    let ending = match outcome {
        Settlement::Complete { result } => {
            card.has_result = result.is_some();
            if card.has_result {
                queue
                    .view
                    .replace(queue.job_key(kind::RESULT, id), Rc::new(()), result.clone());
            }
            Some(JobState::Done)
        }
        Settlement::Fail {
            failure,
            retry,
            delay_ms,
        } => {
            card.failures += 1;
            queue.record_failure(id, &mut card, failure.clone());
            let options = queue.root.options;
            let is_dead = !retry || card.failures >= options.max_attempts;
            let backoff_ms = options.backoff_ms(card.failures, queue.view.random());
            card.due = queue.due_after(if is_dead {
                0
            } else {
                delay_ms.unwrap_or(backoff_ms)
            });
            if delay_ms.is_none() {
                card.note_backoff();
            }
            is_dead.then_some(JobState::Dead)
        }
        Settlement::Release { delay_ms } => {
            card.due = queue.due_after(*delay_ms);
            None
        }
    };
    queue.place(id, card, ending)?;
    queue.save(())
}
