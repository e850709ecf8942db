import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

/** Adds a job for each letter, in the group of that name. A dot is in none. */
function addLettered(letters) {
  return jobs.addMany([...letters].map((payload) => ({ payload, group: payload === "." ? null : payload })));
}

async function tabWithJobs(context, letters) {
  const [tab] = await joinedTabs(context, 1, { queue: { backoff: { baseMs: 1e9, maxMs: 1e9 } } });
  await tab.run(addLettered, letters);
  return tab;
}

const listed = async () =>
  (await jobs.list()).items.map(({ state, failures, result }) => `${state} ${result ?? failures}`);

browserTest("a returned array gives results by index to the jobs that are unsettled", async (context) => {
  const tab = await tabWithJobs(context, "aaa.bb");
  const seen = await tab.run(async () => {
    const codes = [];
    const { done, failed } = await jobs.drainBatches(
      async (batch, { signal }) => {
        codes.push(await codeOf(batch[1].complete()));
        await batch[1].fail("refused");
        codes.push(await codeOf(batch[2].release()), await codeOf(batch[2].complete()), signal.aborted);
        return ["first", "no", "no", "alone", () => "cannot be stored", "no"];
      },
      { size: 10 },
    );
    return { done, failed, codes, reported: reported().map(({ code }) => code) };
  });
  assert.deepEqual(seen, {
    done: 2,
    failed: 2,
    codes: ["INVALID_ARGUMENT", "resolved", "CLAIM_LOST", false],
    reported: ["INVALID_ARGUMENT"],
  });
  const expected = ["done first", "delayed 1", "blocked 0", "done alone", "dead 1", "blocked 0"];
  assert.deepEqual(await tab.run(listed), expected);
});

browserTest("a timeout fails each group's first unsettled job, with one backoff", async (context) => {
  const tab = await tabWithJobs(context, "aaa..bb");
  const seen = await tab.run(async () => {
    let signal;
    const handler = (batch, given) => {
      signal = given.signal;
      return batch[0].complete("sent").then(forever);
    };
    await jobs.drainBatches(handler, { size: 10, timeoutMs: 20 });
    const { items } = await jobs.list({ state: "delayed" });
    return { reason: signal.reason.code, times: new Set(items.map(({ runAt }) => +runAt)).size };
  });
  assert.deepEqual(seen, { reason: "TIMEOUT", times: 1 });
  const expected = [
    "done sent",
    "delayed 1",
    "blocked 0",
    "delayed 1",
    "delayed 1",
    "delayed 1",
    "blocked 0",
  ];
  assert.deepEqual(await tab.run(listed), expected);
});

browserTest("a cancellation from another tab aborts the batch's signal", async (context) => {
  const holder = await tabWithJobs(context, "aaa");
  const [other] = await joinedTabs(context, 1);
  await holder.run(
    () =>
      new Promise((started) => {
        globalThis.batches = [];
        const handler = async (batch, { signal }) => {
          started();
          const reason = batch.length > 1 ? (await aborted(signal)).code : "none";
          batches.push([batch.map(({ id }) => id), reason]);
        };
        jobs.workBatches(handler, { size: 3 });
      }),
  );
  await other.run(() => jobs.cancel(2));
  assert.deepEqual(await holder.run(() => jobs.settled(3).then(() => batches)), [
    [[1, 2, 3], "CLAIM_LOST"],
    [[3], "none"],
  ]);
});

browserTest(
  "a lingering worker holds nothing, and starts when its batch fills or its time is up",
  async (context) => {
    const worker = await tabWithJobs(context, "aa");
    const [other] = await joinedTabs(context, 1);
    const running = await worker.run(async () => {
      jobs.workBatches((batch) => batch.map(() => batch.length), { size: 3, lingerMs: 1e9 });
      await quiet();
      return (await jobs.counts()).running;
    });
    await other.run(addLettered, "aa");
    await other.run(() => jobs.settled(3));
    const drained = await other.run(() => jobs.drainBatches(() => ["short"], { size: 3, lingerMs: 30 }));
    assert.deepEqual([running, drained.done], [0, 1]);
    assert.deepEqual(await other.run(listed), ["done 3", "done 3", "done 3", "done short"]);
  },
);

browserTest("bad options of batches, limits and schedules are refused", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const calls = [
      ...[undefined, { size: 0 }, { size: 2, lingerMs: -1 }].map(
        (bad) => () => jobs.workBatches(() => {}, bad),
      ),
      () => jobs.work(() => {}, { size: 2 }),
      ...[5, { max: 1 }, { max: 0, perMs: 1 }, { max: 1, perMs: 0 }].map(
        (rate) => () => db.queue("q", { rate }),
      ),
      () => db.queue("q", { maxRunning: 0 }),
      ...[undefined, { everyMs: 0 }, { everyMs: Infinity }].map((bad) => () => jobs.schedule("sync", bad)),
      () => jobs.schedule("", { everyMs: 1 }),
    ];
    const codes = await Promise.all(calls.map((call) => codeOf(Promise.resolve().then(call))));
    const large = await codeOf(jobs.drainBatches(() => {}, { size: 1_001 }));
    return { codes: [...new Set(codes)], large, queues: (await db.status()).queues };
  });
  assert.deepEqual(seen, { codes: ["INVALID_ARGUMENT"], large: "LIMIT_EXCEEDED", queues: [] });
});

browserTest("a batch that returns a Response completes nothing", async (context) => {
  const tab = await tabWithJobs(context, "aa.");
  await tab.run(() => jobs.drainBatches(() => new Response("", { status: 500 }), { size: 9 }));
  assert.deepEqual(await tab.run(listed), ["dead 1", "blocked 0", "dead 1"]);
});

browserTest("a batch that stops because one job was cancelled costs the others nothing", async (context) => {
  const tab = await tabWithJobs(context, "...");
  await tab.run(async () => {
    const handler = async (batch, { signal }) => {
      if (batch.length < 3) return;
      await jobs.cancel(2);
      throw await aborted(signal);
    };
    await jobs.drainBatches(handler, { size: 9 });
  });
  assert.deepEqual(await tab.run(listed), ["done 0", "cancelled 0", "done 0"]);
});

browserTest("a job fails if the handler's array has no result for it, or a rejection", async (context) => {
  const outcomes = await runJoined(context, {}, async () => {
    const handlers = {
      short: () => ["one"],
      settled: () => Promise.allSettled([Promise.reject(new Error("No")), "two", { status: "rejected" }]),
    };
    const outcomes = {};
    for (const [name, handler] of Object.entries(handlers)) {
      const queue = db.queue(name, { backoff: { baseMs: 300_000 } });
      await queue.addMany([1, 2, 3].map((payload) => ({ payload })));
      await queue.drainBatches(handler, { size: 3 });
      const { items } = await queue.list();
      outcomes[name] = items.map(({ state, result, lastError }) => [state, result ?? lastError?.message]);
    }
    return outcomes;
  });
  const missing = (index) => [
    "delayed",
    `The handler returned an array of 1, with no result for jobs[${index}].`,
  ];
  assert.deepEqual(outcomes, {
    short: [["done", "one"], missing(1), missing(2)],
    settled: [
      ["delayed", "No"],
      ["done", "two"],
      ["done", { status: "rejected" }],
    ],
  });
});

browserTest("idle waits for a batch that lingers", async (context) => {
  const state = await runJoined(context, {}, async () => {
    jobs.workBatches(() => {}, { size: 5, lingerMs: 1_500 });
    await fill("tea");
    await db.idle();
    return (await jobs.get(1)).state;
  });
  assert.equal(state, "done");
});
