import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs, runJoined } from "../../support/sessions.js";

const listSpending = async () =>
  (await jobs.list()).items.map(({ state, failures, crashes }) => [state, failures, crashes]);

browserTest("close finishes the calls already made, and refuses later ones", async (context) => {
  const [tab, other] = await joinedTabs(context, 2);
  const seen = await tab.run(async () => {
    await fill("held");
    const held = await jobs.claim();
    let settled = 0;
    const calls = [
      held.complete(),
      jobs.addMany(Array.from({ length: 600 }, (_, payload) => ({ payload }))),
      ...Array.from({ length: 300 }, () => db.sequence("ids").next()),
      ...[jobs.list(), jobs.retryAll(), jobs.claim(), db.status(), db.series("sales").audit()],
    ].map((call) => codeOf(call).finally(() => settled++));
    const closings = [db.close(), db[Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")]()];
    const late = await codeOf(jobs.add("late"));
    await Promise.race(closings);
    const unsettled = calls.length - settled;
    await Promise.all([...closings, db.close()]);
    return { late, unsettled, codes: [...new Set(await Promise.all(calls))] };
  });
  assert.deepEqual(seen, { late: "CLOSED", unsettled: 0, codes: ["resolved"] });
  const { ready, running, done } = await other.run(() => jobs.counts());
  assert.deepEqual({ ready, running, done }, { ready: 600, running: 0, done: 1 });
  assert.equal(await other.run(() => db.sequence("ids").last()), 300);
});

browserTest("close aborts handlers and gives their jobs back, spending nothing", async (context) => {
  const [tab, other] = await joinedTabs(context, 2, { queue: { maxAttempts: 1, maxCrashes: 1 } });
  const seen = await tab.run(async () => {
    await fill("by hand", "throws", "returns", "ignores", "drained");
    const claims = [await jobs.claim()];
    const handler = async (job) => {
      claims.push(job);
      if (job.payload === "ignores") await forever();
      const reason = await aborted(job.signal);
      if (job.payload !== "returns") throw reason;
    };
    const worker = jobs.work(handler, { concurrency: 3 });
    const drained = codeOf(jobs.drain(handler));
    await quiet();
    await db.close();
    await worker.stop();
    return {
      reasons: claims.map(({ signal }) => signal.reason.code),
      drained: await drained,
      late: await codeOf(claims[0].complete()),
      errors: reported(),
    };
  });
  assert.deepEqual(seen, { reasons: Array(5).fill("CLOSED"), drained: "CLOSED", late: "CLOSED", errors: [] });
  assert.deepEqual(await other.run(listSpending), Array(5).fill(["ready", 0, 0]));
});

browserTest("close ends every wait", async (context) => {
  const codes = await runJoined(context, {}, async () => {
    await fill("held");
    await jobs.claim();
    const startWaits = () =>
      [jobs.claim({ waitMs: Infinity }), jobs.claimById(1, { waitMs: 1e7 }), jobs.settled(1)].map(codeOf);
    const waits = startWaits();
    await quiet();
    waits.push(...startWaits());
    await db.close();
    return Promise.all(waits);
  });
  assert.deepEqual(codes, Array(6).fill("CLOSED"));
});

browserTest("a handler may close its own store, and what it completed first stays done", async (context) => {
  const [tab, other] = await joinedTabs(context, 2);
  await tab.run(async () => {
    await fill(1, 2);
    await new Promise((closed) => {
      jobs.work(async (job) => {
        job.complete();
        closed(await db.close());
      });
    });
  });
  assert.deepEqual(await other.run(listSpending), [
    ["done", 0, 0],
    ["ready", 0, 0],
  ]);
});

browserTest("a closed store leaves no lock or timer behind, and opens again", async (context) => {
  const [holder] = await joinedTabs(context, 1);
  await holder.run(async () => {
    await fill("held");
    await jobs.claim();
    await jobs.add("later", { delayMs: 1e7 });
  });
  const worker = await holder.worker();
  await worker.run(() => {
    const { setTimeout: set, clearTimeout: clear } = globalThis;
    globalThis.timers = new Set();
    globalThis.setTimeout = (callback, delayMs) => {
      const timer = set(() => callback(void timers.delete(timer)), delayMs);
      timers.add(timer);
      return timer;
    };
    globalThis.clearTimeout = (timer) => clear(timer, timers.delete(timer));
  });
  await join(worker, context.store);
  const timers = await worker.run(async () => {
    const working = jobs.work(() => {});
    await quiet();
    const hadTimers = timers.size > 0;
    await db.close();
    await working.stop();
    return { hadTimers, left: timers.size };
  });
  assert.deepEqual(timers, { hadTimers: true, left: 0 });
  await holder.waitFor(async () => {
    const { held, pending } = await navigator.locks.query();
    return held.length === 1 && pending.length === 0;
  });
  await join(worker, context.store);
  assert.equal(await worker.run(async () => (await jobs.add("again")).id), 3);
});
