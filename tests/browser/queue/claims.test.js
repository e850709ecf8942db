// Taking, waiting for and settling claims by hand.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, pick, runJoined } from "../../support/sessions.js";

browserTest("a claim is the job's own data, and complete stores its result", async (context) => {
  const { added, claim, done, signal } = await runJoined(context, {}, async () => {
    const added = await jobs.add({ total: 12n }, { priority: 3, group: "till" });
    const claim = await jobs.claim();
    await claim.complete(new Map([["receipt", 7]]));
    return { added, claim: structuredClone(claim), done: await jobs.get(1), signal: claim.signal.aborted };
  });
  assert.deepEqual(added, { id: 1, deduped: false });
  const { uid, createdAt, ...rest } = claim;
  assert.deepEqual(rest, {
    id: 1,
    state: "running",
    payload: { total: 12n },
    priority: 3,
    group: "till",
    failures: 0,
    crashes: 0,
    runAt: null,
    lastError: null,
  });
  assert.match(uid, /^[\w-]{16,}$/);
  assert.ok(Math.abs(createdAt - Date.now()) < 300_000);
  assert.deepEqual(done, { ...claim, state: "done", result: new Map([["receipt", 7]]) });
  assert.equal(signal, false);
});

browserTest("tabs that claim at once never get the same job", async (context) => {
  const tabs = await joinedTabs(context, 3);
  await tabs[0].run(() => fill(...Array(50).keys()));
  const claimAll = async () => {
    const batches = await Promise.all([jobs.claimMany(7), jobs.claimMany(7), jobs.claimMany(7)]);
    return batches.flat().map(({ payload }) => payload);
  };
  const claimed = (await Promise.all(tabs.map((tab) => tab.run(claimAll)))).flat();
  assert.deepEqual(
    claimed.sort((a, b) => a - b),
    [...Array(50).keys()],
  );
  assert.deepEqual(await tabs[0].run(() => jobs.claimMany(3)), []);
});

browserTest("a claim is settled once, and cannot touch a later claim of its job", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill("a");
    const first = await jobs.claim();
    await first.release();
    const second = await jobs.claim();
    const stale = await Promise.all([first.complete(1), first.fail("no"), first.release()].map(codeOf));
    const twice = await Promise.all([second.complete(2), second.complete(3), second.fail("no")].map(codeOf));
    return { stale, twice, job: await jobs.get(1) };
  });
  assert.deepEqual(seen.stale, ["CLAIM_LOST", "CLAIM_LOST", "CLAIM_LOST"]);
  assert.deepEqual(seen.twice, ["resolved", "CLAIM_LOST", "CLAIM_LOST"]);
  assert.deepEqual(pick(seen.job, "state", "result", "failures"), { state: "done", result: 2, failures: 0 });
});

browserTest("fail spends an attempt and release spends nothing", async (context) => {
  const queue = { backoff: { baseMs: 600_000, maxMs: 900_000, jitter: 0 } };
  const jobs = await runJoined(context, { queue }, async () => {
    await fill(1, 2, 3, 4, 5);
    const claims = await jobs.claimMany(5);
    await Promise.all([
      claims[0].fail(new RangeError("too far")),
      claims[1].fail("refused", { retry: false }),
      claims[2].fail(new Error("later"), { delayMs: 7_200_000 }),
      claims[3].release({ delayMs: 3_600_000 }),
      claims[4].release(),
    ]);
    return (await jobs.list()).items;
  });
  const minutesLeft = ({ runAt }) => runAt && Math.ceil((runAt - Date.now()) / 300_000) * 5;
  assert.deepEqual(
    jobs.map((job) => [job.state, job.failures, job.lastError, minutesLeft(job)]),
    [
      ["delayed", 1, { name: "RangeError", message: "too far" }, 10],
      ["dead", 1, { name: "Error", message: "refused" }, null],
      ["delayed", 1, { name: "Error", message: "later" }, 120],
      ["delayed", 0, null, 60],
      ["ready", 0, null, null],
    ],
  );
});

