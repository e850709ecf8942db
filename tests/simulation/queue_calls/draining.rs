//! At the end of a run, an operator and the workers finish every job.

use std::rc::Rc;

use counterfoil::engine::queue::JobState::Dead;

use super::{QUEUES, SCHEDULE_NAMES, cancel, resume, retry_all, unschedule};
use crate::app::{self, App};
use crate::world::World;

/// A job that is due later than this is there by a jump of the clock, and an operator hurries it.
const LONGEST_WAIT_MS: i64 = 40_000;

/// All queues together, since their jobs wait for each other.
pub fn drain_all(world: &mut World) {
    let app = world.apps[0].clone();
    for queue in 0..QUEUES.len() {
        for name in SCHEDULE_NAMES {
            app.submit(unschedule(queue, name));
        }
        if !world.apps.iter().any(|app| app.works_on(queue)) {
            app::start_worker(world, &app, queue);
        }
    }
    let unfinished = |world: &World| {
        world
            .queues
            .iter()
            .map(|model| model.unfinished())
            .sum::<usize>()
    };
    for _ in 0..unfinished(world) + 100 {
        world.calm();
        if unfinished(world) == 0 {
            return;
        }
        (0..QUEUES.len()).for_each(|queue| help_along(world, &app, queue));
    }
    panic!("the work does not drain");
}

fn help_along(world: &mut World, app: &Rc<App>, queue: usize) {
    let model = &world.queues[queue];
    match model.claimable_in_ms(world.now_ms) {
        _ if model.count(Dead) > 0 => {
            for id in model.ids(Some(Dead)) {
                if model.jobs[&id].is_orphan() {
                    app.submit(cancel(queue, id));
                }
            }
            retry_all(app, queue, false);
        }
        Some(wait_ms) if wait_ms <= LONGEST_WAIT_MS => world.pass_time(wait_ms),
        _ => {
            app.submit(resume(queue));
            retry_all(app, queue, true);
        }
    }
}
