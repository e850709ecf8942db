import { ensurePackages } from "../tools/packages.js";
import { progress, SetupError } from "../tools/system.js";
import { runTestFiles } from "./files.js";
import { newResult, summarise } from "./results.js";

/** @typedef {import("./stages.js").Stage} Stage */
/** @typedef {import("./results.js").Result} Result */

/** @param {unknown} error */
const describe = (error) =>
  error instanceof SetupError ? error.message : `${error instanceof Error ? error.stack : error}`;

/** @param {Stage} stage @returns {Promise<Result>} */
async function runStage({ name, run }) {
  progress(name);
  const startedAtMs = performance.now();
  const result = newResult(name, "passed");
  try {
    await run?.();
  } catch (error) {
    console.error(describe(error));
    Object.assign(result, { outcome: "FAILED", failure: describe(error) });
  }
  return { ...result, elapsedMs: performance.now() - startedAtMs };
}

/**
 * Runs the stages in order, then the test files side by side, and ends with a summary.
 * @param {Stage[]} stages @param {{ jobs?: number }} [options]
 */
export async function runStages(stages, options) {
  ensurePackages();
  /** @type {Result[]} */
  const results = [];
  const isBuilt = () => results.some(({ name, outcome }) => name === "build" && outcome === "passed");
  for (const stage of stages.filter(({ run }) => run)) {
    results.push(stage.needsBuild && !isBuilt() ? newResult(stage.name, "not run") : await runStage(stage));
  }
  const files = stages.filter(({ run }) => !run).map(({ name }) => name);
  results.push(
    ...(isBuilt() ? await runTestFiles(files, options) : files.map((file) => newResult(file, "not run"))),
  );
  summarise(results);
}
