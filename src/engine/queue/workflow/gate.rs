//! A *gate* holds the ids of the jobs in a queue that share one value: a parent's result, or a
//! schedule's payload. The gate is deleted when its last job leaves it.
//!
//! A parent's result is stored once however many children wait, and outlives the parent. The children
//! are told in chunks, by the same catching up that makes due jobs ready.

use crate::engine::queue::Parent;
use crate::engine::queue::state::job::{Card, JobState};
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::state::set::{Member, Set};
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::{Record, Ruling};

#[derive(Clone, Default)]
pub(crate) struct Gate {
    pub jobs: Set,
    /// The parent's state, once it is done or cancelled.
    pub ending: Option<JobState>,
    /// `None` in a schedule's gate.
    pub parent: Option<Parent>,
}

codec! { struct Gate { jobs, ending, parent } }
codec! { struct Parent { queue, id } }

impl Record for Gate {}

impl Queue<'_, '_> {
    pub fn want_gates(&mut self, numbers: &[i64]) {
        for &number in numbers {
            self.view.want(&self.job_key(kind::GATE, number));
        }
    }

    /// Adds a job to a gate or takes it out.
    pub fn toggle_gate(&mut self, number: i64, id: i64, present: bool) -> Ruling<()> {
        let key = self.job_key(kind::GATE, number);
        let mut gate = self.view.copy_or_default::<Gate>(&key)?;
        self.toggle_in(&mut gate.jobs, Member::unranked(id), present)?;
        if gate.jobs.count() > 0 {
            self.view.put(key, gate);
        } else {
            self.view.delete(key);
            self.view.delete(self.job_key(kind::GATE_VALUE, number));
        }
        Ok(())
    }

    /// The gates of a job's parents, and the gate of its payload if it has one.
    pub fn gates_joined(&mut self, id: i64, card: &Card) -> Ruling<Vec<i64>> {
        let mut numbers = self.parent_gates(id, card)?;
        numbers.extend(card.flow.payload_gate);
        Ok(numbers)
    }
}
