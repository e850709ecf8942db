import { browserTest } from "../../support/index.js";
import { checkRecipes } from "../../support/recipes.js";

browserTest("the examples of docs/guides/chains.md give what they say", async ({ newTab, store }) => {
  await checkRecipes(await newTab(), store, "docs/guides/chains.md", 4);
});
