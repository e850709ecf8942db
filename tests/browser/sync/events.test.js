import assert from "node:assert/strict";
import { eventually } from "../../support/site.js";
import { officeTest } from "./support.js";

/** Runs in a tab. Makes one event of each kind through `handle`. */
async function makeEveryKind(handle) {
  const journal = handle.chain("journal", { by: ["device"] });
  const bills = handle.series("bills", { by: ["device"], format: "B{device}-{n}" });
  const sales = handle.series("sales", { by: ["device"], format: "S{device}-{n}", chain: journal });
  await journal.seed({}, { seq: 40, value: "0".repeat(64), reason: "The old till" });
  await bills.issue({}, { data: "draft", ref: "order-1" });
  await bills.issue({}, { data: "draft", ref: "order-1" });
  await bills.amend("B1-1", { data: "second", reason: "Typo" });
  await sales.issue({}, { data: { total: 5 }, personal: "Ann" });
  await bills.amend("B1-1", { data: "third", reason: "Another typo" });
  await journal.append({}, { drawer: "opened" });
  await sales.void("S1-1", { reason: "Wrong table" });
  await bills.issue({}, { data: "secret" });
  await bills.erase("B1-2", { reason: "Asked" });
  return [...(await bills.list()).items, ...(await sales.list()).items];
}

for (const entry of ["connect", "open"]) {
  officeTest(
    `every kind of event made through ${entry} arrives in order with its own data`,
    async (context) => {
      const { office, newTill } = context;
      const tab = await newTill({ version: 3 });
      office.goOffline();
      const made = await tab.run(
        async (make, entry) =>
          new Function(`return ${make}`)()(entry === "open" ? await counterfoil.open(store) : db),
        String(makeEveryKind),
        entry,
      );
      assert.deepEqual(await tab.run(() => send()), [9, "offline"]);
      office.goOnline();
      assert.deepEqual(await tab.run(() => send()), [0, null]);

      assert.deepEqual(
        office.events.map(({ kind, doc, link }) => [kind, doc?.text ?? link.seq, (doc ?? link).data]),
        [
          ["seed", 40, undefined],
          ["issue", "B1-1", "draft"],
          ["amend", "B1-1", "second"],
          ["issue", "S1-1", { total: 5 }],
          ["amend", "B1-1", "third"],
          ["append", 42, { drawer: "opened" }],
          ["void", "S1-1", { total: 5 }],
          ["issue", "B1-2", undefined],
          ["erase", "B1-2", undefined],
        ],
      );
      for (const { account, device, version } of office.events)
        assert.deepEqual([account, device, version], [office.account, 1, 3]);
      assert.equal(office.events[3].doc.voided, null);
      const stored = (await office.documents()).sort((a, b) => a.text.localeCompare(b.text));
      assert.deepEqual(
        stored.map(({ device, version, receivedAt, ...doc }) => ({ data: undefined, ...doc })),
        made,
      );
      const [{ missing, doubles, brokenLink }] = await office.devices();
      assert.deepEqual({ missing, doubles, brokenLink }, { missing: [], doubles: 0, brokenLink: null });
    },
  );
}

officeTest("a connected tab sends what a plain open sells in another", async (context) => {
  const { office, newTill, newPage } = context;
  await newTill();
  const refusals = await (await newPage()).run(async () => {
    const db = await counterfoil.open(store);
    const receipts = db.series("receipts", { by: ["device"], format: "R{device}-{n}" });
    return faults.outcomes([
      receipts.issue({}, { data: new Map() }),
      db.series("shared").issue(),
      receipts.issue().then(({ text }) => text),
    ]);
  });
  assert.deepEqual(refusals, ["INVALID_ARGUMENT", "INVALID_ARGUMENT", "R1-1"]);
  await eventually(() => office.texts(), ["R1-1"]);
});

officeTest("each document arrives with the version that wrote it", async ({ office, newTill }) => {
  const old = await newTill();
  office.goOffline();
  await old.run(() => sell());
  const updated = await newTill({ version: 2 });
  await updated.run(() => sell());
  await old.run(() => sell().then(() => db.close()));
  office.goOnline();
  await updated.run(() => receipts.void("R1-1", { reason: "Refund" }).then(send));
  assert.deepEqual(
    office.events.map(({ version }) => version),
    [1, 2, 1, 2],
  );
  assert.equal((await office.devices())[0].version, 2);
});

