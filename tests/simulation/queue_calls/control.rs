//! What an operator does to a queue: cancel, retry, pause and change its options.

use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, Delay, Options, OptionsPatch, Retried, Spec};
use counterfoil::runtime::commit::Access;
use counterfoil::runtime::queue::{Hurry, RetrySome};

use super::{QUEUES, call, index_of, model};
use crate::app::{App, spec};
use crate::call::Call;
use crate::world::World;

pub fn cancel(queue: usize, id: i64) -> Call {
    call(
        format!("cancel {id}"),
        queue,
        move |view, spec| queue::cancel(view, spec, id),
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
        move |view, spec| queue::retry(view, spec, id),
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

pub fn retry_all(app: &Rc<App>, queue: usize, delayed: bool) {
    app.call("retry all".into(), async move |_, handle| {
        _ = handle.queues.retry_all(&spec(queue), delayed).await
    });
}

pub fn check_retry_some(world: &mut World, retry: &RetrySome, reply: Result<Retried, Error>) {
    let (model, retried) = (model(world, index_of(&retry.spec.name)), reply.unwrap());
    let ids = next_chunk(
        model.ids(Some(if retry.delayed { Delayed } else { Dead })),
        retry.after,
        &retried,
    );
    assert_eq!(retried.count, ids.len());
    ids.into_iter().for_each(|id| model.revive(id));
}

pub fn check_hurry(world: &mut World, hurry: &Hurry, reply: Result<Retried, Error>) {
    let (model, retried) = (model(world, index_of(&hurry.spec.name)), reply.unwrap());
    let mut ids = next_chunk(model.ids(Some(Delayed)), hurry.after, &retried);
    ids.retain(|&id| model.jobs[&id].is_backing_off());
    assert_eq!(retried.count, ids.len());
    for id in ids {
        (model.job(id).due, model.job(id).state) = (Delay::None, Ready);
    }
    world.count("backoff ended", retried.count);
}

fn next_chunk(mut ids: Vec<i64>, after: i64, retried: &Retried) -> Vec<i64> {
    ids.retain(|&id| id > after);
    assert_eq!(retried.last_id, ids.get(CHUNK_ITEMS - 1).copied());
    ids.truncate(CHUNK_ITEMS);
    ids
}

pub fn pause(queue: usize, for_ms: Option<i64>) -> Call {
    call(
        "pause".into(),
        queue,
        move |view, spec| queue::pause(view, spec, for_ms),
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
        move |view, _| queue::is_paused(view, &spec),
        move |world, is_paused| {
            let model = model(world, queue);
            model.options = options;
            model.forget_old_jobs();
            assert_eq!(is_paused, model.is_paused());
        },
    )
    .with(Access::MostlyRead)
}
