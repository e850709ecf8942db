//! Adding jobs.

use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::queue::{Added, Delay, NewJob};
use counterfoil::runtime::queue::Add;

use super::{DELAYS_MS, index_of, model};
use crate::app::{App, spec};
use crate::call::{unwrap, wrap};
use crate::world::World;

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
            1 => Delay::UntilMs(world.now_ms + world.pick(&DELAYS_MS) - 1),
            _ => Delay::None,
        },
        replace: world.one_in(2),
    }
}

pub fn add(world: &mut World, app: &Rc<App>, queue: usize) {
    // Now and then enough to need several chunks, and to spill the sets to nodes.
    let count = if world.one_in(250) {
        300
    } else {
        world.pick(&[1, 1, 1, 2, 5])
    };
    let jobs: Rc<[NewJob]> = (0..count).map(|_| new_job(world)).collect();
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
    let (queue, added) = (index_of(&add.spec.name), reply.unwrap());
    assert_eq!(added.len(), add.jobs().len());
    for (job, added) in add.jobs().iter().zip(added) {
        assert_eq!(added, model(world, queue).add(job));
        match added.deduped {
            true => world.count("job deduped", 1),
            false => world.receipts.note_landed(unwrap(&job.value)),
        }
    }
}
