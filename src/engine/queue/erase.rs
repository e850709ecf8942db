//! Deleting a finished job at once, with all that it carried.

use super::Spec;
use super::root::{Index, Queue};
use super::set::Member;
use crate::engine::{Ruling, View};

/// False, with nothing changed, if the job is unfinished.
pub fn erase(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    if let Some(card) = queue.find_card(id)? {
        if !card.state.is_finished() {
            return Ok(false);
        }
        queue.leave(id, &card)?;
        queue.toggle(Index::Kept, Member::unranked(id), false)?;
        queue.edit().forgotten.push(id);
    }
    if queue.root.forgotten.contains(&id) {
        queue.delete_forgotten()?;
    }
    queue.save(true)
}

/// Whether any record of the job is left, as one may be for a while after it is forgotten.
pub fn is_stored(view: &mut View, queue_name: &str, id: i64) -> Ruling<bool> {
    let spec = Spec::named(queue_name);
    let mut queue = Queue::load(view, &spec)?;
    Ok(queue.root.forgotten.contains(&id) || queue.find_card(id)?.is_some())
}
