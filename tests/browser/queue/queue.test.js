// Adding, ordering, reading and managing jobs.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs, pick, runJoined } from "../../support/sessions.js";

browserTest("a payload is copied when the call is made, and may hold a Blob", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const payload = { lines: ["tea"], photo: new Blob(["pixels"]) };
    const added = [jobs.add(payload), jobs.addMany(new Set([{ payload }, { payload: undefined }]))];
    payload.lines.push("cake");
    await Promise.all(added);
    const [first, second, third] = (await jobs.claimMany(3)).map((claim) => claim.payload);
    return [first.lines, second.lines, await second.photo.text(), third];
  });
  assert.deepEqual(seen, [["tea"], ["tea"], "pixels", undefined]);
});

browserTest("list and counts show every state, and ready jobs come in claim order", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill("done", "dead", "cancelled", "running");
    const [done, dead] = await jobs.claimMany(4);
    await Promise.all([done.complete(), dead.fail("no", { retry: false }), jobs.cancel(3)]);
    await jobs.addMany([
      { payload: "delayed", runAt: new Date("2100-01-01"), group: "g" },
      { payload: "blocked", group: "g" },
      { payload: "low", priority: -1 },
      { payload: "plain" },
      { payload: "high", priority: 5 },
    ]);
    const payloads = async (options) => (await jobs.list(options)).items.map(({ payload }) => payload);
    const states = ["done", "dead", "cancelled", "running", "delayed", "blocked"];
    const pages = [];
    for (let page = {}; page.next !== null; ) {
      page = await jobs.list({ limit: 4, reverse: true, after: page.next });
      pages.push(page.items.map(({ id }) => id));
    }
    return {
      pages,
      byState: await Promise.all(states.map((state) => payloads({ state }))),
      ready: await payloads({ state: "ready" }),
      counts: await jobs.counts(),
      runAt: (await jobs.get(5)).runAt,
      absent: await jobs.get(10),
      claimed: (await jobs.claimMany(9)).map(({ payload }) => payload),
    };
  });
  assert.deepEqual(seen, {
    pages: [[9, 8, 7, 6], [5, 4, 3, 2], [1]],
    byState: [["done"], ["dead"], ["cancelled"], ["running"], ["delayed"], ["blocked"]],
    ready: ["high", "plain", "low"],
    counts: { ready: 3, delayed: 1, blocked: 1, running: 1, done: 1, dead: 1, cancelled: 1, unfinished: 7 },
    runAt: new Date("2100-01-01"),
    absent: null,
    claimed: ["high", "plain", "low"],
  });
});

browserTest("a long group neither delays another nor makes its claim dearer", async (context) => {
  const [short, long] = await runJoined(context, {}, async () => {
    let requests = 0;
    for (const name of ["get", "getAll", "put", "delete"])
      spyOn(IDBObjectStore.prototype, name, () => requests++);
    async function claimBehind(waiting) {
      const queue = db.queue(`behind ${waiting}`);
      await queue.addMany(Array.from({ length: waiting + 1 }, () => ({ payload: "A", group: "A" })));
      await queue.claim();
      await queue.add("B1", { group: "B" });
      requests = 0;
      const { payload } = await queue.claim();
      return { payload, requests, next: await queue.claim() };
    }
    return [await claimBehind(100), await claimBehind(1_000)];
  });
  assert.deepEqual(pick(long, "payload", "next"), { payload: "B1", next: null });
  assert.ok(long.requests <= short.requests, `${long.requests} requests against ${short.requests}`);
});

browserTest("neither priority nor retry runs two jobs of a group at once", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const claimAll = async () => (await jobs.claimMany(9)).map(({ payload }) => payload);
    await jobs.add("head", { group: "g" });
    await jobs.add("urgent member", { group: "g", priority: 9 });
    await jobs.add("outsider", { priority: 1 });
    const first = await claimAll();
    await jobs.cancel(1);
    const running = await jobs.claim();
    await jobs.retry(1);
    const meanwhile = await claimAll();
    await running.complete();
    return [first, running.payload, meanwhile, await claimAll()];
  });
  assert.deepEqual(seen, [["outsider", "head"], "urgent member", [], ["head"]]);
});

