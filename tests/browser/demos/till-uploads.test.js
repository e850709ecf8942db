import assert from "node:assert/strict";
import { join } from "node:path";
import { createHeadOffice } from "../../../www/till/head-office.js";
import { browserTest } from "../../support/index.js";
import { scratchDirectory } from "../../support/scratch.js";
import { eventually, screen, startSite } from "../../support/site.js";
import { chromium, openTill, watchedHeadOffice } from "../../support/till.js";

browserTest("uploads leave unprompted when the browser is back online", chromium, async ({ newTab, t }) => {
  const site = await startSite(t);
  const till = await openTill(newTab, site);
  // The service worker keeps its own network when a tab's is cut, so the server goes too.
  await site.close();
  await till.tab.setOffline(true);
  await till.sell(1, "Espresso");
  await till.shows("#network, #unsynced", ["1 unsynced", "Offline"]);
  await startSite(t, { port: site.port });
  await till.tab.setOffline(false);
  await till.shows("#network, #unsynced", ["All synced", "Online"]);
  assert.deepEqual(await till.arrivals(), [[till.receipt(1), 240]]);
});

browserTest("a 409, a login page and a lost answer are retried under one key", async ({ newTab, t }) => {
  const { headOffice, keys } = watchedHeadOffice((response, attempt) => {
    if (attempt === 1) return response.writeHead(409).end();
    if (attempt === 2) return response.end("<h1>Sign in to the Wi-Fi</h1>");
    if (attempt === 3) response.end = () => response.destroy();
  });
  const till = await openTill(newTab, await startSite(t, { headOffice }));
  await till.sell(1, "Espresso");
  // The button spares the test each backoff.
  await eventually(async () => {
    await till.tab.run(() => document.getElementById("retry").click());
    return keys.length;
  }, 4);
  await till.shows("#unsynced", ["All synced"]);
  assert.equal(new Set(keys).size, 1);
  assert.match(keys[0], /^"[\da-f-]{36}"$/);
  assert.deepEqual(await till.arrivals(), [[till.receipt(1), 240]]);
});

browserTest("a refused upload is kept and shown, and holds up the rest", async ({ newTab, t }) => {
  const { headOffice } = watchedHeadOffice(
    (response, attempt) => attempt === 1 && response.writeHead(422).end("<b>Closed</b>"),
  );
  const till = await openTill(newTab, await startSite(t, { headOffice }));
  await till.sell(1, "Espresso");
  await till.sell(2, "Croissant");
  await till.shows("#trouble-text", [`${till.receipt(1)} was refused, and holds up the rest: <b>Closed</b>`]);
  await till.shows("#unsynced", ["2 unsynced"]);
  await till.press("Try now");
  await eventually(till.arrivals, [
    [till.receipt(1), 240],
    [till.receipt(2), 280],
  ]);
});

browserTest("two tabs are one till, and Hold uploads stops both", async ({ newTab, t }) => {
  const { headOffice, keys } = watchedHeadOffice(() => false);
  const site = await startSite(t, { headOffice });
  const first = await openTill(newTab, site);
  const second = await openTill(newTab, site);
  await first.press("Hold uploads", "label");
  await first.sell(1, "Espresso");
  await second.sell(2, "Croissant");
  await second.shows("#unsynced", ["2 unsynced"]);
  assert.deepEqual(keys, []);
  await second.press("Hold uploads", "label");
  await first.shows("#unsynced", ["All synced"]);
  assert.equal(keys.length, 2);
});

browserTest("head office has every sale after its server has restarted", async ({ newTab, t }) => {
  const file = join(scratchDirectory(), "uploads.jsonl");
  const site = await startSite(t, { headOffice: createHeadOffice(file) });
  const till = await openTill(newTab, site);
  for (const number of [1, 2, 3]) await till.sell(number, "Espresso");
  await till.shows("#receipts .badge", ["synced", "synced", "synced"]);
  await site.close();
  await startSite(t, { port: site.port, headOffice: createHeadOffice(file) });
  await till.sell(4, "Espresso");
  await till.shows("#arrivals code", [4, 3, 2, 1].map(till.receipt));
});

browserTest("a cancelled upload says not sent until it is sent again", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  await till.press("Hold uploads", "label");
  await till.sell(1, "Espresso");
  await till.press("Inspector", "summary");
  for (const label of ["Queues", "#1", "Cancel"]) await screen(till.tab, "#inspector").press(label);
  await till.shows("#unsynced, #receipts .badge", ["1 not sent", "not sent"]);
  await till.press("Hold uploads", "label");
  await till.sell(2, "Croissant");
  await till.shows("#unsynced, #receipts .badge", ["1 not sent", "synced", "not sent"]);

  // By default a queue forgets a cancelled job once 100 later ones have finished.
  await till.tab.run(async () => {
    const uploads = document.getElementById("inspector").db.queue("uploads");
    const { payload } = await uploads.get(2);
    const added = await uploads.addMany(Array(100).fill({ payload }));
    await uploads.drain(() => {}, { concurrency: 50 });
    await Promise.all(added.map(({ id }) => uploads.settled(id)));
  });
  await till.reload();
  await till.shows("#trouble-text", [`${till.receipt(1)} was not sent: its upload was cancelled.`]);

  await till.press("Try now");
  await till.shows("#unsynced", ["All synced"]);
  assert.deepEqual((await till.arrivals()).at(-1), [till.receipt(1), 240]);
});

browserTest("the badge follows head office as it fails, goes and comes back", async ({ newTab, t }) => {
  const headOffice = (_, response) => response.writeHead(500).end('{"error":"The database is down"}');
  const site = await startSite(t, { headOffice });
  const till = await openTill(newTab, site);
  await till.shows("#error, #reach", ["", "Answered 500"]);
  await site.close();
  await till.shows("#reach", ["Out of reach"]);
  await startSite(t, { port: site.port });
  await till.shows("#reach", ["Reached"]);
});
