//! Claiming jobs and settling them.

use std::collections::BTreeSet;
use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{Failure, Settlement, Ticket, Wanted};
use counterfoil::engine::{Code, Error};
use counterfoil::platform::{Aborter, Value, task};
use counterfoil::runtime::queue::{Settle, Take, Taken, Wait};

use super::{DELAYS_MS, index_of, model};
use crate::app::{App, any_of, sleep, spec};
use crate::call::{assert_reply, unwrap, wrap};
use crate::world::World;

/// By hand, at times with a wait, and at times with a signal that aborts while it commits.
pub fn claim(world: &mut World, app: &Rc<App>, queue: usize, wanted: Wanted) {
    let wait_ms = world.pick(&[0, 0, 0, 500, 5_000]);
    let abort_ms = world.one_in(3).then(|| world.random.i64(1..12));
    app.call(format!("claim {wanted:?}"), async move |app, handle| {
        let aborter = Aborter::default();
        let signal = Some(aborter.signal());
        if let Some(abort_ms) = abort_ms {
            task::spawn(async move {
                sleep(abort_ms).await;
                aborter.abort(Value::Undefined);
            });
        }
        let claims = handle
            .queues
            .claim(&spec(queue), wanted, Wait { wait_ms, signal })
            .await;
        app.kept
            .borrow_mut()
            .extend(claims.iter().flatten().map(|claim| (queue, claim.ticket)));
    });
}

/// An app whose settlement is refused keeps its claim, and tries again.
pub fn settle(app: &Rc<App>, queue: usize, ticket: Ticket) {
    app.call(format!("settle {ticket:?}"), async move |app, handle| {
        let outcome = match any_of(if app.is_stormy() {
            &[0, 0, 0, 1, 2, 2]
        } else {
            &[0]
        }) {
            0 => Settlement::Complete {
                result: wrap(ticket.token as u64).filter(|_| any_of(&[true, false])),
            },
            1 => Settlement::Release {
                delay_ms: any_of(&DELAYS_MS),
            },
            _ => Settlement::Fail {
                failure: Failure {
                    name: ticket.token.to_string(),
                    message: String::new(),
                },
                retry: any_of(&[true, true, true, false]),
                delay_ms: any_of(&[None, None, Some(any_of(&DELAYS_MS))]),
            },
        };
        let is_completion = matches!(outcome, Settlement::Complete { .. });
        match handle
            .queues
            .claims
            .settle(&spec(queue), ticket, outcome, None)
            .await
        {
            Ok(()) if is_completion => app.report(move |world| {
                let state = world.queues[queue].state(ticket.id);
                assert!(
                    matches!(state, None | Some(Done)),
                    "an acknowledged completion is lost"
                );
            }),
            Err(error) if error.code != Code::ClaimLost => {
                app.kept.borrow_mut().push((queue, ticket))
            }
            _ => {}
        }
    });
}

pub fn check_take(world: &mut World, take: &Take, reply: Result<Taken, Error>) {
    let Taken {
        session,
        wanted,
        declined,
        progress,
    } = reply.unwrap();
    let model = world.queues[index_of(&take.spec.name)].at(world.now_ms, take.reached_ms);
    let Some(attempt) = model.catch_up(progress) else {
        return;
    };
    let mut ids = if model.is_paused() {
        Vec::new()
    } else {
        model.ids(Some(Ready))
    };
    assert!(
        declined.len() <= CHUNK_ITEMS,
        "past this the model would have to jump too"
    );
    let ready_count = ids.len();
    ids.retain(|id| !declined.contains(id));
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
    assert!(is_locked || attempt.leaves_claimable == (ready_count > ids.len()));
    for claim in &attempt.claims {
        model.take(claim.ticket, session);
        model.assert_shows(&claim.job);
    }
    if ids.is_empty() {
        let mut others = model.holders();
        others.remove(&session);
        assert_eq!(BTreeSet::from_iter(attempt.holders), others);
    }
    world.count("Locked", is_locked.into());
}

pub fn check_settle(world: &mut World, settle: &Settle, reply: Result<(), Error>) {
    let (queue, id) = (index_of(&settle.spec.name), settle.ticket.id);
    if !world.queues[queue].holds(settle.ticket) {
        return assert_reply(reply, Err(Code::ClaimLost));
    }
    reply.unwrap();
    let model = model(world, queue);
    match settle.outcome.clone() {
        Settlement::Complete { result } => {
            model.job(id).result = result.is_some().then(|| unwrap(&result));
            model.move_to(id, Done);
            world.count("job completed", 1);
        }
        Settlement::Release { delay_ms } => {
            model.job(id).due = model.after(delay_ms);
            model.move_to(id, Blocked);
        }
        Settlement::Fail {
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
            if delay_ms.is_none() {
                job.note_backoff();
            }
            model.move_to(id, if is_dead { Dead } else { Blocked });
        }
    }
}
