import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { heldTabs } from "../../support/patience.js";

// These tests open stores of their own, beside the one that `heldTabs` joins.

browserTest("an open inside the store's own onCreate is BUSY, and a later open works", async (context) => {
  const [tab] = await heldTabs(context, 1);
  const [error, number] = await tab.run(async () => {
    let inner;
    const outer = counterfoil.open("shop", { onCreate: () => (inner = counterfoil.open("shop")) });
    outer.catch(() => {});
    // The inner one is waiting once it watches the creator's lock.
    while (!inner || (await navigator.locks.query()).pending.length === 0) await stillness();
    const error = await within(15_000, outer, 1_000).catch((error) => error);
    const shop = await counterfoil.open("shop", { onCreate: (db) => db.sequence("ids").advance({}, 41) });
    return [error, await shop.sequence("ids").next()];
  });
  assert.equal(error.code, "BUSY");
  assert.match(error.message, /Inside onCreate, use the handle/);
  assert.equal(number, 42);
});

browserTest(
  "an open from before onCreate began, or from elsewhere, waits as long as it takes",
  async (context) => {
    const [tab, other] = await heldTabs(context, 2);
    const draw = (count) => {
      let hasBegun;
      const begun = new Promise((resolve) => (hasBegun = resolve));
      const onCreate = async (db) => {
        await new Promise((resolve) => {
          globalThis.finish = resolve;
          hasBegun();
        });
        await db.sequence("ids").advance({}, 40);
      };
      const open = () => counterfoil.open("shop", { onCreate, unresponsiveAfterMs: Infinity });
      globalThis.numbers = Promise.all(
        Array.from({ length: count }, async () => (await open()).sequence("ids").next()),
      );
      return count > 1 && begun;
    };
    await tab.run(draw, 2);
    await other.run(draw, 1);
    await tab.waitFor(async () => (await navigator.locks.query()).pending.length === 2);
    for (const waiter of [tab, other]) {
      await waiter.run(async () => {
        // A look at the store that is still under way when the clock jumps would be BUSY.
        await stillness("shop");
        for (let step = 0; step < 3; step++) {
          passTime(300_000);
          await stillness("shop");
        }
      });
    }
    await tab.run(() => finish());
    const numbers = await Promise.all([tab, other].map((waiter) => waiter.run(() => numbers)));
    assert.deepEqual(numbers.flat().sort(), [41, 42, 43]);
  },
);

browserTest("a connection that never comes is a TIMEOUT for open and destroy", async (context) => {
  const [tab] = await heldTabs(context, 1);
  const errors = await tab.run(() => {
    const calls = [counterfoil.open, counterfoil.destroy].map((call) =>
      call("shop", { connection: forever }),
    );
    return within(15_000, Promise.all(calls.map((call) => call.catch((error) => error))), 1_000);
  });
  for (const error of errors) {
    assert.equal(error.code, "TIMEOUT");
    assert.match(error.message, /options\.connection gave no database/);
  }
});

browserTest(
  "a connection that does not come back fails the call, and the handle goes on",
  async (context) => {
    const [tab] = await heldTabs(context, 1);
    const results = await tab.run(async () => {
      let [database, isStuck] = [null, false];
      const connection = async () => {
        if (isStuck) await forever();
        const request = indexedDB.open("app");
        request.onupgradeneeded = () => request.result.createObjectStore("counterfoil");
        database = await faults.answer(request);
        return database;
      };
      const ids = (await counterfoil.open("shop", { connection })).sequence("ids");
      const first = await ids.next();
      isStuck = true;
      faults.dropConnection(database);
      const code = await within(30_000, codeOf(ids.next()), 1_000);
      isStuck = false;
      return [first, code, await within(30_000, ids.next(), 500)];
    });
    assert.match(results.join(), /^1,(BUSY|TIMEOUT),2$/);
  },
);
