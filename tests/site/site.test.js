// Builds the site that `npm start` serves, and reads it as a visitor would.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addManual } from "../../scripts/manual/build.js";
import { buildSite } from "../../scripts/site.js";
import { browserTest, root } from "../support/index.js";
import { scratchDirectory } from "../support/scratch.js";
import { startSite } from "../support/site.js";

const folder = scratchDirectory();
await buildSite(folder);
await addManual(folder);

const inChromium = { browsers: ["chromium"] };
const isHydrated = () => document.querySelector("#app").__vue_app__ !== undefined;
const filesIn = (directory, ending) =>
  readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(ending));
const captures = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);
/** The address on the site of each page of the checkout. */
const addresses = new Map([
  ["README.md", "/docs/index.html"],
  ["CHANGELOG.md", "/docs/changelog.html"],
  ...filesIn(join(root, "docs"), ".md").map((file) => [
    `docs/${file}`,
    `/docs/${file.replace(/md$/, "html")}`,
  ]),
]);

test("every link and anchor leads somewhere, and nothing loads from another host", async (t) => {
  const site = await startSite(t, { folder });
  const fetched = new Map();
  /** The text at an address, or null if there is none. */
  function textAt({ origin, pathname }) {
    if (!fetched.has(pathname)) {
      const text = fetch(origin + pathname).then((response) => (response.ok ? response.text() : null));
      fetched.set(pathname, text);
    }
    return fetched.get(pathname);
  }

  const broken = [];
  let anchorCount = 0;
  for (const page of filesIn(folder, ".html")) {
    const html = readFileSync(join(folder, page), "utf8");
    for (const [, tag, address] of html.matchAll(/<(\w+)\s(?:[^>]*?\s)?(?:href|src)="([^"]*)"/g)) {
      const url = new URL(address, site.url + page);
      if (!url.href.startsWith(site.url)) {
        if (tag !== "a" && url.protocol !== "data:") broken.push(`${page} loads ${address}`);
        continue;
      }
      const text = await textAt(url);
      const anchor = decodeURIComponent(url.hash.slice(1));
      if (anchor) anchorCount++;
      if (text === null || (anchor && !text.includes(` id="${anchor}"`))) broken.push(`${page} → ${address}`);
    }
  }
  assert.deepEqual(broken, []);
  assert.ok(anchorCount > 100);
});

test("the sidebar lists every page once", () => {
  const [sidebar] = /<aside class="VPSidebar".*?<\/aside>/s.exec(
    readFileSync(join(folder, "docs/index.html")),
  );
  assert.deepEqual(captures(sidebar, /href="([^"]+)"/g).sort(), [...addresses.values()].sort());
});

browserTest(
  "a visitor goes from a demo to the manual, searches it and goes back",
  inChromium,
  async ({ newTab, t }) => {
    const site = await startSite(t, { folder });
    const tab = await newTab(site.url);
    const follow = (selector) => Promise.all([tab.page.waitForNavigation(), tab.page.click(selector)]);
    await follow('a[href="docs/"]');
    await tab.waitFor(isHydrated);
    await tab.page.click("#local-search button");
    await tab.page.waitForSelector("#localsearch-input");
    await tab.page.type("#localsearch-input", "DATE_SUSPECT");
    await tab.page.waitForSelector("a.result");
    await follow("a.result");
    await tab.waitFor(() => document.querySelector("main").textContent.includes("DATE_SUSPECT"));

    await follow('.VPNavBarMenu a[href$="till/"]');
    assert.equal(tab.page.url(), `${site.url}till/`);
  },
);

browserTest("every page fits a phone and logs no error", inChromium, async ({ newTab, t }) => {
  const site = await startSite(t, { folder });
  const tab = await newTab(`${site.url}docs/`);
  await tab.page.setViewport({ width: 360, height: 740 });
  const problems = [];
  tab.page.on("pageerror", (error) => problems.push(error.message));
  tab.page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  for (const [path, address] of addresses) {
    await tab.navigate(address);
    await tab.waitFor(isHydrated);
    // The theme clips a page that is too wide, so this measures the text's own column.
    const excess = await tab.run(() => {
      const { scrollWidth, clientWidth } = document.querySelector(".vp-doc > div");
      return scrollWidth - clientWidth;
    });
    // A block of code reaches into the margin, by design.
    if (excess > 24) problems.push(`${path} is ${excess} px too wide`);
  }
  assert.deepEqual(problems, []);
});
