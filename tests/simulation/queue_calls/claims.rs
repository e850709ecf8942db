//! Claiming jobs and settling them.

use std::collections::BTreeSet;

use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, Failure, Outcome, Spec, Ticket, Wanted};
use counterfoil::engine::{Code, Tx};

use super::{DELAYS_MS, QUEUES, call, caught_up, model};
use crate::call::{Call, assert_reply, unwrap, wrap};
use crate::session::Worker;
use crate::world::World;

pub fn work(world: &mut World, queue: usize, reached_ms: Option<i64>) -> Call {
    claim(
        queue,
        Wanted::First(world.pick(&[1, 1, 4])),
        reached_ms,
        true,
    )
}

pub fn claim(queue: usize, wanted: Wanted, reached_ms: Option<i64>, is_worker: bool) -> Call {
    let run = move |tx: &mut Tx, spec: &Spec| {
        caught_up(|| queue::claim(tx, spec, wanted, reached_ms, &Default::default()))
    };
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
                let mut others = model.holders();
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
