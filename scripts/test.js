// npm test [-- [--quick] stage...]

import { posix } from "node:path";
import { parseArgs } from "node:util";
import { listStages } from "./test/stages.js";
import { ensurePackages } from "./tools/packages.js";
import { main, progress, SetupError } from "./tools/system.js";

/** @typedef {import("./test/stages.js").Stage} Stage */

/** The stages that these names, groups or directories pick, with the build if they need it.
 * @param {Stage[]} stages @param {string[]} words
 */
function pick(stages, words) {
  if (words.length === 0) return stages;
  const picked = words.flatMap((word) => {
    const path = posix.normalize(`${word.trim().replaceAll("\\", "/")}/`);
    const matches = stages.filter(({ name, group }) => `${name}/`.startsWith(path) || `${group}/` === path);
    if (matches.length > 0) return matches;
    const names = stages.flatMap(({ name, group }) => [group, name]);
    const choices = new Set(names.filter((name) => name && !name.includes("/")));
    throw new SetupError(
      `No stage is called "${word}". Give a test file's path, or one of: ${[...choices].join(", ")}.`,
    );
  });
  const needsBuild = picked.some((stage) => stage.needsBuild);
  return stages.filter((stage) => picked.includes(stage) || (needsBuild && stage.name === "build"));
}

/** Says whether the stage passed. @param {Stage} stage */
async function passes(stage) {
  progress(stage.name);
  try {
    await stage.run();
    return true;
  } catch (error) {
    console.error(error instanceof SetupError ? error.message : error);
    return false;
  }
}

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { quick: { type: "boolean" } },
    allowPositionals: true,
  });
  const stages = pick(listStages(values), positionals);
  ensurePackages();

  /** @type {Map<string, { outcome: "passed" | "FAILED" | "not run", seconds: number }>} */
  const results = new Map();
  for (const stage of stages) {
    const startedAtMs = performance.now();
    const canRun = !stage.needsBuild || results.get("build")?.outcome === "passed";
    const outcome = !canRun ? "not run" : (await passes(stage)) ? "passed" : "FAILED";
    results.set(stage.name, { outcome, seconds: Math.round((performance.now() - startedAtMs) / 1000) });
  }

  console.log("\nSummary");
  for (const [name, { outcome, seconds }] of results) {
    console.log(`  ${outcome.padEnd(7)} ${String(seconds).padStart(4)} s  ${name}`);
  }
  const failures = [...results.values()].filter(({ outcome }) => outcome !== "passed").length;
  if (failures > 0) throw new SetupError(`${failures} of ${results.size} stages did not pass.`);
  console.log("\nEvery stage passed.");
});
