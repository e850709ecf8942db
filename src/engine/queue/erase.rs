//! Deleting a finished job at once, with all that it carried, or taking a document's personal part
//! out of a job that must stay.

use std::rc::Rc;

use super::state::job::Card;
use super::state::root::Queue;
use super::workflow::gate::Gate;
use super::{Failure, JobState, Parent, Payload, Settlement, Spec};
use crate::engine::document::{Correction, Personal, PersonalMark};
use crate::engine::limits::PAGE_ITEMS;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::{Code, Error, Key, Opaque, Part, Ruling, Scan, Stop, View};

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

/// What a job's last error says once its document has been erased.
const ERASED_MESSAGE: &str = "The message was erased with the document's personal part.";

/// Copies a stored value so that it can be written over its own record.
type Detacher<'a> = dyn Fn(&mut View, Option<&Opaque>) -> Ruling<Option<Opaque>> + 'a;

/// Never waits for a job. One that is done goes whole, since its result may repeat the personal part.
/// Any other may yet have to deliver the document's data, so it stays with that.
pub(crate) fn erase_personal(
    view: &mut View,
    queue_name: &str,
    id: i64,
    erased: &Correction,
    detach: &Detacher,
) -> Ruling<()> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    let [payload_key, error_key] =
        [kind::PAYLOAD, kind::LAST_ERROR].map(|kind| queue.job_key(kind, id));
    let card = queue.find_card(id)?;
    let is_done = card
        .as_ref()
        .is_none_or(|card| card.state == JobState::Done);
    if let Some(mut card) = card.filter(|card| card.state == JobState::Running) {
        // The handler already has the personal part, so the outcome of this run may repeat it.
        card.additions.set(queue.view, Feature::PERSONAL, &true)?;
        queue.put_card(id, Some(card))?;
        queue.save(())?;
    } else if is_done {
        let before = view.savepoint();
        match erase(view, queue_name, id).map_err(Stop::failure) {
            Ok(()) => return Ok(()),
            // An unfinished job needs the result as its input.
            Err(Some(error)) if error.code == Code::Conflict => view.roll_back_to(&before),
            Err(failure) => return Err(failure.map_or(Stop::Miss, Stop::from)),
        }
    }
    view.want(&error_key);
    if let Some(copy) = view.envelope(&payload_key)?
        && let Some(mark @ PersonalMark::Held) = PersonalMark::of::<Payload>(&payload_key, &copy)?
    {
        let (data, _) = mark.unpack(copy.value.clone(), view.locale());
        let data = detach(view, data.as_ref())?;
        view.put_shared(
            payload_key.clone(),
            copy.read::<Payload>(&payload_key)?,
            data,
        );
        Personal::Erased(erased.clone()).mark::<Payload>(view, &payload_key)?;
    }
    // A server's refusal often quotes what it was sent.
    if let Some(failure) = view.get::<Failure>(&error_key)? {
        view.replace(error_key, Rc::new(without_message(&failure)), None);
    }
    Ok(())
}

fn without_message(failure: &Failure) -> Failure {
    let (name, message) = (failure.name.clone(), ERASED_MESSAGE.into());
    Failure { name, message }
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
    /// What may be stored of a run's outcome. If the document's personal part was erased during the
    /// run, that leaves out whatever could repeat the part, except a result that other jobs wait for.
    pub(super) fn storable(
        &self,
        id: i64,
        card: &Card,
        outcome: &Settlement,
    ) -> Ruling<Settlement> {
        let mut outcome = outcome.clone();
        if card.additions.get(Feature::PERSONAL, &self.deck_key(id))? != Some(true) {
            return Ok(outcome);
        }
        match &mut outcome {
            Settlement::Complete { result } if card.flow.gates.is_empty() => *result = None,
            Settlement::Fail {
                failure, details, ..
            }
            | Settlement::Hindered {
                failure, details, ..
            } => {
                (*failure, *details) = (without_message(failure), None);
            }
            Settlement::GiveUp(failure) => *failure = without_message(failure),
            Settlement::Complete { .. } | Settlement::Release { .. } => {}
        }
        Ok(outcome)
    }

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
