//! Every call on a queue, each with what the model expects of it.

use std::collections::BTreeSet;
use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::{self, *};
use counterfoil::engine::queue::{
    self, Cursor, Delay, Departure, Failure, Listing, NewJob, Options, OptionsPatch, Outcome,
    Progress, Spec, Ticket, Wanted,
};
use counterfoil::engine::{Code, Error, SessionId, Step, Tx};

use crate::call::{Call, assert_reply, unwrap, wrap};
use crate::queue_model::QueueModel;
use crate::session::Worker;
use crate::world::World;

pub const QUEUES: [&str; 2] = ["uploads", "mail"];
const DELAYS_MS: [i64; 5] = [0, 1, 4_000, 9_999, 600_000];

pub fn any(world: &mut World) -> Call {
    let queue = world.pick(&[0, 0, 0, 1]);
    let last_id = world.queues[queue].last_id;
    let reach = world.pick(&[4, 20, last_id + 1]);
    let id = last_id + 1 - world.random.i64(0..=reach);
    match world.random.u32(..100) {
        0..30 => add(world, queue),
        30..38 => claim(
            queue,
            Wanted::First(world.pick(&[1, 1, 5, 40])),
            None,
            false,
        ),
        38..52 => claim(queue, Wanted::Id(id), None, false),
        52..62 => cancel(queue, id),
        62..72 => retry(queue, id),
        72..74 => retry_all(queue, world.one_in(2), 0),
        74..76 => pause(queue, world.pick(&[None, Some(3_000), Some(20_000)])),
        76..81 => resume(queue),
        81..86 => get(queue, id),
        86..92 => counts(queue),
        92..97 => {
            let state = world.pick(&[
                None,
                Some(Ready),
                Some(Ready),
                Some(Blocked),
                Some(Delayed),
                Some(Running),
                Some(Done),
                Some(Dead),
                Some(Cancelled),
            ]);
            list(
                queue,
                Listing {
                    state,
                    after: None,
                    reverse: world.one_in(2),
                    limit: world.pick(&[3, 20, 100]),
                },
                None,
            )
        }
        97 => configure(world, queue, None),
        // A ticket that is not the holder's.
        _ => {
            let ticket = Ticket { id, token: -1 };
            settle(world, queue, ticket)
        }
    }
}

pub fn model(world: &mut World, queue: usize) -> &mut QueueModel {
    world.queues[queue].at(world.store.now_ms, None)
}

pub fn new_job(world: &mut World) -> NewJob {
    let mut name = |odds, names: u32| {
        world
            .one_in(odds)
            .then(|| world.random.u32(..names).to_string().into())
    };
    NewJob {
        group: name(2, 4),
        dedupe: name(5, 6),
        payload: Rc::default(),
        value: wrap(world.new_value()),
        priority: world.pick(&[0, 0, 0, 1, -1, 7]),
        delay: match world.random.u32(..8) {
            0 => Delay::ForMs(world.pick(&DELAYS_MS)),
            1 => Delay::UntilMs(world.store.now_ms + world.pick(&DELAYS_MS) - 1),
            _ => Delay::None,
        },
        replace: world.one_in(2),
    }
}

/// A call on a queue that must succeed.
fn call<R: 'static>(
    title: String,
    queue: usize,
    run: impl Fn(&mut Tx, &Spec) -> Step<R> + 'static,
    check: impl FnOnce(&mut World, R) + 'static,
) -> Call {
    let spec = Spec::named(QUEUES[queue]);
    Call::new(
        format!("{}: {title}", spec.name),
        move |tx| run(tx, &spec),
        move |world, reply| check(world, reply.unwrap()),
    )
}

/// Bounded, because a forecast's stale records may never catch up.
fn caught_up<T>(mut rule: impl FnMut() -> Step<Progress<T>>) -> Step<T> {
    for _ in 0..32 {
        if let Progress::Done(reply) = rule()? {
            return Ok(reply);
        }
    }
    Err(Error::new(Code::Timeout, "The queue never caught up.").into())
}

fn add(world: &mut World, queue: usize) -> Call {
    // Now and then enough to spill the sets to pages.
    let count = if world.one_in(150) {
        250
    } else {
        world.pick(&[1, 1, 1, 2, 5])
    };
    let jobs: Rc<[NewJob]> = (0..count).map(|_| new_job(world)).collect();
    let sent = jobs.clone();
    call(
        format!("add {count}"),
        queue,
        move |tx, spec| queue::add(tx, spec, &sent),
        move |world, added| {
            let expected: Vec<_> = jobs
                .iter()
                .map(|job| model(world, queue).add(job))
                .collect();
            assert_eq!(added, expected);
            world.count(
                "job deduped",
                added.iter().filter(|added| added.deduped).count(),
            );
        },
    )
}

