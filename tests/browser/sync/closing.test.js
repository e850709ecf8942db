import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { deferred } from "../../support/deferred.js";
import { officeTest, openTill } from "./support.js";

const endings = {
  close: (tab) => tab.run(() => db.close()),
  "a sign-out in its tab": (tab) => tab.run(() => db.close({ everywhere: true })),
  "a sign-out in another tab": (_, other) =>
    other.run(async () => (await counterfoil.open(store)).close({ everywhere: true })),
};

for (const [how, end] of Object.entries(endings)) {
  officeTest(`${how} ends an exchange in flight, and leaves no promise pending`, async (context) => {
    const { office, newTill, newPage } = context;
    const [tab, other] = [await newTill(), await newPage()];
    const [arrived, aborted] = [deferred(), deferred()];
    office.network = (_forward, _body, response) => {
      response.on("close", aborted.resolve);
      arrived.resolve();
      return aborted.promise;
    };
    await tab.run(() => sell());
    await arrived.promise;
    await tab.run(() => {
      const invoice = db.series("invoices", { ranges: true }).issue();
      globalThis.pending = faults.outcomes([db.sync.now(), db.sync.now(), invoice]);
    });
    await end(tab, other);
    await aborted.promise;
    const found = await tab.run(async () => {
      const codes = [...(await pending), await faults.outcome(db.sync.now()), await sell()];
      const { value, error } = db.sync.get();
      return [codes, value, error.code, uncaught];
    });
    assert.deepEqual(found, [Array(5).fill("CLOSED"), undefined, "CLOSED", []]);

    office.goOnline();
    assert.deepEqual(await other.run(async () => [await start(), await send()]), [1, [0, null]]);
    assert.deepEqual(office.heard(), ["issue R1-1"]);
  });
}

officeTest("a sign-out ends a connect that waits for its number", async ({ office, newPage }) => {
  const [tab, other] = [await newPage(), await newPage()];
  const arrived = deferred();
  office.network = () => new Promise(() => arrived.resolve());
  const connecting = tab.run(() => faults.outcome(start()));
  await arrived.promise;
  await other.run(async () => (await counterfoil.open(store)).close({ everywhere: true }));
  assert.equal(await connecting, "CLOSED");
});

officeTest("close does not wait for a sale that waits for a new number", async ({ office, newTill }) => {
  const tab = await newTill();
  const arrived = deferred();
  office.network = () => new Promise(() => arrived.resolve());
  await tab.run(async () => {
    await counterfoil.destroy(store);
    globalThis.sold = sell();
  });
  await arrived.promise;
  const found = await tab.run(async () => [await db.close(), await sold, uncaught]);
  assert.match(found[1], /^(CLOSED|UNREGISTERED)$/);
  assert.deepEqual(found[2], []);
});

officeTest("close straight after a wipe makes no new store or device", async ({ office, newTill }) => {
  const tab = await newTill();
  const found = await tab.run(async () => {
    await counterfoil.destroy(store);
    await db.close();
    const names = (await indexedDB.databases()).filter(({ version }) => version > 0).map(({ name }) => name);
    return [await sell(), db.sync.get().error?.code, names.includes(`counterfoil:${store}`), uncaught];
  });
  assert.deepEqual(found, ["CLOSED", "CLOSED", false, []]);
  assert.equal((await office.devices()).length, 1);
});

officeTest("a sign-out and destroy leave no store behind in any tab", async ({ office, newTill }) => {
  const [tab, other] = [await newTill(), await newTill()];
  await tab.run(() => db.close({ everywhere: true }).then(() => counterfoil.destroy(store)));
  assert.deepEqual(await other.run(async () => [await sell(), await faults.outcome(send())]), [
    "CLOSED",
    "CLOSED",
  ]);
  assert.equal((await office.devices()).length, 1);
});

officeTest("a sign-out after a wipe also ends a tab that has yet to reopen", async (context) => {
  const { newTab, newTill, store } = context;
  const tab = await newTill();
  // With its clock held, this tab reopens only at its next call.
  const slow = await openTill(await holdClock(await newTab()), store);
  await tab.run(() => counterfoil.destroy(store).then(() => db.close({ everywhere: true })));
  assert.deepEqual(await slow.run(async () => [await sell(), db.sync.get().error?.code]), [
    "CLOSED",
    "CLOSED",
  ]);
});
