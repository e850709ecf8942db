// The first release, built from git, beside today's build on one store, as when an app is upgraded
// while a tab or a cached page still runs its old version.

import assert from "node:assert/strict";
import { mixedTest } from "../../support/releases.js";

const withNumbering = { entries: ["counterfoil"] };
const oneTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

mixedTest("numbers never repeat across releases", withNumbering, async ({ one, other }) => {
  const draw = async () => {
    const [sales, ids, drawn] = [db.series("sales"), db.sequence("ids", { cache: 3 }), []];
    for (let round = 0; round < 5; round++) {
      const [sale, id] = await Promise.all([sales.issue(), ids.next()]);
      const joined = await db.transaction((tx) => sales.issue({}, { tx }));
      drawn.push({ numbers: [sale.number, joined.number], id });
    }
    return drawn;
  };
  const drawn = (await Promise.all([one.run(draw), other.run(draw)])).flat();
  assert.deepEqual(
    drawn.flatMap(({ numbers }) => numbers).sort((a, b) => a - b),
    oneTo(20),
  );
  assert.equal(new Set(drawn.map(({ id }) => id)).size, 10);

  const issue = () => db.series("sales").issue({}, { ref: "order-7" });
  const [first, again] = [await one.run(issue), await other.run(issue)];
  assert.deepEqual([first.number, again.number, again.replayed], [21, 21, true]);
});

mixedTest("each release takes the other's jobs at once, and hears its commits", async ({ one, other }) => {
  await one.run(async () => {
    jobs.work((job) => `sent ${job.payload}`);
    await stillness();
  });
  await other.run(async () => {
    await jobs.add("letter");
    await db.transaction((tx) => jobs.add("parcel", { tx }));
    globalThis.results = Promise.all([1, 2].map(async (id) => (await jobs.settled(id)).result));
    await db.queue("mail").add("card");
    passTime(25);
  });
  await one.run(async () => {
    await heardOf("mail");
    await until(async () => (await jobs.counts()).done === 2);
    passTime(25);
  });
  assert.deepEqual(await other.run(() => results), ["sent letter", "sent parcel"]);
});

mixedTest(
  "each release recovers the job of the other when that dies or closes",
  async ({ one, other, start }) => {
    const victim = await start(await other.worker(), other.build);
    for (const holder of [victim, other]) {
      await holder.run(async () => {
        await jobs.add("sale");
        await jobs.claim();
      });
    }
    await one.run(async () => {
      jobs.work(() => {});
      await stillness();
    });
    await victim.terminate();
    await other.run(() => db.close());
    const jobs = await one.run(() => within(10_000, Promise.all([jobs.settled(1), jobs.settled(2)])));
    assert.deepEqual(
      jobs.map(({ state, crashes }) => `${state} ${crashes}`),
      ["done 1", "done 0"],
    );
  },
);

mixedTest("releases share dedupe keys, groups and backoffs", async ({ one, other }) => {
  await one.run(async () => {
    const jobs = db.queue("jobs", { backoff: { baseMs: 3_600_000, maxMs: 36_000_000, jitter: 0 } });
    await jobs.add("head", { group: "order" });
    await (await jobs.claim()).fail(new Error("refused"));
    await jobs.add("draft", { dedupe: "note" });
  });
  const seen = await other.run(async () => {
    const twin = await jobs.add("final", { dedupe: "note", replace: true });
    await jobs.add("tail", { group: "order" });
    const states = (await jobs.list()).items.map(({ state, payload }) => `${state} ${payload}`);
    const hoursLeft = async () => Math.round(((await jobs.get(1)).runAt - Date.now()) / 3_600_000);
    const hours = [await hoursLeft()];
    passTime(3_700_000);
    await (await jobs.claimById(1)).fail(new Error("refused again"));
    return { twin, states, hours: [...hours, await hoursLeft()] };
  });
  assert.deepEqual(seen, {
    twin: { id: 2, deduped: true },
    states: ["delayed head", "ready final", "blocked tail"],
    hours: [1, 2],
  });
  const order = await one.run(async () => {
    const order = [];
    await jobs.retry(1);
    await jobs.drain((job) => void order.push(job.payload));
    return order;
  });
  assert.deepEqual(order, ["head", "final", "tail"]);
});

mixedTest(
  "today's build uploads the release's documents, and keeps its definitions",
  async ({ old, today }) => {
    const issue = () =>
      db.series("invoices", { format: "INV-{n:3}" }).issue({}, { data: "tea", enqueue: "jobs" });
    await old.run(issue);
    const uploaded = await today.run(async () => {
      // A new definition rewrites the header, which holds the others.
      await db.queue("mail").add("letter");
      const job = await jobs.claim();
      await job.complete();
      return [job.payload.text, job.payload.data];
    });
    assert.deepEqual(uploaded, ["INV-001", "tea"]);
    assert.equal((await old.run(issue)).text, "INV-002");
  },
);
