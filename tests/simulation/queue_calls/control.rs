//! What an operator does to a queue: cancel, retry, pause and change its options.

use counterfoil::engine::Tx;
use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, Delay, Options, OptionsPatch, Spec};

use super::{QUEUES, call, model};
use crate::call::Call;
use crate::world::World;

pub fn cancel(queue: usize, id: i64) -> Call {
    call(
        format!("cancel {id}"),
        queue,
        move |tx, spec| queue::cancel(tx, spec, id),
        move |world, took| {
            let model = model(world, queue);
            assert_eq!(
                took,
                model.state(id).is_some_and(|state| !state.is_finished())
            );
            if took {
                let job = model.job(id);
                (job.dedupe, job.due) = (None, Delay::None);
                model.move_to(id, Cancelled);
            }
        },
    )
}

pub fn retry(queue: usize, id: i64) -> Call {
    call(
        format!("retry {id}"),
        queue,
        move |tx, spec| queue::retry(tx, spec, id),
        move |world, took| {
            let model = model(world, queue);
            assert_eq!(
                took,
                matches!(model.state(id), Some(Dead | Cancelled | Delayed))
            );
            if took {
                model.revive(id);
            }
        },
    )
}

pub fn retry_all(queue: usize, delayed: bool, after: i64) -> Call {
    let run = move |tx: &mut Tx, spec: &Spec| queue::retry_some(tx, spec, delayed, after);
    call(
        format!("retry all after {after}"),
        queue,
        run,
        move |world, retried| {
            let model = model(world, queue);
            let mut ids = model.ids(Some(if delayed { Delayed } else { Dead }));
            ids.retain(|&id| id > after);
            assert!(retried.last_id.is_some() || ids.len() < CHUNK_ITEMS);
            ids.truncate(CHUNK_ITEMS);
            assert_eq!(retried.count, ids.len());
            ids.into_iter().for_each(|id| model.revive(id));
            if let Some(last_id) = retried.last_id {
                world.submit(retry_all(queue, delayed, last_id));
            }
        },
    )
}

pub fn pause(queue: usize, for_ms: Option<i64>) -> Call {
    call(
        "pause".into(),
        queue,
        move |tx, spec| queue::pause(tx, spec, for_ms),
        move |world, ()| {
            let model = model(world, queue);
            let until_ms = for_ms.map_or(i64::MAX, |for_ms| model.now_ms() + for_ms);
            model.paused_until_ms = model.paused_until_ms.max(Some(until_ms));
        },
    )
}

pub fn resume(queue: usize) -> Call {
    call("resume".into(), queue, queue::resume, move |world, ()| {
        model(world, queue).paused_until_ms = None
    })
}

/// A new handle with options of its own. They have no jitter, so that the model knows each delay.
pub fn configure(world: &mut World, queue: usize, keep_done: Option<i64>) -> Call {
    let options = Options {
        max_attempts: world.pick(&[1, 3, i64::MAX]),
        max_crashes: world.pick(&[1, 2, 10]),
        base_ms: world.pick(&[0, 1_000, 5_000]),
        max_ms: 30_000,
        jitter_millionths: 0,
        keep_done: keep_done.unwrap_or(world.pick(&[0, 3, 90])),
    };
    let spec = Spec::new(
        QUEUES[queue],
        OptionsPatch {
            max_attempts: Some(options.max_attempts),
            max_crashes: Some(options.max_crashes),
            base_ms: Some(options.base_ms),
            max_ms: Some(options.max_ms),
            jitter_millionths: Some(0),
            keep_done: Some(options.keep_done),
        },
    );
    call(
        format!("{options:?}"),
        queue,
        move |tx, _| queue::is_paused(tx, &spec),
        move |world, is_paused| {
            let model = model(world, queue);
            model.options = options;
            model.forget_old_jobs();
            assert_eq!(is_paused, model.is_paused());
        },
    )
}
