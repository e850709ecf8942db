// npm run fuzz -- [--seconds 60] [--replay FILE] [target...]

import { parseArgs } from "node:util";
import { fuzz, fuzzTargets } from "./test/fuzzing.js";
import { pick } from "./test/pick.js";
import { runStages } from "./test/run.js";
import { main, SetupError } from "./tools/system.js";

await main(() => {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: "string", default: "60" }, replay: { type: "string" } },
    allowPositionals: true,
  });
  // libFuzzer would take anything else for no limit.
  if (!/^[1-9]\d{0,8}$/.test(values.seconds)) {
    throw new SetupError(`--seconds takes a whole number from 1 up, not "${values.seconds}".`);
  }
  if (values.replay && positionals.length !== 1) throw new SetupError("--replay needs the input's target.");
  const options = { seconds: Number(values.seconds), replay: values.replay };
  const stages = fuzzTargets.map((name) => ({ name, run: () => fuzz(name, options) }));
  return runStages(pick(stages, positionals));
});
