//! Jobs that wait for others.
//!
//! A parent's children in one queue share a gate in that queue. The gate's value is the parent's result.
//!
//! A parent exists before its child, and a group runs in the order of adding. So every wait is for
//! an earlier job, and there can be no cycle.

use std::rc::Rc;

use super::gate::Gate;
use crate::engine::queue::limits::{CHILDREN_AT_ONCE, WAITING_QUEUES, check_room};
use crate::engine::queue::state::job::{Card, Failure, JobState};
use crate::engine::queue::state::root::Queue;
use crate::engine::queue::state::set::Member;
use crate::engine::queue::{NewJob, Spec};
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::record::damaged;
use crate::engine::{Code, Error, Opaque, Ruling, Stop};

/// A `Settled` notice with this id means that a job was cancelled, and that some of its children have
/// yet to be told. Whoever waits for a job of that queue must then read the job, since a read tells the
/// remaining children.
pub const UNTOLD_CHILDREN: i64 = 0;

#[derive(Clone, Debug)]
pub struct Parent {
    pub queue: Rc<str>,
    pub id: i64,
}

impl Queue<'_, '_> {
    /// Makes a new job wait for its parents, if it has any. Gives `Dead` if one of them is cancelled.
    pub fn link(&mut self, id: i64, card: &mut Card, job: &NewJob) -> Ruling<Option<JobState>> {
        let Some(named) = &job.after else {
            return Ok(None);
        };
        let mut parents = named.to_vec();
        let found = job.after_found.iter().map(|(_, find)| find(self.view));
        for ((place, _), parent) in job.after_found.iter().zip(all_of(found)?) {
            parents.insert(*place, parent);
        }
        let join = |(place, parent): (usize, &Parent)| {
            self.join_parent(id, parent, || parent.not_found(job, place))
        };
        let joined = all_of(parents.iter().enumerate().map(join))?;
        self.put_parents(id, card, joined.iter().map(|&(gate, _)| gate).collect())?;
        self.watch_next_parent(id, card)?;
        let is_orphan = joined
            .iter()
            .any(|&(_, ending)| ending == Some(JobState::Cancelled));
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

    /// Tells the next batch of children how their parent ended, where there were too many for one call.
    /// Gives whether all have now been told.
    pub fn tell_more_children(&mut self) -> Ruling<bool> {
        if let Some(&(gate, after)) = self.root.flow.untold.last() {
            self.tell_children(gate, after)?;
        }
        Ok(self.root.flow.untold.is_empty())
    }

    /// Like `tell_more_children`, for the children of one job, in whichever queues they are.
    pub fn tell_more_children_of(&mut self, parent: &Card) -> Ruling<bool> {
        for (name, number) in &parent.flow.gates {
            let has_told_all = self.in_queue(name, |queue| {
                let mut untold = queue.root.flow.untold.iter();
                match untold.find(|(gate, _)| gate == number) {
                    Some(&(gate, after)) => queue.tell_children(gate, after).map(|()| false),
                    None => Ok(true),
                }
            })?;
            if !has_told_all {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Tells the next batch of a gate's children how their parent ended, and notes where to
    /// continue if more remain.
    fn tell_children(&mut self, number: i64, after: i64) -> Ruling<()> {
        self.edit().flow.untold.retain(|untold| untold.0 != number);
        let gate = self.view.get::<Gate>(&self.job_key(kind::GATE, number))?;
        let Some(gate) = gate.filter(|gate| gate.ending.is_some()) else {
            return Ok(());
        };
        let is_done = gate.ending == Some(JobState::Done);
        let after = Some(Member::unranked(after));
        let children = self.members_of(&gate.jobs, after, false, CHILDREN_AT_ONCE)?;
        if let Some(last) = children.get(CHILDREN_AT_ONCE - 1) {
            self.edit().flow.untold.push((number, last.id));
            self.wake_claimers();
            if !is_done {
                let (queue, id) = (self.name.into(), UNTOLD_CHILDREN);
                self.view.notify(Notice::Settled { queue, id });
            }
        }
        self.for_each(&children, |queue, &Member { id, .. }| {
            let mut card = queue.card(id)?;
            let is_blocked = card.state == JobState::Blocked;
            let ending = match is_done {
                true if card.flow.awaited.contains(&number) => {
                    queue.watch_next_parent(id, &mut card)?;
                    None
                }
                false if is_blocked => Some(queue.orphan(id, &mut card)),
                _ => return Ok(()),
            };
            if !is_blocked {
                return queue.put_card(id, Some(card));
            }
            queue.leave(id, &card)?;
            queue.place(id, card, ending)
        })
    }

    /// Adds job `id` to its parent's gate in this queue. Gives the gate's number, and the parent's state
    /// if it has finished.
    fn join_parent(
        &mut self,
        id: i64,
        parent: &Parent,
        not_found: impl FnOnce() -> Error,
    ) -> Ruling<(i64, Option<JobState>)> {
        let (name, unused) = (self.name, self.root.last_node + 1);
        let (mut number, mut ending, mut result_key) = (unused, None, None);
        self.in_queue(&parent.queue, |queue| {
            let mut card = queue.find_card(parent.id)?.ok_or_else(not_found)?;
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
        // The message names no job, so that all the children of one commit make one report.
        self.report_stall(format!(
            "Jobs of the queue \"{}\" are dead, because a job that they wait for was cancelled.",
            self.name
        ));
        JobState::Dead
    }

    /// Does `work` on the named queue. `work` must not load the queue `self` again, since its changed
    /// root has not been written yet.
    pub fn in_queue<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Queue) -> Ruling<T>,
    ) -> Ruling<T> {
        if name == self.name {
            return work(self);
        }
        let spec = Spec::named(name);
        let mut other = Queue::load(self.view, &spec)?;
        let reply = work(&mut other)?;
        other.save(reply)
    }
}

impl Parent {
    fn not_found(&self, child: &NewJob, place: usize) -> Error {
        let owner = child
            .index
            .map_or("options".into(), |index| format!("jobs[{index}]"));
        let message = format!(
            "{owner}.after[{place}] names job {} of queue \"{}\", which does not exist or is no longer kept.",
            self.id, self.queue
        );
        Error::new(Code::NotFound, message)
    }
}

/// Like `collect`, but goes on after a miss, so that one round fetches what all the items need.
fn all_of<T>(items: impl Iterator<Item = Ruling<T>>) -> Ruling<Vec<T>> {
    let (mut all, mut has_missed) = (Vec::new(), false);
    for item in items {
        has_missed |= item.as_ref().is_err_and(Stop::is_miss);
        if !has_missed {
            all.push(item?);
        }
    }
    if has_missed { Err(Stop::Miss) } else { Ok(all) }
}