officeTest("an import, a closing and an explained gap leave nothing missing", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  const state = await tab.run(async () => {
    await receipts.import([{ text: "R1-2", date: new Date(), data: 2 }]);
    await receipts.advance({}, 9, { reason: "The paper book" });
    await sell({ data: 5 });
    const closings = db.series("closings", { by: ["device"], format: "Z{device}-{n}" });
    await closings.issueClosing({}, { of: [receipts], amounts: ({ data }) => ({ total: data }) });
    return send();
  });
  assert.deepEqual(state, [0, null]);
  assert.deepEqual(office.heard(), ["issue R1-2", "issue R1-10", "issue Z1-1"]);
  assert.deepEqual(office.events[2].doc.data.totals, { total: 7 });
  assert.deepEqual((await office.devices())[0].missing, []);
});

officeTest("a long backlog goes up in full requests, and its tail is known first", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  office.goOffline();
  await tab.run(() => Promise.all(Array.from({ length: 1_400 }, () => sell())).then(send));
  office.network = (forward) => {
    office.goOffline();
    return forward();
  };
  const [unsent] = await tab.run(() => send());
  assert.ok(unsent > 0 && unsent < 1_400, `${unsent} are unsent`);
  assert.deepEqual((await office.devices())[0].missing, [
    { series: "receipts", key: { device: 1 }, period: null, from: 1_401 - unsent, to: 1_400 },
  ]);

  office.goOnline();
  office.requests.length = 0;
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  assert.equal(Math.max(...office.requests.map(({ events }) => events.length)), 500);
  assert.deepEqual(
    office.heard(),
    Array.from({ length: 1_400 }, (_, index) => `issue R1-${index + 1}`),
  );
  assert.deepEqual((await office.devices())[0].missing, []);
});

officeTest("an event that onEvent throws on holds back the rest until a good deploy", async (context) => {
  const { office, newTill, t } = context;
  t.mock.method(console, "error", () => {});
  const tab = await newTill();
  await office.deploy({
    onEvent(event) {
      if (event.doc.number === 2) throw new Error("A bad deploy");
      office.events.push(event);
    },
  });
  assert.deepEqual(await tab.run(() => Promise.all([sell(), sell(), sell()]).then(send)), [2, "server"]);
  assert.deepEqual(await office.texts(), ["R1-1"]);
  await office.deploy();
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  assert.deepEqual(await office.texts(), ["R1-1", "R1-2", "R1-3"]);
});

officeTest("an erasure reaches the server, and what was erased unsent never leaves", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  await tab.run(() => sell({ data: 1, personal: "Ann" }).then(send));
  assert.equal((await office.documents())[0].personal, "Ann");
  office.goOffline();
  await tab.run(async () => {
    await sell({ data: 2, personal: "Secret 1" });
    await receipts.amend("R1-2", { personal: "Secret 2", reason: "Moved" });
    await sell({ data: "Secret 3" });
    await receipts.amend("R1-3", { data: "Secret 4", reason: "Typo" });
    for (const text of ["R1-1", "R1-2", "R1-3"]) await receipts.erase(text, { reason: "Asked" });
    await send();
  });
  office.requests.length = 0;
  office.goOnline();
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  assert.doesNotMatch(JSON.stringify(office.requests), /Secret/);
  assert.doesNotMatch(await tab.run(async () => JSON.stringify(await faults.records(store))), /Secret/);
  assert.deepEqual(
    (await office.documents()).map(({ data, personal, erased }) => [data, personal, erased.reason]),
    [
      [1, undefined, "Asked"],
      [2, undefined, "Asked"],
      [undefined, undefined, "Asked"],
    ],
  );
});

officeTest("prune keeps a document until the server has its every event", async ({ office, newTill }) => {
  const tab = await newTill();
  await tab.run(async () => {
    globalThis.prune = async () => (await receipts.prune({ before: "2021-01-01" })).pruned;
    for (let count = 0; count < 2; count++) await sell({ date: "2020-06-01" });
    await send();
  });
  office.goOffline();
  const prunedOffline = await tab.run(async () => {
    await receipts.void("R1-2", { reason: "Refund" });
    await sell({ date: "2020-06-01" });
    return prune();
  });
  assert.equal(prunedOffline, 1);
  office.goOnline();
  assert.deepEqual(await tab.run(async () => [await send(), await prune(), await sell(), await send()]), [
    [0, null],
    2,
    "R1-4",
    [0, null],
  ]);
  assert.deepEqual(office.heard(), ["issue R1-1", "issue R1-2", "void R1-2", "issue R1-3", "issue R1-4"]);
});
