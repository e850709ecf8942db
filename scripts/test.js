// npm test [-- [--quick] [--jobs 2] stage...]

import { parseArgs } from "node:util";
import { parseJobs } from "./test/files.js";
import { pick } from "./test/pick.js";
import { runStages } from "./test/run.js";
import { listStages } from "./test/stages.js";
import { main } from "./tools/system.js";

await main(() => {
  const { values, positionals } = parseArgs({
    options: { quick: { type: "boolean" }, jobs: { type: "string" } },
    allowPositionals: true,
  });
  return runStages(pick(listStages(values), positionals), { jobs: parseJobs(values.jobs) });
});
