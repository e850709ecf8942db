// npm run check: the part of `npm test` to run before a commit.

import { pick } from "./test/pick.js";
import { runStages } from "./test/run.js";
import { listStages } from "./test/stages.js";
import { main } from "./tools/system.js";

/** The browser tests that `npm test` alone runs: those of the demos, and the slowest. */
const leftOut = [
  "inspector",
  "inspector-features",
  "inspector-finding",
  "inspector-layout",
  "kills",
  "limits",
  "load",
  "playground",
  "playground-tabs",
  "till-checkout",
  "till-closing",
  "till-offline",
  "till-storage",
  "till-touch",
  "till-uploads",
].map((name) => `tests/browser/${name}.test.js`);

await main(() => {
  process.env.BROWSERS ||= "chromium";
  const stages = pick(listStages({ quick: true }), ["lint", "native", "tests/browser", "tests/docs"]);
  return runStages(stages.filter(({ name }) => !leftOut.includes(name)));
});
