// A stall must be visible, and what a queue shows must follow the clock.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, runJoined } from "../../support/sessions.js";

for (const entry of ["counterfoil", "counterfoil/queue"]) {
  browserTest(`health in a live query of ${entry} shows a death and a pause`, async ({ newTab, store }) => {
    const tab = await newTab();
    await tab.run(async (entry) => {
      globalThis.counterfoil = await import(entry);
    }, entry);
    const { empty, stalled, isOldest, errors } = await (await join(tab, store)).run(async () => {
      const empty = await jobs.health();
      const live = db.live(() => jobs.health());
      const shown = new Promise((resolve) => live.subscribe(({ value }) => value?.paused && resolve(value)));
      await fill("tea", "cake");
      await (await jobs.claim()).fail(new RangeError("Too dear"), { retry: false, details: 7 });
      await jobs.pause();
      const { oldestAt, ...stalled } = await shown;
      const isOldest = +oldestAt === +(await jobs.get(1)).createdAt;
      return {
        empty,
        stalled,
        isOldest,
        errors: reported().map(({ code, message }) => `${code} ${message}`),
      };
    });
    assert.deepEqual(empty, { unfinished: 0, dead: 0, oldestAt: null, lastError: null, paused: null });
    assert.deepEqual(stalled, {
      unfinished: 2,
      dead: 1,
      lastError: { name: "RangeError", message: "Too dear", details: 7 },
      paused: { cause: "asked", until: null },
    });
    assert.ok(isOldest);
    assert.match(errors.join("\n"), /^ABORTED Job 1 of the queue "jobs" is dead.*Too dear$/);
  });
}

browserTest("a job's death goes to the console when only a live query listens", async ({ newTab, store }) => {
  const logged = await (await newTab()).run(async (store) => {
    const db = await counterfoil.open(store);
    const [jobs, logged] = [db.queue("jobs", { maxAttempts: 1 }), []];
    db.live(() => jobs.health()).subscribe(() => {});
    console.error = ({ message }) => logged.push(message);
    await jobs.add("tea");
    await jobs.drain(() => Promise.reject(new Error("No")));
    return logged;
  }, store);
  assert.match(logged.join("\n"), /^Job 1 .* is dead.*No$/);
});

browserTest("a live query shows a job that falls due and a pause that ends, with no worker", (context) =>
  runJoined(context, {}, async () => {
    const shows = (query, isWanted) =>
      new Promise((resolve) => db.live(query).subscribe(({ value }) => isWanted(value) && resolve()));
    await jobs.add("tea", { delayMs: 500 });
    await shows(
      () => jobs.counts(),
      (counts) => counts?.ready === 1,
    );
    await jobs.pause({ forMs: 500 });
    await shows(
      () => jobs.isPaused(),
      (isPaused) => isPaused === false,
    );
    return (await jobs.get(1)).state;
  }).then((state) => assert.equal(state, "ready")),
);
