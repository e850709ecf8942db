import { SetupError } from "../tools/system.js";

/**
 * How a stage or a test file ended.
 * @typedef {object} Result
 * @property {string} name
 * @property {"passed" | "FAILED" | "not run"} outcome
 * @property {number} elapsedMs
 * @property {string[]} failures
 * @property {number} testsPassed
 * @property {number} testsSkipped
 */

/** @param {string} name @param {Result["outcome"]} outcome @returns {Result} */
export function newResult(name, outcome) {
  return { name, outcome, elapsedMs: 0, failures: [], testsPassed: 0, testsSkipped: 0 };
}

/** Prints each failure again, then a line for each result. Throws unless all passed. @param {Result[]} results */
export function summarise(results) {
  for (const { name, failures } of results) {
    for (const failure of failures) console.log(`\nFailed in ${name}: ${failure}`);
  }
  console.log("\nSummary");
  for (const { name, outcome, elapsedMs } of results) {
    console.log(`  ${outcome.padEnd(7)} ${(elapsedMs / 1000).toFixed(0).padStart(4)} s  ${name}`);
  }
  const passed = results.reduce((sum, { testsPassed }) => sum + testsPassed, 0);
  const skipped = results.reduce((sum, { testsSkipped }) => sum + testsSkipped, 0);
  if (passed + skipped > 0) console.log(`\nJavaScript tests: ${passed} passed, ${skipped} skipped.`);

  const seconds = Math.round(process.uptime());
  const time = `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const failed = results.filter(({ outcome }) => outcome !== "passed").length;
  if (failed > 0) throw new SetupError(`${failed} of ${results.length} stages did not pass, in ${time}.`);
  console.log(`\nEvery stage passed, in ${time}.`);
}
