// Ranges from head office's endpoint.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { before, test } from "node:test";
import { SimulatedDevice, token } from "./support/device.js";
import { newAccount, onEachDatabase } from "./support/offices.js";

await onEachDatabase((db) => {
  let office;
  before(async () => {
    office = await db.office();
  });
  const register = (account = newAccount()) => SimulatedDevice.register(office, account);
  const from = async (device, fields) => {
    const { status, range } = await device.range(fields);
    return range?.from ?? `status ${status}`;
  };

  test("an account's devices share its counters, and no other account does", async () => {
    const first = await register();
    const [second, stranger] = [await register(first.account), await register()];
    const { answers, ...answer } = await first.range();
    assert.match(answers, /^[0-9a-f]{32}$/);
    assert.deepEqual(answer, { status: 200, counterfoil: 1, range: { from: 1, to: 10 } });
    assert.deepEqual(
      [await from(second), await from(stranger), await from(first, { period: "2026" })],
      [11, 1, 1],
    );
  });

  test("requests that overlap get ranges that do not", async () => {
    const device = await register();
    const starts = await Promise.all(
      Array.from({ length: 20 }, (_, index) => from(device, { requestId: `r${index % 10}` })),
    );
    assert.deepEqual(starts.slice(0, 10), starts.slice(10));
    assert.deepEqual(
      starts.slice(10).sort((a, b) => a - b),
      [1, 11, 21, 31, 41, 51, 61, 71, 81, 91],
    );
  });

  test("a known requestId gets its first answer, but only from its own device and counter", async () => {
    const device = await register();
    await device.range({ requestId: "a" });
    assert.deepEqual((await device.range({ requestId: "a", size: 99 })).range, { from: 1, to: 10 });
    assert.equal(await from(device, { requestId: "a", series: "other" }), "status 409");
    assert.equal(await from(await register(device.account), { requestId: "a" }), 11);
  });

  test("a device that is unknown or retired, or has another claim, gets 409", async () => {
    const device = await register();
    for (const state of [{ device: null }, { device: 2 }, { claim: token() }]) {
      const other = device.clone();
      Object.assign(other.state, state);
      assert.equal(await from(other), "status 409");
    }
    assert.equal(await from(device), 1);
    await office.retire(device.account, 1);
    assert.equal(await from(device), "status 409");
  });

  test("a malformed request gets 400, and takes no numbers", async () => {
    const device = await register();
    const faults = [
      { size: 0 },
      { size: 1e6 + 1 },
      { size: "1" },
      { key: null },
      { key: { a: [] } },
      { series: 1 },
      { requestId: null },
      { signature: "" },
    ];
    for (const fields of faults)
      assert.equal(await from(device, fields), "status 400", JSON.stringify(fields));
    assert.equal(await from(device), 1);
  });

  test("keys that read alike share a counter", async () => {
    const device = await register();
    const starts = [];
    for (const shop of [7, "07", " 7 ", "Ä-b", "a\u0308 \u2013 B"])
      starts.push(await from(device, { key: { shop } }));
    assert.deepEqual(starts, [1, 11, 21, 1, 11]);
  });

  test("an odd key, series or period is granted too", async () => {
    const device = await register();
    const long = () => String.fromCharCode(...randomBytes(512).map((byte) => byte | 1));
    const odd = [
      { key: Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`field${index}`, long()])) },
      { key: { a: "\0" } },
      { key: { a: "\u200b" } },
      { key: JSON.parse('{"__proto__": "x"}') },
      { series: "\0".repeat(256) },
      { period: "+012026-03" },
    ];
    for (const [index, fields] of odd.entries()) {
      const ask = () => from(device, { ...fields, signature: `\0${index}` });
      assert.deepEqual([await ask(), await ask()], [1, 11], JSON.stringify(fields).slice(0, 50));
    }
  });

  test("of the keys that share a signature, the first in each account is granted", async () => {
    const [device, stranger] = [await register(), await register()];
    const [first, second] = [
      { a: "x-y", b: "z" },
      { a: "x", b: "y-z" },
    ].map((key) => ({ key, signature: "x-y-z" }));
    assert.deepEqual(
      [
        await from(device, first),
        await from(device, second),
        await from(device, first),
        await from(stranger, second),
      ],
      [1, "status 409", 11, 1],
    );
  });

  test("what ranges.sql granted with no account is not granted again", async () => {
    const device = await register();
    await db.sql(`SELECT counterfoil.advance('older', '{"shop": "01"}', '2026', 4180)`);
    await db.sql(`SELECT counterfoil.claim_signature('older', '{"shop": "01"}', 's')`);
    const older = { series: "older", key: { shop: 1 }, period: "2026", signature: "s" };
    assert.equal(await from(device, older), 4181);
    assert.equal(await from(device, { ...older, key: { shop: 2 } }), "status 409");
    await db.sql(`SELECT counterfoil.advance('older', '{"shop": 1}', '2026', 5000)`);
    assert.equal(await from(device, older), 5001);
  });

  test("a grant event raises the counter, and never lowers it", async () => {
    const device = await register();
    for (const last of [500, 20])
      device.record("grant", { counter: { series: "invoice", key: {}, period: null, last } });
    await device.sync();
    assert.equal(await from(device), 501);
  });

  test("advance_account continues one account's counter, up to the last number that JavaScript holds", async () => {
    const account = newAccount();
    const advance = async (last, period = "2026", key = '{"shop": "A"}') =>
      Number(
        (
          await db.sql("SELECT counterfoil.advance_account($1, 'invoice', $2::text::jsonb, $3, $4) AS last", [
            account,
            key,
            period,
            last,
          ])
        )[0].last,
      );
    assert.deepEqual([await advance(4180), await advance(7)], [4180, 4180]);
    for (const bad of [[-1], [null], [1, "26"], [1, "2026", "[]"], [1, "2026", '{"a": null}']]) {
      await assert.rejects(advance(...bad), { code: "22023" });
    }
    const [device, counter] = [await register(account), { key: { shop: "a" }, period: "2026" }];
    assert.deepEqual([await from(device, counter), await from(await register(), counter)], [4181, 1]);
    await advance(2 ** 53 - 3);
    assert.deepEqual((await device.range(counter)).range, { from: 2 ** 53 - 2, to: 2 ** 53 - 1 });
    assert.equal(await from(device, counter), "status 409");
  });

  test("reserve_devices keeps numbers for the stores that printed them", async () => {
    const account = newAccount();
    const reserve = async (last) =>
      Number((await db.sql("SELECT counterfoil.reserve_devices($1, $2) AS last", [account, last]))[0].last);
    assert.deepEqual([await reserve(40), await reserve(5)], [40, 40]);
    await assert.rejects(reserve(-1), { code: "22023" });
    assert.equal((await register(account)).number, 41);
    assert.equal((await SimulatedDevice.register(office, account, { wanted: 12 })).number, 12);
  });
});
