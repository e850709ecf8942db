import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { checkRecipes, loadRecipe } from "../support/recipes.js";

browserTest("the recipes of docs/numbering.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/numbering.md", 7);
});

browserTest("the recipes of docs/ledger.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/ledger.md", 4);
});

browserTest("a day's closing counts a sale that races it, and can be repeated", async (context) => {
  const tab = await context.newTab();
  await loadRecipe(tab, context.server, "docs/ledger.md", "closing.js");
  const seen = await tab.run(async (store) => {
    const db = await counterfoil.open(store);
    const journal = db.chain("journal", { by: ["till"], link: ({ seq }) => seq });
    const receipts = db.series("receipts", { by: ["till"], chain: journal });
    const [key, date] = [{ till: "A" }, "2026-03-01"];
    const sell = (totalCents) => receipts.issue(key, { date, data: { totalCents } });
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
      const { seq, replayed, data } = await recipe.closeDay(raced, receipts, journal, { till: "a" }, date);
      return [seq, replayed, data.totalCents, data.runs[0].count];
    };
    const closings = [await close(), await close()];
    const late = await sell(4000).catch((error) => error.code);
    await receipts.unseal({ from: date, reason: "A receipt was found" });
    await sell(4000);
    return { closings: [...closings, await close()], late, sealed: await receipts.sealedThrough(key) };
  }, context.store);
  assert.deepEqual(seen, {
    closings: [
      [5, false, 103, 3],
      [5, true, 103, 3],
      [7, false, 4103, 4],
    ],
    late: "SEALED",
    sealed: "2026-03-01",
  });
});
