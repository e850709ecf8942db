//! Deleting a finished job at once, with all that it carried.

use std::rc::Rc;

use super::state::root::Queue;
use super::workflow::gate::Gate;
use super::{Parent, Spec};
use crate::engine::limits::PAGE_ITEMS;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::{Code, Error, Key, Part, Ruling, Scan, View};

/// Deletes a finished job and its values. Fails with CONFLICT if the job is unfinished, or if an
/// unfinished job has its result as an input.
pub fn erase(view: &mut View, queue_name: &str, id: i64) -> Ruling<()> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    queue.check_finished(id)?;
    queue.forget(id)?;
    let gates = if queue.root.forgotten.contains(&id) {
        let card = queue.card(id)?;
        queue.delete_forgotten()?;
        card.flow
            .gates
            .into_iter()
            .filter(|_| card.has_result)
            .collect()
    } else {
        gates_with_result(queue.view, queue_name, id)?
    };
    for (name, number) in gates {
        queue.in_queue(&name, |queue| queue.erase_input(number))?;
    }
    queue.save(())
}

/// Whether anything of the job is still stored. Its records may remain for a while after it is
/// forgotten, and its result remains for as long as any of its children does.
pub fn is_stored(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    Ok(queue.root.forgotten.contains(&id)
        || queue.find_card(id)?.is_some()
        || !gates_with_result(view, queue_name, id)?.is_empty())
}

/// The queue and number of each gate that holds the result of a job whose card has been deleted. Only
/// the card listed those gates, so this scans every gate in the store. An index would add work to every
/// child for the sake of a rare call, and would lack the gates that earlier releases wrote.
fn gates_with_result(view: &mut View, queue_name: &str, id: i64) -> Ruling<Vec<(Rc<str>, i64)>> {
    let prefix = Key::new(kind::GATE);
    let (mut hits, mut scan) = (
        view.written_under(&prefix),
        Scan::prefix(prefix, PAGE_ITEMS),
    );
    loop {
        let page = view.scan(scan.clone())?;
        hits.extend(
            page.iter()
                .filter(|hit| !view.has_written(&hit.key))
                .cloned(),
        );
        match page.get(PAGE_ITEMS - 1) {
            Some(last) => (scan.lower, scan.skip_start) = (last.key.clone(), true),
            None => break,
        }
    }
    let mut gates = Vec::new();
    for hit in hits {
        let gate = hit.read::<Gate>()?;
        let is_parent = |parent: &Parent| *parent.queue == *queue_name && parent.id == id;
        if gate.parent.as_ref().is_some_and(is_parent)
            && let [_, Part::Text(name), Part::Number(number)] = &hit.key.parts()[..]
            && let Some(stored) =
                view.envelope(&Key::new(kind::GATE_VALUE).text(name).number(*number))?
            && (stored.value.is_some() || stored.is_unreadable())
        {
            gates.push((name.as_str().into(), *number));
        }
    }
    Ok(gates)
}

impl Queue<'_, '_> {
    fn erase_input(&mut self, number: i64) -> Ruling<()> {
        let key = self.job_key(kind::GATE, number);
        let Some(gate) = self.view.get::<Gate>(&key)? else {
            return Ok(());
        };
        let children = self.members_of(&gate.jobs, None, false, gate.jobs.count() as usize)?;
        children.iter().for_each(|child| self.want_card(child.id));
        children
            .iter()
            .try_for_each(|child| self.check_finished(child.id))?;
        self.put_value(self.job_key(kind::GATE_VALUE, number), None);
        self.view
            .set_addition::<Gate>(&key, Feature::ERASED_INPUTS, Some(&true))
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
