// Taking a job back from a holder that has gone or is silent. Where a test sets no
// `unresponsiveAfterMs`, silence never counts, so only the holder's lock or farewell can free a job.

import assert from "node:assert/strict";
import { exchangeAsks } from "../../support/asks.js";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs, pick } from "../../support/sessions.js";

const chromium = { browsers: ["chromium"] };
const killsTabs = { killsTabs: true };

/** Claims a new job, as the global `held`. */
async function holdJob() {
  await fill("sale");
  globalThis.held = await jobs.claim();
  return held.uid;
}

/** Begins to wait for a job, as the global `waiting`. */
async function startWaiting() {
  globalThis.waiting = jobs.claim({ waitMs: Infinity });
  await quiet();
}

const rescued = () => waiting.then(({ id, uid, crashes, failures }) => ({ id, uid, crashes, failures }));

const departures = [
  { how: "closes", leave: (tab) => tab.close() },
  { how: "reloads", leave: (tab) => tab.reload(), crashes: 0 },
  { how: "navigates away", leave: (tab) => tab.navigate("/blank.html"), crashes: 0 },
  { how: "crashes", leave: (tab) => tab.crash(), crashes: 1 },
];

for (const { how, leave, crashes } of departures) {
  browserTest(`a waiting tab gets the job of a tab that ${how}`, killsTabs, async (context) => {
    const [holder, waiter] = await joinedTabs(context, 2);
    const uid = await holder.run(holdJob);
    await waiter.run(startWaiting);
    await leave(holder);
    const job = await waiter.run(rescued);
    // A browser may end a closing tab's process before its last write.
    assert.deepEqual(job, { id: 1, uid, failures: 0, crashes: crashes ?? job.crashes });
    const recovered = await waiter.run(() => events.filter(({ type }) => type === "recovered"));
    assert.deepEqual(recovered, [{ type: "recovered", name: "jobs", ids: [1] }]);
  });

  browserTest(`a waiting tab gets the job of a worker whose tab ${how}`, killsTabs, async (context) => {
    // In WebKit a worker in the back/forward cache keeps its lock, whoever asks for it.
    const keepsLock = context.browser.name === "webkit" && how === "navigates away";
    const [waiter] = await joinedTabs(context, 1, keepsLock ? { unresponsiveAfterMs: 1_000 } : {});
    const tab = await context.newTab();
    const uid = await (await join(await tab.worker(), context.store)).run(holdJob);
    await waiter.run(startWaiting);
    await leave(tab);
    assert.deepEqual(await waiter.run(rescued), { id: 1, uid, failures: 0, crashes: 1 });
  });
}

browserTest("reloading the only tab mid-job counts no crash, however often", async (context) => {
  const tab = await context.newTab();
  const runs = [];
  for (let load = 0; load < 3; load++) {
    await join(tab, context.store, { queue: { maxCrashes: 1 } });
    if (load === 0) await tab.run(() => fill("sale"));
    const work = () =>
      new Promise((resolve) => jobs.work(({ id, uid, crashes }) => forever(resolve({ id, uid, crashes }))));
    runs.push(await Promise.race([tab.run(work), tab.run(() => jobs.settled(1))]));
    await tab.reload();
  }
  assert.deepEqual(runs, Array(3).fill({ id: 1, uid: runs[0].uid, crashes: 0 }));
});

browserTest("a reload counts no crash even if the browser drops the page's last write", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  await tab.run(holdJob);
  await tab.run(() => spyOn(IDBObjectStore.prototype, "put", () => false));
  await tab.reload();
  await (await join(tab, context.store)).run(startWaiting);
  assert.equal((await tab.run(rescued)).crashes, 0);
});

browserTest("a job that keeps killing its worker is dead after maxCrashes", async (context) => {
  const [tab] = await joinedTabs(context, 1, { queue: { maxCrashes: 2 } });
  await tab.run(() => fill("poison"));
  for (let crash = 0; crash < 2; crash++) {
    const worker = await join(await tab.worker(), context.store);
    assert.equal(await worker.run(async () => (await jobs.claim({ waitMs: Infinity })).crashes), crash);
    await worker.terminate();
  }
  const job = await tab.run(() => jobs.settled(1));
  assert.deepEqual([job.state, job.crashes, job.failures, job.lastError.name], ["dead", 2, 0, "Crashed"]);
});

