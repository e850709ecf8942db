//! Checkpoints and steps.

use counterfoil::engine::queue::Step;
use counterfoil::engine::{Code, Error};
use counterfoil::runtime::queue::{BeginStep, Store};

use super::{index_of, model};
use crate::call::{assert_reply, unwrap};
use crate::world::World;

pub fn check_begin_step(world: &mut World, begin: &BeginStep, reply: Result<Step, Error>) {
    let (queue, id) = (index_of(&begin.spec.name), begin.ticket.id);
    if !world.queues[queue].holds(begin.ticket) {
        return assert_reply(reply.map(drop), Err(Code::ClaimLost));
    }
    let model = model(world, queue);
    let stored = model.job(id).steps.get(&begin.name).copied();
    match reply.unwrap() {
        Step::Finished(result) => {
            assert_eq!(Some(unwrap(&result.read::<()>().unwrap().1)), stored);
            world.count("step skipped", 1);
        }
        Step::ToRun { uid } => {
            assert_eq!(stored, None, "a finished step runs again");
            model.assert_uid(id, &begin.name, uid);
        }
    }
}

pub fn check_store(world: &mut World, store: &Store, reply: Result<(), Error>) {
    let queue = index_of(&store.spec.name);
    if !world.queues[queue].holds(store.ticket) {
        return assert_reply(reply, Err(Code::ClaimLost));
    }
    reply.unwrap();
    if store.step.is_none() {
        model(world, queue).note_success(store.ticket.token);
    }
    let (job, value) = (
        model(world, queue).job(store.ticket.id),
        unwrap(&store.value),
    );
    match store.step.clone() {
        Some(name) => assert_eq!(job.steps.insert(name, value), None, "a step finishes twice"),
        None => job.progress = Some(value),
    }
}
