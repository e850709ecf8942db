// The recipes of docs/guides/devices.md, run from the page itself.

import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../support/index.js";
import { loadRecipe } from "../support/recipes.js";
import { startCluster } from "./support/cluster.js";
import { rangeEndpoint } from "./support/range-endpoint.js";

const page = "docs/guides/devices.md";
const wipe = () => counterfoil.destroy("shop");

browserTest(
  "a device draws ranges after the existing numbers, and new ones after a wipe",
  async ({ newTab, server, t }) => {
    const cluster = await startCluster();
    const pool = cluster.pool();
    t.after(() => cluster.stop());
    let isAllowed = false;
    server.route(
      "/ranges",
      rangeEndpoint(pool, () => isAllowed),
    );
    await pool.query(codeBlock(page, "Continuing after existing numbers"));

    const tab = await newTab();
    const start = async () => {
      await tab.reload();
      await loadRecipe(tab, server, page, "Ranges from PostgreSQL");
      return tab.run(async () => {
        const invoices = await recipe.openInvoices();
        return (await invoices.issue({}, { date: "2026-06-01" })).text;
      });
    };
    await assert.rejects(start(), { code: "EXHAUSTED" });
    isAllowed = true;
    assert.equal(await start(), "INV-2026-004181");
    await tab.run(wipe);
    assert.equal(await start(), "INV-2026-004281");
  },
);

browserTest(
  "the app is warned exactly when its storage is not persistent",
  { browsers: ["chromium"] },
  async ({ newTab, server, browser }) => {
    const warnings = async (address) => {
      const tab = await newTab(address);
      await loadRecipe(tab, server, "docs/guides/installing.md", "Asking the browser to keep it");
      return tab.run(async () => {
        let count = 0;
        await recipe.keepStorage(() => count++);
        return { count, persisted: (await (await counterfoil.open("shop")).status()).persisted };
      });
    };
    assert.deepEqual(await warnings(server.insecureOrigin), { count: 1, persisted: false });
    assert.deepEqual(await warnings(), { count: 1, persisted: false });
    const permission = { origin: server.origin, permissions: ["durableStorage"] };
    await (await browser.devtools()).send("Browser.grantPermissions", permission);
    assert.deepEqual(await warnings(), { count: 0, persisted: true });
  },
);
