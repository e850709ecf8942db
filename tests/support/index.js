// The harness of every browser test. docs/contributing.md shows its use.

import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { selectedBrowsers } from "../../scripts/tools/browsers.js";
import { Browser } from "./browser.js";
import { startServer } from "./server.js";

export { root } from "../../scripts/tools/system.js";
export { codeBlock, codeBlocks } from "./markdown.js";
export { Browser, selectedBrowsers, startServer };

/** One for each engine, launched by the first test of the file that needs it. */
const running = new Map();
after(() => Promise.all([...running.values()].map((browser) => browser.close())));

/**
 * Declares a test once for each selected browser. Each run has a server, and so an origin, of its
 * own, and its tabs are closed afterwards.
 *
 * Options: `browsers` narrows the list, `timeout` is in ms, and the rest go to node:test.
 * The body gets `{ newTab, newTabs, store, server, browser, t }`, where `store` is an unused name.
 */
export function browserTest(title, ...rest) {
  const body = rest.pop();
  const { browsers = selectedBrowsers(), timeout = 300_000, ...options } = rest[0] ?? {};
  for (const name of selectedBrowsers().filter((selected) => browsers.includes(selected))) {
    test(`${title} [${name}]`, { timeout, ...options }, async (t) => {
      if (!running.has(name)) running.set(name, new Browser(name));
      const browser = running.get(name);
      const server = await startServer();
      t.after(async () => {
        await browser.closeTabs();
        await server.close();
      });
      const newTab = (address = "/") => browser.newTab(new URL(address, server.origin).href);
      const newTabs = async (count, address) => {
        const tabs = [];
        while (tabs.length < count) tabs.push(await newTab(address));
        return tabs;
      };
      await body({ newTab, newTabs, store: `store-${randomUUID()}`, server, browser, t });
    });
  }
}
