// A series that changes, as apps meet it: with an old tab open, after a restore, and with bad entries.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { runJoined } from "../../support/sessions.js";
import { openForBackup } from "../backup/support.js";

const first = { by: ["till"], period: "year", timeZone: "UTC", format: "A{till}-{YYYY}-{n}" };
const changes = [
  { from: "2026-07-01", format: "B{till}-{YYYY}-{n}" },
  { from: "2026-09-01", period: "month", format: "C{till}-{YY}{MM}-{n}" },
];

browserTest("an old tab follows a change that a new tab brought", async ({ newTabs, store }) => {
  const [old, updated] = await newTabs(2);
  const load = async (store, options) => {
    globalThis.db = await counterfoil.open(store);
    globalThis.sales = db.series("sales", options);
    globalThis.sell = async (date, ref) => (await sales.issue({ till: 1 }, { date, ref })).text;
  };
  await old.run(load, store, first);
  assert.equal(await old.run(() => sell("2026-06-29", "basket")), "A1-2026-1");
  await updated.run(load, store, { ...first, changes });
  assert.equal(await updated.run(() => sell("2026-06-30")), "A1-2026-2");
  assert.equal(await old.run(() => sell("2026-07-01")), "B1-2026-3");
  assert.equal(await updated.run(() => sell("2026-07-01", "basket")), "A1-2026-1");

  const rush = () => {
    const days = ["2026-06-30", "2026-07-01", "2026-09-01"];
    return Promise.all(Array.from({ length: 30 }, (_, index) => sell(days[index % 3])));
  };
  const texts = (await Promise.all([old.run(rush), updated.run(rush)])).flat();
  assert.equal(new Set(texts).size, 60);
  assert.equal(texts.map((text) => text[0]).join(""), "ABC".repeat(20));

  const seen = await old.run(async (options) => {
    const voided = await sales.void(await sales.find("c1-2609-20"), { reason: "Mistake" });
    const altered = db.series("sales", { ...options, changes: [{ from: "2026-07-02" }] });
    return {
      period: voided.period,
      audit: (await sales.audit()).map(({ period, last, gaps }) => [period, last, gaps.length]),
      stored: (await db.status()).series[0].options.changes,
      altered: await altered.issue({ till: 1 }, { date: "2026-06-30" }).catch(({ code }) => code),
    };
  }, first);
  const audit = [
    ["2026", 43, 0],
    ["2026-09", 20, 0],
  ];
  assert.deepEqual(seen, { period: "2026-09", audit, stored: changes, altered: "CONFLICT" });
});

browserTest("a tab that stays idle adds its entries, and replaces none", async ({ newTabs, store }) => {
  const [old, updated] = await newTabs(2);
  const visit = async (store, options) => {
    const db = await counterfoil.open(store);
    db.series("sales", options);
    await db.idle();
    const { series } = await db.status();
    db.series("sales", options);
    await db.close();
    return series.map(({ options }) => options.changes);
  };
  const storedAfter = (options) => updated.run(visit, store, { ...first, ...options });
  assert.deepEqual(await storedAfter({ changes }), []);
  await old.run(
    async (store, options) => {
      const sales = (await counterfoil.open(store)).series("sales", options);
      globalThis.sell = async (date) => (await sales.issue({ till: 1 }, { date })).text;
      await sell("2026-06-29");
    },
    store,
    first,
  );
  const [july, september] = changes;
  assert.deepEqual(await storedAfter({ changes: [july] }), [[july]]);
  assert.deepEqual(await storedAfter({ changes: [{ from: july.from }, september] }), [[july]]);
  assert.deepEqual(await storedAfter({ format: "X{till}-{YYYY}-{n}", changes }), [[july]]);
  assert.equal(await old.run(() => sell("2026-07-01")), "B1-2026-2");
  assert.deepEqual(await storedAfter({ changes }), [changes]);
});

