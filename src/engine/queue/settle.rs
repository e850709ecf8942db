//! Ending a claim.

use super::Spec;
use super::state::job::{Card, Due, Failure, JobState};
use super::state::root::Queue;
use crate::engine::store::kind;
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
    /// A failure that is no fault of the job's, and so never makes it dead.
    Hindered {
        failure: Failure,
        details: Option<Opaque>,
        by: Hindrance,
    },
    /// Makes the job dead, with an error that the runtime reports itself.
    GiveUp(Failure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hindrance {
    /// The job is tried again after `delay_ms` or its backoff.
    Outage { delay_ms: Option<i64> },
    /// The queue pauses until a probe gets through. The job counts no failure.
    SignedOut,
    /// The queue pauses for this long, and the job then waits out its backoff too.
    RateLimit { for_ms: i64 },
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
    let outcome = &queue.storable(id, &card, outcome)?;
    queue.leave(id, &card)?;
    queue.pass_turns_of(id);
    let ending = match outcome {
        Settlement::Complete { result } => {
            card.has_result = result.is_some();
            if card.has_result {
                queue.put_value(queue.job_key(kind::RESULT, id), result.clone());
            }
            queue.note_success(ticket.token);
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
            let is_dead = !retry || card.failures >= queue.root.options.max_attempts;
            if is_dead {
                card.due = Due::Now;
                queue.report_death(id, failure);
            } else {
                queue.put_off(ticket, &mut card, *delay_ms);
            }
            is_dead.then_some(JobState::Dead)
        }
        Settlement::Hindered {
            failure,
            details,
            by,
        } => {
            queue.record_failure(id, &mut card, failure.clone(), details.clone());
            queue.hinder(ticket, &mut card, *by);
            None
        }
        Settlement::GiveUp(failure) => {
            (card.failures, card.due) = (card.failures + 1, Due::Now);
            queue.record_failure(id, &mut card, failure.clone(), None);
            Some(JobState::Dead)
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

impl Queue<'_, '_> {
    fn hinder(&mut self, ticket: Ticket, card: &mut Card, hindrance: Hindrance) {
        card.failures += i64::from(hindrance != Hindrance::SignedOut);
        match hindrance {
            Hindrance::Outage { delay_ms } => self.put_off(ticket, card, delay_ms),
            Hindrance::SignedOut => {
                card.due = Due::Now;
                self.note_signed_out(ticket.token);
            }
            Hindrance::RateLimit { for_ms } => {
                let backoff_ms = self.backoff_ms(ticket, card);
                card.due = self.due_after(for_ms.saturating_add(backoff_ms));
                self.note_rate_limit(ticket.id, for_ms);
            }
        }
    }

    /// Delays a failed job by `delay_ms`, or by its backoff if none is given.
    fn put_off(&mut self, ticket: Ticket, card: &mut Card, delay_ms: Option<i64>) {
        let wait_ms = delay_ms.unwrap_or_else(|| self.backoff_ms(ticket, card));
        card.due = self.due_after(wait_ms);
        if delay_ms.is_none() {
            card.note_backoff();
        }
    }

    fn backoff_ms(&mut self, ticket: Ticket, card: &Card) -> i64 {
        let own_ms = self
            .root
            .options
            .backoff_ms(card.failures, self.view.random());
        self.shared_backoff_ms(ticket.token, own_ms)
    }
}
