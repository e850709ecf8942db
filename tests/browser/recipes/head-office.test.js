// Runs the code of docs/guides/head-office.md, and the steps that it gives in words, against a real head office.

import assert from "node:assert/strict";
import { after } from "node:test";
import { newAccount, startDatabase } from "../../server/support/offices.js";
import { deferred } from "../../support/deferred.js";
import { browserTest, codeBlock, startServer } from "../../support/index.js";

const recipe = (name) => codeBlock("docs/guides/head-office.md", name);
const database = await startDatabase("pglite");
after(() => database.stop());

/** A head office with an account of its own. It answers only while `shop.isOpen`. */
async function startShop(options) {
  const [account, shop] = [newAccount(), { isOpen: true }];
  const authorize = (request) => (request.headers.get("authorization") === "Bearer expired" ? null : account);
  const office = await database.office({ authorize, ...options });
  return Object.assign(shop, {
    serveOn(server) {
      server.route("/counterfoil", async (request, response) =>
        shop.isOpen ? office.listener(request, response) : response.writeHead(503).end(),
      );
      server.route("/till.js", `${recipe("till.js")}export { db, receipts, receipt };`);
      for (const name of ["status.js", "token.js", "invoices.js"]) server.route(`/${name}`, recipe(name));
    },
    texts: async () => (await office.documents(account)).items.map(({ text }) => text).sort(),
    retire: (device) => office.retire(account, device),
  });
}

/** Two tabs on origins of their own, and so on two devices. */
async function twoDevices({ newTab, server, t }, shop) {
  const second = await startServer();
  t.after(() => second.close());
  for (const origin of [server, second]) shop.serveOn(origin);
  return [await newTab(), await newTab(`${second.origin}/`)];
}

async function startTill() {
  Object.assign(globalThis, await import("/till.js"));
  await db.sync.now();
  return receipt.text;
}

browserTest("each till sells under its own number, and under a new one after a wipe", async (context) => {
  const shop = await startShop();
  const [first, second] = await twoDevices(context, shop);
  assert.deepEqual([await first.run(startTill), await second.run(startTill)], ["R1-00001", "R2-00001"]);
  const afterWipe = await first.run(async () => {
    await counterfoil.destroy("shop");
    const { text } = await receipts.issue();
    await db.sync.now();
    return [text, db.device];
  });
  assert.deepEqual(afterWipe, ["R3-00001", 3]);
  assert.deepEqual(await shop.texts(), ["R1-00001", "R2-00001", "R3-00001"]);
});

browserTest("the status says what is unsent, and why", async ({ newTab, server }) => {
  const shop = await startShop();
  shop.serveOn(server);
  const tab = await newTab();
  await tab.run(startTill);
  await tab.run(async () => void (await import("/status.js")).showStatus(db, document.body));
  const shown = () => tab.run(() => db.sync.now().then(() => document.body.textContent.trim()));
  assert.equal(await shown(), "0 unsent.");

  shop.isOpen = false;
  await tab.run(() => receipts.issue());
  assert.equal(await shown(), "1 unsent. Head office is not answering. Sales are kept.");

  shop.isOpen = true;
  await shop.retire(1);
  assert.equal(await shown(), "0 unsent. This till has been retired.");
  assert.equal(await tab.run(() => receipts.issue().catch(({ code }) => code)), "HALTED");
});

browserTest("a token is needed to register, and later only to send", async ({ newTab, server }) => {
  const shop = await startShop();
  shop.serveOn(server);
  const seen = await (await newTab()).run(async () => {
    const { connectWith } = await import("/token.js");
    let token = "expired";
    const refused = await connectWith(() => token).catch(({ code }) => code);
    token = "good";
    const db = await connectWith(() => token);
    token = "expired";
    await db.series("receipts", { by: ["device"] }).issue();
    const { problem } = await db.sync.now();
    token = "renewed";
    return [refused, problem, (await db.sync.now()).unsent];
  });
  assert.deepEqual(seen, ["UNREGISTERED", "signedOut", 0]);
});

browserTest("two devices share one count through ranges, and issue without the server", async (context) => {
  const shop = await startShop();
  const tabs = await twoDevices(context, shop);
  for (const tab of tabs) {
    await tab.run(startTill);
    await tab.run(async () => {
      globalThis.invoices = await (await import("/invoices.js")).openInvoices(db);
    });
  }
  shop.isOpen = false;
  const numbers = await Promise.all(tabs.map((tab) => tab.run(async () => (await invoices.issue()).number)));
  assert.deepEqual(numbers, [1, 1001]);
});

browserTest("a replacement restores the old device's file, and sends what that had not", async (context) => {
  const shop = await startShop();
  const [old, fresh] = await twoDevices(context, shop);
  await old.run(startTill);
  shop.isOpen = false;
  const bytes = await old.run(async () => {
    await receipts.issue();
    const { backUp } = await import("counterfoil/backup");
    const bytes = new Uint8Array(await new Response(backUp(db)).arrayBuffer());
    await db.close();
    return bytes;
  });
  shop.isOpen = true;
  const text = await fresh.run(async (bytes) => {
    const db = await (await import("counterfoil/sync")).connect("shop", { url: "/counterfoil" });
    await (await import("counterfoil/backup")).restore(db, new Blob([bytes]));
    const { text } = await db.series("receipts", { by: ["device"], format: "R{device}-{n:5}" }).issue();
    await db.sync.now();
    return text;
  }, bytes);
  assert.match(text, /^R[23]-00001$/);
  assert.deepEqual(await shop.texts(), ["R1-00001", "R1-00002", text]);
});

browserTest("a till that is connected later keeps its code, and sends its old sales", async (context) => {
  const shop = await startShop();
  shop.serveOn(context.server);
  await (await context.newTab()).run(async () => {
    const receiptsOf = (db) => db.series("receipts", { by: ["till"], format: "T{till}-{n}" });
    const plain = await counterfoil.open("shop");
    await receiptsOf(plain).issue({ till: 7 });
    await plain.close();
    const { connect } = await import("counterfoil/sync");
    const db = await connect("shop", { url: "/counterfoil", deviceField: "till" });
    await receiptsOf(db).issue();
    await db.sync.now();
  });
  assert.deepEqual(await shop.texts(), ["T7-1", "T7-2"]);
});

browserTest(
  "the service worker sends a sale while no tab has the store open",
  { browsers: ["chromium"] },
  async ({ newTab, server }) => {
    const arrived = deferred();
    const shop = await startShop({ onEvent: ({ doc }) => doc.number === 2 && arrived.resolve(doc.text) });
    shop.serveOn(server);
    // Import maps do not reach workers.
    const script = recipe("service-worker.js").replace("counterfoil/sync", "/dist/sync.js");
    server.route("/service-worker.js", script);
    const tab = await newTab();
    await tab.run(startTill);
    shop.isOpen = false;
    await tab.run(() => receipts.issue().then(() => db.sync.now().then(() => db.close())));
    shop.isOpen = true;

    const devtools = await tab.devtools();
    const registered = deferred();
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      const ours = registrations.find(({ scopeURL }) => scopeURL === `${server.origin}/`);
      if (ours) registered.resolve(ours);
    });
    await devtools.send("ServiceWorker.enable");
    await tab.run(async () => {
      await navigator.serviceWorker.register("/service-worker.js", { type: "module" });
      await navigator.serviceWorker.ready;
    });
    const { registrationId } = await registered.promise;
    const event = { origin: server.origin, registrationId, tag: "sales", lastChance: false };
    await devtools.send("ServiceWorker.dispatchSyncEvent", event);
    assert.equal(await arrived.promise, "R1-00002");
  },
);
