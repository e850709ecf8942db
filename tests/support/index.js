// The harness of every browser test. docs/internals/contributing.md shows its use.

import { randomUUID } from "node:crypto";
import { after, test } from "node:test";
import { selectedBrowsers } from "../../scripts/tools/browsers.js";
import { Browser } from "./browser.js";
import { startServer } from "./server.js";
import { closeSharedBrowsers, sharedBrowser } from "./shared-browsers.js";

export { root } from "../../scripts/tools/system.js";
export { codeBlock, codeBlocks } from "./markdown.js";
export { Browser, selectedBrowsers, startServer };

after(closeSharedBrowsers);

/**
 * Declares a test once for each selected browser. Each run has a server, and so an origin, of its
 * own, and its tabs are closed afterwards.
 *
 * Options: `browsers` narrows the list, `killsTabs` is for a test that crashes a tab or closes one in
 * mid-script, `alsoOnSqlite` adds a run on Chromium's SQLite store, `timeout` is in ms, and the rest go
 * to node:test.
 * The body gets `{ newTab, newTabs, store, server, browser, t }`, where `store` is an unused name.
 */
export function browserTest(title, ...rest) {
  const body = rest.pop();
  const {
    browsers = selectedBrowsers(),
    killsTabs = false,
    alsoOnSqlite = false,
    timeout = 300_000,
    ...options
  } = rest[0] ?? {};
  const names = selectedBrowsers().filter((selected) => browsers.includes(selected));
  const runs = names.map((name) => ({ name, usesSqlite: false }));
  if (alsoOnSqlite && names.includes("chromium")) runs.push({ name: "chromium", usesSqlite: true });
  for (const { name, usesSqlite } of runs) {
    test(`${title}${usesSqlite ? ", on SQLite" : ""} [${name}]`, { timeout, ...options }, async (t) => {
      const browser = Object.assign(sharedBrowser(name, { usesSqlite }), {
        killsTabs,
        quotaBytes: undefined,
      });
      const server = await startServer();
      let hasPassed = false;
      t.after(async () => {
        // A failure may have left the browser stuck, which must not fail the tests that follow.
        await (hasPassed ? browser.closeTabs() : browser.kill());
        await server.close();
      });
      const newTab = (address = "/") => browser.newTab(new URL(address, server.origin).href);
      const newTabs = async (count, address) => {
        const tabs = [];
        while (tabs.length < count) tabs.push(await newTab(address));
        return tabs;
      };
      await body({ newTab, newTabs, store: `store-${randomUUID()}`, server, browser, t });
      hasPassed = true;
    });
  }
}
