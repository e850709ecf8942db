//! Ending a claim.

use super::Spec;
use super::state::job::{Failure, JobState};
use super::state::root::Queue;
use crate::engine::store::key::kind;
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
        details: Option<Opaque>,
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
    let (id, mut card) = (ticket.id, queue.held_card(ticket)?);
    queue.leave(id, &card)?;
    queue.pass_turns_of(id);
    let ending = match outcome {
        Settlement::Complete { result } => {
            card.has_result = result.is_some();
            if card.has_result {
                queue.put_value(queue.job_key(kind::RESULT, id), result.clone());
            }
            Some(JobState::Done)
        }
        Settlement::Fail {
            failure,
            details,
            retry,
            delay_ms,
        } => {
            card.failures += 1;
            queue.record_failure(id, &mut card, failure.clone(), details.clone());
            let options = queue.root.options;
            let is_dead = !retry || card.failures >= options.max_attempts;
            let backoff_ms = options.backoff_ms(card.failures, queue.view.random());
            let wait_ms = match delay_ms {
                _ if is_dead => 0,
                Some(delay_ms) => *delay_ms,
                None => queue.shared_backoff_ms(ticket.token, backoff_ms),
            };
            card.due = queue.due_after(wait_ms);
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
    let gates = card.flow.gates.clone();
    queue.place(id, card, ending)?;
    if let Settlement::Complete { result } = outcome {
        queue.tell_gates(&gates, ending, result)?;
    }
    queue.save(())
}
