import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { eventually, startSite } from "../../support/site.js";
import { openTill } from "../../support/till.js";

browserTest("a double tap, a reload and a duplicated tab charge a basket once", async ({ newTab, t }) => {
  const site = await startSite(t);
  const till = await openTill(newTab, site);
  await till.press("Espresso");
  const basket = await till.tab.run(() => ({ ...sessionStorage }));
  const reloadWithBasket = async ({ tab, reload }) => {
    await tab.run((saved) => void Object.assign(sessionStorage, saved), basket);
    await reload();
  };
  const duplicate = await openTill(newTab, site);
  await reloadWithBasket(duplicate);
  await duplicate.shows("#charge", ["Charge €2.40"]);

  await till.tab.run(() => {
    document.getElementById("charge").click();
    document.getElementById("charge").click();
  });
  await till.shows("#charged", [`Receipt ${till.receipt(1)}`]);
  await duplicate.press("Charge");
  await duplicate.shows("#charged", [`Already charged as ${till.receipt(1)}`]);

  // A reload between the commit and the emptying of the basket.
  await reloadWithBasket(till);
  await till.shows("#basket tr, #charged", [`Already charged as ${till.receipt(1)}`]);
  await till.sell(2, "Croissant");
});

/** Runs in the tab. Keeps a transaction open until `letGo()`. */
async function holdStore() {
  const request = indexedDB.open("counterfoil:counterfoil-till");
  await new Promise((resolve) => (request.onsuccess = resolve));
  const objects = request.result.transaction("counterfoil", "readwrite").objectStore("counterfoil");
  let isHeld = true;
  globalThis.letGo = () => (isHeld = false);
  await new Promise(function read(resolve) {
    objects.count().onsuccess = () => {
      resolve();
      if (isHeld) read(resolve);
    };
  });
}

browserTest(
  "a charge behind a busy store shows that it waits, and says why it failed",
  { browsers: ["chromium", "firefox"] },
  async ({ newTab, t }) => {
    const till = await openTill(newTab, await startSite(t));
    // The clock must be held before the store opens, and WebKit's driver cannot run code that early.
    await holdClock({ run: (hold) => till.tab.page.evaluateOnNewDocument(hold) });
    await till.reload();
    await till.press("Espresso");
    await till.tab.run(holdStore);
    await till.press("Charge");
    await till.shows("#charge[aria-disabled=true]", ["Charging…"]);
    await eventually(async () => {
      await till.tab.run(() => passTime(2_000));
      return till.texts("#charged");
    }, ["Not charged. The till is busy. Try again, or close its other tabs."]);
    await till.tab.run(() => letGo());
    await till.press("Charge €2.40");
    await till.shows("#charged", [`Receipt ${till.receipt(1)}`]);
  },
);

browserTest("the basket on show is the one charged, with web storage cleared", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  for (const product of ["Croissant", "Lemon tart"]) await till.press(product);
  await till.tab.run(() => {
    localStorage.clear();
    sessionStorage.clear();
  });
  await till.press("Charge €7.30");
  await eventually(till.arrivals, [[till.receipt(1), 730]]);
});

browserTest("a void's reason that holds HTML stays text", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  await till.sell(1, "Espresso");
  await till.voidReceipt(1, " <img src=x> & more ");
  await till.shows("#receipts .danger", ["Void: <img src=x> & more"]);
  await till.shows("#receipts img", []);
});

browserTest("a receipt that is older than those listed is found and voided", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  await till.press("Hold uploads", "label");
  for (let number = 1; number <= 31; number++) await till.sell(number, "Espresso");
  await till.shows("#receipts tr:last-child code", [till.receipt(2)]);
  assert.equal(await till.isVisible("#receipts-more"), true);

  await till.type("#find", "1");
  await till.shows("#receipts code", [till.receipt(1)]);
  await till.voidReceipt(1, "Returned");
  await till.shows("#receipts .danger", ["Void: Returned"]);
  await till.type("#find", "32");
  await till.shows("#receipts code, #no-receipts", ["No receipt has that number."]);
  await till.type("#find", till.receipt(7).toLowerCase());
  await till.shows("#receipts code", [till.receipt(7)]);
});