browserTest("dedupe joins a waiting job from any tab, but never one that was claimed", async (context) => {
  const [one, two] = await joinedTabs(context, 2);
  const edit = (text, replace) => jobs.add(text, { dedupe: "note 7", replace });
  const claim = async () => {
    globalThis.held = await jobs.claim();
    return held?.payload;
  };
  assert.deepEqual(await one.run(edit, "first", true), { id: 1, deduped: false });
  assert.deepEqual(await two.run(edit, "second", true), { id: 1, deduped: true });
  assert.deepEqual(await two.run(edit, "ignored", false), { id: 1, deduped: true });
  assert.equal(await one.run(claim), "second");
  assert.equal(await two.run(claim), undefined);
  assert.deepEqual(await two.run(edit, "third", true), { id: 2, deduped: false });
  assert.equal(await two.run(claim), undefined);
  await one.run(() => held.complete());
  assert.equal(await two.run(claim), "third");
});

browserTest("retry and retryAll give jobs fresh attempts in their old places", async (context) => {
  const seen = await runJoined(context, { queue: { maxAttempts: 1 } }, async () => {
    await fill(1, 2, 3, 4, 5);
    for (const claim of await jobs.claimMany(3)) await claim.fail("no");
    await jobs.cancel(4);
    await jobs.add(6, { delayMs: 1e7 });
    const answers = await Promise.all([2, 4, 5, 99].map((id) => jobs.retry(id)));
    answers.push(await jobs.retryAll(), await jobs.retryAll("delayed"), await jobs.retryAll("dead"));
    return { answers, claims: (await jobs.claimMany(9)).map(({ id, failures }) => [id, failures]) };
  });
  assert.deepEqual(seen.answers, [true, true, false, false, 2, 1, 0]);
  assert.deepEqual(
    seen.claims,
    [1, 2, 3, 4, 5, 6].map((id) => [id, 0]),
  );
});

browserTest("a pause holds every tab, survives a reload and is never shortened", async (context) => {
  const [operator, worker] = await joinedTabs(context, 2);
  await operator.run(() => jobs.pause());
  await operator.reload();
  await join(operator, context.store);
  const whilePaused = await worker.run(async () => {
    await fill("a", "b");
    await jobs.pause({ forMs: 1 });
    globalThis.waiting = jobs.claim({ waitMs: Infinity });
    return [await jobs.claim({ waitMs: 50 }), await jobs.claimById(1), await jobs.isPaused()];
  });
  assert.deepEqual(whilePaused, [null, null, true]);
  await operator.run(() => jobs.resume());
  assert.equal(await worker.run(async () => (await waiting).payload), "a");

  const timed = await worker.run(async () => {
    const start = Date.now();
    await jobs.pause({ forMs: 300 });
    const { payload } = await jobs.claim({ waitMs: Infinity });
    return { payload, hasWaited: Date.now() - start >= 295, isPaused: await jobs.isPaused() };
  });
  assert.deepEqual(timed, { payload: "b", hasWaited: true, isPaused: false });
});

browserTest("settled waits for another tab to complete, bury or cancel the job", async (context) => {
  const [watcher, worker] = await joinedTabs(context, 2);
  const early = await watcher.run(async () => {
    await fill(1, 2, 3, 4);
    globalThis.waits = [1, 2, 3].map((id) => jobs.settled(id));
    const controller = new AbortController();
    const abandoned = codeOf(jobs.settled(4, { signal: controller.signal }));
    await quiet();
    controller.abort("enough");
    return [await abandoned, await jobs.settled(5)];
  });
  assert.deepEqual(early, ["enough", null]);
  await worker.run(async () => {
    await (await jobs.claim()).fail("once", { delayMs: 0 });
    const [first, second] = await jobs.claimMany(2);
    await Promise.all([first.complete("receipt"), second.fail("no", { retry: false }), jobs.cancel(3)]);
  });
  const settled = await watcher.run(() => Promise.all(waits));
  assert.deepEqual(
    settled.map(({ state, result }) => [state, result]),
    [
      ["done", "receipt"],
      ["dead", undefined],
      ["cancelled", undefined],
    ],
  );
});

browserTest("keepDone forgets the oldest finished jobs and no dead one", async (context) => {
  const seen = await runJoined(context, { queue: { keepDone: 2 } }, async () => {
    await fill(1, 2, 3, 4, 5);
    await jobs.drain((job) => (job.id === 1 ? job.fail("no", { retry: false }) : "ok"));
    const kept = (await jobs.list()).items.map(({ id }) => id);
    return { kept, forgotten: [await jobs.get(2), await jobs.settled(3)], next: (await jobs.add(6)).id };
  });
  assert.deepEqual(seen, { kept: [1, 4, 5], forgotten: [null, null], next: 6 });
});

