// The rows of docs/reference/protocol.md on turns and delivery.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { before, test } from "node:test";
import { SimulatedDevice, token } from "./support/device.js";
import { newAccount, onEachDatabase } from "./support/offices.js";

await onEachDatabase((db) => {
  let office;
  before(async () => {
    office = await db.office({ minVersion: 2 });
  });
  const register = (account = newAccount(), state = {}) => SimulatedDevice.register(office, account, state);
  const texts = async ({ account }, filter) =>
    (await office.documents(account, filter)).items.map((doc) => doc.text);
  const missing = async ({ account, number }) =>
    (await office.devices(account))
      .find(({ device }) => device === number)
      .missing.map(({ from, to }) => [from, to]);
  const receipts = (device, from, to, of = null) => ({
    series: "receipt",
    key: { device },
    period: null,
    from,
    to,
    of,
  });

  test("an answer proves itself, and names the account by its hash", async () => {
    const device = new SimulatedDevice(office, newAccount());
    const request = device.request({ unknown: "passed over" });
    const { time, ...answer } = await device.send(request);
    assert.ok(Math.abs(time - Date.now()) < 60_000);
    assert.deepEqual(answer, {
      status: 200,
      counterfoil: 1,
      answers: request.id,
      verdict: "accepted",
      account: createHash("sha256").update(device.account).digest("hex"),
      device: 1,
      received: 0,
      delivered: 0,
      retired: false,
      outdated: true,
      skip: [],
    });
  });

  test("devices are 1, 2, 3 in each account, also when they ask at once", async () => {
    for (const account of [newAccount(), newAccount()]) {
      const devices = await Promise.all([1, 2, 3].map(() => register(account)));
      assert.deepEqual(devices.map(({ number }) => number).sort(), [1, 2, 3]);
    }
  });

  test("a store gets the number that it wants if that is free, and the next goes above it", async () => {
    const account = newAccount();
    const numbers = [];
    for (const wanted of [7, 7, 3, null, 2 ** 53 - 1, -1, 1.5])
      numbers.push((await register(account, { wanted })).number);
    assert.deepEqual(numbers, [7, 8, 3, 9, 10, 11, 12]);
  });

  test("a known claim gets its number again, by the rules of turns", async () => {
    const device = new SimulatedDevice(office, newAccount());
    const request = device.request();
    const answers = await Promise.all([device.send(request), device.send(request)]);
    assert.deepEqual(
      answers.map((answer) => answer.device),
      [1, 1],
    );
    device.take(answers[0]);
    await device.sync();
    assert.equal((await device.send(request)).verdict, "stale");
    assert.equal((await office.devices(device.account)).length, 1);
  });

  test("each turn gets its verdict", async () => {
    const cases = [
      ["accepted", (latest) => latest],
      ["accepted", ({ number, token: previous }) => ({ number: number + 1, token: token(), previous })],
      ["accepted", ({ number }) => ({ number: number + 2, token: token(), previous: token() })],
      ["stale", (latest) => ({ ...latest, token: token() })],
      ["stale", ({ number }) => ({ number: number + 1, token: token(), previous: token() })],
      ["stale", ({ number }) => ({ number: number + 1, token: token(), previous: null })],
      ["stale", (latest) => ({ ...latest, number: latest.number - 1 })],
    ];
    for (const [verdict, turnAfter] of cases) {
      const device = await register();
      await device.send();
      assert.equal(
        (await device.sync({ turn: turnAfter(device.state.turn) })).verdict,
        verdict,
        String(turnAfter),
      );
    }
  });

  test("a request that is stale or taken changes nothing, and learns nothing", async () => {
    const device = await register();
    const copy = device.clone();
    copy.state.turn.token = token();
    await device.sync();
    const earlier = await office.devices(device.account);
    copy.issue();
    for (const [verdict, fields] of [
      ["stale", {}],
      ["taken", { claim: token() }],
    ]) {
      const answer = await copy.sync({ ...fields, version: 9, retired: true });
      assert.deepEqual(Object.keys(answer).sort(), ["answers", "counterfoil", "status", "time", "verdict"]);
      assert.equal(answer.verdict, verdict);
    }
    assert.deepEqual(await office.devices(device.account), earlier);
    assert.deepEqual(await texts(device), []);
  });

  test("a store of another account gets 403", async () => {
    const device = await register();
    device.account = newAccount();
    assert.equal((await device.sync()).status, 403);
    assert.equal((await device.range()).status, 403);
    assert.deepEqual(await office.devices(device.account), []);
  });

  test("an outdated version is told so, and its sales are stored with the version that wrote them", async () => {
    const device = await register();
    device.issue();
    assert.equal((await device.sync()).outdated, true);
    device.issue();
    device.state.version = 2;
    device.issue();
    assert.equal((await device.sync()).outdated, false);
    assert.deepEqual(
      (await office.documents(device.account)).items.map((doc) => doc.version),
      [1, 1, 2],
    );
  });

  test("events that come again, in whatever batches, are stored once", async () => {
    const device = await register();
    for (let count = 0; count < 5; count++) device.issue();
    assert.equal((await device.send(device.request({}, 3))).received, 3);
    assert.equal((await device.send(device.request({}, 2))).received, 2);
    assert.equal((await device.sync()).received, 5);
    assert.equal((await device.sync()).received, 5);
    assert.deepEqual(await texts(device), ["T1-1", "T1-2", "T1-3", "T1-4", "T1-5"]);
  });

  test("an event at the start of a full batch is found", async () => {
    const device = await register();
    for (let count = 0; count < 500; count++) device.append(count);
    await device.sync();
    device.received = 1;
    assert.equal((await device.sync({}, 0)).received, 1);
    assert.equal((await device.sync()).received, 500);
    const counted = await db.sql("SELECT count(*)::int FROM counterfoil.links WHERE account = $1", [
      device.account,
    ]);
    assert.deepEqual(counted, [{ count: 500 }]);
  });

  test("events after one that is not held are refused, and the device is sent back", async () => {
    const device = await register();
    for (let count = 0; count < 5; count++) device.issue();
    await device.sync({ drawn: [] }, 2);
    device.received = 4;
    assert.equal((await device.sync()).received, 2);
    assert.deepEqual([await texts(device), await missing(device)], [["T1-1", "T1-2"], []]);
    const otherBranch = { after: { seq: 2, stamp: device.events[1].stamp + 1 } };
    assert.equal((await device.sync(otherBranch)).received, 0);
    assert.equal((await device.sync()).received, 5);
  });

  test("what a device delivered of one log does not count in its next", async () => {
    const device = await register();
    device.issue();
    await device.sync();
    assert.equal((await device.sync({ log: token(), after: { seq: 5, stamp: 1 } })).received, 0);
  });

  test("copies store their common start once, and both branches", async () => {
    const original = await register();
    original.issue();
    const copy = original.clone();
    original.issue({ data: "original" });
    copy.issue({ data: "copy" });
    copy.issue();
    copy.leave();
    await original.sync();
    assert.equal((await copy.sync()).received, 3);
    assert.deepEqual(await texts(original), ["T1-1", "T1-2", "T1-3"]);
    const { items } = await office.documents(original.account, { doubles: true });
    assert.deepEqual(
      items.map(({ text, data, device }) => [text, data, device]),
      [["T1-2", "copy", 2]],
    );
    const devices = await office.devices(original.account);
    assert.deepEqual(
      devices.map(({ copyOf, doubles }) => [copyOf, doubles]),
      [
        [null, 0],
        [1, 1],
      ],
    );
  });

  test("a drawn number is missing until its document arrives, from whichever device", async () => {
    const device = await register();
    for (let count = 0; count < 6; count++) device.issue();
    const copy = device.clone();
    Object.assign(device.events[1], { kind: "lost", doc: undefined });
    await device.sync({ drawn: [receipts(1, 1, 6)] }, 4);
    assert.deepEqual(await missing(device), [
      [2, 2],
      [5, 6],
    ]);
    assert.deepEqual((await office.devices(device.account))[0].missing[0], {
      series: "receipt",
      key: { device: 1 },
      period: null,
      from: 2,
      to: 2,
    });
    copy.leave();
    await copy.sync();
    assert.deepEqual(await missing(device), [[2, 2]]);
  });

  test("keys that print the same are one counter, in any order of fields", async () => {
    const device = await register();
    device.issue({ key: { a: "é", b: 7 } });
    await device.sync({ drawn: [{ ...receipts(1, 1, 2), key: { b: " 7", a: "e\u0301" } }] });
    assert.deepEqual(await missing(device), [[2, 2]]);
  });

  test("a report of every number is taken as one stretch", async () => {
    const device = await register();
    device.issue({ number: 5 });
    await device.sync({ drawn: Array(2000).fill(receipts(1, 1, 2 ** 53 - 1)) });
    assert.deepEqual(await missing(device), [
      [1, 4],
      [6, 2 ** 53 - 1],
    ]);
  });

  test("a device is told what its copy drew until its turn has risen by two", async () => {
    const original = await register();
    const copy = original.clone();
    copy.leave();
    const unanswered = original.request();
    await original.send(unanswered);
    await copy.sync({ drawn: [receipts(1, 1, 4, 1), receipts(1, 6, 9, 1)] });
    const skip = [{ series: "receipt", key: { device: 1 }, period: null, last: 9 }];
    assert.deepEqual((await original.sync()).skip, skip);
    assert.deepEqual((await original.send()).skip, skip);
    assert.deepEqual((await original.sync()).skip, skip);
    assert.deepEqual((await original.sync()).skip, []);
    assert.deepEqual(
      [await missing(original), await missing(copy)],
      [
        [],
        [
          [1, 4],
          [6, 9],
        ],
      ],
    );
  });

  test("over 100 counters to skip are all told, 100 at a time", async () => {
    const original = await register();
    const drawn = Array.from({ length: 250 }, (_, index) => ({
      ...receipts(1, 1, 1, 1),
      series: `s${index}`,
    }));
    await (await register(original.account)).sync({ drawn });
    const told = [];
    for (let turn = 0; turn < 4; turn++) told.push((await original.sync()).skip.map(({ series }) => series));
    assert.deepEqual(
      told.map(({ length }) => length),
      [100, 100, 50, 0],
    );
    assert.equal(new Set(told.flat()).size, 250);
  });

  test("no new device gets a number that a copy drew under, or was copied from", async () => {
    const copy = await register(newAccount(), { copyOf: 3 });
    assert.equal(copy.number, 4);
    await copy.sync({ drawn: [receipts(9, 1, 1, 9)] });
    assert.equal((await register(copy.account, { wanted: 9 })).number, 10);
    assert.equal((await register(copy.account, { wanted: 3 })).number, 11);
  });

  test("a retired device is told so, and what it still sends is stored and marked", async () => {
    const device = await register();
    const first = device.issue();
    device.issue({}, { chained: true });
    await device.sync();
    await office.retire(device.account, 1);
    device.void(first);
    device.issue({}, { chained: true });
    assert.equal((await device.sync()).retired, true);
    const marks = async (view, order) =>
      (
        await db.sql(`SELECT from_retired FROM counterfoil.${view} WHERE account = $1 ORDER BY ${order}`, [
          device.account,
        ])
      ).map((row) => row.from_retired);
    assert.deepEqual(
      [await marks("documents", "number"), await marks("links", "seq")],
      [
        [true, false, true],
        [false, true],
      ],
    );
    assert.equal((await device.sync({ retired: false })).retired, true);
  });

  test("an older copy of a retired device is told that it is retired, not that it is stale", async () => {
    const device = await register();
    const earlier = structuredClone(device.state.turn);
    await device.sync();
    await device.sync();
    await office.retire(device.account, device.number);
    const { verdict, retired } = await device.sync({ turn: earlier });
    assert.deepEqual([verdict, retired], ["accepted", true]);
  });

  test("a device that knows it is retired reminds the server", async () => {
    const device = await register();
    assert.equal((await device.sync({ retired: true })).retired, true);
    assert.equal((await office.devices(device.account))[0].retired, true);
  });
});
