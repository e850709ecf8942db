import { codeBlock } from "./markdown.js";

/** Runs a block of a Markdown file as a module in the tab, and leaves its exports in the global `recipe`. */
export async function loadRecipe(tab, server, file, heading) {
  const path = `/${heading.replace(/\W+/g, "-")}.js`;
  server.route(path, codeBlock(file, heading));
  await tab.run(async (path) => {
    globalThis.recipe = await import(path);
  }, path);
}
