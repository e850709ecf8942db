import assert from "node:assert/strict";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { buildSite } from "../../../scripts/site.js";
import { browserTest, root } from "../../support/index.js";
import { scratchDirectory } from "../../support/scratch.js";
import { eventually } from "../../support/site.js";
import {
  chromium,
  openOffice,
  openTill,
  receipt,
  startShop,
  TILL_DATABASE,
  tillIn,
} from "../../support/till.js";

const ERASED = "The browser has erased this till's data";

/** Only Chromium can be told to clear a site's data. In the others the database is deleted. */
async function clearSiteData(tab, shop, browser) {
  if (browser.name !== "chromium")
    return tab.run((name) => void indexedDB.deleteDatabase(name), TILL_DATABASE);
  const origin = new URL(shop.url).origin;
  await (await tab.devtools()).send("Storage.clearDataForOrigin", { origin, storageTypes: "all" });
}

async function deviceAfter(till, earlier) {
  const device = async () => Number((await till.texts("#device"))[0].split(" ")[1]);
  await eventually(async () => (await device()) > earlier, true);
  return device();
}

/** Waits for the notice about a backup, and checks that all of it is on the screen. */
async function showsNotice(till, title, pattern) {
  await till.shows("#notice-backup h2", [title]);
  await eventually(async () => (await till.texts("#notice-backup p"))[0].replace(pattern, "match"), "match");
  const isInView = await till.tab.run(() => {
    const { top, bottom } = document.getElementById("notice-backup").getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
  assert.ok(isInView);
}

browserTest(
  "a wiped till lists what it lost until that is read, and sells on",
  async ({ newTab, browser, t }) => {
    const shop = await startShop(t);
    const till = await openTill(newTab, shop);
    await till.sell(receipt(1), "Espresso");
    await eventually(shop.arrivals, [[receipt(1), 240]]);
    await till.shows("#unsent", ["All sent"]);
    shop.intercept = (response) => response.writeHead(503).end();
    await till.sell(receipt(2), "Croissant");
    await till.sell(receipt(3), "Lemon tart");
    await till.shows("#unsent, #receipts tr:first-child code", ["2 to send", receipt(3)]);
    await clearSiteData(till.tab, shop, browser);

    const notice = ["", ERASED, `${receipt(3)}, €4.50`, `${receipt(2)}, €2.80`];
    await till.shows("#error, #notices :is(h2, li)", notice);
    await till.shows("#device, #sync-text", [
      "New till",
      "This till can sell once head office has given it a new number.",
    ]);
    for (const label of ["Pot of tea", "Charge"]) await till.press(label);
    await till.shows("#charged", [
      "Not charged. This till needs a number from head office before it can sell, and cannot reach it yet.",
    ]);
    await till.tab.reload();
    await till.shows("#error, #notices :is(h2, li)", notice);

    shop.intercept = null;
    await tillIn(till.tab);
    await till.sell(receipt(1, 2));
    await till.shows("#error, #notices :is(h2, li)", notice);
    await till.press("OK");
    await till.reload();
    await till.shows("#notices h2", []);
  },
);

browserTest(
  "restored receipts are closed, verified, found and voided with the rest",
  chromium,
  async ({ newTab, browser, t }) => {
    const shop = await startShop(t);
    const till = await openTill(newTab, shop);
    for (const number of [1, 2, 3]) await till.sell(receipt(number), "Espresso");
    const file = await till.backUp();
    await clearSiteData(till.tab, shop, browser);
    const wiped = await deviceAfter(till, 1);
    await till.restore(file);
    await showsNotice(
      till,
      "Restored",
      /^The till has 3 receipts, from a backup of .+ so no receipt repeats\.$/,
    );
    const device = await deviceAfter(till, wiped);
    await till.reload();
    await till.shows("#notice-backup h2", ["Restored"]);
    for (const number of [1, 2]) await till.sell(receipt(number, device), "Croissant");

    await till.type("#find", "2");
    await till.shows("#receipts code", [receipt(2, device), receipt(2)]);
    await till.voidReceipt(receipt(2), "Returned");
    await till.shows("#receipts .danger", ["Void: Returned"]);
    await till.press("Close");
    await till.shows("#day", [
      `Closed ${new Date().toLocaleDateString("sv")}: €10.40 from 5 receipts, 1 void.`,
    ]);
    await till.press("Verify");
    await till.shows("#verdict", ["Intact. Links checked: 7."]);

    // The void is a link of the new device's chain, so the old one's cannot fork.
    const links = await till.tab.run(async () => {
      const { items } = await document
        .getElementById("inspector")
        .db.chain("journal", { by: ["device"] })
        .list();
      return items.map(({ key, kind }) => `${key.device} ${kind}`);
    });
    assert.deepEqual(links, [
      ...["1 issue", "1 issue", "1 issue"],
      ...["issue", "issue", "void", "issue"].map((kind) => `${device} ${kind}`),
    ]);
    await eventually(() => shop.arrivals("closings"), [[`T${device}-Z1`, 1040]]);
    const office = await openOffice(newTab, shop);
    await office.shows(".receipts code", [
      receipt(3),
      receipt(2),
      receipt(1),
      receipt(2, device),
      receipt(1, device),
    ]);
    await office.shows("td .danger, dd .danger", ["Void: Returned"]);
    await office.shows(`#till-${device} .badge`, ["copy of till 1"]);
  },
);

/** Serves the built package too, under /library/. */
async function startShopWithLibrary(t) {
  const folder = scratchDirectory();
  await buildSite(folder);
  await cp(join(root, "pkg/dist"), join(folder, "library"), { recursive: true });
  return startShop(t, { folder });
}

/** Runs in the tab. Makes the store of the demo of release 0.2, and gives its backup. */
async function sellAsEarlierDemo() {
  const db = await (await import("/library/index.js")).open("counterfoil-till");
  const receipts = db.series("receipts", { by: ["till"], period: "year", format: "{till}-{YYYY}-{n:5}" });
  const data = { lines: [{ name: "Espresso", quantity: 1, priceCents: 240 }], totalCents: 240 };
  await receipts.issue({ till: "T1A2B3C4D" }, { ref: "basket-1", data, enqueue: "uploads" });
  const { backUp } = await import("/library/backup.js");
  const bytes = [...new Uint8Array(await new Response(backUp(db)).arrayBuffer())];
  await db.close();
  return bytes;
}

browserTest(
  "a restore that is refused says why, in view, and changes nothing",
  chromium,
  async ({ newTab, t }) => {
    const shop = await startShopWithLibrary(t);
    const till = await openTill(newTab, shop);
    const otherApp = await till.tab.run(sellAsEarlierDemo);
    for (const bytes of [Buffer.from("Not a backup"), otherApp]) {
      await till.restore(bytes);
      await showsNotice(till, "Nothing was restored", /^That file is not a backup of a till's receipts.*/);
      await till.press("OK");
    }
    await till.sell(receipt(1), "Espresso");
    const other = await openTill(newTab, shop, "?till=b");
    await other.sell(receipt(1, 2), "Croissant");
    await other.restore(await till.backUp());
    await showsNotice(other, "Nothing was restored", /^This till already has receipts.*/);
    await other.sell(receipt(2, 2), "Croissant");
    await other.shows("#error, #notice-backup h2", ["", "Nothing was restored"]);
  },
);

browserTest("a browser that holds the earlier demo's store gets a new till", async ({ newTab, t }) => {
  const shop = await startShopWithLibrary(t);
  const tab = await newTab(shop.url);
  await tab.run(sellAsEarlierDemo);
  await tab.navigate("/till/");
  const till = await tillIn(tab);
  await till.sell(receipt(1), "Croissant");
  await till.shows("#error, #notices", ["", ""]);
  await eventually(shop.arrivals, [[receipt(1), 280]]);
});
