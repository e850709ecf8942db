import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { ascending, call, oneTo, openNumbering } from "../../support/numbering.js";

browserTest("a key is one counter however it is typed or ordered", async ({ newTabs, store }) => {
  const [tab] = await openNumbering(await newTabs(1), store, "sequence", { by: ["year", "type"] });
  const keys = [
    { year: 2016, type: "A" },
    { type: "A", year: "2016" },
    { year: " 2016 ", type: "A " },
  ];
  assert.deepEqual(
    await tab.run((keys) => Promise.all(keys.map((key) => numbers.next(key))), keys),
    [1, 2, 3],
  );
  assert.deepEqual(await call(tab, "counters"), [{ key: { year: 2016, type: "A" }, last: 3 }]);
});

browserTest("reserve, last, advance and the bounds work in steps", async ({ newTabs, store }) => {
  const options = { start: 100, step: -10, min: 10 };
  const [tab] = await openNumbering(await newTabs(1), store, "sequence", options);
  assert.equal(await call(tab, "last"), null);
  assert.deepEqual(await call(tab, "reserve", {}, 3), { from: 100, to: 80 });
  await call(tab, "advance", {}, 20);
  assert.equal(await call(tab, "next"), 10);
  await assert.rejects(call(tab, "next"), { code: "EXHAUSTED" });
  assert.equal(await call(tab, "last"), 10);
  assert.deepEqual(await tab.run(async () => (await db.status()).sequences), [
    { name: "invoices", options: { by: [], ...options } },
  ]);
});

browserTest("bad input names its argument and spends no number of its batch", async ({ newTabs, store }) => {
  const [tab] = await openNumbering(await newTabs(1), store, "sequence", { by: ["till"] });
  const results = await tab.run(() => {
    const values = [Number.NaN, Infinity, 2 ** 53, "\ud800", "", null, undefined, true, {}, new Date()];
    const calls = [
      numbers.next({ till: 1 }),
      ...values.map((till) => numbers.next({ till })),
      numbers.next(),
      numbers.next({ till: 1, shop: 1 }),
      numbers.next({ till: 1 }, { txn: 1 }),
      numbers.reserve({ till: 1 }, 0),
      numbers.reserve({ till: 1 }, 1.5),
      numbers.advance({ till: 1 }, 2 ** 53),
      numbers.next({ till: 1 }),
    ];
    return Promise.all(calls.map(outcome));
  });
  assert.deepEqual([results.shift(), results.pop()], [1, 2]);
  const names = [...Array(11).fill("key.till"), "shop", "txn", "count", "count", "last"];
  for (const [index, name] of names.entries())
    assert.match(results[index], new RegExp(`^INVALID_ARGUMENT: .*${name}`));
  await assert.rejects(
    tab.run(() => void db.sequence("x", { step: 0 })),
    { code: "INVALID_ARGUMENT", message: /step/ },
  );
});

browserTest("cached numbers are unique across tabs and rise within each", async ({ newTabs, store }) => {
  const tabs = await openNumbering(await newTabs(3), store, "sequence", { cache: 10 });
  const drawn = await Promise.all(tabs.map((tab) => tab.run(() => times(200, () => numbers.next()))));
  assert.deepEqual(ascending(drawn), oneTo(600));
  for (const numbers of drawn) assert.deepEqual(numbers, ascending(numbers));
});

browserTest("handles share a cache, which advance empties and close abandons", async ({ newTabs, store }) => {
  const [tab, other] = await openNumbering(await newTabs(2), store, "sequence", { cache: 100 });
  const fromNewHandle = () => tab.run(() => db.sequence("invoices", { cache: 100 }).next());
  assert.deepEqual([await call(tab, "next"), await fromNewHandle(), await call(other, "next")], [1, 2, 101]);
  assert.equal(await call(tab, "last"), 200);
  await call(tab, "advance", {}, 50);
  assert.equal(await fromNewHandle(), 51);
  assert.deepEqual(
    await tab.run(async () => (await Promise.all([numbers.advance({}, 500), numbers.next()]))[1]),
    501,
  );
  await tab.run(() => db.close());
  await assert.rejects(call(tab, "next"), { code: "CLOSED" });
});

browserTest(
  "a cache takes the last numbers before the bound, and then is exhausted",
  async ({ newTabs, store }) => {
    const [tab] = await openNumbering(await newTabs(1), store, "sequence", { cache: 2, max: 3 });
    const results = await tab.run(() => times(5, () => numbers.next().catch((error) => error.code)));
    assert.deepEqual(results, [1, 2, 3, "EXHAUSTED", "EXHAUSTED"]);
  },
);

browserTest("a cache serves nothing once its store is destroyed", async ({ newTabs, store }) => {
  const [tab, other] = await openNumbering(await newTabs(2), store, "sequence", { cache: 10 });
  await call(tab, "next");
  await other.run((store) => counterfoil.destroy(store), store);
  await assert.rejects(call(tab, "next"), { code: "STORE_LOST" });
});
