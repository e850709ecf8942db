//! What a series asks of the queues that hold its documents' jobs.

use std::rc::Rc;

use super::Spec;
use super::state::root::Queue;
use crate::engine::{Ruling, View};

/// The group for a job that must run after a document's earlier jobs, or `None` if none of them is kept.
///
/// A document's first job is added with no group, which saves a sale two requests. If that job still has
/// none, it is now put in a new group named `own_name`.
pub(crate) fn group_behind(
    view: &mut View,
    spec: &Spec,
    earlier_ids: &[i64],
    own_name: String,
) -> Ruling<Option<Rc<str>>> {
    let mut queue = Queue::load(view, spec)?;
    let mut kept = Vec::new();
    for &id in earlier_ids {
        kept.extend(queue.find_card(id)?.map(|card| (id, card)));
    }
    // A finished job counts too, since one that was cancelled may be retried.
    let first = kept
        .into_iter()
        .min_by_key(|(id, card)| (card.state.is_finished(), *id));
    let Some((id, card)) = first else {
        return Ok(None);
    };
    if card.group.is_some() {
        return Ok(card.group);
    }
    let group = queue.begin_group(id, card, own_name)?;
    queue.save(Some(group))
}

/// Gives a job a copy of the document that it points at, whose data is about to change.
pub(crate) fn copy_document(view: &mut View, queue_name: &str, id: i64) -> Ruling<()> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    queue.copy_document(id)?;
    queue.save(())
}

/// Deletes the finished jobs of documents that are being pruned, so that none is left pointing at nothing
/// and no copy of their data stays behind.
pub(crate) fn delete_finished(view: &mut View, queue_name: &str, ids: &[i64]) -> Ruling<()> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    ids.iter().try_for_each(|&id| queue.forget(id))?;
    if !queue.root.forgotten.is_empty() {
        queue.delete_forgotten()?;
    }
    queue.save(())
}
