// A connected handle goes on through a wipe of its store and a crash of its wasm.

import assert from "node:assert/strict";
import { crashable } from "../../support/crashes.js";
import { wipeTwice } from "../../support/faults.js";
import { eventually } from "../../support/site.js";
import { officeTest } from "./support.js";

/** Runs in a tab. Starts a worker, a subscriber and a live query, none of which the test touches again. */
async function followStore() {
  globalThis.jobs = db.queue("jobs");
  jobs.work(({ payload }) => `done ${payload}`);
  globalThis.changes = [];
  db.subscribe((change) => changes.push(change.error?.code ?? change.name ?? change.type));
  globalThis.texts = db.live(async () => (await receipts.list()).items.map(({ text }) => text).join());
  texts.subscribe(() => {});
  await sell().then(send);
  await until((shown) => shown === "R1-1", texts);
  return db.id;
}

/** Runs in the tab of `followStore`. Gives what the worker made of a new job, once the query shows `expected`. */
async function useFollowers(expected) {
  changes.length = 0;
  await sell();
  await until((shown) => shown === expected, texts);
  const { id } = await jobs.add("mail");
  const { result } = await jobs.settled(id);
  return [result, changes.includes("receipts"), await send(), uncaught];
}

const wipes = {
  "destroy in the same tab": { wipe: (tab) => tab.run(() => counterfoil.destroy(store)) },
  "destroy in another tab": { wipe: (_, other) => other.run(() => counterfoil.destroy(store)) },
  "clearing site data": {
    browsers: ["chromium"],
    async wipe(tab, _, origin) {
      await (await tab.devtools()).send("Storage.clearDataForOrigin", { origin, storageTypes: "all" });
    },
  },
};

for (const [how, { wipe, browsers }] of Object.entries(wipes)) {
  officeTest(`after ${how}, every handle goes on as one new device`, { browsers }, async (context) => {
    const { office, newTill, server } = context;
    const tabs = [await newTill(), await newTill()];
    const idBefore = await tabs[0].run(followStore);
    await wipe(...tabs, server.origin);
    for (const tab of tabs) await tab.run(() => until(() => db.device === 2));
    await tabs[0].run(() => until((shown) => shown === "", texts));
    assert.deepEqual(await tabs[0].run(useFollowers, "R2-1"), ["done mail", true, [0, null], []]);
    const ids = await Promise.all(tabs.map((tab) => tab.run(() => db.id)));
    assert.notEqual(ids[0], idBefore);
    assert.equal(ids[0], ids[1]);
    assert.deepEqual(await office.texts(), ["R1-1", "R2-1"]);
    assert.equal((await office.devices()).length, 2);
  });
}

officeTest("a sale straight after a wipe waits for the new number", async ({ office, newTill }) => {
  const tab = await newTill();
  const found = await tab.run(async () => {
    const found = [];
    for (let wipe = 0; wipe < 3; wipe++) {
      await counterfoil.destroy(store);
      found.push(await sell(), db.device);
      await send();
    }
    return found;
  });
  assert.deepEqual(found, ["R2-1", 2, "R3-1", 3, "R4-1", 4]);
  assert.deepEqual(await office.texts(), ["R2-1", "R3-1", "R4-1"]);
});

officeTest("a store that is wiped offline draws nothing until it has a new number", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  await tab.run(() => sell().then(send));
  office.goOffline();
  const found = await tab.run(async () => {
    await counterfoil.destroy(store);
    const draws = [() => db.sequence("tickets").next(), () => receipts.issue({ device: 1 })];
    return [await send(), await sell(), ...(await faults.outcomes(draws.map((draw) => draw())))];
  });
  assert.deepEqual(found, [[0, "offline"], "UNREGISTERED", "UNREGISTERED", "UNREGISTERED"]);
  office.goOnline();
  assert.equal(await tab.run(() => sell()), "R2-1");
});

officeTest("the answer to a wiped store's request does not count for its successor", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  const held = office.holdNext({ isStored: true });
  await tab.run(async () => {
    await sell();
    globalThis.sent = send();
  });
  const release = await held;
  await tab.run(() => counterfoil.destroy(store));
  await release();
  const [text, ...rest] = await tab.run(async () => {
    const before = await sent;
    return [await sell(), before, await send(), uncaught];
  });
  // `destroy` empties the store and then deletes it, and a number can be drawn between the two.
  assert.match(text, /^R[23]-1$/);
  assert.deepEqual(rest, [[0, null], [0, null], []]);
  assert.deepEqual(office.heard(), ["issue R1-1", `issue ${text}`]);
});

officeTest("sync.now outlasts both steps of a destroy", async ({ office, newTill }) => {
  const tab = await newTill();
  const held = office.holdNext({ isStored: true });
  await tab.run(async () => {
    await sell();
    globalThis.sent = faults.outcome(send());
  });
  const release = await held;
  await tab.run(wipeTwice);
  const outcome = await tab.run(() => sent);
  await release();
  assert.deepEqual(outcome, [0, null]);
});

officeTest("a crash of the wasm in mid-exchange loses nothing and keeps the number", async (context) => {
  const { office, newTill } = context;
  const tab = await crashable(await newTill());
  await tab.run(followStore);
  const held = office.holdNext();
  await tab.run(async () => {
    await sell();
    globalThis.sent = faults.outcome(send());
  });
  const release = await held;
  assert.equal(await tab.run(() => crash().code), "STORAGE");
  await eventually(() => office.texts(), ["R1-1", "R1-2"]);
  assert.deepEqual(await tab.run(() => sent), [0, null]);
  await release();
  assert.deepEqual(await tab.run(useFollowers, "R1-1,R1-2,R1-3"), ["done mail", true, [0, null], []]);
  assert.equal((await office.devices()).length, 1);
});

officeTest("a crash and a wipe together still give one new device", async ({ office, newTill }) => {
  const tab = await crashable(await newTill());
  await tab.run(followStore);
  await tab.run(async () => {
    await counterfoil.destroy(store);
    crash();
    await until(() => db.device === 2);
  });
  assert.deepEqual(await tab.run(useFollowers, "R2-1"), ["done mail", true, [0, null], []]);
  assert.equal((await office.devices()).length, 2);
});

officeTest("a wiped store does not register under another account", async ({ office, newTill }) => {
  const tab = await newTill();
  office.authorize = () => `another ${office.account}`;
  const refused = await tab.run(async () => {
    await counterfoil.destroy(store);
    return [await send(), await sell()];
  });
  assert.deepEqual(refused, [[0, "signedOut"], "UNREGISTERED"]);
  office.authorize = () => office.account;
  assert.equal(await tab.run(() => sell()), "R2-1");
});
