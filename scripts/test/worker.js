// Runs the test files that its parent names, one after another, in this one process.

import { on } from "node:events";
import { describe } from "node:test";
import { pathToFileURL } from "node:url";

/** @param {string} path From the checkout's root, which is the working directory. */
const load = (path) => import(pathToFileURL(path).href);

// Exiting ends the browsers and servers, which must not outlive a parent that was killed.
const exit = () => process.exit(1);
process.on("disconnect", exit);
const messages = on(process, "message");

const closeBrowsers = (await load("tests/support/shared-browsers.js")).holdSharedBrowsers();
// Loaded outside any file's suite, so that the harness's hooks belong to none of them.
await load("tests/support/index.js");
const environment = { ...process.env };

for await (const [{ file }] of messages) {
  // What one file set must not reach the next.
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
  if (!file) break;
  describe(file, () => load(file));
}
await closeBrowsers();
// With no listener left, the channel to the parent no longer keeps this process alive.
process.off("disconnect", exit);
