//! Claiming jobs and settling them.

use std::collections::BTreeSet;
use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{Attempt, Failure, Hindrance, Settlement, Ticket, Wanted};
use counterfoil::engine::{Code, Error, Opaque, SessionId};
use counterfoil::platform::{Aborter, Value, task};
use counterfoil::runtime::queue::{Settle, Take, Taken, Wait};

use super::{DELAYS_MS, finish, index_of, when_caught_up};
use crate::app::{App, any_of, sleep, spec};
use crate::call::{assert_reply, unwrap, wrap};
use crate::queue_model::QueueModel;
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
            &[0, 0, 0, 1, 2, 2, 3]
        } else {
            &[0]
        }) {
            0 => Settlement::Complete {
                result: wrap(ticket.token as u64).filter(|_| any_of(&[true, false])),
            },
            1 => Settlement::Release {
                delay_ms: any_of(&DELAYS_MS),
            },
            3 => Settlement::Hindered {
                failure: Failure {
                    name: ticket.token.to_string(),
                    message: String::new(),
                },
                details: None,
                by: any_of(&[
                    Hindrance::SignedOut,
                    Hindrance::SignedOut,
                    Hindrance::RateLimit { for_ms: 2_000 },
                ]),
            },
            _ => Settlement::Fail {
                failure: Failure {
                    name: ticket.token.to_string(),
                    message: String::new(),
                },
                details: wrap(ticket.token as u64).filter(|_| any_of(&[true, false])),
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
    let (queue, mut events) = (index_of(&take.spec.name), Vec::new());
    if take.is_starting {
        super::model(world, queue).hasten_probe();
    }
    when_caught_up(world, queue, take.reached_ms, progress, |model, attempt| {
        let ids = attempt.claims.iter().map(|claim| claim.job.id);
        let followers = ids.filter(|&id| model.state(id) == Some(Blocked)).count();
        events = vec![
            ("Locked", attempt.refusal.is_some()),
            ("probe", model.is_signed_out() && !attempt.claims.is_empty()),
            ("held back", attempt.is_held_back),
            ("batch with a group's followers", followers > 0),
        ];
        check_attempt(model, session, wanted, &declined, attempt);
    });
    for (event, has_happened) in events {
        world.count(event, has_happened.into());
    }
}

fn check_attempt(
    model: &mut QueueModel,
    session: SessionId,
    wanted: Wanted,
    declined: &[i64],
    attempt: Attempt,
) {
    let wanted = if model.is_signed_out() {
        wanted.at_most_one()
    } else {
        wanted
    };
    let mut ids = if model.is_barred() {
        Vec::new()
    } else {
        model.ids(Some(Ready))
    };
    assert!(
        declined.len() <= CHUNK_ITEMS,
        "past this the model would have to jump too"
    );
    ids.retain(|id| !declined.contains(id));
    match wanted {
        Wanted::First(count) | Wanted::Batch { size: count, .. } => ids = model.choose(ids, count),
        Wanted::Id(wanted) => ids.retain(|&id| id == wanted),
    }
    let allowed = model.starts_allowed();
    let is_batch = matches!(wanted, Wanted::Batch { .. });
    if attempt.is_held_back {
        assert!(
            !ids.is_empty() && *allowed.start() == 0,
            "a job is held back for nothing"
        );
        ids.clear();
    } else if let Wanted::Batch { size, must_fill } = wanted {
        let (batch, has_room) = model.batch_from(ids, size);
        assert_eq!(
            attempt.is_filling,
            must_fill && has_room && !batch.is_empty()
        );
        ids = if attempt.is_filling {
            Vec::new()
        } else {
            batch
        };
    } else {
        ids.truncate(attempt.claims.len().max(*allowed.start()).max(1));
    }
    let starts = if is_batch {
        ids.len().min(1)
    } else {
        ids.len()
    };
    assert!(
        starts <= *allowed.end(),
        "the rate or maxRunning is exceeded"
    );
    (0..starts).for_each(|_| model.note_start());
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
        let first = if is_batch { &attempt.claims[0] } else { claim };
        model.take(claim.ticket, session, first.ticket.token);
        model.assert_shows(&claim.job);
    }
    let (has_ready, allowed) = (
        !model.is_barred() && model.count(Ready) > 0,
        model.starts_allowed(),
    );
    assert!(
        is_locked
            || match attempt.leaves_claimable {
                true => has_ready && *allowed.end() > 0,
                false => !has_ready || *allowed.start() == 0,
            }
    );
    if ids.is_empty() {
        let mut others = model.holders();
        others.remove(&session);
        assert_eq!(BTreeSet::from_iter(attempt.holders), others);
    }
}

