//! Jobs that wait for others.
//!
//! The children that a parent has in one queue share a gate there, whose value is its result.
//!
//! A parent exists before its child, and a group runs in the order of adding. So every wait is for
//! an earlier job, and there can be no cycle.

use std::rc::Rc;

use super::gate::Gate;
use crate::engine::queue::Spec;
use crate::engine::queue::limits::{CHILDREN_AT_ONCE, WAITING_QUEUES, check_room};
use crate::engine::queue::state::job::{Card, Failure, JobState};
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::state::set::Member;
use crate::engine::store::key::kind;
use crate::engine::store::record::damaged;
use crate::engine::{Code, Error, Opaque, Ruling, Stop};

#[derive(Clone, Debug)]
pub struct Parent {
    pub queue: Rc<str>,
    pub id: i64,
}

impl Queue<'_, '_> {
    /// Makes a new job wait for `parents`. Gives `Dead` if one of them is cancelled.
    pub fn link(
        &mut self,
        id: i64,
        card: &mut Card,
        parents: &[Parent],
    ) -> Ruling<Option<JobState>> {
        let (mut numbers, mut is_orphan, mut has_missed) = (Vec::new(), false, false);
        for parent in parents {
            let joined = self.join_parent(id, parent);
            // Going on lets one round fetch what all the parents need.
            has_missed |= joined.as_ref().is_err_and(Stop::is_miss);
            if has_missed {
                continue;
            }
            let (number, ending) = joined?;
            numbers.push(number);
            if ending != Some(JobState::Done) {
                card.flow.awaited.push(number);
            }
            is_orphan |= ending == Some(JobState::Cancelled);
        }
        if has_missed {
            return Err(Stop::miss());
        }
        card.flow.parents = Some(numbers);
        Ok(is_orphan.then(|| self.orphan(id, card)))
    }

    /// Tells a job's children how it has ended. No `ending` means that a cancelled job was retried.
    pub fn tell_gates(
        &mut self,
        gates: &[(Rc<str>, i64)],
        ending: Option<JobState>,
        result: &Option<Opaque>,
    ) -> Ruling<()> {
        for &(ref name, number) in gates {
            self.in_queue(name, |queue| {
                let key = queue.job_key(kind::GATE, number);
                let Some(gate) = queue.view.get::<Gate>(&key)? else {
                    return Ok(());
                };
                let mut gate = Gate::clone(&gate);
                gate.ending = ending;
                queue.view.put(key, gate);
                if ending == Some(JobState::Done) {
                    queue.put_value(queue.job_key(kind::GATE_VALUE, number), result.clone());
                }
                queue.tell_children(number, 0)
            })?;
        }
        Ok(())
    }

    /// Tells the next of a gate's children how their parent ended. `catch_up` tells the rest.
    pub fn tell_children(&mut self, number: i64, after: i64) -> Ruling<()> {
        self.edit().flow.untold.retain(|untold| untold.0 != number);
        let gate = self.view.get::<Gate>(&self.job_key(kind::GATE, number))?;
        let Some(gate) = gate.filter(|gate| gate.ending.is_some()) else {
            return Ok(());
        };
        let after = Some(Member::unranked(after));
        let children = self.members_of(&gate.jobs, after, false, CHILDREN_AT_ONCE)?;
        if let Some(last) = children.get(CHILDREN_AT_ONCE - 1) {
            self.edit().flow.untold.push((number, last.id));
            self.wake_claimers();
        }
        let is_done = gate.ending == Some(JobState::Done);
        self.for_each(&children, |queue, &Member { id, .. }| {
            let mut card = queue.card(id)?;
            if !card.flow.awaited.contains(&number) {
                return Ok(());
            }
            card.flow
                .awaited
                .retain(|&other| !is_done || other != number);
            if card.state != JobState::Blocked {
                return queue.put_card(id, Some(card));
            }
            queue.leave(id, &card)?;
            let ending = (!is_done).then(|| queue.orphan(id, &mut card));
            queue.place(id, card, ending)
        })
    }

    pub fn has_cancelled_parent(&mut self, card: &Card) -> Ruling<bool> {
        self.want_gates(card);
        for &number in &card.flow.awaited {
            let gate = self
                .view
                .require::<Gate>(&self.job_key(kind::GATE, number))?;
            if gate.ending == Some(JobState::Cancelled) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the gate's number, and how the parent has ended.
    fn join_parent(&mut self, id: i64, parent: &Parent) -> Ruling<(i64, Option<JobState>)> {
        let (name, unused) = (self.name, self.root.last_node + 1);
        let (mut number, mut ending, mut result_key) = (unused, None, None);
        self.in_queue(&parent.queue, |queue| {
            let mut card = queue
                .find_card(parent.id)?
                .ok_or_else(|| parent.not_found())?;
            ending = Some(card.state).filter(|state| state.is_finished());
            result_key = card
                .has_result
                .then(|| queue.job_key(kind::RESULT, parent.id));
            let gates = &mut card.flow.gates;
            if let Some(known) = gates.iter().find(|known| *known.0 == *name) {
                number = known.1;
                return Ok(());
            }
            check_room(gates.len(), WAITING_QUEUES, "queues that wait for one job")?;
            gates.push((name.into(), unused));
            queue.put_card(parent.id, Some(card))
        })?;
        let key = self.job_key(kind::GATE, number);
        let mut stored = None;
        if number == unused {
            self.edit().last_node = unused;
        } else {
            stored = self.view.get::<Gate>(&key)?;
        }
        if stored.is_none() && ending == Some(JobState::Done) {
            let mut result = None;
            if let Some(key) = result_key {
                let envelope = self.view.envelope(&key)?.ok_or_else(|| damaged(&key))?;
                envelope.read::<()>(&key)?;
                result = envelope.value.clone();
            }
            self.put_value(self.job_key(kind::GATE_VALUE, number), result);
        }
        let mut gate = Gate::clone(&stored.unwrap_or_default());
        (gate.ending, gate.parent) = (ending, Some(parent.clone()));
        self.toggle_in(&mut gate.jobs, Member::unranked(id), true)?;
        self.view.put(key, gate);
        Ok((number, ending))
    }

    fn orphan(&mut self, id: i64, card: &mut Card) -> JobState {
        let failure = Failure {
            name: "ParentCancelled".into(),
            message: "A job that this one waits for was cancelled.".into(),
        };
        self.record_failure(id, card, failure, None);
        JobState::Dead
    }

    /// Does `work` on the named queue. The work must not load this queue, whose root is not yet written.
    pub fn in_queue(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Queue) -> Ruling<()>,
    ) -> Ruling<()> {
        if name == self.name {
            return work(self);
        }
        let spec = Spec::named(name);
        let mut other = Queue::load(self.view, &spec)?;
        work(&mut other)?;
        other.save(())
    }
}

impl Parent {
    fn not_found(&self) -> Error {
        Error::new(
            Code::NotFound,
            format!(
                "after names job {} of queue \"{}\", which does not exist or is no longer kept.",
                self.id, self.queue
            ),
        )
    }
}
