import assert from "node:assert/strict";
import { officeTest } from "./support.js";

const MIB = 1024 * 1024;

officeTest("a value that JSON would lose is refused by every call, and uses no number", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  const found = await tab.run(async () => {
    const cycle = {};
    cycle.self = cycle;
    const values = {
      blob: new Blob(["scan"]),
      map: new Map(),
      set: new Set(),
      bytes: new Uint8Array(1),
      bigint: 1n,
      nan: Number.NaN,
      infinity: Infinity,
      regexp: /a/,
      error: new Error("Declined"),
      boxed: Object(1),
      invalidDate: new Date(Number.NaN),
      undefinedItem: [undefined],
      cycle,
    };
    const notes = db.chain("notes", { by: ["device"], link: () => 1 });
    const calls = {
      data: (value) => receipts.issue({}, { data: value }),
      nested: (value) => receipts.issue({}, { data: { lines: [value] } }),
      personal: (value) => receipts.issue({}, { personal: value }),
      compose: (value) => receipts.issue({}, { compose: () => value }),
      amend: (value) => receipts.amend("R1-1", { data: value, reason: "Typo" }),
      amendPersonal: (value) => receipts.amend("R1-1", { personal: value, reason: "Typo" }),
      import: (value) => receipts.import([{ text: "R1-50", date: new Date(), data: value }]),
      append: (value) => notes.append({}, value),
      seed: (value) => notes.seed({}, { seq: 9, value, reason: "The old till" }),
      link: (value) => db.chain("signed", { by: ["device"], link: () => value }).append({}, 1),
    };
    await sell();
    const accepted = [];
    for (const [callName, call] of Object.entries(calls)) {
      const codes = await faults.outcomes(Object.values(values).map(call));
      const names = Object.keys(values).filter((_, index) => codes[index] !== "INVALID_ARGUMENT");
      accepted.push(...names.map((name) => `${name} by ${callName}`));
    }
    return [accepted, await sell(), await send()];
  });
  assert.deepEqual(found, [[], "R1-2", [0, null]]);
  assert.deepEqual(office.heard(), ["issue R1-1", "issue R1-2"]);
});

officeTest("whatever issue accepts, the server stores unchanged", async ({ office, newTill }) => {
  const tab = await newTill();
  const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
  const values = [
    "a\0b",
    { "\0": "\ud800", "\udfff": ["\\u0000", "😀"] },
    [1e308, 5e-324, 2 ** 53 + 2, 0.1],
    { toJSON: "not a function", constructor: 1 },
    nested(100),
    null,
    false,
    "",
  ];
  const state = await tab.run(async (values) => {
    for (const data of values) await receipts.issue({}, { data, personal: [data].flat() });
    await receipts.issue({}, { data: { at: new Date(0), absent: undefined } });
    await receipts.issue({}, { data: JSON.parse('{"__proto__":{"a":1}}') });
    return send();
  }, values);
  assert.deepEqual(state, [0, null]);
  const expected = [...values, { at: "1970-01-01T00:00:00.000Z" }, JSON.parse('{"__proto__":{"a":1}}')];
  for (const docs of [await office.documents(), office.events.map(({ doc }) => doc)]) {
    assert.deepEqual(
      docs.map(({ data }) => data),
      expected,
    );
    assert.deepEqual(docs[1].personal, [values[1]]);
  }
  assert.equal(await tab.run((data) => sell({ data }), nested(101)), "LIMIT_EXCEEDED");
});

officeTest("an odd name, key, ref or reason is refused or arrives", async ({ office, newTill }) => {
  const tab = await newTill();
  const { issued, state } = await tab.run(async () => {
    const issued = [];
    for (const odd of ["a\0b", "a\ud800b", "'\"\\%$1", "😀".repeat(30)]) {
      const calls = [
        () => db.series(odd, { by: ["device"] }).issue(),
        () => db.series("shops", { by: ["shop", "device"] }).issue({ shop: odd }),
        () => receipts.issue({}, { ref: odd }),
        async () => receipts.void(await sell(), { reason: odd }),
      ];
      for (const call of calls) {
        const outcome = await faults.outcome((async () => call())());
        if (outcome !== "INVALID_ARGUMENT") issued.push(outcome);
      }
    }
    return { issued, state: await send() };
  });
  assert.deepEqual(state, [0, null]);
  assert.ok(issued.length >= 8);
  const stored = await office.documents();
  const fields = ({ key, ref, voided }) => ({ key, ref, voided });
  for (const doc of issued) {
    const twin = stored.find(({ series, text }) => series === doc.series && text === doc.text);
    assert.deepEqual(fields(twin), fields(doc));
  }
  assert.deepEqual((await office.devices())[0].missing, []);
});

officeTest("the largest document arrives, and one byte more is refused", async ({ office, newTill }) => {
  const tab = await newTill();
  office.goOffline();
  const texts = await tab.run(async (limit) => {
    // Two quotes, and three or six bytes for each character.
    const [wide, escaped] = ["€".repeat((limit - 4) / 3), "\0".repeat((limit - 4) / 6)];
    return [
      await sell({ data: `${wide}abc` }),
      await sell({ personal: `${escaped}abc` }),
      await sell({ data: `${wide}ab`, personal: `${escaped}ab` }),
      await sell({ data: `${wide}ab`, personal: `${wide}ab` }),
      await sell(),
    ];
  }, MIB);
  assert.deepEqual(texts, ["LIMIT_EXCEEDED", "LIMIT_EXCEEDED", "R1-1", "R1-2", "R1-3"]);
  office.goOnline();
  assert.deepEqual(await tab.run(() => send().then(send)), [0, null]);
  const bytes = (value) => Buffer.byteLength(JSON.stringify(value) ?? "");
  assert.deepEqual(
    office.events.map(({ doc }) => [bytes(doc.data), bytes(doc.personal)]),
    [
      [MIB, MIB],
      [MIB, MIB],
      [0, 0],
    ],
  );
});
