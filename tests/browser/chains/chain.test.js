import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { openBooks, passed } from "../../support/chains.js";
import { browserTest } from "../../support/index.js";

const oneTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
const ascending = (numbers) => numbers.sort((a, b) => a - b);

browserTest("64 callers in 3 tabs on 2 series give one chain from 1 to N", async ({ newTabs, store }) => {
  const tabs = await newTabs(3);
  for (const tab of tabs) await openBooks(tab, store);
  const call = (callers) =>
    Promise.all(
      Array.from({ length: callers }, async (_, caller) => {
        const issued = [];
        for (const series of caller % 2 ? [sales, refunds] : [refunds, sales]) {
          issued.push(await series.issue({}, { data: crypto.randomUUID(), enqueue: outbox }));
        }
        return issued;
      }),
    );
  const issued = (await Promise.all([22, 21, 21].map((count, at) => tabs[at].run(call, count)))).flat(2);
  issued.sort((a, b) => a.link.seq - b.link.seq);
  assert.deepEqual(
    issued.map(({ link, jobId }) => [link.seq, jobId]),
    oneTo(128).map((seq) => [seq, seq]),
  );
  for (const name of ["sales", "refunds"]) {
    const numbers = issued.filter(({ series }) => series === name).map(({ number }) => number);
    assert.deepEqual(numbers, oneTo(64));
  }
  for (const [index, { link, text, data }] of issued.entries()) {
    const message = JSON.stringify([link.seq, text, data, issued[index - 1]?.link.value]);
    assert.equal(link.value, createHash("sha256").update(message).digest("hex"));
  }
  const calls = await Promise.all(tabs.map((tab) => tab.run(() => linkCalls)));
  assert.deepEqual(ascending(calls), [42, 42, 44]);
  assert.deepEqual(await tabs[0].run(() => chain.verify()), passed(128));
});

browserTest("links read alike in replies, lists, jobs and `link` itself", async ({ newTabs, store }) => {
  const [tab, other] = await newTabs(2);
  await openBooks(tab, store);
  await openBooks(other, store);
  const before = await other.run(async () => {
    globalThis.heard = new Promise((resolve) =>
      db.subscribe((change) => change.type === "chain" && resolve(change)),
    );
    return "chains" in (await db.status());
  });
  const seen = await tab.run(async () => {
    const given = [];
    insideLink = (...both) => given.push(both);
    const old = await db.series("old").issue({}, { data: "private" });
    await chain.seed({}, { seq: 7, value: "seven", doc: old, reason: "moved" });
    const sale = await sales.issue({}, { data: { cents: 5 }, ref: "order", enqueue: outbox });
    const voided = await sales.void(sale, { reason: "typo", enqueue: outbox });
    const append = () => chain.append({}, { total: 5 }, { ref: "monday", enqueue: outbox });
    const [closing, again] = [await append(), await append()];
    const first = await chain.list({ limit: 3 });
    const rest = await chain.list({ after: first.next });
    const queueEntry = await (await import("/dist/queue.js")).open(store);
    return {
      ...{ given, old, sale, voided, closing, again },
      links: [...first.items, ...rest.items],
      head: await chain.head(),
      found: [await sales.find("S1"), ...(await db.series("sales", { format: "S{n}" }).list()).items],
      payloads: (await queueEntry.queue("outbox").list()).items.map(({ payload }) => payload),
      status: await db.status(),
    };
  });
  const { sale, voided, closing, links } = seen;
  const draft = ({ data, voided, link, replayed, jobId, ...rest }) => rest;
  const key = {};
  assert.deepEqual(links, [
    { key, seq: 7, at: links[0].at, kind: "seed", doc: draft(seen.old), reason: "moved", value: "seven" },
    { key, ...sale.link, seq: 8, at: sale.issuedAt, kind: "issue", doc: draft(sale) },
    {
      key,
      ...voided.voided.link,
      seq: 9,
      at: voided.voided.at,
      kind: "void",
      doc: draft(sale),
      reason: "typo",
    },
    { key, seq: 10, at: closing.at, kind: "append", doc: null, data: { total: 5 }, value: closing.value },
  ]);
  const entry = ({ value, ...rest }, data) => ({ ...rest, data });
  assert.deepEqual(seen.given, [
    [entry(links[1], sale.data), links[0]],
    [entry(links[2], sale.data), links[1]],
    [entry(links[3], closing.data), links[2]],
  ]);
  assert.deepEqual(
    [closing, seen.again],
    [false, true].map((replayed) => ({ ...seen.head, replayed })),
  );
  assert.deepEqual(seen.found, [voided, voided]);
  assert.deepEqual(seen.payloads, [{ ...voided, voided: null }, voided, links[3]]);
  assert.deepEqual(seen.status.chains, [
    { name: "books", options: { by: [], voids: true }, series: ["sales"] },
  ]);
  assert.ok(!before && !("link" in seen.old) && seen.status.series.every(({ options }) => !options.chain));
  assert.deepEqual(await other.run(() => heard), { type: "chain", name: "books" });
});

