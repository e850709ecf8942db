// npm run soak [-- [--quick] name...]

import { parseArgs } from "node:util";
import { pick } from "./test/pick.js";
import { runStages } from "./test/run.js";
import { listSoaks } from "./test/soaks.js";
import { main } from "./tools/system.js";

await main(() => {
  const { values, positionals } = parseArgs({
    options: { quick: { type: "boolean" } },
    allowPositionals: true,
  });
  return runStages(pick(listSoaks(values), positionals));
});
