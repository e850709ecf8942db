// scripts/manual/build.js stages the pages and the sidebar, and then runs VitePress with these settings.

import { readFileSync } from "node:fs";
import { slug } from "github-slugger";
import { defineConfig } from "vitepress";

/** A link to a demo. The target stops VitePress from looking for it among its own pages. */
const demo = (text, path) => ({ text, link: `/../${path}`, target: "_self", noIcon: true });

/** Gives each cell its column's heading, which a phone shows in place of the table's head. */
function labelCells({ tokens }) {
  let [headings, column] = [[], 0];
  for (const [index, token] of tokens.entries()) {
    if (token.type === "table_open") headings = [];
    if (token.type === "tr_open") column = 0;
    if (token.type === "th_open")
      headings.push(tokens[index + 1].children.map(({ content }) => content).join(""));
    if (token.type === "td_open") token.attrSet("data-label", headings[column++]);
  }
}

/** Renders what the pages use beyond VitePress' own Markdown. */
function extendMarkdown({ core, renderer: { rules }, utils: { escapeHtml } }) {
  core.ruler.push("label-cells", labelCells);

  // Without v-pre, Vue would evaluate a `{{ … }}` in inline code.
  rules.code_inline = (tokens, index) => `<code v-pre>${escapeHtml(tokens[index].content)}</code>`;

  // A block that is named as a file, as in "```js till.js", shows that name in place of its language.
  const renderFence = rules.fence;
  rules.fence = (tokens, index, ...rest) => {
    const file = / (\S+\.\w+)$/.exec(tokens[index].info)?.[1];
    const html = renderFence(tokens, index, ...rest);
    return file ? html.replace(/(?<=<span class="lang">)[^<]*/, escapeHtml(file)) : html;
  };
}

export default defineConfig({
  title: "Counterfoil",
  description: "Gapless numbers and job queues for offline-first web apps",
  base: "/docs/",
  srcDir: "staged",
  outDir: "dist/docs",
  cacheDir: "dist/cache",
  head: [["link", { rel: "icon", href: "/docs/icon.svg" }]],
  metaChunk: true,
  // tests/site checks links and their anchors, so a broken one need not stop `npm start`.
  ignoreDeadLinks: true,
  markdown: {
    // The pages are also read on a code host, so they keep to its anchors and its syntax.
    anchor: { slugify: slug },
    attrs: { disable: true },
    config: extendMarkdown,
  },
  themeConfig: {
    logo: "/icon.svg",
    nav: [demo("Playground", ""), demo("Offline till", "till/"), demo("Head office", "till/office/")],
    sidebar: JSON.parse(readFileSync(new URL("../staged/sidebar.json", import.meta.url), "utf8")),
    outline: [2, 3],
    search: {
      provider: "local",
      options: { detailedView: true, miniSearch: { searchOptions: { combineWith: "AND", fuzzy: 0.1 } } },
    },
  },
});
