//! What an operator does to a queue: cancel, retry, pause and change its options.

use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{
    self, Changes, Delay, Options, OptionsPatch, Progress, Rate, Retried, Spec, Throttle,
};
use counterfoil::engine::{Code, Error, View};
use counterfoil::runtime::commit::Access;
use counterfoil::runtime::queue::{Hurry, Retry, RetrySome};

use super::{QUEUES, call, finish, index_of, job_without_parents, model, revive};
use crate::app::{App, spec};
use crate::call::{Call, assert_reply, unwrap};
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
                finish(world, queue, id, Cancelled);
                world.queues[queue].forget_old_jobs();
            }
        },
    )
}

pub fn retry(app: &Rc<App>, queue: usize, id: i64) {
    app.call(format!("retry {id}"), async move |_, handle| {
        _ = handle.queues.retry(&spec(queue), id, None).await
    });
}

pub fn check_retry(world: &mut World, retry: &Retry, reply: Result<Progress<bool>, Error>) {
    let (queue, id) = (index_of(&retry.spec.name), retry.id);
    let Progress::Done(took) = reply.unwrap() else {
        panic!("no family here is too large for one call");
    };
    let may_retry = matches!(
        model(world, queue).state(id),
        Some(Dead | Cancelled | Delayed)
    );
    assert_eq!(took, may_retry && revive(world, queue, id));
}

pub fn update(world: &mut World, queue: usize, id: i64) -> Call {
    let like = job_without_parents(world);
    let changes = Changes {
        payload: like.value.filter(|_| world.one_in(2)),
        priority: world.one_in(2).then_some(like.priority),
        delay: world.one_in(2).then_some(like.delay),
    };
    let given = changes.clone();
    let check = move |world: &mut World, reply| {
        let job = world.queues[queue].jobs.get(&id);
        let expected = match job.filter(|job| !job.state.is_finished()) {
            Some(job) if job.state == Running => Err(Code::Locked),
            Some(job) if job.is_enqueued && changes.payload.is_some() => Err(Code::Conflict),
            job => Ok(job.is_some()),
        };
        assert_reply(reply, expected);
        let Ok(took) = expected else { return };
        let model = model(world, queue);
        if !took {
            return;
        }
        if changes.payload.is_some() {
            let job = model.job(id);
            job.value = unwrap(&changes.payload);
            (job.progress, job.steps, job.uids) = Default::default();
        }
        model.rearrange(id, changes.priority, changes.delay);
        world.count("job updated", 1);
    };
    let run = move |view: &mut View| queue::update(view, &spec(queue), id, &given);
    Call::new(format!("update {id}"), run, check)
}

pub fn retry_all(app: &Rc<App>, queue: usize, delayed: bool) {
    app.call("retry all".into(), async move |_, handle| {
        _ = handle.queues.retry_all(&spec(queue), delayed).await
    });
}

pub fn check_retry_some(world: &mut World, retry: &RetrySome, reply: Result<Retried, Error>) {
    let (queue, retried) = (index_of(&retry.spec.name), reply.unwrap());
    let mut ids = next_chunk(
        model(world, queue).ids(Some(if retry.delayed { Delayed } else { Dead })),
        retry.after,
        &retried,
    );
    ids.retain(|&id| revive(world, queue, id));
    assert_eq!(retried.count, ids.len());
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
        model(world, queue).resume()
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
    let rates = [(4, 1_500), (30, 8_000)].map(|(max, per_ms)| Rate { max, per_ms });
    let throttle = Throttle {
        rate: world.one_in(4).then(|| world.pick(&rates)),
        max_running: world.one_in(4).then(|| world.pick(&[1, 3])),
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
            rate: Some(throttle.rate),
            max_running: Some(throttle.max_running),
        },
    );
    call(
        format!("{options:?} {throttle:?}"),
        queue,
        move |view, _| queue::is_paused(view, &spec),
        move |world, is_paused| {
            let model = model(world, queue);
            model.options = options;
            model.set_throttle(throttle);
            model.forget_old_jobs();
            assert_eq!(is_paused, model.is_paused());
        },
    )
    .with(Access::MostlyRead)
}
