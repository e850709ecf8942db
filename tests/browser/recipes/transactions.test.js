import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../../support/index.js";
import { loadRecipe } from "../../support/recipes.js";

const page = "docs/guides/transactions.md";

browserTest(
  "the worker recipe turns each order into one invoice and one email",
  async ({ newTab, server }) => {
    const tab = await newTab();
    await loadRecipe(tab, server, page, "Several calls in one commit");
    const outcome = await tab.run(async () => {
      const db = await recipe.opening;
      const orders = db.queue("orders");
      await orders.addMany([{ payload: "tea" }, { payload: "cake" }]);
      const results = [(await orders.settled(1)).result, (await orders.settled(2)).result];
      return {
        results,
        emails: (await db.queue("emails").list()).items.map((job) => job.payload.invoice),
      };
    });
    assert.deepEqual(outcome, { results: ["INV-0001", "INV-0002"], emails: ["INV-0001", "INV-0002"] });
  },
);

/** The receipt of each of the app's rows, the series' own texts, and those of the upload jobs. */
async function receiptsEverywhere() {
  const { openDB } = await import("idb");
  const db = await recipe.opening;
  return {
    rows: (await (await openDB("shop")).getAll("sales")).map((row) => row.receipt).sort(),
    documents: (await db.series("receipt").list()).items.map((document) => document.text).sort(),
    jobs: (await db.queue("uploads").list()).items.map((job) => job.payload.text).sort(),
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

browserTest("two modules can import a recipe at once", async ({ newTab, server }) => {
  const tab = await newTab();
  server.route("/shop.js", codeBlock(page, "Dexie"));
  const receipts = await tab.run(async () => {
    const sell = async (id) => (await import("/shop.js")).sell({ id });
    return Promise.all([sell("a"), sell("b")]);
  });
  assert.deepEqual(receipts.sort(), ["1", "2"]);
});

browserTest("Dexie: a database that the app closed or deleted stays so", async ({ newTab, server }) => {
  const tab = await newTab();
  await loadRecipe(tab, server, page, "Dexie");
  const seen = await tab.run(async () => {
    const { app } = recipe;
    const uploads = (await recipe.opening).queue("uploads");
    const count = () =>
      uploads.counts().then(
        ({ ready }) => ready,
        ({ code }) => code,
      );
    await recipe.sell({ id: "a" });
    // A new store writes its reserve next, in a transaction that would outlast the closing.
    await count();
    await count();
    // As Dexie does by itself, for another tab's upgrade or the back/forward cache.
    app.close({ disableAutoOpen: false });
    const interrupted = await count();
    app.close();
    const closed = [await count(), app.isOpen()];
    await app.open();
    const reopened = await count();
    await app.delete();
    const deleted = [await count(), (await indexedDB.databases()).some(({ name }) => name === app.name)];
    return { interrupted, closed, reopened, deleted };
  });
  assert.deepEqual(seen, {
    interrupted: 1,
    closed: ["STORAGE", false],
    reopened: 1,
    deleted: ["STORAGE", false],
  });
});

browserTest("Dexie: waitFor keeps a transaction open for a later call", async ({ newTab, server }) => {
  const tab = await newTab();
  await loadRecipe(tab, server, page, "Dexie");
  const texts = await tab.run(async () => {
    const { default: Dexie } = await import("dexie");
    const receipts = (await recipe.opening).series("receipt");
    await recipe.app.transaction("rw", ["counterfoil"], async ({ idbtrans: tx }) => {
      await receipts.issue({}, { tx });
      await Dexie.waitFor(crypto.subtle.digest("SHA-256", new Uint8Array(1)));
      await receipts.issue({}, { tx });
    });
    return (await receipts.list()).items.map(({ text }) => text);
  });
  assert.deepEqual(texts, ["1", "2"]);
});
