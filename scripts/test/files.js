// Shares test files out among a few processes, each of which keeps its browsers from file to file.

import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { ensureAppTools } from "../tools/apps.js";
import { ensureBrowsers } from "../tools/browsers.js";
import { ensurePackages } from "../tools/packages.js";
import { ensurePackagingTools } from "../tools/packaging.js";
import { ensurePostgres } from "../tools/postgres.js";
import { root, SetupError } from "../tools/system.js";
import { newResult } from "./results.js";

/** @typedef {import("./results.js").Result} Result */
/**
 * @typedef {object} Options
 * @property {number} [jobs] How many files run at once.
 * @property {string} [titlePattern] Skips the tests whose titles do not match.
 * @property {Record<string, string>} [env]
 */

/** Each job has three browsers, so memory bounds their number as well as cores do. */
const defaultJobs = Math.min(availableParallelism(), 4);

/** @param {string | undefined} text */
export function parseJobs(text) {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new SetupError(`--jobs takes a whole number from 1 up, not "${text}".`);
  return Number(text);
}

/** Gives a result for each file, in their order. @param {string[]} files @param {Options} [options] */
export async function runTestFiles(files, options = {}) {
  await installTools(files);
  const results = files.map((file) => newResult(file, "not run"));
  const waiting = [...results];
  const job = async () => {
    while (waiting.length > 0) await runWorker(waiting, options);
  };
  await Promise.all(Array.from({ length: options.jobs ?? defaultJobs }, job));
  return results;
}

/** Ahead of the workers, two of which would otherwise install the same tool at once. @param {string[]} files */
async function installTools(files) {
  if (files.length > 0) await ensureBrowsers();
  const directories = new Set(files.map((file) => file.split("/")[1]));
  if (directories.has("apps")) ensureAppTools();
  if (directories.has("postgres")) ensurePostgres();
  if (directories.has("packaging")) ensurePackagingTools();
  if (directories.has("ledgers")) ensurePackages(join(root, "tests/ledgers"));
  if (directories.has("tus")) ensurePackages(join(root, "tests/tus"));
}

/**
 * Starts a worker, and gives it the waiting files one by one, until none is left or it dies.
 * @param {Result[]} waiting @param {Options} options
 */
async function runWorker(waiting, { titlePattern, env }) {
  const worker = fork(join(root, "scripts/test/worker.js"), {
    cwd: root,
    // Under node:test's own runner, this variable would replace our reporter.
    env: { ...process.env, ...env, NODE_TEST_CONTEXT: undefined },
    execArgv: [
      `--test-reporter=${new URL("reporter.js", import.meta.url)}`,
      ...(titlePattern ? [`--test-name-pattern=${titlePattern}`] : []),
    ],
  });
  /** @type {Result} */
  let current;
  let startedAtMs = 0;
  let isInFile = false;
  let hasFailed = false;
  function startNextFile() {
    const next = waiting.shift();
    isInFile = next !== undefined;
    current = next ?? current;
    startedAtMs = performance.now();
    worker.send({ file: next?.name }, () => {}); // A worker that has died is reported below.
  }
  /** @param {string} failure */
  function fail(failure) {
    console.log(`✖ ${current.name}: ${failure}`);
    hasFailed = true;
    current.outcome = "FAILED";
    current.failures.push(failure);
  }

  worker.on("message", (/** @type {import("./reporter.js").Report} */ { kind, text }) => {
    if (kind === "failed") fail(text);
    else if (kind === "note") console.log(`  ${text}`);
    else if (kind === "skipped") current.testsSkipped++;
    else if (kind === "passed") {
      console.log(`✔ ${current.name}: ${text}`);
      current.testsPassed++;
    } else {
      current.elapsedMs = performance.now() - startedAtMs;
      if (current.outcome === "not run") current.outcome = "passed";
      startNextFile();
    }
  });
  startNextFile();
  const [code, signal] = await once(worker, "close");
  // A failed test explains a failing exit code. Nothing explains an exit in the middle of a file.
  if (isInFile || (code !== 0 && !hasFailed))
    fail(`The test process ended with ${signal ?? `code ${code}`}.`);
}