browserTest("what the app does to its values afterwards changes no link", async ({ newTab, store }) => {
  const seen = await (await openBooks(await newTab(), store)).run(async () => {
    const cart = { cents: 0 };
    const totals = db.chain("totals", {
      link(entry, previous) {
        const value = previous?.value ?? { cents: 0 };
        value.cents += entry.data.cents;
        entry.data.cents = cart.cents = -1;
        return value;
      },
    });
    const series = db.series("totalled", { chain: totals });
    const compose = ({ number }) => Object.assign(cart, { cents: number });
    await Promise.all([1, 2, 3].map(() => series.issue({}, { compose, enqueue: outbox })));
    const { items } = await series.list();
    return [items.map(({ data, link }) => [data.cents, link.value.cents]), await totals.verify()];
  });
  assert.deepEqual(seen, [
    [
      [1, 1],
      [2, 3],
      [3, 6],
    ],
    passed(3),
  ]);
});

browserTest(
  "composed data has the number and year of its document at New Year",
  async ({ newTab, store }) => {
    const issued = await (await openBooks(await newTab(), store)).run(async () => {
      const invoices = db.series("invoices", {
        period: "year",
        timeZone: "Europe/Berlin",
        format: "{YYYY}-{n}",
      });
      let now = Date.parse("2026-12-31T23:59:59.999+01:00");
      Date.now = () => now;
      const compose = async (draft) => {
        now += 1;
        await crypto.subtle.digest("SHA-256", new Uint8Array(1));
        return draft;
      };
      await invoices.issue();
      return [await invoices.issue({}, { compose }), await invoices.issue({}, { compose })];
    });
    assert.deepEqual(
      issued.map(({ text }) => text),
      ["2026-2", "2027-1"],
    );
    for (const { data, voided, replayed, jobId, ...draft } of issued) assert.deepEqual(data, draft);
  },
);

browserTest("extras, compose and link all see the text that is stored", async ({ newTab, store }) => {
  const seen = await (await openBooks(await newTab(), store)).run(async () => {
    const orders = db.series("orders", { extras: ["code"], format: "{n}-{code:3}", chain });
    let code = 100;
    const options = { extras: () => ({ code: code++ }), compose: ({ text }) => text, enqueue: outbox };
    await Promise.all([orders.issue({}, options), orders.issue({}, options)]);
    await orders.void({ number: 1 }, { reason: "typo" });
    const { items } = await orders.list();
    return [items.map(({ text, data }) => text === data), await orders.import(items), await chain.verify()];
  });
  assert.deepEqual(seen, [[true, true], { imported: 0 }, passed(3)]);
});

browserTest("bad input to a chain gets a coded error and changes nothing", async ({ newTab, store }) => {
  const seen = await (await openBooks(await newTab(), store)).run(async () => {
    await sales.issue();
    const link = () => "value";
    const foreign = (await counterfoil.open(`${store}-other`)).chain("books", { link });
    const before = await faults.fingerprint(store);
    const invalid = [
      () => db.chain("books", { link: "sha256" }),
      () => db.chain("", { link }),
      () => db.chain("books", { link, by: ["a", "a"] }),
      () => db.chain("books", { link, voids: "no" }),
      () => db.chain("books", { link, timeoutMs: -1 }),
      () => db.chain("books", { link }, { tx: 1 }),
      ...["books", outbox, foreign, {}].map((chain) => () => db.series("sales", { chain })),
      () => db.series("sales", { chain: db.chain("tills", { link, by: ["till"] }) }),
      () => sales.issue({}, { data: 1, compose: link }),
      () => sales.issue({}, { compose: "text" }),
      () => sales.issue({}, { compose: () => link }),
      () => db.chain("functions", { link: () => link }).append({}, 1),
      () => chain.append({ till: "A" }, 1),
      () => chain.append({}, link),
      () => chain.append({}, 1, { ref: " " }),
      () => chain.append({}, 1, { enqueue: chain }),
      () => chain.append({}, 1, {}, { tx: 1 }),
      () => chain.seed({}),
      () => chain.seed({}, { seq: 1.5, value: "", reason: "moved" }),
      () => chain.seed({}, { seq: 9, reason: "moved" }),
      () => chain.seed({}, { seq: 9, value: "", reason: " " }),
      () => chain.seed({}, { seq: 9, value: "", reason: "moved", doc: "S1" }),
      () => chain.list({ after: "nonsense" }),
      () => chain.list({ fromSeq: -1 }),
      () => chain.verify({}, { head: { seq: 1 } }),
      () => chain.verify({}, { check: () => "yes" }),
      () => chain.verify({}, { tx: 1 }),
    ];
    const conflicting = [
      () => db.series("sales", { format: "S{n}" }).issue(),
      () => db.series("sales", { format: "S{n}" }).void("S1", { reason: "typo" }),
      () => sales.import([{ text: "S2" }]),
      () => db.chain("books", { link, voids: false }).append({}, 1),
      () => chain.seed({}, { seq: 1, value: "other", reason: "moved" }),
    ];
    const wrong = [];
    for (const [code, calls] of Object.entries({ INVALID_ARGUMENT: invalid, CONFLICT: conflicting })) {
      for (const call of calls) {
        if ((await faults.outcome((async () => call())())) !== code) wrong.push(String(call));
      }
    }
    return { wrong, isUnchanged: before === (await faults.fingerprint(store)) };
  });
  assert.deepEqual(seen, { wrong: [], isUnchanged: true });
});
