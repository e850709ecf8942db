import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { loadRecipe } from "../support/recipes.js";

const page = "docs/transactions.md";

browserTest(
  "the worker recipe turns each order into one invoice and one email",
  async ({ newTab, server }) => {
    const tab = await newTab();
    await loadRecipe(tab, server, page, "Several calls in one commit");
    const outcome = await tab.run(async () => {
      const orders = recipe.db.queue("orders");
      await orders.addMany([{ payload: "tea" }, { payload: "cake" }]);
      const results = [(await orders.settled(1)).result, (await orders.settled(2)).result];
      return {
        results,
        emails: (await recipe.db.queue("emails").list()).items.map((job) => job.payload.invoice),
      };
    });
    assert.deepEqual(outcome, { results: ["INV-0001", "INV-0002"], emails: ["INV-0001", "INV-0002"] });
  },
);

/** The receipt of each of the app's rows, the series' own texts, and those of the upload jobs. */
async function receiptsEverywhere() {
  const { openDB } = await import("idb");
  return {
    rows: (await (await openDB("shop")).getAll("sales")).map((row) => row.receipt).sort(),
    documents: (await recipe.db.series("receipt").list()).items.map((document) => document.text).sort(),
    jobs: (await recipe.db.queue("uploads").list()).items.map((job) => job.payload.text).sort(),
  };
}
const everywhere = (receipts) => ({ rows: receipts, documents: receipts, jobs: receipts });

for (const library of ["Dexie", "idb", "Plain IndexedDB"]) {
  browserTest(
    `${library}: a failed app write burns no number and leaves no job`,
    async ({ newTab, server }) => {
      const tab = await newTab();
      await loadRecipe(tab, server, page, library);
      const sell = (sale) => tab.run((sale) => recipe.sell(sale).catch(() => "failed"), sale);
      assert.equal(await sell({ id: "a" }), "1");
      assert.equal(await sell({ id: "a" }), "failed", "the request fails on a key in use");
      assert.equal(await sell({ id: null }), "failed", "the request throws on an invalid key");
      assert.equal(await sell({ id: "b" }), "2");
      assert.deepEqual(await tab.run(receiptsEverywhere), everywhere(["1", "2"]));
    },
  );

  browserTest(
    `${library}: row, number and job commit together from two tabs at once`,
    async ({ newTabs, server }) => {
      const tabs = await newTabs(2);
      for (const tab of tabs) await loadRecipe(tab, server, page, library);
      // Both tabs sell the same ids, so half of the transactions roll back.
      const sellAll = () => Promise.allSettled(Array.from({ length: 15 }, (_, id) => recipe.sell({ id })));
      const outcomes = (await Promise.all(tabs.map((tab) => tab.run(sellAll)))).flat();
      const receipts = Array.from({ length: 15 }, (_, index) => String(index + 1)).sort();
      assert.deepEqual(outcomes.flatMap(({ value }) => value ?? []).sort(), receipts);
      assert.deepEqual(await tabs[0].run(receiptsEverywhere), everywhere(receipts));
    },
  );
}
