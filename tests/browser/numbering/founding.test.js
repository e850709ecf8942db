// The two examples that the library was made for, with each session in a tab of its own.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs } from "../../support/sessions.js";

browserTest("each year and type counts from 1, whichever tab asks", async (context) => {
  const tabs = await joinedTabs(context, 3);
  const keys = [
    [2016, "A"],
    [2016, "A"],
    [2016, "A"],
    [2016, "B"],
    [2016, "A"],
    [2017, "A"],
  ];
  const drawn = [];
  const issued = [];
  for (const [index, [year, type]] of keys.entries()) {
    const numbers = await tabs[index % tabs.length].run(
      async (key) => [
        await db.sequence("ids", { by: ["year", "type"] }).next(key),
        (await db.series("rows", { by: ["year", "type"] }).issue(key)).number,
      ],
      { year, type },
    );
    drawn.push(numbers[0]);
    issued.push(numbers[1]);
  }
  assert.deepEqual(drawn, [1, 2, 3, 1, 4, 1]);
  assert.deepEqual(issued, [1, 2, 3, 1, 4, 1]);

  const stored = await tabs[0].run(async () => {
    const by = ["year", "type"];
    const rows = (items) => items.map(({ key, last, number }) => `${key.year} ${key.type} ${last ?? number}`);
    return {
      sequence: rows(await db.sequence("ids", { by }).counters()),
      series: rows(await db.series("rows", { by }).counters()),
      documents: rows((await db.series("rows", { by }).list()).items),
    };
  });
  const counters = ["2016 A 4", "2016 B 1", "2017 A 1"];
  assert.deepEqual(stored, {
    sequence: counters,
    series: counters,
    documents: ["2016 A 1", "2016 A 2", "2016 A 3", "2016 A 4", "2016 B 1", "2017 A 1"],
  });
});

/** Three tabs on a queue of five jobs, of which 2 and 4 are still to do. */
async function threeSessions(context) {
  const tabs = await joinedTabs(context, 3);
  await tabs[0].run(async () => {
    await fill(...[1, 2, 3, 4, 5].map((id) => `payload ${id}`));
    for (const id of [1, 3, 5]) await (await jobs.claimById(id)).complete();
  });
  return tabs;
}

async function inTurn(tabs, fn) {
  const results = [];
  for (const tab of tabs) results.push(await tab.run(fn));
  return results;
}

browserTest("claim skips the jobs that other tabs hold", async (context) => {
  const [first, second, third] = await threeSessions(context);
  const claimed = await inTurn([first, second, third], async () => {
    globalThis.held = await jobs.claim();
    return held && [held.id, held.payload];
  });
  assert.deepEqual(claimed, [[2, "payload 2"], [4, "payload 4"], null]);
  await assert.rejects(
    third.run(() => jobs.claimById(2)),
    { name: "CounterfoilError", code: "LOCKED" },
  );

  await first.run(() => held.release());
  assert.equal(await third.run(async () => (await jobs.claim()).id), 2);
  await third.close();
  assert.equal(await first.run(async () => (await jobs.claim({ waitMs: Infinity })).id), 2);
});

browserTest("a loop of claimById over list finds the first job that nobody holds", async (context) => {
  const claimed = await inTurn(await threeSessions(context), async () => {
    for (const { id } of (await jobs.list()).items) {
      try {
        if (await jobs.claimById(id)) return id;
      } catch (error) {
        if (error.code !== "LOCKED") throw error;
      }
    }
    return null;
  });
  assert.deepEqual(claimed, [2, 4, null]);
});
