import { browserTest } from "../../support/index.js";
import { checkRecipes } from "../../support/recipes.js";

browserTest("the recipes of docs/guides/numbering.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/guides/numbering.md", 9);
});

browserTest("the recipes of docs/guides/ledger.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/guides/ledger.md", 6);
});
