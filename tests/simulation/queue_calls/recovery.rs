//! Taking back the jobs of the sessions that have gone.

use counterfoil::engine::queue::Departure;
use counterfoil::engine::queue::JobState::*;
use counterfoil::engine::{Error, SessionId};
use counterfoil::runtime::liveness::{Farewell, Recover};

use super::{QUEUES, model};
use crate::world::World;

pub fn check_farewell(world: &mut World, Farewell(session): &Farewell, reply: Result<(), Error>) {
    reply.unwrap();
    world.farewells.insert(*session);
}

pub fn check_recover(
    world: &mut World,
    recover: &Recover,
    reply: Result<Departure, Error>,
    by: SessionId,
) {
    let (session, departure) = (recover.session, reply.unwrap());
    let is_crash = !world.farewells.remove(&session) && departure != Departure::Left;
    let living = world.apps.iter().find(|app| app.session() == Some(session));
    if let Some(app) = living.filter(|_| is_crash && session != by) {
        let may_seem_silent = app.has_been_absent.get() || world.climate.faults.lost_message > 0;
        assert!(
            may_seem_silent,
            "a healthy session is taken for {departure:?}"
        );
    }
    for queue in 0..QUEUES.len() {
        for id in world.queues[queue].ids(Some(Running)) {
            // It has none if it went back with the job ahead of it in its batch.
            let holder = world.queues[queue].job(id).holder;
            if holder.is_none_or(|holder| holder.0 != session) {
                continue;
            }
            let model = model(world, queue);
            model.job(id).crashes += i64::from(is_crash);
            let is_dead = is_crash && model.job(id).crashes >= model.options.max_crashes;
            if is_dead {
                (model.job(id).error, model.job(id).details) = (Some("Crashed".into()), None);
            }
            model.move_to(id, if is_dead { Dead } else { Blocked });
            world.count("job recovered", 1);
        }
    }
}