for (const method of ["claim", "drain"]) {
  browserTest(`${method} looks for dead holders before it reports nothing`, async (context) => {
    const tab = await context.newTab();
    const asker = await join(await tab.worker(), context.store);
    await asker.run(() => {
      // No timer and no watch on a lock ever fires, as in a service worker's short life.
      globalThis.setTimeout = () => {};
      const request = navigator.locks.request.bind(navigator.locks);
      navigator.locks.request = (name, options, callback) =>
        options.signal ? forever() : request(name, options, callback);
    });
    const holder = await join(await tab.worker(), context.store);
    await holder.run(holdJob);
    await holder.terminate();
    await tab.waitFor(async () => (await navigator.locks.query()).held.length === 1);
    const found = await asker.run(
      async (method) => (method === "claim" ? (await jobs.claim())?.id : (await jobs.drain(() => {})).done),
      method,
    );
    assert.equal(found, 1);
  });
}

browserTest("a healthy holder keeps its job for three times unresponsiveAfterMs", async (context) => {
  const [holder] = await joinedTabs(context, 1);
  const waiter = await holdClock(await context.newTab());
  await join(waiter, context.store, { unresponsiveAfterMs: 6_000, busyTimeoutMs: Infinity });
  await holder.run(holdJob);
  await waiter.run(startWaiting);
  await exchangeAsks(waiter, holder, 18);
  assert.equal(await holder.run(() => codeOf(held.complete())), "resolved");
});

browserTest("an asker that slept does not take its own absence for the holder's silence", async (context) => {
  const [holder, asker] = await joinedTabs(context, 2, { unresponsiveAfterMs: 30_000 });
  await holder.run(holdJob);
  await holder.run(() => spyOn(BroadcastChannel.prototype, "postMessage", () => false));
  await asker.run(startWaiting);
  const job = await asker.run(async () => {
    let onAsk;
    spyOn(BroadcastChannel.prototype, "postMessage", () => onAsk());
    const nextAsk = () => new Promise((resolve) => (onAsk = resolve));
    await nextAsk();
    const trueNow = performance.now.bind(performance);
    performance.now = () => trueNow() + 3_600_000;
    await nextAsk();
    await nextAsk();
    await quiet();
    return jobs.get(1);
  });
  assert.deepEqual(pick(job, "state", "crashes"), { state: "running", crashes: 0 });
});

browserTest(
  "a frozen holder's job is retaken, and its late complete is refused",
  chromium,
  async (context) => {
    const [holder] = await joinedTabs(context, 1);
    const [other] = await joinedTabs(context, 1, { unresponsiveAfterMs: 600 });
    const uid = await holder.run(holdJob);
    await holder.freeze();
    await other.run(async () => {
      await fill("another");
      await (await jobs.claimById(2)).complete();
    });
    await other.run(startWaiting);
    assert.deepEqual(await other.run(rescued), { id: 1, uid, failures: 0, crashes: 1 });
    await holder.resume();
    const late = await holder.run(async () => [
      (await aborted(held.signal)).code,
      await codeOf(held.complete()),
    ]);
    assert.deepEqual(late, ["CLAIM_LOST", "CLAIM_LOST"]);
    assert.equal(await other.run(async () => codeOf((await waiting).complete())), "resolved");
  },
);

browserTest("a frozen holder that heard no freeze event loses its job too", chromium, async (context) => {
  const [other] = await joinedTabs(context, 1, { unresponsiveAfterMs: 600 });
  const tab = await context.newTab();
  await tab.run(() => document.addEventListener("freeze", (event) => event.stopImmediatePropagation()));
  await (await join(tab, context.store)).run(holdJob);
  await other.run(startWaiting);
  await tab.freeze();
  assert.equal((await other.run(rescued)).crashes, 1);
});

browserTest("a frozen tab that is woken for work blocks no other tab", chromium, async (context) => {
  const [sleeper, other] = await joinedTabs(context, 2);
  await sleeper.run(async () => {
    jobs.work(({ payload }) => payload);
    await quiet();
  });
  await sleeper.freeze();
  const counts = await other.run(async () => {
    for (let sale = 1; sale <= 20; sale++) await jobs.add(sale);
    return jobs.counts();
  });
  assert.equal(counts.ready, 20);
  await sleeper.resume();
  assert.equal((await other.run(() => jobs.settled(20))).result, 20);
});

browserTest(
  "a call queued when its tab froze blocks nobody, and lands once later",
  chromium,
  async (context) => {
    const [sleeper, other] = await joinedTabs(context, 2);
    await other.run(
      () =>
        new Promise((isOpen) => {
          const { promise, resolve } = Promise.withResolvers();
          globalThis.finish = resolve;
          globalThis.blocking = db.transaction(
            async () => {
              isOpen();
              await promise;
            },
            { timeoutMs: Infinity },
          );
        }),
    );
    await sleeper.run(
      () =>
        new Promise((isQueued) => {
          spyOn(IDBDatabase.prototype, "transaction", isQueued);
          globalThis.adding = jobs.add("sleeper's");
        }),
    );
    await sleeper.freeze();
    await other.run(async () => {
      finish();
      await blocking;
      await jobs.add("other's");
    });
    await sleeper.resume();
    const payloads = await sleeper.run(async () => {
      await adding;
      return (await jobs.list()).items.map(({ payload }) => payload);
    });
    assert.deepEqual(payloads, ["other's", "sleeper's"]);
  },
);