pub fn check_settle(world: &mut World, settle: &Settle, reply: Result<(), Error>) {
    let (queue, id) = (index_of(&settle.spec.name), settle.ticket.id);
    if !world.queues[queue].holds(settle.ticket) {
        return assert_reply(reply, Err(Code::ClaimLost));
    }
    let model = &world.queues[queue];
    let is_ahead = |&other: &i64| other < id && model.state(other) == Some(Running);
    if matches!(settle.outcome, Settlement::Complete { .. })
        && model.group_of(id).iter().any(is_ahead)
    {
        return assert_reply(reply, Err(Code::InvalidArgument));
    }
    reply.unwrap();
    let model = super::model(world, queue);
    let now_ms = model.now_ms();
    for (schedule, _) in &mut model.schedules {
        if schedule.last_id == id && schedule.next_ms <= now_ms {
            schedule.next_ms =
                now_ms - (now_ms - schedule.next_ms) % schedule.every_ms + schedule.every_ms;
        }
    }
    match settle.outcome.clone() {
        Settlement::Complete { result } => {
            let job = model.job(id);
            let is_kept = !job.is_erased_in_run || !job.waiting_queues.is_empty();
            job.result = (is_kept && result.is_some()).then(|| unwrap(&result));
            model.note_success(settle.ticket.token);
            finish(world, queue, id, Done);
            world.queues[queue].forget_old_jobs();
            world.count("job completed", 1);
        }
        Settlement::Release { delay_ms } => {
            model.job(id).due = model.after(delay_ms);
            model.move_to(id, Blocked);
        }
        Settlement::Fail {
            failure,
            details,
            retry,
            delay_ms,
        } => {
            let is_dead = !retry || model.job(id).failures + 1 >= model.options.max_attempts;
            note_error(model, id, failure, &details);
            count_failure(model, id, if is_dead { Some(0) } else { delay_ms });
            model.move_to(id, if is_dead { Dead } else { Blocked });
        }
        Settlement::GiveUp(failure) => {
            note_error(model, id, failure, &None);
            count_failure(model, id, Some(0));
            model.move_to(id, Dead);
        }
        Settlement::Hindered {
            failure,
            details,
            by,
        } => {
            note_error(model, id, failure, &details);
            match by {
                Hindrance::Outage { delay_ms } => count_failure(model, id, delay_ms),
                Hindrance::SignedOut => {
                    model.job(id).due = model.after(0);
                    model.note_signed_out(settle.ticket.token);
                }
                Hindrance::RateLimit { for_ms } => {
                    let wait_ms = for_ms + next_backoff_ms(model, id);
                    count_failure(model, id, Some(wait_ms));
                    model.note_rate_limit(id, for_ms);
                }
            }
            model.move_to(id, Blocked);
        }
    }
}

fn note_error(model: &mut QueueModel, id: i64, failure: Failure, details: &Option<Opaque>) {
    let job = model.job(id);
    let details = &details.clone().filter(|_| !job.is_erased_in_run);
    (job.error, job.details) = (
        Some(failure.name),
        details.is_some().then(|| unwrap(details)),
    );
}

/// With no `delay_ms`, the job waits out its backoff.
fn count_failure(model: &mut QueueModel, id: i64, delay_ms: Option<i64>) {
    let wait_ms = delay_ms.unwrap_or_else(|| next_backoff_ms(model, id));
    let due = model.after(wait_ms);
    let job = model.job(id);
    (job.failures, job.due) = (job.failures + 1, due);
    if delay_ms.is_none() {
        job.note_backoff();
    }
}

fn next_backoff_ms(model: &mut QueueModel, id: i64) -> i64 {
    let own_ms = model.backoff_ms(model.jobs[&id].failures + 1);
    model.shared_backoff_ms(id, own_ms)
}
