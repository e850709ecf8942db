//! Deleting a finished job at once, with all that it carried.

use super::Spec;
use super::state::root::{Index, Queue};
use super::state::set::Member;
use super::workflow::gate::Gate;
use crate::engine::store::key::kind;
use crate::engine::{Code, Error, Ruling, View};

/// CONFLICT while the job is unfinished, or one that has its result among its inputs.
pub fn erase(view: &mut View, queue_name: &str, id: i64) -> Ruling<()> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    queue.check_finished(id)?;
    if let Some(card) = queue.find_card(id)? {
        queue.leave(id, &card)?;
        queue.toggle(Index::Kept, Member::unranked(id), false)?;
        queue.edit().forgotten.push(id);
    }
    if queue.root.forgotten.contains(&id) {
        let card = queue.card(id)?;
        for (name, number) in card.flow.gates.iter().filter(|_| card.has_result) {
            queue.in_queue(name, |queue| queue.erase_input(*number))?;
        }
        queue.delete_forgotten()?;
    }
    queue.save(())
}

/// Whether any record of the job is left, as one may be for a while after it is forgotten.
pub fn is_stored(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    Ok(queue.root.forgotten.contains(&id) || queue.find_card(id)?.is_some())
}

impl Queue<'_, '_> {
    fn erase_input(&mut self, number: i64) -> Ruling<()> {
        let Some(gate) = self.view.get::<Gate>(&self.job_key(kind::GATE, number))? else {
            return Ok(());
        };
        let children = self.members_of(&gate.jobs, None, false, gate.jobs.count() as usize)?;
        children.iter().for_each(|child| self.want_card(child.id));
        children
            .iter()
            .try_for_each(|child| self.check_finished(child.id))?;
        self.put_value(self.job_key(kind::GATE_VALUE, number), None);
        Ok(())
    }

    fn check_finished(&mut self, id: i64) -> Ruling<()> {
        if self
            .find_card(id)?
            .is_none_or(|card| card.state.is_finished())
        {
            return Ok(());
        }
        Err(Error::new(Code::Conflict, format!(
            "The document cannot be erased yet: the unfinished job {id} of the queue \"{}\" needs it.",
            self.name
        )).into())
    }
}
