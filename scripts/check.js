// npm run check: the part of `npm test` to run before a commit.

import { pick } from "./test/pick.js";
import { runStages } from "./test/run.js";
import { listStages } from "./test/stages.js";
import { main } from "./tools/system.js";

/** The tests of the demos and the slowest browser tests are left to `npm test`. */
const leftOut =
  /^tests\/browser\/(demos\/|inspector\/|faults\/(kills|load|webkit-signals)\.|input\/limits\.|sync\/soak\.)/;

await main(() => {
  process.env.BROWSERS ||= "chromium";
  const stages = pick(listStages({ quick: true }), ["lint", "native", "tests/browser", "tests/docs"]);
  return runStages(stages.filter(({ name }) => !leftOut.test(name)));
});
