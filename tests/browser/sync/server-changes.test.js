// What a device does when head office changes: restored, retiring it, or asking for a later version.

import assert from "node:assert/strict";
import { officeTest } from "./support.js";

officeTest("a restored server gets what it lacks again, and takes nobody for a copy", async (context) => {
  const { office, newTill, t } = context;
  const known = await newTill();
  await known.run(() => sell({ data: 1, personal: "Ann" }).then(send));
  const restore = await office.backUp(t);
  await known.run(async () => {
    await sell().then(send);
    await receipts.erase("R1-1", { reason: "Asked" }).then(send);
  });
  const forgotten = await newTill({}, "forgotten");
  await forgotten.run(() => sell().then(send));

  await restore();
  office.events.length = 0;
  for (const tab of [known, forgotten]) assert.deepEqual(await tab.run(() => send()), [0, null]);
  assert.deepEqual(office.heard(), ["issue R1-2", "erase R1-1", "issue R2-1"]);
  assert.equal((await office.documents())[0].personal, undefined);
  assert.deepEqual(
    (await office.devices()).map(({ device, copyOf, missing }) => [device, copyOf, missing]),
    [
      [1, null, []],
      [2, null, []],
    ],
  );
});

officeTest("a device whose number a restored server gave away takes another", async (context) => {
  const { office, newTill, t } = context;
  const restore = await office.backUp(t);
  const first = await newTill();
  await first.run(async () => {
    await Promise.all([sell(), sell()]).then(send);
    await db.close();
  });
  await restore();
  const second = await newTill({}, "second");
  const [state, device] = await first.run(async () => [await start().then(send), db.device]);
  assert.deepEqual(state, [0, null]);
  assert.ok(device > 1_001, `${device} lies in the gap that a restore leaves`);
  assert.deepEqual(await second.run(async () => [await send().then(() => sell()), await send()]), [
    "R1-3",
    [0, null],
  ]);
  assert.deepEqual(await office.texts(), ["R1-1", "R1-2", "R1-3"]);
  assert.deepEqual(
    (await office.devices()).map(({ copyOf }) => copyOf),
    [null, null],
  );
});

officeTest("a retired device hands in its sales and halts for good", async ({ office, newTill }) => {
  const tab = await newTill();
  office.goOffline();
  await office.retire(1);
  await tab.run(() => sell().then(send));
  office.goOnline();
  const found = await tab.run(async () => {
    const state = await send();
    const refusals = [await sell(), await faults.outcome(db.sequence("tickets").next())];
    await db.resumeNumbering({ reason: "It is mine" }).catch(() => {});
    refusals.push(await sell());
    await db.close();
    await start();
    return [state, refusals, db.sync.get().value.problem, await sell(), db.device];
  });
  assert.deepEqual(found, [[0, "retired"], ["HALTED", "HALTED", "HALTED"], "retired", "HALTED", 1]);
  assert.deepEqual(await office.texts(), ["R1-1"]);
});

officeTest("a version below minVersion is told so, and its sales are stored", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  await office.deploy({ minVersion: 2 });
  assert.deepEqual(
    await tab.run(() =>
      send()
        .then(() => sell())
        .then(send),
    ),
    [0, "outdated"],
  );
  assert.deepEqual(await office.texts(), ["R1-1"]);
  office.goOffline();
  const updatedOffline = await tab.run(async () => {
    await db.close();
    await start({ version: 2 });
    return db.sync.get().value.problem;
  });
  assert.notEqual(updatedOffline, "outdated");
  office.goOnline();
  assert.deepEqual(await tab.run(() => send().then(send)), [0, null]);
});

officeTest("an old tab beside an updated one is the one that is outdated", async ({ office, newTill }) => {
  await office.deploy({ minVersion: 2 });
  const [old, updated] = [await newTill(), await newTill({ version: 2 })];
  await old.run(() => send());
  const held = office.holdNext();
  const { problem } = await updated.run(() => sell().then(() => until(({ unsent }) => unsent === 1)));
  assert.equal(problem, null);
  await old.run(() => until(({ unsent }) => unsent === 1));
  (await held)();
  await updated.run(() => send());
  assert.equal((await old.run(() => until(({ unsent }) => unsent === 0))).problem, "outdated");
});