browserTest(
  "a restore brings the changes, and the day from which they applied",
  async ({ newTab, store }) => {
    const tab = await openForBackup(await newTab(), store);
    const texts = await tab.run(
      async (first, changes) => {
        const sell = async (from, options, date) =>
          (await from.series("sales", options).issue({ till: 1 }, { date })).text;
        const source = await counterfoil.open(`${store}-source`);
        await sell(source, first, "2026-07-03");
        await sell(source, { ...first, changes }, "2026-07-04");
        await backup.restore(db, await fileOf(source));
        await db.resumeNumbering({ reason: "Checked" });
        const texts = [(await db.series("sales", first).find("B1-2026-2")).text];
        for (const date of ["2026-07-03", "2026-07-04", "2026-09-01"])
          texts.push(await sell(db, first, date));
        return texts;
      },
      first,
      changes,
    );
    assert.deepEqual(texts, ["B1-2026-2", "A1-2026-3", "B1-2026-4", "C1-2609-1"]);
  },
);

browserTest("periods can begin and end, and extras come with a change", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const sales = db.series("sales", {
      format: "A{n}",
      changes: [
        { from: "2020-01-01", period: "year", extras: ["kind"], format: "{kind:1}/{YYYY}/{n}" },
        { from: "2999-01-01", period: null, extras: [], format: "Z{n}" },
      ],
    });
    const docs = [];
    for (const date of ["2019-12-31", "2020-01-01", "2999-01-01"]) {
      docs.push(await sales.issue({}, { date, extras: { kind: "F" } }));
    }
    const { options } = (await db.status()).series[0];
    const found = await Promise.all(docs.map((doc) => db.series("sales", options).find(doc)));
    return found.map(({ text, period }) => [text, period]);
  });
  assert.deepEqual(seen, [
    ["A1", null],
    ["F/2020/1", "2020"],
    ["Z2", null],
  ]);
});

browserTest("a bad entry is refused when the series is defined", async (context) => {
  const codes = await runJoined(context, {}, () => {
    const from = "2026-07-01";
    const lists = [
      { from },
      [null],
      [{}],
      [{ from: new Date() }],
      [{ from: "2026-07-01T00:00:00Z" }],
      [{ from: "0001-01-01" }],
      [{ from }, { from }],
      [{ from, by: ["till"] }],
      [{ from, period: "decade" }],
      [{ from, dayStartsAt: "25:00" }],
      [{ from, start: -1 }],
      [{ from, extras: ["kind"] }],
      [{ from, period: null }],
    ];
    const define = async (changes) => db.series("sales", { period: "year", format: "{YYYY}-{n}", changes });
    return Promise.all(lists.map((list) => codeOf(define(list))));
  });
  assert.deepEqual(codes, Array(13).fill("INVALID_ARGUMENT"));
});

browserTest("a handle that lacks the entries takes their periods from its first call", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const changes = [
      { from: "2020-01-01", period: null, format: "N{n}" },
      { from: "2021-01-01", period: "month", format: "M{YYYY}{MM}-{n}" },
    ];
    const sales = db.series("sales", { period: "year", changes });
    const docs = [
      await sales.issue({}, { date: "2020-05-05" }),
      await sales.issue({}, { date: "2021-03-03" }),
    ];
    const old = () => db.series("sales", { period: "year" });
    await old().advance({}, 5, { period: "2021-03" });
    const period = "2021-Q1";
    const refused = [old().list({ period }), old().audit({ period }), old().advance({}, 5, { period })];
    return {
      codes: await Promise.all([...refused, old().find({ period, number: 1 })].map(codeOf)),
      found: (await Promise.all(docs.map((doc) => old().find(doc)))).map(({ text }) => text),
      listed: (await old().list({ period: "2021-03" })).items.length,
      last: (await old().audit({ period: "2021-03" }))[0].last,
    };
  });
  const codes = Array(4).fill("INVALID_ARGUMENT");
  assert.deepEqual(seen, { codes, found: ["N1", "M202103-1"], listed: 1, last: 5 });
});
