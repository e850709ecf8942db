import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { eventually } from "../../support/site.js";
import { openTill, receipt, startShop, TILL_DATABASE } from "../../support/till.js";

browserTest("a double tap, a reload and a duplicated tab charge a basket once", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  await till.press("Espresso");
  const basket = await till.tab.run(() => ({ ...sessionStorage }));
  const reloadWithBasket = async ({ tab, reload }) => {
    await tab.run((saved) => void Object.assign(sessionStorage, saved), basket);
    await reload();
  };
  const duplicate = await openTill(newTab, shop);
  await reloadWithBasket(duplicate);
  await duplicate.shows("#charge", ["Charge €2.40"]);

  await till.tab.run(() => {
    document.getElementById("charge").click();
    document.getElementById("charge").click();
  });
  await till.shows("#charged", [`Receipt ${receipt(1)}`]);
  await duplicate.press("Charge");
  await duplicate.shows("#charged", [`Already charged as ${receipt(1)}`]);

  // A reload between the commit and the emptying of the basket.
  await reloadWithBasket(till);
  await till.shows("#basket tr, #charged", [`Already charged as ${receipt(1)}`]);
  await till.sell(receipt(2), "Croissant");
});

/** Runs in the tab. Keeps a transaction open until `letGo()`. */
async function holdStore(database) {
  const request = indexedDB.open(database);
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
    const till = await openTill(newTab, await startShop(t));
    // The clock must be held before the store opens, and WebKit's driver cannot run code that early.
    await holdClock({ run: (hold) => till.tab.page.evaluateOnNewDocument(hold) });
    await till.reload();
    await till.press("Espresso");
    await till.tab.run(holdStore, TILL_DATABASE);
    await till.press("Charge");
    await till.shows("#charge[aria-disabled=true]", ["Charging…"]);
    await eventually(async () => {
      await till.tab.run(() => passTime(2_000));
      return till.texts("#charged");
    }, ["Not charged. The till is busy. Try again, or close its other tabs."]);
    await till.tab.run(() => letGo());
    await till.press("Charge €2.40");
    await till.shows("#charged", [`Receipt ${receipt(1)}`]);
  },
);

browserTest("the basket on show is the one charged, with web storage cleared", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  for (const product of ["Croissant", "Lemon tart"]) await till.press(product);
  await till.tab.run(() => {
    localStorage.clear();
    sessionStorage.clear();
  });
  await till.press("Charge €7.30");
  await eventually(shop.arrivals, [[receipt(1), 730]]);
});

browserTest("a receipt that is older than those listed is found and voided", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startShop(t));
  for (let number = 1; number <= 31; number++) await till.sell(receipt(number), "Espresso");
  await till.shows("#receipts tr:last-child code", [receipt(2)]);
  assert.equal(await till.isVisible("#receipts-more"), true);

  await till.type("#find", "1");
  await till.shows("#receipts code", [receipt(1)]);
  await till.voidReceipt(receipt(1), "Returned");
  await till.shows("#receipts .danger", ["Void: Returned"]);
  await till.type("#find", "32");
  await till.shows("#receipts code, #no-receipts", ["No receipt has that number."]);
  await till.type("#find", receipt(7).toLowerCase());
  await till.shows("#receipts code", [receipt(7)]);
});
