//! Adding jobs.

use std::rc::Rc;

use counterfoil::engine::queue::{self, Delay, NewJob};

use super::{DELAYS_MS, call, model};
use crate::call::{Call, wrap};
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
            1 => Delay::UntilMs(world.store.now_ms + world.pick(&DELAYS_MS) - 1),
            _ => Delay::None,
        },
        replace: world.one_in(2),
    }
}

pub fn add(world: &mut World, queue: usize) -> Call {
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