browserTest("a changed clock neither reorders, strands nor deletes jobs", async (context) => {
  const queue = { backoff: { baseMs: 500, jitter: 0 } };
  const seen = await runJoined(context, { queue }, async () => {
    const trueNow = Date.now;
    const shiftClock = (hours) => {
      Date.now = () => trueNow() + hours * 3_600_000;
    };
    await fill("retried");
    const start = performance.now();
    await (await jobs.claim()).fail("once");
    shiftClock(-12);
    const { payload } = await jobs.claim({ waitMs: 60_000 });
    const waitedMs = performance.now() - start;
    shiftClock(0);
    await fill("before");
    shiftClock(-12);
    await fill("behind");
    shiftClock(30 * 24);
    await fill("ahead");
    return { payload, waitedMs, rest: (await jobs.claimMany(9)).map((claim) => claim.payload) };
  });
  assert.deepEqual(pick(seen, "payload", "rest"), {
    payload: "retried",
    rest: ["before", "behind", "ahead"],
  });
  assert.ok(seen.waitedMs >= 450 && seen.waitedMs < 50_000, `waited ${seen.waitedMs} ms`);
});

browserTest("a worker looks at the clock each minute while a job is delayed", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  const worker = await join(await tab.worker(), context.store);
  const seen = await worker.run(async () => {
    const timers = [];
    await jobs.add("next month", { runAt: new Date(Date.now() + 30 * 86_400_000) });
    spyOn(globalThis, "setTimeout", (fire, delayMs) => timers.push({ fire, delayMs }));
    const ran = new Promise((resolve) => jobs.work(({ payload }) => resolve(payload)));
    await quiet();
    const longest = timers.toSorted((a, b) => b.delayMs - a.delayMs)[0];
    const later = Date.now() + 31 * 86_400_000;
    Date.now = () => later;
    longest.fire();
    return [longest.delayMs, await ran];
  });
  assert.deepEqual(seen, [60_000, "next month"]);
});

browserTest("issue and void enqueue the document as it then stands, in order and once", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const sales = db.series("sales");
    const issue = () => sales.issue({}, { data: "tea", ref: "order-1", enqueue: jobs });
    const cancel = () => sales.void("1", { reason: "typo", enqueue: { queue: "jobs", priority: 9 } });
    const jobIds = [(await issue()).jobId, (await issue()).jobId];
    await cancel();
    await cancel();
    await sales.issue({}, { enqueue: { queue: jobs, delayMs: 1e7, group: "late" } });
    const refused = await codeOf(sales.issue({}, { data: () => {}, enqueue: "jobs" }));
    const listed = (await jobs.list()).items.map(({ state, priority }) => [state, priority]);
    const uploads = [];
    const upload = ({ payload }) => void uploads.push([payload.text, payload.data, payload.voided?.reason]);
    await jobs.drain(upload, { concurrency: 4 });
    return { jobIds, refused, listed, uploads, group: (await jobs.get(3)).group };
  });
  assert.deepEqual(seen, {
    jobIds: [1, null],
    refused: "INVALID_ARGUMENT",
    listed: [
      ["ready", 0],
      ["blocked", 9],
      ["delayed", 0],
    ],
    uploads: [
      ["1", "tea", undefined],
      ["1", "tea", "typo"],
    ],
    group: "late",
  });
});

browserTest("prune stops at a document whose issue or void is still to be uploaded", async (context) => {
  const pruned = await runJoined(context, {}, async () => {
    const sales = db.series("sales");
    const counts = [];
    const prune = async () => counts.push((await sales.prune({ before: "2021-01-01" })).pruned);
    for (let sale = 0; sale < 4; sale++) await sales.issue({}, { date: "2020-06-01", enqueue: jobs });
    await prune();
    await jobs.drain((job) => (job.id === 2 ? job.fail("no", { retry: false }) : "ok"));
    await sales.void("4", { reason: "typo", enqueue: jobs });
    await prune();
    await jobs.cancel(2);
    await prune();
    await jobs.drain(() => {});
    await prune();
    return counts;
  });
  assert.deepEqual(pruned, [0, 1, 2, 1]);
});
