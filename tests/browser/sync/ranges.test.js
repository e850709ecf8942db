import assert from "node:assert/strict";
import { officeTest } from "./support.js";

/** Runs in a tab. Gives the next number of a series that all devices share, or the code of the error. */
async function invoice() {
  globalThis.invoices ??= db.series("invoices", { ranges: true, format: "INV-{n}" });
  return faults.outcome(invoices.issue().then(({ number }) => number));
}

officeTest("devices share a series through ranges, offline too", async ({ office, newTill }) => {
  const tills = [await newTill(), await newTill({}, "second")];
  office.goOffline();
  assert.equal(await tills[0].run(invoice), "EXHAUSTED");
  office.goOnline();
  assert.deepEqual([await tills[0].run(invoice), await tills[1].run(invoice)], [1, 1_001]);
  office.goOffline();
  assert.deepEqual([await tills[0].run(invoice), await tills[1].run(invoice)], [2, 1_002]);
  office.goOnline();
  for (const till of tills) assert.deepEqual(await till.run(() => send()), [0, null]);
  assert.deepEqual(
    // Head office lists by arrival, and either till may be the first to send.
    (await office.documents())
      .toSorted((a, b) => a.number - b.number)
      .map(({ device, number }) => [device, number]),
    [
      [1, 1],
      [1, 2],
      [2, 1_001],
      [2, 1_002],
    ],
  );
  assert.deepEqual(
    (await office.devices()).flatMap(({ missing }) => missing),
    [],
  );
});

officeTest("a lost or false answer wastes no range and grants none", async ({ office, newTill }) => {
  const tab = await newTill();
  for (const network of [(forward) => forward().then(() => null), () => Response.json({ from: 7, to: 9 })]) {
    office.network = network;
    assert.equal(await tab.run(invoice), "EXHAUSTED");
  }
  office.goOnline();
  assert.equal(await tab.run(invoice), 1);
});

officeTest("a series that devices would share without ranges from the server is refused", async (context) => {
  const tab = await context.newTill();
  const codes = await tab.run(async () => {
    const own = { fetch: async () => ({ from: 1, to: 9 }) };
    const issue = async (options) => db.series("shared", options).issue();
    const tryAll = () => faults.outcomes([{}, { by: ["shop"] }, { ranges: own }].map(issue));
    const before = await tryAll();
    await counterfoil.destroy(store);
    await send();
    return [...before, ...(await tryAll())];
  });
  assert.deepEqual(codes, Array(6).fill("INVALID_ARGUMENT"));
});

officeTest("a rollback and a wipe each drop the unused range", async ({ office, newTill }) => {
  const tab = await newTill();
  await tab.run(invoice);
  await tab.run(async () => {
    await send();
    globalThis.copy = await faults.records(store);
  });
  assert.equal(await tab.run(invoice), 2);
  await tab.run(() => send().then(() => faults.putBack(store, copy)));
  assert.equal(await tab.run(invoice), 1_001);
  await tab.run(() => send().then(() => counterfoil.destroy(store).then(send)));
  assert.equal(await tab.run(invoice), 2_001);
  await tab.run(() => send());
  assert.deepEqual(await office.texts(), ["INV-1", "INV-1001", "INV-2", "INV-2001"]);
});

officeTest("a restored server grants no range again that a device has told it of", async (context) => {
  const { office, newTill, t } = context;
  const first = await newTill();
  const restore = await office.backUp(t);
  assert.equal(await first.run(invoice), 1);
  await first.run(() => send());
  await restore();
  office.requests.length = 0;
  await first.run(() => send());
  const grant = office.requests.flatMap(({ events }) => events).find(({ kind }) => kind === "grant");
  assert.equal(grant.counter.last, 1_000);
  assert.ok((await (await newTill({}, "second")).run(invoice)) > 1_000);
});
