// npm run fuzz -- [--rounds 200] [--seed 1]

import { parseArgs } from "node:util";
import { ensureRust } from "./tools/rust.js";
import { main, run } from "./tools/system.js";

await main(() => {
  const { values } = parseArgs({
    options: { rounds: { type: "string", default: "200" }, seed: { type: "string", default: "1" } },
  });
  ensureRust();
  run("cargo", ["test", "--profile", "long-run", "--test", "native", "fuzz", "--", "--nocapture"], {
    env: { FUZZ_ROUNDS: values.rounds, FUZZ_SEED: values.seed },
  });
});
