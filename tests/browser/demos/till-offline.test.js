import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { eventually, screen, startSite } from "../../support/site.js";
import { chromium, openTill, tillIn, watchedHeadOffice } from "../../support/till.js";

browserTest("the till loads and sells with its server gone, then uploads in order", async ({ newTab, t }) => {
  const site = await startSite(t);
  const till = await openTill(newTab, site);
  await site.close();
  await till.reload();

  await till.sell(1, "Espresso", "Espresso", "Croissant");
  await till.sell(2, "Lemon tart");
  await till.voidReceipt(1, "Wrong table");
  await till.shows("#unsynced", ["3 unsynced"]);
  await till.reload();
  await till.sell(3, "Pot of tea");
  await till.shows("#unsynced", ["4 unsynced"]);
  await till.shows("#audit tr", [[`${new Date().getFullYear()}`, "3", "3", "1", "none"]]);

  await startSite(t, { port: site.port });
  await till.press("Try now");
  await till.shows("#unsynced", ["All synced"]);
  await till.shows("#receipts .badge", ["synced", "synced", "synced"]);
  assert.deepEqual(await till.arrivals(), [
    [till.receipt(1), 760],
    [till.receipt(2), 450],
    [till.receipt(1), "void"],
    [till.receipt(3), 300],
  ]);
  await till.shows("#arrivals td:nth-child(3)", ["€3.00", "void", "€4.50", "€7.60"]);
});

browserTest("the till opens offline with a query, and without its slash", async ({ newTab, t }) => {
  const site = await startSite(t);
  const { tab, code } = await openTill(newTab, site);
  await site.close();
  for (const path of ["/till/?x=1", "/till", "/till?x=2"]) {
    await tab.navigate(path);
    assert.equal((await tillIn(tab, site)).code, code);
  }
  assert.equal(await tab.run(() => location.href), `${site.url}till/?x=2`);
});

browserTest("the till sells in a window that has no service workers", chromium, async ({ newTab, t }) => {
  const site = await startSite(t);
  const tab = await newTab();
  await tab.page.evaluateOnNewDocument(() => delete Navigator.prototype.serviceWorker);
  await tab.navigate(`${site.url}till/`);
  const till = screen(tab);
  await till.shows("#offline-ready", ["Loads only online"]);
  await till.press("Espresso");
  await till.press("Charge");
  await till.shows("#receipts .badge", ["synced"]);
});

browserTest("the service worker uploads after the till's tab has closed", chromium, async ({ newTab, t }) => {
  let answering = false;
  const { headOffice, keys } = watchedHeadOffice(() => !answering);
  const site = await startSite(t, { headOffice });
  const till = await openTill(newTab, site);
  await till.sell(1, "Espresso");
  await eventually(() => keys.length, 1);
  await till.tab.close();
  answering = true;

  const devtools = await (await newTab(`${site.url}icon.svg`)).devtools();
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      const ours = registrations.find(({ scopeURL }) => scopeURL === `${site.url}till/`);
      if (ours) resolve(ours.registrationId);
    }),
  );
  await devtools.send("ServiceWorker.enable");
  const event = {
    origin: new URL(site.url).origin,
    registrationId: await registered,
    tag: "upload",
    lastChance: false,
  };
  await eventually(async () => {
    await devtools.send("ServiceWorker.dispatchSyncEvent", event);
    return till.arrivals();
  }, [[till.receipt(1), 240]]);
  assert.equal(new Set(keys).size, 1);
});
