import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { buildSite } from "../../../scripts/site.js";
import { browserTest, root } from "../../support/index.js";
import { scratchDirectory } from "../../support/scratch.js";
import { eventually, startSite } from "../../support/site.js";
import { openTill, tillIn } from "../../support/till.js";

/** Only Chromium can be told to clear a site's data. In the others the database is deleted. */
async function clearSiteData(tab, site, browser) {
  if (browser.name !== "chromium") {
    return tab.run(() => void indexedDB.deleteDatabase("counterfoil:counterfoil-till"));
  }
  const origin = new URL(site.url).origin;
  await (await tab.devtools()).send("Storage.clearDataForOrigin", { origin, storageTypes: "all" });
}

browserTest(
  "a wiped till lists what it lost, and sells on under a new code",
  async ({ newTab, browser, t }) => {
    const site = await startSite(t);
    const before = await openTill(newTab, site);
    await before.sell(1, "Espresso");
    await before.shows("#receipts .badge", ["synced"]);
    await site.close();
    await before.sell(2, "Croissant");
    await before.sell(3, "Lemon tart");
    await before.shows("#unsynced", ["2 unsynced"]);
    await before.press("Pot of tea");
    await clearSiteData(before.tab, site, browser);

    await before.shows("#error, #lost li", [
      "",
      `${before.receipt(2)}, €2.80`,
      `${before.receipt(3)}, €4.50`,
    ]);
    const visible = await Promise.all(["#lost", "#charge", "#unsynced"].map(before.isVisible));
    assert.deepEqual(visible, [true, false, false]);

    // The server is still away, and the page's offline copy may have gone with the rest.
    await before.press("Start as a new till");
    await before.shows("#unsynced, #receipts tr", ["All synced"]);
    const [code] = await before.texts("#code");
    assert.notEqual(code, before.code);
    const first = before.receipt(1).replace(before.code, code);
    await startSite(t, { port: site.port });
    await before.press("Charge €3.00");
    await before.shows("#charged, #arrivals code", [`Receipt ${first}`, first]);
  },
);

/** Runs in the tab. The calls of the till as it was before it had a chain. */
async function sellWithoutChain() {
  const db = await (await import("/library/index.js")).open("counterfoil-till");
  const till = `T${db.id.replaceAll("-", "").slice(0, 8).toUpperCase()}`;
  const receipts = db.series("receipts", { by: ["till"], period: "year", format: "{till}-{YYYY}-{n:5}" });
  const queue = db.queue("uploads", { backoff: { maxMs: 30_000 } });
  const data = { lines: [{ name: "Espresso", quantity: 1, priceCents: 240 }], totalCents: 240 };
  await receipts.issue({ till }, { ref: "basket-1", data, enqueue: { queue, group: till } });
  await db.close();
}

browserTest("a store from before the till had a chain opens, uploads and sells on", async ({ newTab, t }) => {
  const folder = scratchDirectory();
  await buildSite(folder);
  await cp(join(root, "pkg/dist"), join(folder, "library"), { recursive: true });
  const site = await startSite(t, { folder });
  const tab = await newTab(site.url);
  await tab.run(sellWithoutChain);
  await tab.navigate("/till/");
  const till = await tillIn(tab, site);
  await till.sell(2, "Croissant");
  await till.voidReceipt(1, "Cold");
  await eventually(till.arrivals, [
    [till.receipt(1), 240],
    [till.receipt(2), 280],
    [till.receipt(1), "void"],
  ]);
  await till.press("Verify");
  await till.shows("#verdict", ["Intact through link 2. Head office confirms link 2."]);
});
