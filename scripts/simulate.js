// npm run simulate -- [--steps 1000000 | --minutes 30] [--seed 1] [--trace]

import { parseArgs } from "node:util";
import { ensureRust } from "./tools/rust.js";
import { main, run, SetupError } from "./tools/system.js";

await main(() => {
  const { values } = parseArgs({
    options: {
      steps: { type: "string" },
      minutes: { type: "string" },
      seed: { type: "string", default: "1" },
      trace: { type: "boolean" },
    },
  });
  const { steps = "1000000", minutes } = values;
  if (values.steps && minutes) throw new SetupError("Give --steps or --minutes, not both.");
  const seconds = minutes === undefined ? undefined : Math.ceil(Number(minutes) * 60);
  if (seconds !== undefined && !(Number.isSafeInteger(seconds) && seconds > 0)) {
    throw new SetupError(`--minutes takes a number above 0, not "${minutes}".`);
  }
  ensureRust();
  run("cargo", ["test", "--profile", "long-run", "--test", "simulation", "promises", "--", "--nocapture"], {
    env: {
      SIMULATION_STEPS: seconds ? "1" : steps,
      SIMULATION_SECONDS: seconds?.toString(),
      SIMULATION_SEED: values.seed,
      SIMULATION_TRACE: values.trace ? "1" : undefined,
    },
  });
});
