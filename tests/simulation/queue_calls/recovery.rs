//! Finding the sessions that have gone, and taking their jobs back.

use std::collections::BTreeSet;

use counterfoil::engine::SessionId;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::queue::{self, Departure};

use super::{QUEUES, model};
use crate::call::Call;
use crate::queue_model::QueueModel;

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
            let holders = world.queues.iter().flat_map(QueueModel::holders);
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