pub fn work(world: &mut World, queue: usize, reached_ms: Option<i64>) -> Call {
    claim(
        queue,
        Wanted::First(world.pick(&[1, 1, 4])),
        reached_ms,
        true,
    )
}

fn claim(queue: usize, wanted: Wanted, reached_ms: Option<i64>, is_worker: bool) -> Call {
    let run =
        move |tx: &mut Tx, spec: &Spec| caught_up(|| queue::claim(tx, spec, wanted, reached_ms));
    call(
        format!("claim {wanted:?}"),
        queue,
        run,
        move |world, attempt| {
            let session = world.session().id;
            let model = world.queues[queue]
                .at(world.store.now_ms, reached_ms)
                .make_due_jobs_ready();
            let mut ids = if model.is_paused() {
                Vec::new()
            } else {
                model.ids(Some(Ready))
            };
            match wanted {
                Wanted::First(count) => ids.truncate(count),
                Wanted::Id(wanted) => ids.retain(|&id| id == wanted),
            }
            let is_locked = matches!(wanted, Wanted::Id(id) if model.state(id) == Some(Running));
            assert_eq!(
                attempt.refusal.as_ref().map(|error| error.code),
                is_locked.then_some(Code::Locked)
            );
            assert_eq!(
                attempt
                    .claims
                    .iter()
                    .map(|claim| claim.job.id)
                    .collect::<Vec<_>>(),
                ids
            );
            for claim in &attempt.claims {
                model.take(claim.ticket, session);
                model.assert_shows(&claim.job);
            }
            if ids.is_empty() {
                let mut others = holders(model);
                others.remove(&session);
                assert_eq!(BTreeSet::from_iter(attempt.holders.clone()), others);
            }
            world.count("Locked", is_locked.into());
            if is_worker {
                world.session().workers[queue] = Worker::after(&attempt, world);
            }
            let session = world.session();
            session.watched.extend(attempt.holders);
            session
                .claims
                .extend(attempt.claims.iter().map(|claim| (queue, claim.ticket)));
        },
    )
}

fn holders(model: &QueueModel) -> BTreeSet<SessionId> {
    model
        .jobs
        .values()
        .filter_map(|job| Some(job.holder?.0))
        .collect()
}

pub fn settle(world: &mut World, queue: usize, ticket: Ticket) -> Call {
    let value = world.new_value();
    let outcome = match world.random.u32(..if world.has_faults { 6 } else { 3 }) {
        0..3 => Outcome::Complete {
            result: wrap(value).filter(|_| world.one_in(2)),
        },
        3 => Outcome::Release {
            delay_ms: world.pick(&DELAYS_MS),
        },
        _ => Outcome::Fail {
            failure: Failure {
                name: value.to_string(),
                message: String::new(),
            },
            retry: !world.one_in(6),
            delay_ms: world.one_in(4).then(|| world.pick(&DELAYS_MS)),
        },
    };
    let (spec, sent, id) = (Spec::named(QUEUES[queue]), outcome.clone(), ticket.id);
    let title = format!("{}: settle {ticket:?}", spec.name);
    Call::new(
        title,
        move |tx| queue::settle(tx, &spec, ticket, &sent),
        move |world, reply| {
            if !world.queues[queue].holds(ticket) {
                return assert_reply(reply, Err(Code::ClaimLost));
            }
            reply.unwrap();
            let model = model(world, queue);
            match outcome {
                Outcome::Complete { result } => {
                    model.job(id).result = result.is_some().then(|| unwrap(&result));
                    model.move_to(id, Done);
                    world.count("job completed", 1);
                }
                Outcome::Release { delay_ms } => {
                    model.job(id).due = model.after(delay_ms);
                    model.move_to(id, Blocked);
                }
                Outcome::Fail {
                    failure,
                    retry,
                    delay_ms,
                } => {
                    let (options, failures) = (model.options, model.job(id).failures + 1);
                    let is_dead = !retry || failures >= options.max_attempts;
                    let backoff_ms = options
                        .max_ms
                        .min(options.base_ms << (failures - 1).min(20));
                    let due = model.after(if is_dead {
                        0
                    } else {
                        delay_ms.unwrap_or(backoff_ms)
                    });
                    let job = model.job(id);
                    (job.failures, job.error, job.due) = (failures, Some(failure.name), due);
                    model.move_to(id, if is_dead { Dead } else { Blocked });
                }
            }
        },
    )
}

