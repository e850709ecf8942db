// npm run simulate -- [--steps 1000000 | --minutes 30] [--seed 1] [--only store|devices|tabs] [--trace]

import { parseArgs } from "node:util";
import { ensureRust } from "./tools/rust.js";
import { main, run, SetupError } from "./tools/system.js";

/** The test of each simulation, in tests/simulation. They run side by side. */
const simulations = new Map([
  ["store", "promises_hold_in_one_store"],
  ["devices", "promises_hold_between_devices"],
  ["tabs", "promises_hold_between_tabs"],
]);

await main(() => {
  const { values } = parseArgs({
    options: {
      steps: { type: "string" },
      minutes: { type: "string" },
      seed: { type: "string", default: "1" },
      only: { type: "string" },
      trace: { type: "boolean" },
    },
  });
  const { steps = "1000000", minutes } = values;
  if (values.steps && minutes) throw new SetupError("Give --steps or --minutes, not both.");
  const seconds = minutes === undefined ? undefined : Math.ceil(Number(minutes) * 60);
  if (seconds !== undefined && !(Number.isSafeInteger(seconds) && seconds > 0)) {
    throw new SetupError(`--minutes takes a number above 0, not "${minutes}".`);
  }
  const filter = values.only === undefined ? "promises_hold" : simulations.get(values.only);
  if (!filter) throw new SetupError(`--only takes one of ${[...simulations.keys()].join(", ")}.`);
  ensureRust();
  run(
    "cargo",
    [
      "test",
      "--profile",
      "long-run",
      "--test",
      "simulation",
      filter,
      "--",
      "--nocapture",
      `--test-threads=${simulations.size}`,
    ],
    {
      env: {
        SIMULATION_STEPS: seconds ? "1" : steps,
        SIMULATION_SECONDS: seconds?.toString(),
        SIMULATION_SEED: values.seed,
        SIMULATION_TRACE: values.trace ? "1" : undefined,
      },
    },
  );
});
