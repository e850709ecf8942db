// What a queue must not spend: claims in a loop, memory on handlers that never end, the write lock on reads.

import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { join, runJoined } from "../../support/sessions.js";

browserTest("a worker passes over a job that its handler keeps releasing", async (context) => {
  const tab = await join(await holdClock(await context.newTab()), context.store);
  const runs = await tab.run(async () => {
    await fill("unknown", "known");
    globalThis.runs = [];
    globalThis.knowsAll = false;
    jobs.work((job) => {
      runs.push(job.payload);
      if (runs.length < 20 && job.payload === "unknown" && !knowsAll) return job.release();
    });
    await jobs.settled(2);
    await quiet();
    return runs;
  });
  assert.deepEqual(runs, ["unknown", "unknown", "known"]);
  const later = await tab.run(async () => {
    const { state } = await jobs.get(1);
    knowsAll = true;
    passTime(1_000);
    return [state, (await jobs.settled(1)).state, runs.length];
  });
  assert.deepEqual(later, ["ready", "done", 4]);
});

browserTest("drain ends when only jobs that its handler keeps releasing are left", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill(...Array(300).fill("unknown"), "known");
    let runs = 0;
    const handler = (job) => (++runs < 1_000 && job.payload === "unknown" ? job.release() : undefined);
    const { done, remaining } = await jobs.drain(handler, { concurrency: 50 });
    return { done, remaining, runs };
  });
  assert.deepEqual(seen, { done: 1, remaining: 300, runs: 601 });
});

browserTest("a job released for each of several pauses runs first when the last ends", async (context) => {
  const tab = await join(await holdClock(await context.newTab()), context.store);
  const runs = await tab.run(async () => {
    await fill("first", "second");
    const runs = [];
    jobs.work(async (job) => {
      if (runs.push(job.payload) > 3) return;
      await jobs.pause();
      await job.release();
    });
    for (let pause = 1; pause <= 3; pause++) {
      await until(async () => runs.length === pause && (await jobs.get(1)).state === "ready");
      await quiet();
      await jobs.resume();
    }
    await jobs.settled(2);
    return runs;
  });
  assert.deepEqual(runs, ["first", "first", "first", "first", "second"]);
});

browserTest("looking at a queue takes the write lock only when a job falls due", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await jobs.add("later", { delayMs: 60_000 });
    // A new store writes its reserve next, in a transaction that a look would share.
    await jobs.counts();
    const modes = [];
    spyOn(IDBDatabase.prototype, "transaction", (_, mode) => void modes.push(mode));
    for (const look of [() => jobs.counts(), () => jobs.get(1), () => jobs.list(), () => jobs.isPaused()]) {
      await look();
    }
    const idle = modes.splice(0);
    const nowMs = Date.now();
    Date.now = () => nowMs + 61_000;
    const [{ ready }, added] = await Promise.all([jobs.counts(), Promise.resolve().then(() => jobs.add(2))]);
    return { idle, ready, added: added.id };
  });
  assert.deepEqual(seen, { idle: Array(4).fill("readonly"), ready: 1, added: 2 });
});

browserTest(
  "handlers that time out and never settle leave nothing behind",
  { browsers: ["chromium"] },
  async (context) => {
    const tab = await context.newTab();
    await tab.run(() => {
      const { instantiate } = WebAssembly;
      WebAssembly.instantiate = async (...args) => {
        const made = await instantiate(...args);
        globalThis.memory = (made.instance ?? made).exports.memory;
        return made;
      };
    });
    await join(tab, context.store, { queue: { maxAttempts: 1 } });
    const devtools = await tab.devtools();
    const bytesAfter = async (count) => {
      const wasmBytes = await tab.run(async (count) => {
        for (let added = 0; added < count; added += 500) {
          await fill(...Array(500).keys());
          await jobs.drain(forever, { timeoutMs: 0, concurrency: 250 });
        }
        events.length = 0;
        return memory.buffer.byteLength;
      }, count);
      await devtools.send("HeapProfiler.collectGarbage");
      return wasmBytes + (await devtools.send("Runtime.getHeapUsage")).usedSize;
    };
    const warm = await bytesAfter(1_000);
    const growth = [(await bytesAfter(3_000)) - warm, (await bytesAfter(27_000)) - warm];
    assert.ok(
      growth.every((bytes) => bytes < 1_200_000),
      `bytes more after 3,000 and 30,000: ${growth}`,
    );
  },
);

browserTest("a tab that hangs in its turn to ask for a range delays only one fetch", async (context) => {
  const [stalled, other] = await Promise.all((await context.newTabs(2)).map(holdClock));
  await (await join(stalled, context.store)).run(
    () => new Promise((asked) => db.series("sales", { ranges: { fetch: () => forever(asked()) } }).refill()),
  );
  await (await join(other, context.store)).run(() => {
    let last = 0;
    const fetch = async () => ({ from: ++last, to: last });
    globalThis.sales = db.series("sales", { ranges: { fetch, size: 1, refillBelow: 0 } });
    globalThis.first = sales.issue();
  });
  const waitsForLock = async () => (await navigator.locks.query()).pending.length > 0;
  await other.waitFor(waitsForLock);
  await other.run(async () => passTime(10_000) ?? (await first));
  assert.equal(await other.run(waitsForLock), false);
  assert.equal(await other.run(async () => (await sales.issue()).number), 2);
});
