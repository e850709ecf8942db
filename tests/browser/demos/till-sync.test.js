import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { eventually, screen } from "../../support/site.js";
import { chromium, openTill, receipt, startShop, tillIn } from "../../support/till.js";

browserTest("sales leave unprompted when the browser is back online", chromium, async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  // The service worker keeps its own network when a tab's is cut, so the server goes too.
  await shop.stop();
  await till.tab.setOffline(true);
  await till.sell(receipt(1), "Espresso");
  await till.shows("#unsent, #sync-text", [
    "1 to send",
    "Head office is out of reach. Keep selling: the till sends everything once it is back.",
  ]);
  await shop.restart();
  await till.tab.setOffline(false);
  await till.shows("#unsent, #sync-text", ["All sent", "Head office has every sale."]);
  assert.deepEqual(await shop.arrivals(), [[receipt(1), 240]]);
});

browserTest("a failing server and a refused sign-in are put in a cashier's words", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  shop.intercept = (response) => response.writeHead(500).end();
  await till.sell(receipt(1), "Espresso");
  await till.shows("#sync-text", ["Head office has a fault. Keep selling: the till will try again."]);
  shop.intercept = (response) => response.writeHead(401).end();
  await till.press("Send now");
  await till.shows("#sync-text", ["Head office does not know who you are. Keep selling, and sign in again."]);
  shop.intercept = null;
  await till.press("Send now");
  await till.shows("#error, #unsent", ["", "All sent"]);
  assert.deepEqual(await shop.arrivals(), [[receipt(1), 240]]);
});

browserTest("a new till waits for head office, and then opens by itself", async ({ newTab, t }) => {
  const shop = await startShop(t);
  shop.intercept = (response) => response.writeHead(503).end();
  const tab = await newTab(`${shop.url}till/`);
  await screen(tab).shows("#error, #unnumbered:not([hidden]) h2", ["", "Waiting for head office"]);
  shop.intercept = null;
  await (await tillIn(tab)).sell(receipt(1), "Espresso");
});

browserTest("two tabs are one till, and the link opens another", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const first = await openTill(newTab, shop);
  const twin = await openTill(newTab, shop);
  const other = await openTill(
    newTab,
    shop,
    await first.tab.run(() => document.getElementById("another-till").search),
  );
  await first.sell(receipt(1), "Espresso");
  await twin.sell(receipt(2), "Croissant");
  await other.sell(receipt(1, 2), "Pot of tea");
  await eventually(shop.arrivals, [
    [receipt(1), 240],
    [receipt(2), 280],
    [receipt(1, 2), 300],
  ]);
});

browserTest(
  "the inspector shows every view of the till's connected store",
  chromium,
  async ({ newTab, t }) => {
    const till = await openTill(newTab, await startShop(t));
    await till.sell(receipt(1), "Espresso");
    await till.press("Inspector", "summary");
    const view = screen(till.tab, "#inspector");
    for (const label of ["Counters", "device: 1", receipt(1), "journal #1"]) await view.press(label);
    await view.shows("[role=alert], h3", ["", "Link #1 issue"]);
    await view.press("Documents");
    await view.type("input", receipt(1));
    await view.shows("[role=alert], td button", ["", receipt(1)]);
    await view.press("Queues");
    await view.shows("[role=alert], .note", ["", "No job has been added yet."]);
    await view.press("Storage");
    await view.shows("[role=alert], :is(dt, dd):nth-of-type(2)", ["", "Device", "1"]);
  },
);
