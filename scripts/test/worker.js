// The one test file that node:test is given. It runs many of ours in turn, so that they share browsers.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { pathToFileURL } from "node:url";

/** @type {{ files: string[], claims: string }} */
const { files, claims } = JSON.parse(process.env.TEST_PLAN ?? "");

/** @param {string} path From the checkout's root, which is the working directory. */
const load = (path) => import(pathToFileURL(path).href);

// Standard input ends if the parent is killed. Exiting then ends the browsers and servers too.
process.stdin.on("end", () => process.exit(1));
process.stdin.resume().unref();

const closeBrowsers = (await load("tests/support/shared-browsers.js")).holdSharedBrowsers();
// The harness is loaded outside any file's suite, so that its hooks belong to none of them.
await load("tests/support/index.js");
// A program that a test starts must not take itself for a child of node:test.
delete process.env.NODE_TEST_CONTEXT;
const environment = { ...process.env };

for (const [index, file] of files.entries()) {
  // Only the worker that creates the directory is given its path, so each file runs once.
  if (!mkdirSync(join(claims, String(index)), { recursive: true })) continue;
  await describe(file, () => load(file));
  // The variables that one file set must not reach the next.
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
}
await closeBrowsers();
