import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../../support/index.js";
import { checkRecipes } from "../../support/recipes.js";

const recipeCounts = { counters: 2, numbering: 9, ledger: 6, importing: 1, workflows: 1 };

for (const [name, count] of Object.entries(recipeCounts)) {
  const page = `docs/guides/${name}.md`;
  browserTest(`the recipes of ${page} give what they say`, async ({ newTab, store }) => {
    await checkRecipes(await newTab(), store, page, count);
  });
}

browserTest("the first example of the counters' guide gives what it says", async ({ newTab, server }) => {
  const code = codeBlock("docs/guides/counters.md", "tickets.js");
  const checked = code.replace(/^(.+); \/\/ → (.+)$/gm, "results.push([$1, $2]);");
  server.route("/tickets.js", `export const results = [];\n${checked}`);
  const results = await (await newTab()).run(async () => (await import("/tickets.js")).results);
  assert.equal(results.length, 3);
  for (const [actual, expected] of results) assert.equal(actual, expected);
});
