//! What the end of a job does to those that wait for it, in either queue.

use std::rc::Rc;

use counterfoil::engine::queue::JobState::{self, *};
use counterfoil::engine::queue::{Delay, Parent};

use super::{QUEUES, index_of, model, some_id};
use crate::queue_model::ModelParent;
use crate::world::World;

pub fn some_parents(world: &mut World) -> Rc<[Parent]> {
    let count = world.pick(&[0, 1, 1, 1, 2, 3]);
    let parent = |_| {
        let queue = world.pick(&[0, 0, 1]);
        let newest = world.queues[queue].last_id;
        let ids = [newest, newest, newest - 1, some_id(world, queue)];
        Parent {
            queue: QUEUES[queue].into(),
            id: world.pick(&ids),
        }
    };
    (0..count).map(parent).collect()
}

/// For a new job of `child_queue`.
pub fn join(world: &mut World, child_queue: usize, parent: &Parent) -> ModelParent {
    let (queue, id) = (index_of(&parent.queue), parent.id);
    let job = model(world, queue).job(id);
    job.waiting_queues.insert(child_queue);
    ModelParent {
        is_erased: false,
        queue,
        id,
        ending: Some(job.state).filter(|state| state.is_finished()),
        result: job.result,
    }
}

/// It forgets no job, since a call does that only as it ends.
pub fn finish(world: &mut World, queue: usize, id: i64, ending: JobState) {
    let model = &mut world.queues[queue];
    if ending == Cancelled {
        (model.job(id).dedupe, model.job(id).due) = (None, Delay::None);
    }
    model.place(id, ending);
    tell_children(world, queue, id, Some(ending));
}

/// False for a job that is already due, waits for a cancelled one, or has had an input erased.
pub fn revive(world: &mut World, queue: usize, id: i64) -> bool {
    let is_due = world.queues[queue].is_overdue(id);
    let job = world.queues[queue].job(id);
    if is_due || job.is_orphan() || job.parents.iter().flatten().any(|parent| parent.is_erased) {
        return false;
    }
    if job.state == Cancelled {
        tell_children(world, queue, id, None);
    }
    world.queues[queue].revive(id);
    true
}

fn tell_children(world: &mut World, queue: usize, id: i64, ending: Option<JobState>) {
    let parent = world.queues[queue].job(id);
    let (result, mut moved) = (parent.result, 0);
    for child_queue in parent.waiting_queues.clone() {
        if child_queue != queue {
            model(world, child_queue);
        }
        let model = &mut world.queues[child_queue];
        for child in model.ids(None) {
            let (job, mut is_child) = (model.job(child), false);
            for parent in job.parents.iter_mut().flatten() {
                if (parent.queue, parent.id) == (queue, id) {
                    (parent.ending, parent.result, is_child) = (ending, result, true);
                }
            }
            if is_child && ending.is_some() && job.state == Blocked {
                model.line_up(child);
                moved += 1;
            }
        }
    }
    let event = if ending == Some(Done) {
        "child freed"
    } else {
        "child orphaned"
    };
    world.count(event, moved);
}
