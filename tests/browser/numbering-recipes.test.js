import assert from "node:assert/strict";
import { browserTest, codeBlocks } from "../support/index.js";

browserTest("the recipes of docs/numbering.md give what they say", async ({ newTab, store }) => {
  const tab = await newTab();
  const recipes = codeBlocks("docs/numbering.md").filter(({ name }) => name === "recipe");
  assert.equal(recipes.length, 5);
  for (const { code, heading } of recipes) {
    // A statement begins at the margin and ends at its first semicolon.
    const checked = code.replace(/^(?=[\w(])([^;]+);\s*\/\/ → (.+)$/gm, "results.push([$1, $2]);");
    const results = await tab.run(
      async (store, code) => {
        const [db, results] = [await counterfoil.open(store), []];
        await new (async () => {}).constructor("db", "results", code)(db, results);
        await db.close();
        return results;
      },
      store,
      checked,
    );
    assert.equal(results.length, code.split("// →").length - 1, heading);
    for (const [actual, expected] of results) assert.deepEqual(actual, expected, heading);
  }
});
