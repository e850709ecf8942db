// npm run simulate -- [--steps 1000000] [--seed 1] [--trace]

import { parseArgs } from "node:util";
import { ensureRust } from "./tools/rust.js";
import { main, run } from "./tools/system.js";

await main(() => {
  const { values } = parseArgs({
    options: {
      steps: { type: "string", default: "1000000" },
      seed: { type: "string", default: "1" },
      trace: { type: "boolean" },
    },
  });
  ensureRust();
  run("cargo", ["test", "--profile", "long-run", "--test", "simulation", "promises", "--", "--nocapture"], {
    env: {
      SIMULATION_STEPS: values.steps,
      SIMULATION_SEED: values.seed,
      SIMULATION_TRACE: values.trace ? "1" : undefined,
    },
  });
});
