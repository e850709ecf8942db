/**
 * How a stage or a test file ended.
 * @typedef {object} Result
 * @property {string} name
 * @property {"passed" | "FAILED" | "not run"} outcome
 * @property {number} elapsedMs
 * @property {string} [failure] Why a stage failed. A file's failures are printed by node:test.
 * @property {{ passed: number, failed: number, skipped: number }} [counts] The tests of a file.
 */

/** @param {string} name @param {Result["outcome"]} outcome @returns {Result} */
export function newResult(name, outcome) {
  return { name, outcome, elapsedMs: 0 };
}

/**
 * Prints a line for each result and then the totals, in which a stage that is no test file counts as one test.
 * Sets a failing exit code unless all passed.
 * @param {Result[]} results
 */
export function summarise(results) {
  for (const { name, failure } of results) if (failure) console.log(`\nFailed in ${name}: ${failure}`);
  console.log(`\nSummary, after ${Math.round(process.uptime())} s`);
  const totals = { passed: 0, failed: 0, skipped: 0 };
  for (const { name, outcome, elapsedMs, counts } of results) {
    console.log(`  ${outcome.padEnd(7)} ${(elapsedMs / 1000).toFixed(0).padStart(4)} s  ${name}`);
    totals.passed += counts?.passed ?? Number(outcome === "passed");
    totals.failed += Math.max(counts?.failed ?? 0, Number(outcome !== "passed"));
    totals.skipped += counts?.skipped ?? 0;
  }
  const skipped = totals.skipped > 0 ? `, ${totals.skipped} skipped` : "";
  console.log(`\n${totals.passed} passed, ${totals.failed} failed${skipped}`);
  if (totals.failed > 0) process.exitCode = 1;
}
