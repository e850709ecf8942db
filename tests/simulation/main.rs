//! A deterministic simulator. Sessions make random calls on the real engine while faults strike,
//! and simple models predict every reply. `npm run simulate` runs more of it.
#![cfg(not(target_arch = "wasm32"))]

mod call;
mod ending;
mod fold;
mod queue_calls;
mod queue_model;
mod range_calls;
mod sequence_calls;
mod series_calls;
mod series_model;
mod series_reads;
mod session;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use world::{Tally, World};

const FIXED_STEPS: u64 = 40_000;

#[test]
fn promises_hold_under_faults() {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse().expect(name))
    };
    let steps = setting("SIMULATION_STEPS").unwrap_or(FIXED_STEPS);
    let first_seed = setting("SIMULATION_SEED").unwrap_or(1);
    let (mut seed, mut total_steps, mut tally) = (first_seed, 0, Tally::new());
    while total_steps < steps {
        let world = simulate(seed, total_steps);
        total_steps += world.steps;
        for (event, count) in world.tally {
            *tally.entry(event).or_default() += count;
        }
        seed += 1;
    }
    println!(
        "{total_steps} steps passed, on seeds {first_seed} to {}: {tally:#?}",
        seed - 1
    );

    // A run in which these never happened would prove little.
    if first_seed == 1 && steps >= FIXED_STEPS {
        for event in [
            "abort",
            "clock jump",
            "crash",
            "doubt: landed",
            "doubt: not landed",
            "freeze",
            "lost notice",
            "job completed",
            "job recovered",
            "job deduped",
            "document pruned",
            "document imported",
            "document replayed",
            "range refilled",
            "ClaimLost",
            "Conflict",
            "Exhausted",
            "Locked",
        ] {
            assert!(tally.contains_key(event), "never happened: {event}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let stored = |world: World| {
        let records = world.store.records.into_iter();
        let bytes: Vec<_> = records.map(|(key, stored)| (key, stored.bytes)).collect();
        (world.steps, bytes)
    };
    assert!(stored(simulate(1, 0)) == stored(simulate(1, 0)));
}

fn simulate(seed: u64, earlier_steps: u64) -> World {
    let mut world = World::new(seed);
    if catch_unwind(AssertUnwindSafe(|| world.run())).is_err() {
        panic!(
            "Seed {seed} failed at its step {} (step {} of this run), in: {}\n\
             Repeat it with `npm run simulate -- --seed {seed} --steps 1`.",
            world.steps,
            earlier_steps + world.steps,
            world.doing
        );
    }
    world
}
