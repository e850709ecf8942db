//! Adding jobs.

use std::rc::Rc;

use counterfoil::engine::queue::{Added, Delay, NewJob, Replace};
use counterfoil::engine::{Code, Error};
use counterfoil::runtime::queue::Add;

use super::{DELAYS_MS, index_of, join, model, some_parents};
use crate::app::{App, spec};
use crate::call::{unwrap, wrap};
use crate::world::World;

pub fn new_job(world: &mut World) -> NewJob {
    let mut job = job_without_parents(world);
    if job.dedupe.is_none() && world.one_in(4) {
        job.after = Some(some_parents(world));
    }
    job
}

pub fn job_without_parents(world: &mut World) -> NewJob {
    let mut name = |odds, names: u32| {
        world
            .one_in(odds)
            .then(|| world.random.u32(..names).to_string().into())
    };
    NewJob {
        group: name(2, 4),
        dedupe: name(5, 6),
        value: wrap(world.new_value()),
        priority: world.pick(&[0, 0, 0, 1, -1, 7]),
        delay: match world.random.u32(..8) {
            0 => Delay::ForMs(world.pick(&DELAYS_MS)),
            1 => Delay::UntilMs(world.now_ms + world.pick(&DELAYS_MS) - 1),
            _ => Delay::None,
        },
        replace: world.pick(&[Replace::Nothing, Replace::Payload, Replace::All]),
        ..NewJob::default()
    }
}

pub fn add(world: &mut World, app: &Rc<App>, queue: usize) {
    // Now and then enough to need several chunks, and to spill the sets to nodes.
    let count = if world.one_in(250) {
        300
    } else {
        world.pick(&[1, 1, 1, 2, 5])
    };
    // Among so many, some parent would always be missing.
    let make = if count > 5 {
        job_without_parents
    } else {
        new_job
    };
    let jobs: Rc<[NewJob]> = (0..count).map(|_| make(world)).collect();
    app.call(format!("add {count}"), async move |app, handle| {
        let added = handle
            .queues
            .add("add", &spec(queue), jobs.clone(), None)
            .await;
        app.report(move |world| {
            for (index, job) in jobs.iter().enumerate() {
                let told = added.as_ref().map(|added| !added[index].deduped);
                world.check_receipt(unwrap(&job.value), told.map_err(Error::clone));
            }
        });
    });
}

pub fn check_add(world: &mut World, add: &Add, reply: Result<Vec<Added>, Error>) {
    if let Err(error) = &reply {
        let parents = add.jobs().iter().filter_map(|job| job.after.as_deref());
        let mut states = parents
            .flatten()
            .map(|parent| world.queues[index_of(&parent.queue)].state(parent.id));
        assert!(error.code == Code::NotFound && states.any(|state| state.is_none()));
        return;
    }
    let (queue, added) = (index_of(&add.spec.name), reply.unwrap());
    assert_eq!(added.len(), add.jobs().len());
    for (job, added) in add.jobs().iter().zip(added) {
        let parents = job.after.as_ref().map(|parents| {
            parents
                .iter()
                .map(|parent| join(world, queue, parent))
                .collect()
        });
        assert_eq!(added, model(world, queue).add_child(job, parents));
        match added.deduped {
            true => world.count("job deduped", 1),
            false => world.receipts.note_landed(unwrap(&job.value)),
        }
    }
}
