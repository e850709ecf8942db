// The rollback mark covers every change of the ledger, whoever makes it, and tells nothing of the store.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";

/** Leaves `store`, `faults`, and `withStore(use)`, which opens the store for one visit. */
async function prepare(context, store) {
  await context.run(async (store) => {
    globalThis.faults = await import("/support/faults.js");
    globalThis.store = store;
    globalThis.withStore = async (use) => {
      const db = await counterfoil.open(store);
      const sales = db.series("sales", { period: "month", timeZone: "UTC" });
      const outcome = await faults.outcome(use(sales, db));
      await db.close();
      return outcome;
    };
    globalThis.sell = () => withStore(async (sales) => (await sales.issue()).number);
  }, store);
  return context;
}

/** Each change runs between the copy and its return, in a store with a sale in each of eight old months. */
const changes = {
  "a sale, and then a prune of eight old months": async (sales) => {
    await sales.issue();
    await sales.prune({ before: "2021-01-01" });
  },
  "a sale, and then an erasure in each of eight old months": async (sales) => {
    await sales.issue();
    for (const old of (await sales.list({ to: "2020-12-31" })).items)
      await sales.erase(old, { reason: "Asked" });
  },
  "only a seal": (sales) => sales.seal({ through: "2020-12-31" }),
  "only an erasure": (sales) => sales.erase({ period: "2020-01", number: 1 }, { reason: "Asked" }),
  "only a halt": (_, db) => db.haltNumbering({ reason: "Moved" }),
};

/** Copies the records of a store, runs `change`, and puts the copy back. */
async function rollBack(tab, change) {
  await tab.run(async () => {
    await withStore(async (sales) => {
      for (let month = 1; month <= 8; month++)
        await sales.issue({}, { date: `2020-0${month}-01`, data: "old" });
    });
    globalThis.copy = await faults.records(store);
  });
  await change();
  await tab.run(() => faults.putBack(store, copy));
}

for (const [what, change] of Object.entries(changes)) {
  browserTest(`a copy that undoes ${what} halts the store`, async ({ newTab, store }) => {
    const tab = await prepare(await newTab(), store);
    await rollBack(tab, async () =>
      assert.equal(
        await tab.run(`() => withStore(${change}).then((outcome) => typeof outcome === "string")`),
        false,
      ),
    );
    await tab.reload();
    await prepare(tab, store);
    assert.equal(await tab.run(() => sell()), "HALTED");
  });
}

browserTest("a copy that undoes a worker's sale halts the store", async ({ newTab, store }) => {
  const tab = await prepare(await newTab(), store);
  const worker = await prepare(await tab.worker(), store);
  await rollBack(tab, async () => assert.equal(await worker.run(() => sell()), 1));
  assert.equal(await tab.run(() => sell()), "HALTED");
});

browserTest("a worker that is the first to sell after a rollback is halted", async ({ newTab, store }) => {
  const tab = await prepare(await newTab(), store);
  await rollBack(tab, async () => assert.equal(await tab.run(() => sell()), 1));
  const worker = await prepare(await tab.worker(), store);
  assert.equal(await worker.run(() => sell()), "HALTED");
});

browserTest("a rollback halts the store although localStorage is full", async ({ newTab, store }) => {
  const tab = await prepare(await newTab(), store);
  await tab.run(() => {
    for (let length = 2 ** 22, index = 0; length >= 1; ) {
      try {
        localStorage.setItem(index++, "x".repeat(length));
      } catch {
        length /= 2;
      }
    }
  });
  await rollBack(tab, async () => assert.equal(await tab.run(() => sell()), 1));
  assert.equal(await tab.run(() => Object.keys(localStorage).some((name) => name.includes("marks"))), false);
  await tab.reload();
  await prepare(tab, store);
  assert.equal(await tab.run(() => sell()), "HALTED");
});

browserTest(
  "a rollback halts the store although the mark's database went back too",
  async ({ newTab, store }) => {
    const tab = await prepare(await newTab(), store);
    await rollBack(tab, async () => assert.equal(await tab.run(() => sell()), 1));
    await tab.run(() => faults.answer(indexedDB.deleteDatabase(`counterfoil/marks/counterfoil:${store}`)));
    await tab.reload();
    await prepare(tab, store);
    assert.equal(await tab.run(() => sell()), "HALTED");
  },
);

browserTest("the mark names no key, and destroy leaves nothing of the store", async ({ newTabs, store }) => {
  const [tab, other] = await newTabs(2);
  const sellToCustomer = async () => {
    const db = await counterfoil.open(store);
    const sales = db.series("sales", { by: ["customer"] });
    await sales.issue({ customer: "someone@example.com" });
    await db.close();
  };
  for (const seller of [tab, other]) await (await prepare(seller, store)).run(sellToCustomer);
  const marks = await tab.waitFor(() => Object.values(localStorage).join());
  assert.doesNotMatch(marks, /someone|sales/);

  await tab.run(() => counterfoil.destroy(store));
  const left = await tab.run(async () => [...Object.keys(localStorage), ...(await indexedDB.databases())]);
  assert.deepEqual(left, []);
});
