import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

browserTest("four tabs keep to one rate and one maxRunning", async (context) => {
  const [max, perMs, maxRunning, count] = [4, 250, 2, 16];
  const starts = [];
  const waiting = [];
  let mostRunning = 0;
  // It answers in pairs, so the jobs finish only if two can run at once.
  context.server.route("/work", (_, response) => {
    starts.push(Date.now());
    mostRunning = Math.max(mostRunning, waiting.push(response));
    if (waiting.length !== maxRunning) return;
    setTimeout(() => {
      for (const held of waiting.splice(0)) held.end();
    }, 20);
  });
  const tabs = await joinedTabs(context, 4, { queue: { rate: { max, perMs }, maxRunning } });
  for (const tab of tabs) {
    await tab.run(
      () => void jobs.work(() => fetch("/work", { method: "POST" }).then(() => {}), { concurrency: 3 }),
    );
  }
  const beganMs = Date.now();
  await tabs[0].run(async (count) => {
    await fill(...Array(count).fill("job"));
    await until(async () => (await jobs.counts()).done === count);
  }, count);
  assert.deepEqual([starts.length, mostRunning], [count, maxRunning]);
  // A request comes some time after its claim, so only the earliest possible time is certain.
  const early = starts.filter((time, index) => time - beganMs < Math.floor(index / max) * perMs - 2);
  assert.deepEqual(early, []);
});

browserTest("a rate outlives its tab, drain waits for it, and null lifts it", async (context) => {
  const rate = { max: 1, perMs: 1e9 };
  const [first] = await joinedTabs(context, 1, { queue: { rate, maxRunning: 3 } });
  await first.run(() => fill(1, 2, 3).then(() => jobs.claim().then((claim) => claim.complete())));
  await first.close();
  const seen = await runJoined(context, {}, async () => {
    const options = async () => (await db.status()).queues[0].options;
    const [before, claimed] = [await options(), [await jobs.claim(), await jobs.claimById(2)]];
    const drained = jobs.drain(() => {});
    await quiet();
    await db.queue("jobs", { rate: null }).counts();
    return {
      before: [before.rate, before.maxRunning],
      claimed,
      done: (await drained).done,
      after: "rate" in (await options()),
    };
  });
  assert.deepEqual(seen, { before: [rate, 3], claimed: [null, null], done: 2, after: false });
});

browserTest(
  "a schedule that three tabs set makes one job, and an idle worker takes its turns",
  async (context) => {
    const tabs = await joinedTabs(context, 3);
    const set = (everyMs) => jobs.schedule("sync", { everyMs, payload: { everyMs } });
    await Promise.all(tabs.map((tab) => tab.run(set, 1e9)));
    const [{ name, everyMs, nextRunAt }] = await tabs[0].run(() => jobs.schedules());
    const { items } = await tabs[0].run(() => jobs.list());
    assert.deepEqual([name, everyMs, items.length, nextRunAt - items[0].createdAt], ["sync", 1e9, 1, 1e9]);

    const third = tabs[1].run(
      () => new Promise((resolve) => jobs.work((job) => job.id === 3 && resolve(job.payload))),
    );
    await tabs[2].run(set, 40);
    assert.deepEqual(await third, { everyMs: 40 });
    const ended = await tabs[2].run(async () => [
      await jobs.unschedule("sync"),
      await jobs.unschedule("sync"),
      await jobs.schedules(),
    ]);
    assert.deepEqual(ended, [true, false, []]);
  },
);
