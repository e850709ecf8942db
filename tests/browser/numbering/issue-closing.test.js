import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { readLimits } from "../../support/limits.js";

/** Runs in the tab. */
async function openShop(store) {
  const db = await counterfoil.open(store);
  const chain = db.chain("books", { by: ["till"] });
  const series = (name, options) => db.series(name, { by: ["till"], ...options });
  const [receipts, refunds] = [series("receipts"), series("refunds", { chain })];
  const reports = series("z", { chain, format: "Z-{till}-{n}" });
  const key = { till: "A" };
  const amounts = ({ data }) => ({ cents: data.cents });
  Object.assign(globalThis, {
    db,
    chain,
    receipts,
    refunds,
    reports,
    key,
    sell: (cents, into = receipts, more) => into.issue(key, { date: "2026-03-01", data: { cents }, ...more }),
    close: (options) => reports.issueClosing(key, { of: [receipts, refunds], amounts, ...options }),
    codeOf: (promise) => promise.catch((error) => error.code ?? error),
  });
}

async function shopTab({ newTab, store }) {
  const tab = await newTab();
  await tab.run(openShop, store);
  return tab;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

browserTest(
  "a closing is a numbered, chained and uploaded document, and its ref replays it",
  async (context) => {
    const seen = await (await shopTab(context)).run(async () => {
      await sell(100);
      await receipts.void(await sell(20), { reason: "Mistake" });
      await receipts.erase(await sell(7), { reason: "The customer asked" });
      await receipts.erase(await sell(3, receipts, { personal: "An address" }), { reason: "The same" });
      await sell(-5, refunds);
      const options = { through: "2026-03-01", ref: "1 March", enqueue: "uploads" };
      const [first, again] = [await close(options), await close(options)];
      const job = await db.queue("uploads").claim();
      return {
        first: [first.text, first.link.seq, first.replayed, first.jobId],
        again: [again.text, again.replayed, again.jobId],
        copies: [first.data, again.data, job.payload.data, (await reports.find("Z-A-1")).data],
        runs: [await receipts.summary(), await refunds.summary()],
        late: [await codeOf(sell(1)), await codeOf(sell(-1, refunds))],
        verified: await chain.verify(key).then(({ ok, checked }) => [ok, checked]),
      };
    });
    const { copies, runs, ...rest } = seen;
    for (const copy of copies) {
      assert.deepEqual(copy, {
        through: "2026-03-01",
        totals: { cents: 98 },
        series: [
          { name: "receipts", issued: 4, voided: 1, erased: 1, totals: { cents: 103 }, runs: runs[0] },
          { name: "refunds", issued: 1, voided: 0, erased: 0, totals: { cents: -5 }, runs: runs[1] },
        ],
      });
    }
    assert.deepEqual(rest, {
      first: ["Z-A-1", 2, false, 1],
      again: ["Z-A-1", true, null],
      late: ["SEALED", "SEALED"],
      verified: [true, 2],
    });
  },
);

browserTest("closings in two tabs add up while two others sell, void and amend", async (context) => {
  const tabs = [];
  while (tabs.length < 4) tabs.push(await shopTab(context));
  const trade = async () => {
    const own = [];
    for (let index = 1; index <= 120; index++) {
      own.push(await sell(index));
      if (index % 5 === 0) await receipts.amend(own[index - 4], { data: { cents: 1000 }, reason: "Typo" });
      if (index % 7 === 0) await receipts.void(own[index / 7 - 1], { reason: "Returned" });
    }
  };
  const [sellers, closers] = [tabs.slice(0, 2), tabs.slice(2)];
  for (const tab of closers) {
    await tab.run(() => {
      globalThis.closing = (async () => {
        while (!globalThis.isOver) await close();
      })();
    });
  }
  await Promise.all(sellers.map((tab) => tab.run(trade)));
  for (const tab of closers) await tab.run(() => Object.assign(globalThis, { isOver: true }).closing);
  const { reports, documents } = await tabs[0].run(async () => {
    await close();
    const all = async (series) => (await series.list({ limit: 10_000 })).items;
    return {
      reports: (await all(reports)).map(({ data }) => data.series[0]),
      documents: (await all(receipts)).map(({ data, voided }) => (voided ? null : data.cents)),
    };
  });
  assert.ok(reports.filter(({ issued }) => issued > 0).length > 2);
  assert.equal(sum(reports.map(({ totals }) => totals.cents ?? 0)), sum(documents));
  assert.equal(sum(reports.map(({ voided }) => voided)), 34);
  const numbersOf = ({ from, count }) => Array.from({ length: count }, (_, index) => from + index);
  assert.deepEqual(
    reports.flatMap(({ runs }) => runs.flatMap(numbersOf)),
    numbersOf({ from: 1, count: 240 }),
  );
});

browserTest(
  "a closing with through ends beside a tab that never stops selling, and has every sale",
  async (context) => {
    const [seller, closer] = [await shopTab(context), await shopTab(context)];
    await seller.run(async () => {
      await Promise.all(Array.from({ length: 600 }, () => sell(1)));
      const sellOn = async () => {
        for (;;) await sell(1);
      };
      globalThis.ends = Promise.all(Array.from({ length: 4 }, () => codeOf(sellOn())));
    });
    const { data } = await closer.run(() => close({ through: "2026-03-01" }));
    assert.deepEqual(await seller.run(() => ends), Array(4).fill("SEALED"));
    const [{ last }] = await seller.run(() => receipts.counters());
    assert.deepEqual([data.totals.cents, data.series[0].issued, data.series[0].runs.length], [last, last, 1]);
  },
);

browserTest("sales that come after every read are counted within the commit", async (context) => {
  const seen = await (await shopTab(context)).run(async () => {
    await sell(1);
    const late = [];
    const amounts = ({ data }) => {
      late.push(codeOf(sell(1).then(() => "sold")));
      return { cents: data.cents };
    };
    const { data } = await close({ through: "2026-03-01", amounts });
    return [data.totals.cents, await Promise.all(late)];
  });
  assert.deepEqual(seen, [4, ["sold", "sold", "sold", "SEALED"]]);
});

browserTest("a closing that is refused covers nothing and spends no number", async (context) => {
  const seen = await (await shopTab(context)).run(async (store) => {
    await sell(1);
    await sell(2);
    const other = await counterfoil.open(`${store}-other`);
    const giving = (value) => ({ amounts: () => value, through: "2026-03-01" });
    const calls = [
      ...[{ cents: 0.5 }, { cents: "1" }, { cents: Number.NaN }, { cents: 2 ** 53 }, { cents: 1n }].map(
        giving,
      ),
      ...[undefined, 1, [1], new Map(), Promise.resolve({}), { [Symbol()]: 1 }].map(giving),
      ...[undefined, [], [{}], ["receipts"], [null], [chain], [reports], [receipts, receipts]].map((of) => ({
        of,
      })),
      { of: [other.series("receipts")] },
      { amounts: undefined },
      { through: "2999-01-01" },
      { data: 1 },
    ];
    const invalid = [];
    for (const options of calls) invalid.push(await codeOf(close(options)));
    await other.close();
    await counterfoil.destroy(`${store}-other`);
    const thrower = () => {
      throw "no amount";
    };
    const failures = [
      await codeOf(close({ amounts: thrower })),
      await codeOf(close(giving({ cents: Number.MAX_SAFE_INTEGER }))),
      await receipts.sealedThrough(key),
    ];
    const { number, data } = await close({ amounts: (doc) => ({ ["__proto__"]: doc.data.cents }) });
    return {
      invalid: [...new Set(invalid)],
      failures,
      closing: [number, Object.entries(data.totals)],
      shrunk: await codeOf(close({ of: [receipts] })),
    };
  }, context.store);
  assert.deepEqual(seen, {
    invalid: ["INVALID_ARGUMENT"],
    failures: ["no amount", "LIMIT_EXCEEDED", null],
    closing: [1, [["__proto__", 3]]],
    shrunk: "CONFLICT",
  });
});

browserTest(
  "an amended document's earlier data keeps its Blob, and never its personal part",
  async (context) => {
    const seen = await (await shopTab(context)).run(async () => {
      const data = { cents: 100, scan: new Blob(["first"]) };
      const sale = await sell(0, receipts, { data, personal: "An address" });
      await close();
      await receipts.amend(sale, { data: { cents: 110 }, reason: "Typo" });
      const given = [];
      const amounts = (doc) => {
        given.push(doc);
        return { cents: doc.data.cents };
      };
      const { totals } = (await close({ amounts })).data;
      return [totals, await given[0].data.scan.text(), given.some((doc) => doc.personal !== undefined)];
    });
    assert.deepEqual(seen, [{ cents: 10 }, "first", false]);
  },
);

browserTest("a closing in a series with ranges fetches its own number", async (context) => {
  const text = await (await shopTab(context)).run(async () => {
    await sell(1);
    const ranged = db.series("ranged", { ranges: { fetch: () => ({ from: 501, to: 600 }) } });
    return (await ranged.issueClosing({}, { of: [receipts], amounts: () => ({}) })).text;
  });
  assert.equal(text, "501");
});

browserTest("a closing adds up as many amounts as CLOSING_AMOUNTS and refuses one more", async (context) => {
  const limit = readLimits().CLOSING_AMOUNTS;
  const seen = await (await shopTab(context)).run(async (limit) => {
    await sell(1);
    const named = (length) => ({ amounts: () => ({ ...Array(length).fill(1) }) });
    return [
      await codeOf(close(named(limit + 1))),
      Object.keys((await close(named(limit))).data.totals).length,
    ];
  }, limit);
  assert.deepEqual(seen, ["LIMIT_EXCEEDED", limit]);
});
