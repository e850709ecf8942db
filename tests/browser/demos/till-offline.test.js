import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { eventually, screen } from "../../support/site.js";
import { chromium, openTill, receipt, startShop, tillIn } from "../../support/till.js";

browserTest("the till loads and sells with its server gone, then sends it all", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  await shop.stop();
  await till.reload();

  await till.sell(receipt(1), "Espresso", "Espresso", "Croissant");
  await till.sell(receipt(2), "Lemon tart");
  await till.voidReceipt(receipt(1), "Wrong table");
  await till.shows("#unsent", ["3 to send"]);
  await till.reload();
  await till.sell(receipt(3), "Pot of tea");
  await till.shows("#unsent", ["4 to send"]);
  await till.shows("#audit tr", [["1", `${new Date().getFullYear()}`, "3", "3", "1", "none"]]);

  await shop.restart();
  await till.press("Send now");
  await till.shows("#unsent", ["All sent"]);
  assert.deepEqual(await shop.arrivals(), [
    [receipt(1), "void"],
    [receipt(2), 450],
    [receipt(3), 300],
  ]);
});

browserTest("the till opens offline with a query, and without its slash", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const { tab } = await openTill(newTab, shop);
  await shop.stop();
  for (const path of ["/till/?x=1", "/till", "/till?x=2"]) {
    await tab.navigate(path);
    await (await tillIn(tab)).shows("#device", ["Till 1"]);
  }
  assert.equal(await tab.run(() => location.href), `${shop.url}till/?x=2`);
});

browserTest("the till sells in a window that has no service workers", chromium, async ({ newTab, t }) => {
  const shop = await startShop(t);
  const tab = await newTab();
  await tab.page.evaluateOnNewDocument(() => delete Navigator.prototype.serviceWorker);
  await tab.navigate(`${shop.url}till/`);
  const till = screen(tab);
  await till.shows("#offline-ready", ["Loads only online"]);
  await till.press("Espresso");
  await till.press("Charge");
  await eventually(shop.arrivals, [[receipt(1), 240]]);
});

browserTest("the service worker sends after the till's tab has closed", chromium, async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop, "?till=b");
  shop.intercept = (response) => response.writeHead(503).end();
  await till.sell(receipt(1), "Espresso");
  await till.shows("#unsent, #sync.warning button", ["1 to send", "Send now"]);
  await till.tab.close();
  shop.intercept = null;

  const devtools = await (await newTab(`${shop.url}icon.svg`)).devtools();
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      const ours = registrations.find(({ scopeURL }) => scopeURL === `${shop.url}till/`);
      if (ours) resolve(ours.registrationId);
    }),
  );
  await devtools.send("ServiceWorker.enable");
  const event = {
    origin: new URL(shop.url).origin,
    registrationId: await registered,
    tag: "counterfoil-shop-b",
    lastChance: false,
  };
  await eventually(async () => {
    await devtools.send("ServiceWorker.dispatchSyncEvent", event);
    return shop.arrivals();
  }, [[receipt(1), 240]]);
});
