import assert from "node:assert/strict";
import { test } from "node:test";
import { codeBlock } from "../support/index.js";
import { expected } from "./main-job.js";
import { createApp, mainJobModule, slow } from "./support.js";

const app = await createApp({
  "tickets.test.js": codeBlock("docs/guides/testing.md", "tickets.test.js"),
  "main-job.test.js": `import "fake-indexeddb/auto";
    import * as counterfoil from "counterfoil";
    import { expect, test } from "vitest";
    import { expected, mainJob } from "./main-job.js";
    test("the main job", async () => expect(await mainJob(counterfoil)).toEqual(expected));`,
});
// A process that is kept alive never ends, so these tests would fail by their timeout.
const mustExit = { timeout: 120_000 };

test("Vitest runs the main job and the documented recipe on fake-indexeddb", slow, async () => {
  const report = JSON.parse(await app.tool("vitest", "run", "--reporter=json", "--testTimeout=120000"));
  assert.deepEqual([report.numPassedTests, report.numFailedTests], [2, 0]);
});

test("the process exits after the main job", mustExit, async () => {
  const output = await app.node(`import "fake-indexeddb/auto";
    ${mainJobModule()}
    console.log(JSON.stringify(await outcome));`);
  assert.deepEqual(JSON.parse(output), expected);
});

test("close() lets the process exit, whatever was waiting", mustExit, async () => {
  const output = await app.node(`import "fake-indexeddb/auto";
    import { open } from "counterfoil";
    const [db, other] = [await open("shop"), await open("shop")];
    db.subscribe(() => {});
    await db.queue("held").add("now");
    await other.queue("held").claim();
    await db.queue("later").add("tomorrow", { delayMs: 86_400_000 });
    db.queue("later").work(() => {});
    const waiting = db.queue("held").claim({ waitMs: Infinity }).catch((error) => error.code);
    await db.queue("held").counts();
    await db.close();
    await other.close();
    console.log(await waiting);`);
  assert.equal(output, "CLOSED\n");
});

test("without IndexedDB, open and destroy reject with what to do", mustExit, async () => {
  const output = await app.node(`import { CounterfoilError, destroy, open } from "counterfoil";
    const describe = (error) => [error instanceof CounterfoilError && error.code, error.message];
    console.log(JSON.stringify([await open("shop").catch(describe), await destroy("shop").catch(describe)]));`);
  for (const [code, message] of JSON.parse(output)) {
    assert.equal(code, "UNSUPPORTED");
    assert.match(message, /fake-indexeddb/);
  }
});

test("the slim entry takes the wasm as bytes", mustExit, async () => {
  const output = await app.node(`import "fake-indexeddb/auto";
    import { readFileSync } from "node:fs";
    import * as slim from "counterfoil/slim";
    import { mainJob } from "./main-job.js";
    slim.setWasmSource(readFileSync(new URL(import.meta.resolve("counterfoil/counterfoil.wasm"))));
    console.log(JSON.stringify(await mainJob(slim)));`);
  assert.deepEqual(JSON.parse(output), expected);
});

test("the queue entry runs its recipe", mustExit, async () => {
  const output = await app.node(`import "fake-indexeddb/auto";
    ${codeBlock("docs/guides/installing.md", "queue")}
    await db.close();
    console.log(sent);`);
  assert.equal(output, "Welcome\n");
});

test("a crash of the wasm lets the process exit", mustExit, async () => {
  const output = await app.node(`import "fake-indexeddb/auto";
    import { open } from "counterfoil";
    const db = await open("shop");
    const jobs = db.queue("jobs");
    const waiting = jobs.claim({ waitMs: Infinity }).catch((error) => error.code);
    await jobs.counts();
    String.prototype.normalize = () => { throw new RangeError("out of room"); };
    await jobs.add(1, { group: "any" }).catch(() => {});
    console.log(await waiting);`);
  assert.equal(output, "STORAGE\n");
});

test("importing touches no browser global and compiles nothing", mustExit, async () => {
  const output = await app.node(`const touched = [];
    const names = "window self document navigator location indexedDB IDBKeyRange BroadcastChannel MessageChannel";
    for (const name of [...names.split(" "), "DecompressionStream", "atob", "fetch", "WebAssembly"]) {
      Object.defineProperty(globalThis, name, { get: () => void touched.push(name) });
    }
    for (const entry of ["counterfoil", "counterfoil/slim", "counterfoil/queue", "counterfoil/sync", "counterfoil/inspector"]) await import(entry);
    console.log(JSON.stringify(touched));`);
  assert.deepEqual(JSON.parse(output), []);
});
