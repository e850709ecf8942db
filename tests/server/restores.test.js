// A restored database gives no device number or range again.

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { SimulatedDevice } from "./support/device.js";
import { backUp, onEachDatabase } from "./support/offices.js";

await onEachDatabase((db) => {
  let office;
  beforeEach(async () => {
    await db.reset();
    office = await db.office();
  });
  const register = (account = "shop", state = {}) => SimulatedDevice.register(office, account, state);
  const from = async (device, fields) => (await device.range(fields)).range.from;
  /** The gap grows by one a minute, and a test may be that slow. */
  const assertGap = (value, start, unit = 1) =>
    assert.ok(value >= start + 1000 * unit && value <= start + 1010 * unit, `${value} after ${start}`);

  /** Device 1 and its first range are in the backup. Device 2 and the second range are not. */
  async function shopWithBackup() {
    const known = await register();
    await known.range();
    const restore = await backUp(db);
    const forgotten = await register();
    await forgotten.range();
    return { known, forgotten, restore };
  }

  test("a loaded dump leaves one gap, in devices, counters and the accounts that it forgot", async () => {
    const { known, restore } = await shopWithBackup();
    await register("forgotten shop");
    await restore({ asDump: true });
    const numbers = (await Promise.all([register(), register(), register()])).map(({ number }) => number);
    assertGap(Math.min(...numbers), 2);
    assert.equal(Math.max(...numbers), Math.min(...numbers) + 2);
    const first = await from(known);
    assertGap(first, 11, 1000);
    assert.equal(await from(known), first + 10);
    assertGap(await from(known, { series: "forgotten" }), 1, 1000);
    assertGap((await register("forgotten shop")).number, 1);
    assert.equal((await register("shop", { wanted: 2 })).number, Math.max(...numbers) + 1);
  });

  test("devices that report back after a noticed restore leave no further gap", async () => {
    const { known, forgotten, restore } = await shopWithBackup();
    await known.sync();
    await restore({ asDump: true });
    const { number } = await register();
    assert.deepEqual([(await known.sync()).verdict, (await forgotten.sync()).device], ["accepted", 2]);
    assert.equal((await register()).number, number + 1);
    assertGap(await from(known), 11, 1000);
  });

  for (const witness of ["known", "forgotten"]) {
    test(`a ${witness} device proves a restore that PostgreSQL cannot tell, for its own account`, async () => {
      const stranger = await register("other shop");
      const shop = await shopWithBackup();
      await shop.known.sync();
      await shop.restore();
      await shop[witness].sync();
      const { number } = await register();
      assertGap(number, witness === "known" ? 2 : 3);
      await Promise.all([shop.known.sync(), shop.forgotten.sync()]);
      assert.equal((await register()).number, number + 1);
      assertGap(await from(shop.known), 11, 1000);
      assert.deepEqual([(await register("other shop")).number, await from(stranger)], [2, 1]);
    });
  }

  test("a second restore is proved as the first was", async () => {
    const { known, restore } = await shopWithBackup();
    await restore({ asDump: true });
    await known.sync();
    const again = await backUp(db);
    const { number } = await register();
    await known.sync();
    await again();
    await known.sync();
    assertGap((await register()).number, number);
  });

  test("the gap grows with the time that was lost, so one backup can be restored twice", async () => {
    const { restore } = await shopWithBackup();
    const numbers = [];
    for (const hours of [1, 2]) {
      await restore({ asDump: true });
      await db.exec(
        `UPDATE counterfoil.devices SET last_contact_at = last_contact_at - interval '${hours} hours'`,
      );
      numbers.push((await register()).number);
    }
    assertGap(numbers[0], 62);
    assertGap(numbers[1], 122);
  });

  test("after 30 days new counters and accounts start at 1, and old counters still leave their gap", async () => {
    const { known, restore } = await shopWithBackup();
    await restore({ asDump: true });
    await db.office();
    await db.exec("UPDATE counterfoil.office SET restored_at = restored_at - interval '31 days'");
    assert.deepEqual([await from(known, { period: "2027" }), (await register("new shop")).number], [1, 1]);
    assertGap(await from(known), 11, 1000);
  });

  test("a restored server gets what it lacks again", async () => {
    const device = await register();
    device.issue();
    await device.sync();
    const restore = await backUp(db);
    device.issue();
    await device.sync();
    await restore();
    assert.deepEqual([(await device.sync()).received, (await device.sync()).received], [1, 2]);
    assert.equal((await office.documents("shop")).items.length, 2);
  });

  test("a device whose number was given away is told so, and that proves the restore, once", async () => {
    const { forgotten, restore } = await shopWithBackup();
    await restore();
    const early = await register();
    assert.equal(early.number, 2);
    assert.equal((await forgotten.sync()).verdict, "taken");
    const { number } = await register();
    assertGap(number, 3);
    await early.sync();
    await forgotten.sync();
    assert.equal((await register()).number, number + 1);
  });

  test("a device that is turns ahead keeps its number, although its copy came back first", async () => {
    const original = await register();
    const [copy, restore] = [original.clone(), await backUp(db)];
    for (let turn = 0; turn < 2; turn++) await original.sync();
    await restore();
    const verdicts = [];
    for (const device of [copy, original, copy, original]) verdicts.push((await device.sync()).verdict);
    assert.deepEqual(verdicts, ["accepted", "accepted", "stale", "accepted"]);
  });

  test("what a copy drew is told to an original that is turns ahead, or forgotten", async () => {
    const { known, forgotten, restore } = await shopWithBackup();
    for (let turn = 0; turn < 5; turn++) await known.sync();
    await restore({ asDump: true });
    const drawn = [1, 2].map((of) => ({
      series: "receipt",
      key: { device: of },
      period: null,
      from: 1,
      to: 9,
      of,
    }));
    await (await register()).sync({ drawn });
    for (const device of [known, forgotten])
      assert.equal((await device.sync()).skip[0].key.device, device.number);
  });

  test("note_restore leaves the gap that nothing else would", async () => {
    const { known, restore } = await shopWithBackup();
    await restore();
    await assert.rejects(db.sql("SELECT counterfoil.note_restore(0)"), { code: "22023" });
    await db.sql("SELECT counterfoil.note_restore(5)");
    assert.deepEqual([(await register()).number, await from(known)], [7, 5011]);
    await db.sql("SELECT counterfoil.note_restore()");
    assertGap((await register()).number, 8);
  });

  test("note_move, and VACUUM FULL, leave no gap", async () => {
    const known = await register();
    await (await backUp(db))({ asDump: true });
    await db.sql("SELECT counterfoil.note_move()");
    await db.exec("VACUUM (FULL, FREEZE) counterfoil.witness, counterfoil.office");
    await db.office();
    assert.deepEqual([(await register()).number, await from(known)], [2, 1]);
  });
});
