import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { checkRecipes, loadRecipe } from "../../support/recipes.js";

browserTest("the recipes of docs/numbering.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/numbering.md", 9);
});

browserTest("the recipes of docs/ledger.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/ledger.md", 5);
});

async function tabWithTill(context) {
  const tab = await context.newTab();
  await loadRecipe(tab, context.server, "docs/ledger.md", "closing.js");
  await tab.run(async (store) => {
    const db = await counterfoil.open(store);
    const journal = db.chain("journal", { by: ["till"], link: ({ seq }) => seq });
    const series = (name) => db.series(name, { by: ["till"], chain: journal });
    const [receipts, refunds] = [series("receipts"), series("refunds")];
    const [key, date] = [{ till: "A" }, "2026-03-01"];
    const sell = (totalCents, into = receipts) => into.issue(key, { date, data: { totalCents } });
    const close = (by = db) => recipe.closeDay(by, { receipts, refunds }, journal, { till: "a" }, date);
    globalThis.till = { db, journal, receipts, refunds, key, date, sell, close };
  }, context.store);
  return tab;
}

browserTest(
  "a day's closing counts a sale that races it, and is made again after reopening",
  async (context) => {
    const tab = await tabWithTill(context);
    const seen = await tab.run(async () => {
      const { db, receipts, key, date, sell } = till;
      await sell(100);
      await receipts.void(await sell(20), { reason: "Mistake" });
      const racers = [3];
      const raced = {
        async transaction(body) {
          if (racers.length > 0) await sell(racers.pop());
          return db.transaction(body);
        },
      };
      const close = async () => {
        const link = await till.close(raced);
        return (
          link && [link.seq, link.data.totals.receipts.totalCents, link.data.totals.receipts.runs[0].count]
        );
      };
      const closings = [await close(), await close()];
      const late = await sell(4000).catch((error) => error.code);
      await receipts.unseal({ from: date, reason: "A receipt was found" });
      await sell(4000);
      return { closings: [...closings, await close()], late, sealed: await receipts.sealedThrough(key) };
    });
    assert.deepEqual(seen, {
      closings: [[5, 103, 3], null, [7, 4103, 4]],
      late: "SEALED",
      sealed: "2026-03-01",
    });
  },
);

browserTest(
  "a day's closing covers every series, tells of erased amounts, and outlasts prune",
  async (context) => {
    const tab = await tabWithTill(context);
    const seen = await tab.run(async () => {
      const { journal, receipts, refunds, key, sell, close } = till;
      await sell(100);
      await receipts.erase(await sell(20), { reason: "The customer asked" });
      await sell(-5, refunds);
      const twoAtOnce = await Promise.all([close(), close()]);
      const late = await sell(-1, refunds).catch((error) => error.code);
      const { pruned } = await receipts.prune({ before: "2026-03-02" });
      const again = await close();
      const { seq, data } = await journal.head(key);
      const totals = Object.entries(data.totals).map(([name, one]) => [name, one.totalCents, one.erased]);
      return { made: twoAtOnce.filter(Boolean).length, late, pruned, again, seq, totals };
    });
    assert.deepEqual(seen, {
      made: 1,
      late: "SEALED",
      pruned: 2,
      again: null,
      seq: 4,
      totals: [
        ["receipts", 100, 1],
        ["refunds", -5, 0],
      ],
    });
  },
);
