import assert from "node:assert/strict";
import { codeBlock, codeBlocks } from "./markdown.js";

/** Runs a block of a Markdown file as a module in the tab, and leaves its exports in the global `recipe`. */
export async function loadRecipe(tab, server, file, heading) {
  const path = `/${heading.replace(/\W+/g, "-")}.js`;
  server.route(path, codeBlock(file, heading));
  await tab.run(async (path) => {
    globalThis.recipe = await import(path);
  }, path);
}

/** Runs each block named `recipe` on an open `db`, and compares every statement with the "// →" after it. */
export async function checkRecipes(tab, store, file, count) {
  const recipes = codeBlocks(file).filter(({ name }) => name === "recipe");
  assert.equal(recipes.length, count);
  for (const { code, heading } of recipes) {
    // A statement begins at the margin and ends at its first semicolon.
    const checked = code.replace(/^(?=[\w([])([^;]+);\s*\/\/ → (.+)$/gm, "results.push([$1, $2]);");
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
}
