//! Changing a job that has yet to finish.

use std::rc::Rc;

use super::state::job::{Card, JobState};
use super::state::payload::Payload;
use super::state::root::Queue;
use super::{Delay, Spec};
use crate::engine::store::kind;
use crate::engine::{Code, Error, Opaque, Ruling, View};

#[derive(Clone, Default)]
pub struct Changes {
    pub payload: Option<Opaque>,
    pub priority: Option<i64>,
    pub delay: Option<Delay>,
}

pub fn update(view: &mut View, spec: &Spec, id: i64, changes: &Changes) -> Ruling<bool> {
    let mut queue = Queue::load(view, spec)?;
    let Some(mut card) = queue.unfinished_card(id)? else {
        return queue.save(false);
    };
    if card.state == JobState::Running {
        return Err(queue.locked(id).into());
    }
    if changes.payload.is_some() {
        let key = queue.job_key(kind::PAYLOAD, id);
        if let Some(gate) = card.flow.payload_gate.take() {
            queue.toggle_gate(gate, id, false)?;
        } else if card.flow.carries_link
            || queue.document_pointer(id, &card)?.is_some()
            || queue.view.require::<Payload>(&key)?.document.is_some()
        {
            return Err(Error::new(
                Code::Conflict,
                format!("The payload of job {id} cannot change, as enqueue made it. Amend its document with enqueue, and cancel this job."),
            )
            .into());
        }
        queue
            .view
            .replace(key, Rc::new(Payload::default()), changes.payload.clone());
        queue.drop_progress_and_steps(id, &mut card);
        queue.renew_uid(&mut card)?;
    }
    queue.rearrange(id, card, changes.priority, changes.delay)?;
    queue.save(true)
}

impl Queue<'_, '_> {
    /// Gives a job that waits, or is dead, another priority or time.
    pub fn rearrange(
        &mut self,
        id: i64,
        mut card: Card,
        priority: Option<i64>,
        delay: Option<Delay>,
    ) -> Ruling<()> {
        self.leave(id, &card)?;
        card.priority = priority.unwrap_or(card.priority);
        card.due = delay.map_or(card.due, |delay| self.due_of(delay));
        let ending = Some(card.state).filter(|&state| state == JobState::Dead);
        self.place(id, card, ending)
    }
}