fn cancel(queue: usize, id: i64) -> Call {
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

fn retry(queue: usize, id: i64) -> Call {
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

fn pause(queue: usize, for_ms: Option<i64>) -> Call {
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

fn get(queue: usize, id: i64) -> Call {
    call(
        format!("get {id}"),
        queue,
        move |tx, spec| caught_up(|| queue::get(tx, spec, id)),
        move |world, job| {
            let model = model(world, queue).make_due_jobs_ready();
            assert_eq!(job.is_some(), model.state(id).is_some());
            job.inspect(|job| model.assert_shows(job));
        },
    )
}

pub fn counts(queue: usize) -> Call {
    call(
        "counts".into(),
        queue,
        |tx, spec| caught_up(|| queue::counts(tx, spec)),
        move |world, counts| {
            let model = model(world, queue).make_due_jobs_ready();
            assert_eq!(
                counts.by_state,
                JobState::ALL.map(|state| model.count(state) as i64)
            );
        },
    )
}

pub fn list_all(queue: usize) -> Call {
    list(
        queue,
        Listing {
            state: None,
            after: None,
            reverse: false,
            limit: 64,
        },
        None,
    )
}

/// Goes on to the last page, while other calls change the queue between pages.
fn list(queue: usize, listing: Listing, after: Option<(i64, i64)>) -> Call {
    let run = move |tx: &mut Tx, spec: &Spec| caught_up(|| queue::list(tx, spec, listing));
    call(format!("{listing:?}"), queue, run, move |world, page| {
        let model = model(world, queue).make_due_jobs_ready();
        let place = |id: i64| (model.rank(listing.state, &model.jobs[&id]), id);
        let mut places: Vec<_> = model.ids(listing.state).into_iter().map(place).collect();
        places.retain(|&place| {
            after.is_none_or(|after| {
                if listing.reverse {
                    place < after
                } else {
                    place > after
                }
            })
        });
        if listing.reverse {
            places.reverse();
        }
        assert_eq!(page.next.is_some(), places.len() > listing.limit);
        places.truncate(listing.limit);
        assert_eq!(
            page.jobs
                .iter()
                .map(|job| place(job.id))
                .collect::<Vec<_>>(),
            places
        );
        page.jobs.iter().for_each(|job| model.assert_shows(job));
        if let Some(next) = page.next.filter(|_| !world.has_faults || world.one_in(2)) {
            let after = Some(Cursor::parse(&next.to_string()).unwrap());
            world.submit(list(
                queue,
                Listing { after, ..listing },
                places.last().copied(),
            ));
        }
    })
}

pub fn farewell(session: SessionId) -> Call {
    Call::new(
        "farewell".into(),
        move |tx| queue::farewell(tx, session),
        move |world, reply| {
            reply.unwrap();
            world.farewells.insert(session);
        },
    )
}

pub fn look_around() -> Call {
    Call::new(
        "sessions to check".into(),
        queue::sessions_to_check,
        |world, reply| {
            let found: BTreeSet<_> = reply
                .unwrap()
                .into_iter()
                .map(|(session, _)| session)
                .collect();
            let holders = world.queues.iter().flat_map(holders);
            assert_eq!(found, holders.chain(world.farewells.clone()).collect());
            world.session().watched.extend(found);
        },
    )
    .scan()
}

pub fn recover(session: SessionId, departure: Departure) -> Call {
    let title = format!("recover {session}, {departure:?}");
    Call::new(
        title,
        move |tx| queue::recover(tx, session, departure),
        move |world, reply| {
            reply.unwrap();
            let is_crash = !world.farewells.remove(&session);
            for queue in 0..QUEUES.len() {
                for id in world.queues[queue].ids(Some(Running)) {
                    if world.queues[queue].job(id).holder.unwrap().0 != session {
                        continue;
                    }
                    let model = model(world, queue);
                    model.job(id).crashes += i64::from(is_crash);
                    let is_dead = is_crash && model.job(id).crashes >= model.options.max_crashes;
                    if is_dead {
                        model.job(id).error = Some("Crashed".into());
                    }
                    model.move_to(id, if is_dead { Dead } else { Blocked });
                    world.count("job recovered", 1);
                }
            }
        },
    )
}
