import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

const quickRetries = { queue: { backoff: { baseMs: 0 } } };

browserTest("a claim can be destructured, and its methods replaced", async (context) => {
  const seen = await runJoined(context, quickRetries, async () => {
    await fill("job");
    await (({ release }) => release())(await jobs.claim());
    await (({ fail }) => fail("once"))(await jobs.claim());
    const claim = await jobs.claim();
    const { complete } = claim;
    claim.complete = (result) => complete(`wrapped ${result}`);
    await claim.complete("result");
    const { failures, result, lastError } = await jobs.get(1);
    return { failures, result, fields: Object.keys(lastError) };
  });
  assert.deepEqual(seen, { failures: 1, result: "wrapped result", fields: ["name", "message"] });
});

browserTest("another tab resumes after the last finished step, with the same keys", async (context) => {
  const [first, second] = await joinedTabs(context, 2);
  const uid = await first.run(async () => {
    await fill("order");
    return new Promise((stalled) => {
      jobs.work(async ({ step, checkpoint }) => {
        await step("reserve", () => ({ seat: 4 }));
        await checkpoint("reserved");
        await step("charge", ({ uid }) => stalled(uid) ?? forever());
      });
    });
  });
  await first.run(() => db.close());
  const { result } = await second.run(() => {
    jobs.work(async ({ step, progress }) => [
      progress,
      await step("reserve", () => "ran again"),
      await step("charge", ({ uid }) => uid),
    ]);
    return jobs.settled(1);
  });
  assert.match(uid, /^[0-9a-f]{8}-[0-9a-f]{4}-8[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  assert.deepEqual(result, ["reserved", { seat: 4 }, uid]);
});

browserTest("a step or checkpoint that cannot count is refused", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill("job", "other");
    const [claim, other] = await jobs.claimMany(2);
    let runs = 0;
    const work = () => ++runs;
    const codes = {
      thrown: await codeOf(claim.step("throws", () => Promise.reject("refused"))),
      twice: await Promise.all([1, 2].map(() => codeOf(claim.step("once", work)))),
      bad: [await codeOf(claim.step("", work)), await codeOf(claim.step("name", "work"))],
      rolledBack: await codeOf(
        db.transaction((tx) => claim.checkpoint("half", { tx }).then(() => Promise.reject("undone"))),
      ),
      unstorable: await codeOf(claim.step("fetch", () => new Response())),
      lost: [await codeOf(claim.step("late", work)), await codeOf(claim.checkpoint(1))],
    };
    const many = Array.from({ length: 257 }, (_, index) => codeOf(other.step(index, work)));
    const { state, progress = "none" } = await jobs.get(1);
    return { ...codes, many: (await Promise.all(many)).slice(255), runs, state, progress };
  });
  assert.deepEqual(seen, {
    thrown: "refused",
    twice: ["resolved", "INVALID_ARGUMENT"],
    bad: ["INVALID_ARGUMENT", "INVALID_ARGUMENT"],
    rolledBack: "undone",
    unstorable: "INVALID_ARGUMENT",
    lost: ["CLAIM_LOST", "CLAIM_LOST"],
    many: ["resolved", "LIMIT_EXCEEDED"],
    runs: 257,
    state: "dead",
    progress: "none",
  });
});

browserTest("a checkpoint starts the handler's timeout again", async (context) => {
  const seen = await runJoined(context, { queue: { maxAttempts: 1 } }, async () => {
    await fill("job");
    let [calledMs, abortedMs] = [];
    await jobs.drain(
      async ({ checkpoint, signal }) => {
        signal.onabort = () => {
          abortedMs = performance.now();
        };
        // No timer can fire meanwhile, however loaded the machine is.
        for (const end = performance.now() + 150; performance.now() < end; );
        calledMs = performance.now();
        await checkpoint("half");
        await forever();
      },
      { timeoutMs: 200 },
    );
    return { afterMs: abortedMs - calledMs, progress: (await jobs.get(1)).progress };
  });
  assert.ok(seen.afterMs >= 195, `${seen.afterMs} ms`);
  assert.equal(seen.progress, "half");
});

browserTest("update, replace and list read their new arguments", async (context) => {
  const seen = await runJoined(context, { queue: { keepDone: Infinity } }, async () => {
    const debounced = { dedupe: "note", replace: "all" };
    await jobs.add("draft", { ...debounced, delayMs: 1e9 });
    await jobs.add("final", { ...debounced, priority: 2 });
    await jobs.addMany(Array.from({ length: 1_100 }, () => ({ payload: "filler" })));
    await jobs.claim();
    // More finished jobs than one call searches.
    await Promise.all(Array.from({ length: 1_099 }, (_, index) => jobs.cancel(index + 2)));
    await jobs.add("last", { group: " note 7 " });
    const updates = [
      await codeOf(jobs.update(1, { priority: 0 })),
      await codeOf(jobs.update(1_102, { delayMs: 1, runAt: new Date() })),
      await codeOf(jobs.update(1_102, { group: "other" })),
      await codeOf(jobs.add(1, { dedupe: "note", replace: "some" })),
      await jobs.update(1_102, { payload: null, runAt: new Date(8e15) }),
      await jobs.update(9_999, {}),
    ];
    const shown = async (options) =>
      (await jobs.list(options)).items.map(({ id, state, payload, priority }) => [
        id,
        state,
        payload,
        priority,
      ]);
    return {
      updates,
      unfinished: await shown({ state: "unfinished" }),
      group: await shown({ group: "note 7" }),
    };
  });
  assert.deepEqual(seen, {
    updates: ["LOCKED", "INVALID_ARGUMENT", "INVALID_ARGUMENT", "INVALID_ARGUMENT", true, false],
    unfinished: [
      [1, "running", "final", 2],
      [1_101, "ready", "filler", 0],
      [1_102, "delayed", null, 0],
    ],
    group: [[1_102, "delayed", null, 0]],
  });
});
