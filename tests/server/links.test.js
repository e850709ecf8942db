// `brokenLink`.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { codeBlock } from "../support/markdown.js";
import { SimulatedDevice } from "./support/device.js";
import { newAccount, onEachDatabase } from "./support/offices.js";

await onEachDatabase((db) => {
  let office;
  before(async () => {
    office = await db.office();
  });
  const register = () => SimulatedDevice.register(office, newAccount());
  const sell = (device, fields) => device.issue(fields, { chained: true });

  /** Delivers the log, `most` events at a time, and gives the `seq` of each device's broken link. */
  async function breaks(device, most) {
    while (device.received < device.events.length) assert.equal((await device.sync({}, most)).status, 200);
    return (await office.devices(device.account)).map(({ brokenLink }) => brokenLink?.seq ?? null);
  }

  /** Puts the log's events in the order of these indexes. */
  function reorder(device, order) {
    device.events = order.map((from, index) => ({ ...device.events[from], seq: index + 1 }));
  }

  test("issues, voids, appends and what follows a seed verify", async () => {
    const device = await register();
    device.void(sell(device, { extras: { vat: "A" }, personal: "Ada" }));
    const { link } = device.append({ text: "\uffff" });
    device.lastLink = {
      ...link,
      seq: 40,
      kind: "seed",
      data: undefined,
      reason: "Moved",
      value: { b: 1, a: "\uffff" },
    };
    device.record("seed", { link: device.lastLink });
    sell(device);
    assert.deepEqual(await breaks(device, 1), [null]);
  });

  test("the manual's vectors verify", async () => {
    const device = await register();
    const lines = codeBlock("docs/reference/hashing.md", "vector").split("\n").filter(Boolean);
    const { data } = JSON.parse(lines[0]);
    for (const index of [0, 2]) {
      const { doc, data: _, reason, ...entry } = JSON.parse(lines[index]);
      const link = { ...entry, chain: "journal", value: lines[index + 1], default: true };
      const voided = reason ? { reason, at: entry.at } : null;
      device.record(entry.kind, { doc: { ...doc, data, voided }, origin: "", link });
    }
    assert.deepEqual(await breaks(device), [null]);
  });

  const tamperings = {
    "an issue's data": [1, (events) => Object.assign(events[0].doc, { data: { cents: 1 } })],
    "an issue's text": [1, (events) => Object.assign(events[0].doc, { text: "T1-9" })],
    "data that the link would have refused": [1, (events) => Object.assign(events[0].doc, { data: "\0" })],
    "a void's reason": [2, (events) => Object.assign(events[1].doc.voided, { reason: "Other" })],
    "an append's data": [3, (events) => Object.assign(events[2].link, { data: undefined })],
    "a lost value": [2, (events) => Object.assign(events[1].link, { value: undefined })],
  };
  for (const [name, [seq, tamper]] of Object.entries(tamperings)) {
    test(`${name} breaks the link`, async () => {
      const device = await register();
      device.void(sell(device));
      device.append(1);
      tamper(device.events);
      await device.sync();
      assert.deepEqual((await office.devices(device.account))[0].brokenLink, {
        chain: "journal",
        key: { device: 1 },
        seq,
      });
    });
  }

  test("a link that does not follow from the one before is broken, in whichever order they arrive", async () => {
    for (const order of [
      [0, 1, 2],
      [2, 1, 0],
      [1, 0, 2],
      [2, 0, 1],
    ]) {
      for (const most of [1, 2, 3]) {
        for (const forged of [false, true]) {
          const device = await register();
          sell(device);
          if (forged) device.lastLink.value = "another value";
          sell(device);
          sell(device);
          reorder(device, order);
          assert.deepEqual(await breaks(device, most), [forged ? 2 : null], `${order} by ${most}`);
        }
      }
    }
  });

  test("a first link that names one before it is broken", async () => {
    const device = await register();
    device.lastLink = { seq: 0, value: "invented" };
    sell(device);
    assert.deepEqual(await breaks(device), [1]);
  });

  test("a link whose data was erased is unchecked, but must still follow", async () => {
    const device = await register();
    sell(device);
    device.erase(sell(device));
    assert.deepEqual(await breaks(device), [null]);
    device.lastLink.value = "another value";
    device.erase(sell(device));
    assert.deepEqual(await breaks(device), [3]);
  });

  test("a chain with a link of its own is not checked", async () => {
    const device = await register();
    for (const value of ["\ud800", undefined, null])
      Object.assign(sell(device).link, { default: false, value });
    assert.deepEqual(await breaks(device), [null]);
    await db.sql("SELECT max(l::text) FROM counterfoil.links l");
  });

  test("a copy's branch is no break, even if its links arrive out of order", async () => {
    const original = await register();
    sell(original);
    const copy = original.clone();
    for (const device of [original, copy])
      for (const count of [1, 2]) sell(device, { data: [count, device === copy] });
    reorder(copy, [0, 2, 1]);
    copy.leave();
    await original.sync();
    assert.deepEqual(await breaks(copy, 1), [null, null]);
  });

  test("another store's chain of the same name and key is no break", async () => {
    const first = await register();
    const second = await SimulatedDevice.register(office, first.account);
    sell(first);
    await first.sync();
    second.state.device = 1;
    sell(second, { number: 8 });
    sell(second, { number: 9 });
    second.state.device = 2;
    reorder(second, [1]);
    assert.deepEqual(await breaks(second), [null, null]);
  });
});
