import assert from "node:assert/strict";
import { eventually } from "../../support/site.js";
import { officeTest } from "./support.js";

/** Runs in a tab. Connects a store that lives in the app's own Dexie database. */
async function startInDexie() {
  const { Dexie } = await import("dexie");
  globalThis.app = new Dexie("shop");
  app.version(1).stores({ counterfoil: "", stock: "" });
  await start({ connection: async () => (await app.open()).backendDB() }).then(send);
  globalThis.sellWithStock = async (afterwards) => {
    await app.open();
    const tx = app.backendDB().transaction(["counterfoil", "stock"], "readwrite");
    const ended = new Promise((resolve) => {
      tx.oncomplete = tx.onabort = ({ type }) => resolve(type);
    });
    const text = await sell({ tx });
    tx.objectStore("stock").put("sold", text);
    afterwards?.(tx);
    return [text, await ended];
  };
}

officeTest("a sale in the app's own transaction is sent if that commits", async ({ office, newPage }) => {
  const tab = await newPage();
  await tab.run(startInDexie);
  assert.deepEqual(await tab.run(() => sellWithStock((tx) => tx.abort())), ["R1-1", "abort"]);
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  assert.deepEqual(office.heard(), []);
  assert.deepEqual(await tab.run(() => sellWithStock()), ["R1-1", "complete"]);
  await eventually(() => office.heard(), ["issue R1-1"]);
});

officeTest("a store in the app's own database goes on after that is deleted", async (context) => {
  const { office, newPage } = context;
  const tab = await newPage();
  await tab.run(startInDexie);
  const found = await tab.run(async () => {
    await sell().then(send);
    await app.delete();
    // Dexie closes its connection first, so only the next call can find the store gone.
    const refused = [await sell(), await sellWithStock()];
    return [refused, await sell(), await sellWithStock(), await send()];
  });
  assert.deepEqual(found, [
    ["STORE_LOST", ["STORE_LOST", "complete"]],
    "R2-1",
    ["R2-2", "complete"],
    [0, null],
  ]);
  assert.deepEqual(await office.texts(), ["R1-1", "R2-1", "R2-2"]);
});

officeTest("db.transaction sends all of its events or none", async ({ office, newTill }) => {
  const state = await (await newTill()).run(async () => {
    const sellAndVoid = async (tx, data) => receipts.void(await sell({ tx, data }), { tx, reason: "Test" });
    const declined = db.transaction(async (tx) => {
      await sellAndVoid(tx, "declined");
      globalThis.sent = send();
      throw new Error("Declined");
    });
    await faults.outcome(declined);
    await sent;
    await db.transaction((tx) => sellAndVoid(tx, "paid"));
    return send();
  });
  assert.deepEqual(state, [0, null]);
  assert.deepEqual(
    office.events.map(({ kind, doc }) => [kind, doc.text, doc.data]),
    [
      ["issue", "R1-1", "paid"],
      ["void", "R1-1", "paid"],
    ],
  );
});

officeTest("a sale in a transaction does not wait for a new number", async ({ office, newTill }) => {
  const tab = await newTill();
  office.goOffline();
  const code = await tab.run(async () => {
    await counterfoil.destroy(store).then(send);
    return db.transaction((tx) => sell({ tx }));
  });
  assert.equal(code, "UNREGISTERED");
});