browserTest("a frozen watcher does not hide a dead holder from the others", chromium, async (context) => {
  const [sleeper, waiter] = await joinedTabs(context, 2);
  const holder = await join(await waiter.worker(), context.store);
  await waiter.run(() => db.close());
  const uid = await holder.run(holdJob);
  await sleeper.run(startWaiting);
  await sleeper.freeze();
  await (await join(waiter, context.store)).run(startWaiting);
  await holder.terminate();
  assert.deepEqual(await waiter.run(rescued), { id: 1, uid, failures: 0, crashes: 1 });
});

/** Gives a function that tells why the tab's page was not restored. Only Chromium says. */
async function cacheObstacles(tab, browser) {
  if (browser.name !== "chromium") return () => [];
  const devtools = await tab.devtools();
  await devtools.send("Page.enable");
  const told = new Promise((resolve) => devtools.on("Page.backForwardCacheNotUsed", resolve));
  return async () => (await told).notRestoredExplanations;
}

browserTest("a page back from the back/forward cache goes on as a new session", async (context) => {
  const [traveller] = await joinedTabs(context, 1);
  const ownId = async () => (await db.status()).sessions.find(({ self }) => self).id;
  const idBefore = await traveller.run(ownId);
  await traveller.run(async () => {
    await fill("sale");
    await new Promise((started) => {
      jobs.work(async (job) => {
        if (globalThis.held) return "second run";
        globalThis.held = job;
        started();
        throw await aborted(job.signal);
      });
    });
  });
  const obstacles = await cacheObstacles(traveller, context.browser);
  await traveller.navigate("/blank.html");
  await traveller.back();
  if (!(await traveller.run(() => "held" in globalThis))) {
    // On a busy machine Chromium can evict a page that left in mid-job, which then just loads again.
    // What must not happen is that the store's lock or connection bars it from the cache.
    const reasons = await obstacles();
    assert.deepEqual(
      reasons.filter(({ type }) => type !== "Circumstantial"),
      [],
    );
    return context.t.skip(`the browser did not cache the page ${reasons.map(({ reason }) => reason)}`);
  }
  const seen = await traveller.run(async () => ({
    job: await jobs.settled(1),
    reason: held.signal.reason.code,
    late: await codeOf(held.complete()),
  }));
  assert.deepEqual(pick(seen.job, "result", "crashes", "failures"), {
    result: "second run",
    crashes: 0,
    failures: 0,
  });
  assert.deepEqual([seen.reason, seen.late], ["CLAIM_LOST", "CLAIM_LOST"]);
  assert.notEqual(await traveller.run(ownId), idBefore);
});

browserTest("a claim that commits as its page is hidden goes back, spending nothing", async (context) => {
  const [leaver, other] = await joinedTabs(context, 2);
  await leaver.run(async () => {
    await fill("sale");
    await new Promise((hasLeft) => {
      const leave = () => hasLeft(dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true })));
      spyOn(IDBTransaction.prototype, "commit", () => {
        globalThis.left ??= Promise.resolve().then(leave);
      });
      globalThis.claiming = jobs.claim();
    });
  });
  await other.run(startWaiting);
  assert.equal((await other.run(rescued)).crashes, 0);
  const claim = await leaver.run(() => {
    dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
    return claiming;
  });
  assert.equal(claim, null);
});

const insecure = { browsers: ["chromium", "firefox"] };

browserTest("without Web Locks, a tab that leaves frees its job at once", insecure, async (context) => {
  const [holder, waiter] = await joinedTabs(context, 2, {}, context.server.insecureOrigin);
  const uid = await holder.run(holdJob);
  const seen = await waiter.run(async () => [
    "locks" in navigator,
    (await db.status()).webLocks,
    await codeOf(jobs.claimById(1)),
  ]);
  assert.deepEqual(seen, [false, false, "LOCKED"]);
  await waiter.run(startWaiting);
  await holder.reload();
  assert.deepEqual(await waiter.run(rescued), { id: 1, uid, failures: 0, crashes: 0 });
});

browserTest("without Web Locks, a killed worker is found by its silence", insecure, async (context) => {
  const tab = await context.newTab(context.server.insecureOrigin);
  const holder = await join(await tab.worker(), context.store);
  const uid = await holder.run(holdJob);
  await holder.terminate();
  await (await join(tab, context.store, { unresponsiveAfterMs: 300 })).run(startWaiting);
  assert.deepEqual(await tab.run(rescued), { id: 1, uid, failures: 0, crashes: 1 });
});
