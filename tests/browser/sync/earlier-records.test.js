// What a store held before it was first connected.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { officeTest } from "./support.js";

officeTest("a store that numbered its own till keeps that number, and sends all it held", async (context) => {
  const { office, newPage } = context;
  const found = await (await newPage()).run(async () => {
    const define = (db) => {
      const journal = db.chain("journal", { by: ["till"] });
      return [db.series("sales", { by: ["till"], format: "S{till}-{n}", chain: journal }), journal];
    };
    const plain = await counterfoil.open(store);
    const [before, journal] = define(plain);
    for (const data of ["tea", "cake"]) await before.issue({ till: 7 }, { data });
    await before.void("S7-1", { reason: "Spilt" });
    await journal.append({ till: 7 }, "drawer opened");

    globalThis.db = await connect(store, { url: "/office", deviceField: "till" });
    const texts = [(await define(db)[0].issue()).text, (await before.issue({ till: 7 })).text];
    return [db.device, texts, await send()];
  });
  assert.deepEqual(found, [7, ["S7-3", "S7-4"], [0, null]]);
  const heard = office.heard();
  assert.deepEqual(heard.toSorted(), [
    "append 4",
    "issue S7-1",
    "issue S7-2",
    "issue S7-3",
    "issue S7-4",
    "void S7-1",
  ]);
  assert.ok(heard.indexOf("issue S7-1") < heard.indexOf("void S7-1"));
  const [{ missing, brokenLink }] = await office.devices();
  assert.deepEqual({ missing, brokenLink }, { missing: [], brokenLink: null });
});

officeTest("two stores that printed one till number end with two, and lose nothing", async (context) => {
  const { office, newPage } = context;
  const found = await (await newPage()).run(async () => {
    const found = [];
    for (const name of ["first", "second"]) {
      const plain = await counterfoil.open(name);
      const before = plain.series("receipts", { by: ["device"], format: "R{device}-{n}" });
      await before.issue({ device: 1 }, { data: name });
      await plain.close();
      found.push([await start({}, name), await sell(), await send()]);
    }
    return found;
  });
  assert.deepEqual(found, [
    [1, "R1-2", [0, null]],
    [2, "R2-1", [0, null]],
  ]);
  assert.deepEqual(await office.texts(), ["R1-1", "R1-2", "R2-1"]);
  const doubles = (await office.documents({ doubles: true })).filter(({ data }) => data === "second");
  assert.equal(doubles.length, 1);
});

officeTest("an earlier Blob holds up nothing, is listed as missing, and is never pruned", async (context) => {
  const { office, newPage } = context;
  const found = await (await newPage()).run(async () => {
    const plain = await counterfoil.open(store);
    const before = plain.series("receipts", { by: ["device"], format: "R{device}-{n}" });
    for (const data of ["tea", { scan: new Blob(["signature"]) }, "cake"])
      await before.issue({ device: 1 }, { data, date: "2020-06-01" });
    await plain.close();
    await start();
    const state = await send();
    const { pruned } = await receipts.prune({ before: "2021-01-01" });
    return [state, pruned, await (await receipts.find("R1-2")).data.scan.text()];
  });
  assert.deepEqual(found, [[0, null], 2, "signature"]);
  assert.deepEqual(await office.texts(), ["R1-1", "R1-3"]);
  assert.deepEqual((await office.devices())[0].missing, [
    { series: "receipts", key: { device: 1 }, period: null, from: 2, to: 2 },
  ]);
});

for (const format of [1, 2]) {
  officeTest(`a store of format ${format} sends all that it held`, async ({ office, newPage }) => {
    const file = new URL(`../../fixtures/format-${format}.json`, import.meta.url);
    const found = await (await newPage()).run(
      async (records) => {
        await (await counterfoil.open(store)).close();
        const copy = records.map(({ key, bytes: hex, value }) => {
          const bytes = Uint8Array.from(hex.match(/../g), (digits) => Number.parseInt(digits, 16));
          return { key, stored: value === undefined ? bytes : [bytes, value] };
        });
        await faults.putBack(store, copy);
        globalThis.db = await connect(store, { url: "/office" });
        const held = [];
        for (const { name, options } of (await db.status()).series)
          held.push(...(await db.series(name, options).list()).items);
        // The fixture's documents are old, so this also needs the server to confirm the clock.
        const { text } = await db.series("new", { by: ["device"], format: "N{device}-{n}" }).issue();
        return { held, text, state: await send() };
      },
      JSON.parse(readFileSync(file, "utf8")),
    );
    assert.deepEqual([found.text, found.state], ["N1-1", [0, null]]);
    assert.ok(found.held.length >= 3);
    const stored = await office.documents();
    assert.equal(stored.length, found.held.length + 1);
    for (const held of found.held) {
      const { device, version, receivedAt, ...doc } = stored.find(({ text }) => text === held.text);
      assert.deepEqual({ data: undefined, ...doc }, held);
    }
    assert.deepEqual((await office.devices())[0].missing, []);
  });
}

officeTest("a chain's earlier binary values cost no sale, old or new", async ({ office, newPage }) => {
  const found = await (await newPage()).run(async () => {
    const define = (handle, link) => {
      const chain = handle.chain("signed", { by: ["device"], link });
      return handle.series("signed", { by: ["device"], format: "S{device}-{n}", chain });
    };
    const plain = await counterfoil.open(store);
    await define(plain, () => new Uint8Array([1, 2])).issue({ device: 1 }, { data: "tea" });
    await plain.close();
    await start();
    await define(db, () => "AQI=").issue({}, { data: "cake" });
    return send();
  });
  assert.deepEqual(found, [0, null]);
  const stored = (await office.documents()).map(({ data, link }) => [data, link.value]);
  assert.deepEqual(stored, [
    ["tea", undefined],
    ["cake", "AQI="],
  ]);
});

officeTest("a seed's document holds up no later sale, however it is dated", async ({ office, newTill }) => {
  const found = await (await newTill()).run(async () => {
    const journal = db.chain("journal", { by: ["device"] });
    const docs = [{ text: "A-8" }, { text: "A-9", issuedAt: "2026-01-05T10:00:00+00:00" }];
    for (const [index, doc] of docs.entries())
      await journal.seed({}, { seq: 8 + index, value: "00", reason: "Moved", doc });
    return [await sell(), await send()];
  });
  assert.deepEqual(found, ["R1-1", [0, null]]);
  assert.deepEqual(office.heard(), ["seed 8", "seed 9", "issue R1-1"]);
  assert.equal(office.events[1].link.doc.issuedAt, "2026-01-05T10:00:00+00:00");
});
