//! Several tills and a model of head office. `fleet` runs the engine's rules on stores in memory, which
//! can be copied and rolled back. `tabs` runs the runtime's loop on one simulated device.

mod checks;
mod exchanging;
mod fleet;
mod ranges;
mod recording;
mod selling;
mod server;
mod shop;
mod tabs;
mod till;
mod wire;

use fleet::Fleet;

use crate::seeds::{Outcome, Runs};

/// A run in which one of these never happened would prove little.
const EXPECTED: &[&str] = &[
    "amend",
    "append",
    "backup restored",
    "clone",
    "clone in a turn",
    "clone in the first registration",
    "copy caught",
    "crash",
    "document imported",
    "double",
    "erase",
    "event during the backfill",
    "late request",
    "late stale answer",
    "log made anew",
    "log sent again",
    "lost answer",
    "missing number",
    "number taken",
    "onEvent threw",
    "range taken",
    "repeated request",
    "retirement",
    "rollback with the mark",
    "rollback without the mark",
    "sent document pruned",
    "server restored",
    "store from before the tie",
    "told to skip",
    "void",
    "wipe",
];

#[test]
fn promises_hold_between_devices() {
    let runs = Runs {
        name: "devices",
        fixed_steps: 15_000,
        expected: EXPECTED,
    };
    runs.simulate(|seed| {
        let mut fleet = Fleet::new(seed);
        fleet.run();
        Outcome {
            steps: fleet.steps,
            tally: fleet.tally,
        }
    });
}