browserTest("disposal releases a claim only if it is unsettled", async (context) => {
  const states = await runJoined(context, {}, async () => {
    const dispose = (claim) => claim[Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")]();
    await fill(1, 2, 3, 4);
    const claims = await jobs.claimMany(4);
    await claims[1].complete();
    await jobs.cancel(3);
    claims[3].complete();
    await Promise.all(claims.map(dispose));
    await jobs.claim();
    await dispose(claims[0]);
    return (await jobs.list()).items.map(({ state }) => state);
  });
  assert.deepEqual(states, ["running", "done", "cancelled", "done"]);
});

browserTest("claimById does not wait for a job that is absent or not ready", async (context) => {
  const found = await runJoined(context, {}, async () => {
    await jobs.addMany([
      { payload: 1, delayMs: 1e7 },
      { payload: 2, group: "g" },
      { payload: 3, group: "g" },
    ]);
    return (await Promise.all([1, 3, 4, 2].map((id) => jobs.claimById(id, { waitMs: Infinity })))).map(
      (claim) => claim?.id ?? null,
    );
  });
  assert.deepEqual(found, [null, null, null, 2]);
});

browserTest("claimById waits for the holder, and is LOCKED when its time runs out", async (context) => {
  const [holder, waiter] = await joinedTabs(context, 2);
  await holder.run(async () => {
    await fill(1, 2);
    globalThis.held = await jobs.claimMany(2);
  });
  const timedOut = await waiter.run(async () => {
    const start = performance.now();
    const code = await codeOf(jobs.claimById(1, { waitMs: 100 }));
    globalThis.waits = [1, 2].map((id) => jobs.claimById(id, { waitMs: Infinity }));
    await quiet();
    return { code, hasWaited: performance.now() - start >= 99 };
  });
  assert.deepEqual(timedOut, { code: "LOCKED", hasWaited: true });
  await holder.run(() => held[0].release());
  assert.equal(await waiter.run(async () => (await waits[0]).id), 1);
  await holder.run(() => held[1].complete());
  assert.equal(await waiter.run(() => waits[1]), null);
});

browserTest("waiters and idle workers leave IndexedDB alone until there is work", async (context) => {
  const [holder, idler] = await joinedTabs(context, 2, { unresponsiveAfterMs: 600_000 });
  await holder.run(async () => {
    await fill("held");
    globalThis.held = await jobs.claim();
  });
  const transactions = await idler.run(async () => {
    globalThis.waits = [
      jobs.claimMany(5, { waitMs: Infinity }).then((claims) => claims.map(({ payload }) => payload)),
      db
        .queue("other")
        .claim({ waitMs: 200_000 })
        .then(({ payload }) => payload),
      new Promise((resolve) => db.queue("worked").work(({ payload }) => resolve(payload))),
      jobs.settled(1).then(({ result }) => result),
    ];
    await quiet();
    let count = 0;
    spyOn(IDBDatabase.prototype, "transaction", () => count++);
    await sleep(2_200);
    const whileIdle = count;
    await jobs.counts();
    return { whileIdle, isCounted: count > whileIdle };
  });
  assert.deepEqual(transactions, { whileIdle: 0, isCounted: true });
  await holder.run(async () => {
    await Promise.all([fill("a", "b"), db.queue("other").add("c"), db.queue("worked").add("d")]);
    await held.complete("e");
  });
  assert.deepEqual(await idler.run(() => Promise.all(waits)), [["a", "b"], "c", "d", "e"]);
});

browserTest("a wait ends with nothing at its deadline, or with a job that falls due", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const empty = [await jobs.claim({ waitMs: 30 }), await jobs.claimMany(2, { waitMs: 30 })];
    const runAt = new Date(Date.now() + 300);
    await jobs.add("soon", { runAt });
    const { payload } = await jobs.claim({ waitMs: Infinity });
    return { empty, payload, isEarly: Date.now() < runAt };
  });
  assert.deepEqual(seen, { empty: [null, []], payload: "soon", isEarly: false });
});

browserTest("an aborted wait rejects with the signal's reason and claims nothing", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const waiting = new AbortController();
    const wait = { waitMs: Infinity, signal: waiting.signal };
    const waits = [jobs.claim(wait), jobs.claimMany(2, wait)].map(codeOf);
    await quiet();
    waiting.abort("while waiting");
    const reasons = await Promise.all(waits);

    await jobs.add("first", { dedupe: "edit" });
    reasons.push(await codeOf(jobs.claimById(1, { signal: AbortSignal.abort("before") })));
    const hasty = new AbortController();
    const claim = codeOf(jobs.claim({ signal: hasty.signal }));
    hasty.abort("at once");
    reasons.push(await claim);
    const again = await jobs.add("second", { dedupe: "edit" });

    const late = new AbortController();
    spyOn(IDBTransaction.prototype, "commit", () => queueMicrotask(() => late.abort("during the commit")));
    reasons.push(await codeOf(jobs.claim({ signal: late.signal })));
    return { reasons, again, state: (await jobs.get(1)).state };
  });
  assert.deepEqual(seen, {
    reasons: ["while waiting", "while waiting", "before", "at once", "during the commit"],
    again: { id: 1, deduped: true },
    state: "ready",
  });
});

browserTest("cancel aborts the holder's signal in another tab and fences its claim", async (context) => {
  const [holder, other] = await joinedTabs(context, 2);
  await holder.run(async () => {
    await jobs.addMany([1, 2].map((payload) => ({ payload, group: "g" })));
    globalThis.held = await jobs.claim();
  });
  assert.deepEqual(await other.run(() => Promise.all([1, 1, 9].map((id) => jobs.cancel(id)))), [
    true,
    false,
    false,
  ]);
  const reason = await holder.run(() => aborted(held.signal));
  assert.equal(reason.code, "CLAIM_LOST");
  assert.match(reason.message, /cancelled/);
  assert.equal(await other.run(async () => (await jobs.claim()).id), 2);
  await other.run(() => jobs.retry(1));
  assert.equal(await holder.run(() => codeOf(held.complete())), "CLAIM_LOST");
});
