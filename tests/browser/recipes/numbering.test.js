import { browserTest } from "../../support/index.js";
import { checkRecipes } from "../../support/recipes.js";

browserTest("the recipes of docs/numbering.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/numbering.md", 9);
});

browserTest("the recipes of docs/ledger.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/ledger.md", 6);
});
