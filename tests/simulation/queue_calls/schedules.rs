//! Schedules, and the catching up in which their turns are taken.

use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, NewJob, NewSchedule, Progress, Schedule};

use super::{call, finish, model};
use crate::call::{Call, wrap};
use crate::queue_model::QueueModel;
use crate::world::World;

pub const SCHEDULE_NAMES: [&str; 2] = ["sync", "digest"];

pub fn schedule(world: &mut World, queue: usize) -> Call {
    let value = world.new_value();
    let new = NewSchedule {
        name: world.pick(&SCHEDULE_NAMES).into(),
        every_ms: world.pick(&[7_000, 7_000, 50_000]),
        priority: world.pick(&[0, 1]),
        payload: wrap(value),
    };
    let given = new.clone();
    call(
        format!("schedule {}", new.name),
        queue,
        move |view, spec| queue::schedule(view, spec, &given),
        move |world, ()| {
            let model = model(world, queue);
            let mut schedule = Schedule {
                name: new.name,
                every_ms: new.every_ms,
                priority: new.priority,
                next_ms: model.now_ms(),
                last_id: 0,
                gate: 0,
            };
            let schedules = &mut model.schedules;
            match schedules
                .iter_mut()
                .find(|known| known.0.name == schedule.name)
            {
                Some(known) => {
                    schedule.next_ms = known.0.next_ms - known.0.every_ms + new.every_ms;
                    schedule.last_id = known.0.last_id;
                    *known = (schedule, value);
                }
                None => schedules.push((schedule, value)),
            }
            take_turns(world, queue);
            world.queues[queue].forget_old_jobs();
        },
    )
}

pub fn unschedule(queue: usize, name: &'static str) -> Call {
    call(
        format!("unschedule {name}"),
        queue,
        move |view, spec| queue::unschedule(view, spec, name),
        move |world, took| {
            let schedules = &mut model(world, queue).schedules;
            let count = schedules.len();
            schedules.retain(|(known, _)| *known.name != *name);
            assert_eq!(took, schedules.len() < count);
        },
    )
}

/// Begins a call that first catches up, and checks its reply if it got that far.
pub fn when_caught_up<R>(
    world: &mut World,
    queue: usize,
    reached_ms: Option<i64>,
    progress: Progress<R>,
    check: impl FnOnce(&mut QueueModel, R),
) {
    let reply = world.queues[queue]
        .at(world.now_ms, reached_ms)
        .catch_up(progress);
    take_turns(world, queue);
    let model = &mut world.queues[queue];
    if let Some(reply) = reply {
        check(model, reply);
    }
    model.forget_old_jobs();
}

fn take_turns(world: &mut World, queue: usize) {
    for index in 0..world.queues[queue].schedules.len() {
        let model = &mut world.queues[queue];
        let (mut schedule, value) = model.schedules[index].clone();
        if schedule.next_ms > model.now_ms() {
            continue;
        }
        model.note_own_write();
        let since_turn_ms = (model.now_ms() - schedule.next_ms) % schedule.every_ms;
        schedule.next_ms = model.now_ms() - since_turn_ms + schedule.every_ms;
        if model.state(schedule.last_id) == Some(Dead) {
            finish(world, queue, schedule.last_id, Cancelled);
        }
        let model = &mut world.queues[queue];
        if model
            .state(schedule.last_id)
            .is_none_or(|state| state.is_finished())
        {
            let job = NewJob {
                value: wrap(value),
                priority: schedule.priority,
                ..NewJob::default()
            };
            schedule.last_id = model.add(&job).id;
            world.count("turn taken", 1);
        }
        world.queues[queue].schedules[index].0 = schedule;
    }
}
