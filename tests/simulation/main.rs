//! A deterministic simulator. Apps in several tabs use the real runtime on the simulated platform
//! while faults strike, and simple models predict the reply of every call that lands. Each storm is
//! followed by a calm, in which nothing may be left waiting. `npm run simulate` runs more of it.
#![cfg(not(target_arch = "wasm32"))]

mod app;
mod auditor;
mod backup_calls;
mod call;
mod calm;
mod chain_calls;
mod chain_model;
mod chain_reads;
mod change_calls;
mod clock_model;
mod closing_calls;
mod closing_model;
mod ending;
mod fold;
mod halt_calls;
mod import_calls;
mod journal_calls;
mod journal_model;
mod personal_calls;
mod personal_model;
mod queue_calls;
mod queue_model;
mod range_calls;
mod sequence_calls;
mod series_calls;
mod series_model;
mod series_reads;
mod storm;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use counterfoil::platform::control;
use world::{Tally, World};

const FIXED_STEPS: u64 = 40_000;

/// A run in which one of these never happened would prove little.
const EXPECTED: &[&str] = &[
    "app asked",
    "app's transaction committed",
    "back/forward cache",
    "backoff ended",
    "backup made beside writes",
    "batch with a group's followers",
    "cached number",
    "chain seeded",
    "append about a document",
    "chain verified",
    "change followed",
    "change learnt late",
    "change refused",
    "chained personal part amended",
    "default link refused",
    "every key verified",
    "personal part erased",
    "personal part taken from a job",
    "child freed",
    "child orphaned",
    "clock jump",
    "clock refused",
    "close",
    "closing caught up",
    "closing issued",
    "closing overtaken",
    "closing put a document off",
    "closing replayed",
    "closing took an amount back",
    "covered sale pruned",
    "crash",
    "death at commit",
    "document imported",
    "document linked",
    "document pruned",
    "document misdated",
    "document amended",
    "job erased",
    "Sealed",
    "DateSuspect",
    "document replayed",
    "failed request",
    "freeze",
    "full disk",
    "held back",
    "idle",
    "job completed",
    "job deduped",
    "job recovered",
    "job updated",
    "link appended",
    "link threw",
    "link timed out",
    "links listed",
    "lost connection",
    "lost message",
    "range refilled",
    "refused: Busy",
    "ref with other data",
    "reload",
    "repeated text refused",
    "sign-out",
    "step skipped",
    "throttle",
    "transaction committed",
    "transaction rolled back",
    "turn taken",
    "void linked",
    "ClaimLost",
    "Conflict",
    "Exhausted",
    "Halted",
    "Locked",
];

#[test]
fn promises_hold_under_faults() {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse().expect(name))
    };
    let steps = setting("SIMULATION_STEPS").unwrap_or(FIXED_STEPS);
    let seconds = setting("SIMULATION_SECONDS").unwrap_or(0);
    let first_seed = setting("SIMULATION_SEED").unwrap_or(1);
    let (mut seed, mut total_steps, mut tally) = (first_seed, 0, Tally::new());
    // The clock decides only how many seeds run, so each still replays alone.
    let start = Instant::now();
    // Any change to the runtime deals the rare events to other seeds, so it runs on for them.
    let must_cover = first_seed == 1 && steps >= FIXED_STEPS;
    let is_covered = |tally: &Tally| EXPECTED.iter().all(|event| tally.contains_key(*event));
    while total_steps < steps
        || start.elapsed().as_secs() < seconds
        || must_cover && !is_covered(&tally) && total_steps < 5 * FIXED_STEPS
    {
        let world = simulate(seed, total_steps);
        total_steps += world.steps;
        for (event, count) in world.tally {
            *tally.entry(event).or_default() += count;
        }
        seed += 1;
    }
    println!(
        "{total_steps} steps passed in {} s, on seeds {first_seed} to {}: {tally:#?}",
        start.elapsed().as_secs(),
        seed - 1
    );
    if must_cover {
        for event in EXPECTED {
            assert!(tally.contains_key(*event), "never happened: {event}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let run = || {
        let world = simulate(1, 0);
        let records = control::records().into_iter();
        let bytes: Vec<_> = records.map(|(key, stored)| (key, stored.bytes)).collect();
        (world.steps, world.tally, bytes)
    };
    assert!(run() == run());
}

fn simulate(seed: u64, earlier_steps: u64) -> World {
    let mut world = World::new(seed);
    if catch_unwind(AssertUnwindSafe(|| world.run())).is_err() {
        eprintln!(
            "Seed {seed} failed at its step {} (step {} of this run), in: {}\n\
             Repeat it with `npm run simulate -- --seed {seed} --steps 1`.",
            world.steps,
            earlier_steps + world.steps,
            world.doing
        );
        // The device stopped in mid-event, so dropping it would only bury this in more panics.
        std::process::exit(1);
    }
    world
}
