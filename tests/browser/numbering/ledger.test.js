// Extras, seals and corrections as apps call them. tests/native/ledger has their rules.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, runJoined } from "../../support/sessions.js";

browserTest("a seal binds every tab from its commit on", async ({ newTabs, store }) => {
  const [closer, seller] = await newTabs(2);
  for (const tab of [closer, seller]) await join(tab, store);
  const selling = seller.run(async () => {
    for (let count = 0; ; count++) {
      const code = await codeOf(db.series("sales").issue({}, { date: "2026-03-01" }));
      if (code !== "resolved") return { count, code };
    }
  });
  const count = await closer.run(async () => {
    const sales = db.series("sales");
    await until(() => sales.find("3"));
    await db.transaction((tx) => sales.seal({ through: "2026-03-01", tx }));
    return (await sales.summary())[0].count;
  });
  assert.deepEqual(await selling, { count, code: "SEALED" });
});

browserTest("erased data is in no record of the store", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (store) => {
      const { records } = await import("/support/faults.js");
      const copies = async () => {
        const asText = (_, value) => (ArrayBuffer.isView(value) ? new TextDecoder().decode(value) : value);
        return JSON.stringify([...(await records(store))], asText).split("secret").length - 1;
      };
      const chain = db.chain("journal", { link: ({ seq }) => seq });
      const [orders, receipts] = [db.series("orders"), db.series("receipts", { chain })];
      const order = await orders.issue({}, { data: "secret", enqueue: jobs });
      await orders.amend(order, { data: "secret too", reason: "Typo", enqueue: jobs });
      const receipt = await receipts.issue({}, { data: "secret", enqueue: jobs });
      const chained = await codeOf(receipts.amend(receipt, { data: "", reason: "Typo" }));
      await receipts.void(receipt, { reason: "Returned", enqueue: jobs });
      await receipts.seal({ through: receipt.date });
      const early = await codeOf(orders.erase(order, { reason: "Asked" }));
      await (await jobs.claim()).fail(new Error("No room for the secret"), { delayMs: 0 });
      await jobs.drain((job) => job.payload.data);
      const before = await copies();
      await orders.erase(order, { reason: "Asked" });
      const erased = await receipts.erase(receipt, { reason: "Asked" });
      const { ok, unchecked } = await chain.verify();
      return { chained, early, copies: [before, await copies()], link: erased.link.value, ok, unchecked };
    },
    context.store,
  );
  assert.deepEqual(seen, {
    chained: "CONFLICT",
    early: "CONFLICT",
    // Two documents, the copy that amend gave the first job, four results and one error.
    copies: [8, 0],
    link: 1,
    ok: true,
    unchecked: 2,
  });
});

browserTest("a ledger with every new field lists, uploads and imports again", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (store) => {
      const options = {
        by: [],
        extras: ["code"],
        format: "ORD-{n:4}-{code:3}",
        dayStartsAt: "04:00",
        maxDaysAhead: 7,
        timeZone: "UTC",
      };
      const orders = db.series("orders", options);
      const drafts = [];
      const extras = (draft) => {
        drafts.push(Object.keys(draft).join());
        return { code: "K7Q" };
      };
      const peeked = await orders.peek({}, { extras });
      const first = await orders.issue({}, { extras, ref: "a" });
      await orders.issue({}, { extras, ref: "a" });
      const voided = await orders.void(first, { reason: "Clock", misdated: true, enqueue: jobs });
      const second = await orders.issue({}, { extras: { code: "M2X" }, ref: "a" });
      await orders.amend(second, { data: 1, reason: "Typo" });
      const { items } = await orders.list();
      const copy = db.series("copy", options);
      await copy.import(JSON.parse(JSON.stringify(items)));
      const small = await (await import("counterfoil/queue")).open(store);
      const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
      const stored = (await db.status()).series[0].options;
      return {
        texts: [peeked.text, (await orders.find(items[1])).text, (await copy.find({ ref: "a" })).text],
        drafts,
        isUploaded: same((await small.queue("jobs").get(1)).payload, voided),
        marks: [voided.voided.misdated, (await copy.find("ord-1-k7q")).voided.misdated],
        changedOptions: Object.keys({ ...options, ...stored }).filter(
          (name) => !same(stored[name], options[name]),
        ),
      };
    },
    context.store,
  );
  assert.deepEqual(seen, {
    texts: ["ORD-0001-K7Q", "ORD-0002-M2X", "ORD-0002-M2X"],
    drafts: Array(2).fill("series,key,period,number,date,issuedAt,ref"),
    isUploaded: true,
    marks: [true, true],
    changedOptions: [],
  });
});

browserTest("iterate gives what list gives, in either direction", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const sales = db.series("sales");
    await sales.import(
      Array.from({ length: 600 }, (_, index) => ({
        text: index + 1,
        date: index < 40 ? "2026-03-01" : "2026-03-02",
      })),
    );
    const answers = [];
    for (const filter of [{}, { from: "2026-03-02", reverse: true }]) {
      const numbers = [];
      for await (const { number } of sales.iterate(filter)) numbers.push(number);
      const { items } = await sales.list({ ...filter, limit: 1000 });
      answers.push([numbers.length, numbers.join() === items.map(({ number }) => number).join()]);
    }
    return answers;
  });
  assert.deepEqual(seen, [
    [600, true],
    [560, true],
  ]);
});

browserTest("bad input to a ledger's calls is refused, and changes nothing", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (store) => {
      const { fingerprint } = await import("/support/faults.js");
      const sales = db.series("sales", { by: ["till"], extras: ["kind"], format: "{kind}-{till}-{n}" });
      const [key, reason, through] = [{ till: 1 }, "Why", "2026-01-01"];
      const sale = await sales.issue(key, { extras: { kind: "F" }, data: 1 });
      const before = await fingerprint(store);
      const calls = [
        () => sales.issue(key),
        () => sales.issue(key, { extras: { kind: "F", other: 1 } }),
        () => sales.issue(key, { extras: { kind: {} } }),
        () => sales.issue(key, { extras: () => "F" }),
        () => sales.issue(key, { extras: { kind: "F" }, confirmDate: "yes" }),
        () => sales.seal(),
        () => sales.seal({ through: "soon" }),
        () => sales.seal({ through, key: { till: undefined } }),
        () => sales.unseal({ from: through, reason: " " }),
        () => sales.sealedThrough(key, { tx: "any" }),
        () => sales.amend(sale, { reason }),
        () => sales.amend(sale, { reason, data: () => {} }),
        () => sales.erase(sale),
        () => sales.void(sale, { reason, misdated: 1 }),
        () => sales.summary({ limit: 1 }),
        () => sales.iterate({ after: "" }).next(),
        async () => db.series("other", { maxDaysAhead: -1 }),
        async () => db.series("other", { dayStartsAt: 4 }),
      ];
      const faults = [];
      for (const call of calls) {
        if ((await codeOf(call())) !== "INVALID_ARGUMENT") faults.push(String(call));
      }
      const extras = () => {
        sales.counters();
        throw "mine";
      };
      const thrown = [await codeOf(sales.issue(key, { extras })), await codeOf(sales.peek(key, { extras }))];
      return { faults, thrown, isUntouched: before === (await fingerprint(store)) };
    },
    context.store,
  );
  assert.deepEqual(seen, { faults: [], thrown: ["mine", "mine"], isUntouched: true });
});
