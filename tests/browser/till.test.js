import assert from "node:assert/strict";
import { createHeadOffice } from "../../www/till/head-office.js";
import { browserTest } from "../support/index.js";
import { eventually, screen, startSite } from "../support/site.js";

const chromium = { browsers: ["chromium"] };

async function openTill(newTab, site) {
  const tab = await newTab(`${site.url}till/`);
  const page = screen(tab);
  const loaded = () => page.shows("#offline-ready", ["Loads offline"]);
  await loaded();
  const [code] = await page.texts("#code");
  const receipt = (number) => `${code}-${new Date().getFullYear()}-${String(number).padStart(5, "0")}`;
  return {
    ...page,
    tab,
    code,
    receipt,
    reload: () => tab.reload().then(loaded),
    async sell(number, ...products) {
      for (const product of products) await page.press(product);
      await page.press("Charge");
      await page.shows("#charged", [`Receipt ${receipt(number)}`]);
    },
    async voidReceipt(number, reason) {
      await page.press("Void", `[id="receipt-${receipt(number)}"] button`);
      await page.type("#void-reason", reason);
      await page.press("Void receipt");
    },
    async arrivals() {
      const uploads = await (await fetch(`${site.url}till/api/receipts?till=${code}`)).json();
      return uploads.map(({ text, voided, totalCents }) => [text, voided ? "void" : totalCents]);
    },
  };
}

/** A head office that notes each upload's key, and lets `intercept` answer an upload in its place. */
function watchedHeadOffice(intercept) {
  const real = createHeadOffice();
  const keys = [];
  const headOffice = (request, response) => {
    if (request.method !== "POST") return real(request, response);
    keys.push(request.headers["idempotency-key"]);
    if (!intercept(response, keys.length)) real(request, response);
  };
  return { headOffice, keys };
}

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

browserTest("a lost answer, a 500 and a login page are retried under one key", async ({ newTab, t }) => {
  const { headOffice, keys } = watchedHeadOffice((response, attempt) => {
    if (attempt === 1) return response.writeHead(500).end();
    if (attempt === 2) return response.end("<h1>Sign in to the Wi-Fi</h1>");
    if (attempt === 3) response.end = () => response.destroy();
  });
  const till = await openTill(newTab, await startSite(t, { headOffice }));
  await till.sell(1, "Espresso");
  await eventually(() => keys.length, 4);
  await till.shows("#unsynced", ["All synced"]);
  assert.equal(new Set(keys).size, 1);
  assert.deepEqual(await till.arrivals(), [[till.receipt(1), 240]]);
});

browserTest(
  "an upload that is still in progress is tried again, under a quoted key",
  async ({ newTab, t }) => {
    const { headOffice, keys } = watchedHeadOffice(
      (response, attempt) => attempt === 1 && response.writeHead(409).end(),
    );
    const till = await openTill(newTab, await startSite(t, { headOffice }));
    await till.sell(1, "Espresso");
    await eventually(till.arrivals, [[till.receipt(1), 240]]);
    assert.match(keys[0], /^"[\da-f-]{36}"$/);
  },
);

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

browserTest("a double tap, or a reload just after the commit, charges once", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  await till.press("Espresso");
  await till.reload();
  const paidBasket = await till.tab.run(() => {
    const saved = { ...sessionStorage };
    document.getElementById("charge").click();
    document.getElementById("charge").click();
    return saved;
  });
  await till.shows("#charged", [`Receipt ${till.receipt(1)}`]);

  const restoreBasket = () => till.tab.run((saved) => void Object.assign(sessionStorage, saved), paidBasket);
  await restoreBasket();
  await till.reload();
  await till.shows("#basket tr", []);

  // As in a duplicated tab, which starts with a copy of the basket.
  await till.press("Croissant");
  await restoreBasket();
  await till.press("Charge");
  await till.shows("#charged", [`Already charged as ${till.receipt(1)}`]);
  await till.sell(2, "Croissant");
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

browserTest("a void's reason that holds HTML stays text", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  await till.sell(1, "Espresso");
  await till.voidReceipt(1, " <img src=x> & more ");
  await till.shows("#receipts .danger", ["Void: <img src=x> & more"]);
  await till.shows("#receipts img", []);
});

browserTest(
  "after a wipe the till has a new code, so no receipt repeats",
  chromium,
  async ({ newTab, t }) => {
    const site = await startSite(t);
    const before = await openTill(newTab, site);
    await before.sell(1, "Espresso");
    await before.shows("#unsynced", ["All synced"]);
    const origin = new URL(site.url).origin;
    await (await before.tab.devtools()).send("Storage.clearDataForOrigin", {
      origin,
      storageTypes: "indexeddb",
    });

    await before.press("Croissant");
    await before.press("Charge");
    await before.tab.waitFor(() => document.getElementById("error").textContent.startsWith("STORE_LOST"));
    await before.shows("#basket td:first-child", ["1 × Croissant"]);

    const after = await openTill(newTab, site);
    assert.notEqual(after.code, before.code);
    await after.sell(1, "Croissant");
    await eventually(after.arrivals, [[after.receipt(1), 280]]);
  },
);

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

browserTest("the till works by keyboard and fits a phone", chromium, async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  const { page } = till.tab;
  await page.setViewport({ width: 340, height: 700 });
  await page.focus("#products button:last-child");
  // Add a tart and take it out again, which leaves the focus on the tart.
  for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await till.shows("#basket tr", []);
  assert.equal(await till.tab.run(() => document.activeElement.name), "Lemon tart");
  for (const key of ["Enter", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await till.shows("#receipts .badge", ["synced"]);
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Dropped\n");
  await till.shows("#receipts .danger", ["Void: Dropped"]);
  assert.equal(await till.tab.run(() => document.activeElement.ariaLabel), `Void ${till.receipt(1)}`);
  assert.equal(
    await till.tab.run(() => document.documentElement.scrollWidth - document.documentElement.clientWidth),
    0,
  );
});
