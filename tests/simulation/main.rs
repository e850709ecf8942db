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
mod office;
mod personal_calls;
mod personal_model;
mod queue_calls;
mod queue_model;
mod range_calls;
mod seeds;
mod sequence_calls;
mod series_calls;
mod series_model;
mod series_reads;
mod storm;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use counterfoil::platform::control;
use seeds::{Outcome, Runs};
use world::World;

const RUNS: Runs = Runs {
    name: "store",
    fixed_steps: 40_000,
    expected: EXPECTED,
};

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
fn promises_hold_in_one_store() {
    RUNS.simulate(|seed| {
        let World { steps, tally, .. } = simulate(seed);
        Outcome { steps, tally }
    });
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let run = || {
        let world = simulate(1);
        let records = control::records().into_iter();
        let bytes: Vec<_> = records.map(|(key, stored)| (key, stored.bytes)).collect();
        (world.steps, world.tally, bytes)
    };
    assert!(run() == run());
}

fn simulate(seed: u64) -> World {
    let mut world = World::new(seed);
    if catch_unwind(AssertUnwindSafe(|| world.run())).is_err() {
        let (step, doing) = (world.steps, &world.doing);
        eprintln!(
            "{}\nIt was at its step {step}, in: {doing}",
            RUNS.how_to_repeat(seed)
        );
        // The device stopped in mid-event, so dropping it would only bury this in more panics.
        std::process::exit(1);
    }
    world
}
