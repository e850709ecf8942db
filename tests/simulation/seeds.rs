//! Runs a simulation on one seed after another, for as long as `npm test` or `npm run simulate` asks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use crate::world::Tally;

pub struct Runs {
    /// What `npm run simulate -- --only` calls this simulation.
    pub name: &'static str,
    /// The steps of a run in `npm test`.
    pub fixed_steps: u64,
    /// The events that a run of that length must have seen.
    pub expected: &'static [&'static str],
}

pub struct Outcome {
    pub steps: u64,
    pub tally: Tally,
}

impl Runs {
    pub fn simulate(&self, run_seed: impl Fn(u64) -> Outcome) {
        let steps = setting("SIMULATION_STEPS").unwrap_or(self.fixed_steps);
        let seconds = setting("SIMULATION_SECONDS").unwrap_or(0);
        let first_seed = setting("SIMULATION_SEED").unwrap_or(1);
        let (mut seed, mut total_steps, mut tally) = (first_seed, 0, Tally::new());
        // The clock decides only how many seeds run, so each still replays alone.
        let start = Instant::now();
        // Any change to the code deals the rare events to other seeds, so the run goes on for them.
        let must_cover = first_seed == 1 && steps >= self.fixed_steps;
        let unseen = |tally: &Tally| {
            self.expected
                .iter()
                .find(|event| !tally.contains_key(**event))
        };
        while total_steps < steps
            || start.elapsed().as_secs() < seconds
            || must_cover && unseen(&tally).is_some() && total_steps < 5 * self.fixed_steps
        {
            let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| run_seed(seed))) else {
                panic!("{}", self.how_to_repeat(seed));
            };
            total_steps += outcome.steps;
            for (event, count) in outcome.tally {
                *tally.entry(event).or_default() += count;
            }
            seed += 1;
        }
        println!(
            "{}: {total_steps} steps passed in {} s, on seeds {first_seed} to {}: {tally:#?}",
            self.name,
            start.elapsed().as_secs(),
            seed - 1
        );
        if let Some(event) = unseen(&tally).filter(|_| must_cover) {
            panic!("never happened: {event}");
        }
    }

    pub fn how_to_repeat(&self, seed: u64) -> String {
        let name = self.name;
        format!(
            "Seed {seed} failed. Repeat it with `npm run simulate -- --only {name} --seed {seed} --steps 1`."
        )
    }
}

pub fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().expect(name))
}
