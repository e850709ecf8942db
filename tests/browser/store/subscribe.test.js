// `subscribe` and `status`.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

browserTest("every tab hears of each commit, and of nothing else", async (context) => {
  const tabs = await joinedTabs(context, 2);
  await tabs[0].run(async (store) => {
    await db.sequence("ids").next();
    await db.series("sales").issue();
    await Promise.all([jobs.counts(), jobs.claim(), codeOf(jobs.add(() => {}))]);
    const rolledBack = async (tx) => {
      await db.queue("never").add(1, { tx });
      throw new Error("no");
    };
    await codeOf(db.transaction(rolledBack));
    await (await counterfoil.open(`${store}-other`)).queue("elsewhere").add(1);
    await db.queue("last").add(1);
  }, context.store);
  for (const tab of tabs) {
    assert.deepEqual(await tab.run(() => until(() => events.at(-1)?.name === "last" && events)), [
      { type: "sequence", name: "ids" },
      { type: "series", name: "sales" },
      { type: "queue", name: "last" },
    ]);
  }
});

browserTest("a badge that reads again on each change ends up right", async (context) => {
  const [till, office] = await joinedTabs(context, 2);
  await office.run(() => {
    globalThis.shows = (count) =>
      new Promise((resolve) =>
        db.subscribe(async () => (await jobs.counts()).unfinished === count && resolve(count)),
      );
    globalThis.shown = shows(3);
  });
  await till.run(() => fill(1, 2, 3));
  assert.equal(await office.run(() => shown), 3);
  await office.run(() => {
    globalThis.shown = shows(0);
  });
  await till.run(() => jobs.drain(() => {}));
  assert.equal(await office.run(() => shown), 0);
});

browserTest("a page that comes back from the cache is told to read again", async (context) => {
  const [traveller, other] = await joinedTabs(context, 2);
  const transition = (type) => dispatchEvent(new PageTransitionEvent(type, { persisted: true }));
  await traveller.run(transition, "pagehide");
  await other.run(() => fill("missed"));
  await traveller.run(transition, "pageshow");
  const heard = await traveller.run(() => until(() => events.length > 0 && events));
  assert.deepEqual(heard, [{ type: "queue", name: "jobs" }]);
});

browserTest("a listener that throws troubles nobody else, and is reported", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const logged = [];
    console.error = (error) => logged.push(error.message);
    db.subscribe(() => {
      throw new Error("broken listener");
    });
    const later = [];
    db.subscribe(({ type }) => type === "queue" && later.push(type));
    const ids = [(await jobs.add(1)).id, (await jobs.add(2)).id];
    await quiet();
    return { ids, later, causes: reported().map(({ cause }) => cause.message), logged: [...new Set(logged)] };
  });
  assert.deepEqual(seen, {
    ids: [1, 2],
    later: ["queue", "queue"],
    causes: ["broken listener", "broken listener"],
    logged: ["broken listener"],
  });
});

browserTest("a listener may call the store, subscribe, unsubscribe and close", async (context) => {
  const heard = await runJoined(context, {}, async () => {
    const heard = [];
    await new Promise((resolve) => {
      const stopFirst = db.subscribe(({ name }) => {
        heard.push(`first: ${name}`);
        for (const stop of [stopFirst, stopFirst, stopSecond]) stop();
        db.subscribe(({ name }) => resolve(db.close(heard.push(`third: ${name}`))));
        db.queue("inner").add(1);
      });
      const stopSecond = db.subscribe(() => heard.push("second"));
      jobs.add(1);
    });
    return heard;
  });
  assert.deepEqual(heard, ["first: jobs", "third: inner"]);
});

browserTest("with nobody subscribed, a background error goes to the console", async ({ newTab, store }) => {
  const logged = await (await newTab()).run(async (store) => {
    const logged = [];
    console.error = (error) => logged.push(error.code);
    const queue = (await counterfoil.open(store)).queue("jobs");
    await queue.add(1);
    await queue.drain(() => Symbol("not storable"));
    return logged;
  }, store);
  assert.deepEqual(logged, ["INVALID_ARGUMENT"]);
});

browserTest("status shows who holds what, and options that give the same handles", async (context) => {
  const [holder, observer] = await joinedTabs(context, 2);
  await holder.run(async () => {
    await db.sequence("ids", { by: ["year"], step: 2 }).next({ year: 2016 });
    await db.series("sales", { format: "S-{n:3}" }).issue();
    await db.queue("jobs", { maxAttempts: 4, backoff: { jitter: 0.5 } }).add(1);
    await db.queue("jobs", { keepDone: 7 }).add(2);
    await jobs.claimMany(2);
  });
  const { status, again } = await observer.run(async () => {
    const status = await db.status();
    const [[sequence], [series], [queue]] = [status.sequences, status.series, status.queues];
    const again = [
      await db.sequence(sequence.name, sequence.options).next({ year: 2016 }),
      (await db.series(series.name, series.options).issue()).text,
      (await db.queue(queue.name, queue.options).add(3)).id,
    ];
    return { status, again };
  });
  assert.deepEqual(again, [3, "S-002", 3]);
  const backoff = { baseMs: 1_000, maxMs: 300_000, jitter: 0.5 };
  assert.deepEqual(status.queues, [
    { name: "jobs", options: { maxAttempts: 4, maxCrashes: 10, backoff, keepDone: 7 } },
  ]);
  assert.deepEqual(
    status.sessions.map(({ self, claims }) => ({ self, claims })),
    [
      { self: true, claims: [] },
      { self: false, claims: [1, 2].map((id) => ({ queue: "jobs", id })) },
    ],
  );
  assert.equal(status.webLocks, true);
  assert.equal(
    status.persisted,
    await observer.run(async () => (await navigator.storage?.persisted()) ?? false),
  );
});
