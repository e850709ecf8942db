// The package in an app's own tests under jsdom, where what IndexedDB gives back is of another realm.

import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fingerprint } from "../../scripts/build/fingerprint.js";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { cacheDirectory, root } from "../../scripts/tools/system.js";
import { execute, scratchDirectory, slow } from "../packaging/support.js";
import { codeBlock } from "../support/markdown.js";

const tools = join(cacheDirectory, `runners-${fingerprint("", ["tests/runners/package-lock.json"])}`);
for (const file of ["package.json", "package-lock.json", ".npmrc"]) {
  cpSync(join(root, "tests/runners", file), join(tools, file));
}
ensurePackages(tools);

const storeTests = `import "fake-indexeddb/auto";
  import * as counterfoil from "counterfoil";
  import { expected, mainJob } from "./main-job.js";

  test("the main job", async () => expect(await mainJob(counterfoil)).toEqual(expected));

  test("one handle wakes another with a document from a transaction", async () => {
    const [till, office] = [await counterfoil.open("shop"), await counterfoil.open("shop")];
    const { signal } = new AbortController();
    const waiting = office.queue("outbox").claim({ waitMs: Infinity, signal });
    await office.queue("outbox").counts();
    const data = { total: 1250, paidAt: new Date(0) };
    await till.transaction((tx) => till.series("sales").issue({}, { data, enqueue: "outbox", tx }));
    expect((await waiting).payload.data).toEqual(data);
    await Promise.all([till.close(), office.close()]);
  });`;

const bareTest = `/** @jest-environment jsdom */
  import { open } from "counterfoil";

  test("open names what jsdom lacks", async () => {
    const { code, message } = await open("shop").catch((error) => error);
    expect([code, message]).toEqual(["UNSUPPORTED", expect.stringMatching(/structuredClone.*TextDecoder/)]);
  });`;

/** Runs Node in an app that has the package and `files`, and gives the counts of passed and failed tests. */
async function runIn(files, ...args) {
  const app = scratchDirectory(tools);
  for (const path of ["package.json", "pkg/dist"]) {
    cpSync(join(root, path), join(app, "node_modules/counterfoil", path), { recursive: true });
  }
  cpSync(join(root, "tests/packaging/main-job.js"), join(app, "main-job.js"));
  for (const [path, content] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    writeFileSync(join(app, path), content);
  }
  const report = JSON.parse(await execute(app, process.execPath, ...args, "--testTimeout=60000"));
  return [report.numPassedTests, report.numFailedTests];
}

test("a new store works under Vitest with jsdom", slow, async () => {
  const vitest = [join(tools, "node_modules/vitest/vitest.mjs"), "run", "--globals", "--reporter=json"];
  assert.deepEqual(await runIn({ "store.test.js": storeTests }, ...vitest, "--environment=jsdom"), [2, 0]);
});

test("a new store works under Jest with the documented jsdom, and bare jsdom is refused", slow, async () => {
  const files = {
    "environment.js": codeBlock("docs/guides/testing.md", "environment.js"),
    "jest.config.js": codeBlock("docs/guides/testing.md", "jest.config.js"),
    "store.test.js": storeTests,
    "bare.test.js": bareTest,
  };
  // A test that fails leaves its store open, and Jest would wait for that for ever.
  const jest = ["--experimental-vm-modules", join(tools, "node_modules/jest/bin/jest.js"), "--forceExit"];
  assert.deepEqual(await runIn(files, ...jest, "--json", "--runInBand", "--no-cache"), [3, 0]);
});
