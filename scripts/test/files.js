// Runs test files under node:test, in a few processes that each keep their browsers from file to file.
// `node --test` would start a process, and so three browsers, for every file.

import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { run } from "node:test";
import { spec } from "node:test/reporters";
import { ensureAppTools } from "../tools/apps.js";
import { ensureBrowsers } from "../tools/browsers.js";
import { ensurePackages } from "../tools/packages.js";
import { ensurePackagingTools } from "../tools/packaging.js";
import { ensurePostgres } from "../tools/postgres.js";
import { root, SetupError } from "../tools/system.js";
import { newResult } from "./results.js";

/** @typedef {import("./results.js").Result} Result */
/** @typedef {import("node:test/reporters").TestEvent} TestEvent */
/**
 * @typedef {object} Options
 * @property {number} [jobs] How many files run at once.
 * @property {string} [titlePattern] Skips the tests whose titles do not match.
 * @property {Record<string, string>} [env]
 */

/** Each job has three browsers, so memory bounds their number as well as cores do. */
const defaultJobs = Math.min(availableParallelism(), 4);

const worker = "scripts/test/worker.js";
/** The totals of one worker, which the summary replaces. */
const workerTotal = /^(tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+$/;

/** @param {string | undefined} text */
export function parseJobs(text) {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new SetupError(`--jobs takes a whole number from 1 up, not "${text}".`);
  return Number(text);
}

/**
 * Gives a result for each file, in their order, and one more for each worker that failed outside any test.
 * @param {string[]} files @param {Options} [options]
 */
export async function runTestFiles(files, { jobs = defaultJobs, titlePattern, env } = {}) {
  await installTools(files);
  const results = files.map((file) => newResult(file, "not run"));
  const claims = mkdtempSync(join(tmpdir(), "counterfoil-claims-"));
  // In Node 20, `run` takes neither variables nor a directory, so the workers inherit ours.
  const ownEnv = process.env;
  process.env = { ...ownEnv, ...env, TEST_PLAN: JSON.stringify({ files, claims }) };
  process.chdir(root);
  const reporter = new spec();
  reporter.pipe(process.stdout);

  const workerCount = Math.min(jobs, files.length);
  async function keepWorking() {
    // A worker that dies is replaced, unless it died before it could take a file.
    for (let claimed = -1; claimed < readdirSync(claims).length; ) {
      claimed = readdirSync(claims).length;
      if (claimed === files.length) return;
      const events = run({ files: [worker], testNamePatterns: titlePattern });
      await follow(events, { results, reporter, isAlone: workerCount === 1 });
    }
  }
  await Promise.all(Array.from({ length: workerCount }, keepWorking));
  await finished(reporter.end());
  process.env = ownEnv;
  for (const index of readdirSync(claims)) {
    const result = results[Number(index)];
    if (result.outcome === "not run")
      Object.assign(result, { outcome: "FAILED", failure: "The process that ran it ended early." });
  }
  rmSync(claims, { recursive: true });
  return results;
}

const browserTestsOnPostgres = ["tests/browser/sync/soak.test.js", "tests/browser/recipes/readme.test.js"];

/** Runs before the workers start, since two of them could install the same tool at once. @param {string[]} files */
async function installTools(files) {
  if (files.length > 0) await ensureBrowsers();
  const directories = new Set(files.map((file) => file.split("/")[1]));
  if (directories.has("apps")) ensureAppTools();
  const needsPostgres = files.some((file) => browserTestsOnPostgres.includes(file));
  if (needsPostgres || directories.has("postgres") || directories.has("server")) ensurePostgres();
  if (directories.has("packaging")) ensurePackagingTools();
  if (directories.has("guides")) ensurePackages(join(root, "tests/guides"));
  if (directories.has("ledgers")) ensurePackages(join(root, "tests/ledgers"));
  if (directories.has("server")) ensurePackages(join(root, "tests/server/frameworks"));
  if (directories.has("tus")) ensurePackages(join(root, "tests/tus"));
}

/**
 * Counts a worker's tests into `results`, and passes its events to the reporter. Beside other workers it
 * passes them a file at a time, so that their lines do not mix.
 * @param {AsyncIterable<TestEvent>} events
 * @param {{ results: Result[], reporter: import("node:stream").Writable, isAlone: boolean }} context
 */
async function follow(events, { results, reporter, isAlone }) {
  let counts = { passed: 0, failed: 0, skipped: 0 };
  const held = [];
  for await (const event of events) {
    const { type, data } = event;
    const isEnd = type === "test:pass" || type === "test:fail";
    if (type === "test:diagnostic" && data.nesting === 0 && workerTotal.test(data.message)) continue;
    held.push(event);
    if (isAlone || (isEnd && data.nesting === 0)) for (const ready of held.splice(0)) reporter.write(ready);
    if (!isEnd) continue;

    if (data.nesting > 0) {
      if (data.details.type !== "suite")
        counts[type === "test:fail" ? "failed" : data.skip ? "skipped" : "passed"]++;
      continue;
    }
    const outcome = type === "test:pass" ? "passed" : "FAILED";
    const result = results.find(({ name }) => name === data.name);
    if (result?.outcome === "not run") {
      Object.assign(result, { outcome, elapsedMs: data.details.duration_ms, counts });
    } else if (outcome === "FAILED") results.push(newResult(data.name, outcome));
    counts = { passed: 0, failed: 0, skipped: 0 };
  }
  for (const event of held) reporter.write(event);
}
