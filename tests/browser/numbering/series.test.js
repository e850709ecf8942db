import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { ascending, call, oneTo, openNumbering } from "../../support/numbering.js";

/** A test with one tab whose handle is a series with these options. */
function seriesTest(title, options, body) {
  browserTest(title, async (context) => {
    const [tab] = await openNumbering(await context.newTabs(1), context.store, "series", options);
    await body((...args) => call(tab, ...args), tab, context.store);
  });
}

seriesTest("a key is one counter however its value is typed", { by: ["year"] }, async (series) => {
  const texts = [];
  for (const year of [2016, "2016", " 2016 "]) texts.push((await series("issue", { year })).text);
  assert.deepEqual(texts, ["2016-1", "2016-2", "2016-3"]);
  assert.deepEqual(await series("counters"), [{ key: { year: 2016 }, period: null, last: 3 }]);
});

browserTest("numbers go on after every tab has closed", async ({ newTabs, store }) => {
  const [a, b] = await openNumbering(await newTabs(2), store, "series");
  const numbers = [];
  for (const tab of [a, b, a]) numbers.push((await call(tab, "issue")).number);
  await a.close();
  await b.close();
  const [reopened] = await openNumbering(await newTabs(1), store, "series");
  assert.deepEqual([...numbers, (await call(reopened, "issue")).number], [1, 2, 3, 4]);
});

browserTest("two tabs that issue one ref at once get one document", async ({ newTabs, store }) => {
  const tabs = await openNumbering(await newTabs(2), store, "series");
  const both = await Promise.all(tabs.map((tab) => call(tab, "issue", {}, { ref: "order-7", data: 5 })));
  assert.deepEqual(both.map(({ replayed }) => replayed).sort(), [false, true]);
  assert.deepEqual({ ...both[0], replayed: true }, { ...both[1], replayed: true });
  assert.deepEqual([both[0].number, (await call(tabs[0], "issue", {}, { ref: "order-8" })).number], [1, 2]);
});

browserTest(
  "the first issues of a new year, from several tabs at once, are 1 to 20",
  async ({ newTabs, store }) => {
    const tabs = await openNumbering(await newTabs(4), store, "series", { period: "year" });
    await call(tabs[0], "issue", {}, { date: "2026-12-31" });
    const burst = () => times(5, async () => (await numbers.issue({}, { date: "2027-01-01" })).number);
    assert.deepEqual(ascending(await Promise.all(tabs.map((tab) => tab.run(burst)))), oneTo(20));
  },
);

seriesTest("data that cannot be stored spends no number of its batch", {}, async (_, tab) => {
  const results = await tab.run(() =>
    Promise.all(
      [1, () => {}, 3].map((data) =>
        numbers.issue({}, { data }).then(
          ({ number }) => number,
          ({ code }) => code,
        ),
      ),
    ),
  );
  assert.deepEqual(results, [1, "INVALID_ARGUMENT", 2]);
});

seriesTest(
  "a document is found by text, ref and parts, with its data as it was",
  { by: ["till"], period: "year" },
  async (series, tab) => {
    const { replayed, jobId, ...document } = await tab.run(() => {
      const data = { lines: [1] };
      const issued = numbers.issue({ till: "T1" }, { data, ref: "order-7", date: "2026-03-31" });
      data.lines.push(2);
      return issued;
    });
    assert.ok(document.issuedAt instanceof Date);
    assert.deepEqual([replayed, jobId], [false, null]);
    assert.deepEqual(document, {
      series: "invoices",
      key: { till: "T1" },
      period: "2026",
      number: 1,
      text: "2026-T1-1",
      date: "2026-03-31",
      issuedAt: document.issuedAt,
      ref: "order-7",
      data: { lines: [1] },
      voided: null,
    });
    for (const which of [
      " 2026 - t1 - 1",
      { ref: "order-7" },
      { key: { till: "T1" }, period: 2026, number: "1" },
      document,
    ]) {
      assert.deepEqual(await series("find", which), document);
    }
    for (const which of ["2026-T1-2", "nonsense", { ref: "order-8" }])
      assert.equal(await series("find", which), null);
    const kept = await tab.run(async () => {
      const { text } = await numbers.issue({ till: "T1" }, { data: new Blob(["scan"]) });
      await numbers.void(text, { reason: "test" });
      return (await numbers.find(text)).data.text();
    });
    assert.equal(kept, "scan");
  },
);

seriesTest("keys that could print alike get two texts or a refusal", { by: ["a", "b"] }, async (series) => {
  const issue = async (a, b) => (await series("issue", { a, b })).text;
  assert.deepEqual([await issue(1, 11), await issue(11, 1)], ["1-11-1", "11-1-1"]);
  assert.deepEqual(
    [await issue("é", "Straße"), await issue("e\u0301", "Straße")],
    ["é-Straße-1", "é-Straße-2"],
  );
  assert.equal((await series("find", "E\u0301-STRAẞE-2")).number, 2);
  await assert.rejects(issue("É", 1), { code: "CONFLICT", message: /letter case/ });
  const uuid = "550e8400-e29b-41d4-a716-446655440000";
  assert.deepEqual((await series("find", await issue(uuid, uuid))).key, { a: uuid, b: uuid });
  await issue("a-b", "c");
  await assert.rejects(issue("a", "b-c"), { code: "CONFLICT", message: /separator/ });
});

seriesTest("the browser's time zones pick the period and the text", {}, async (_, tab) => {
  const april = {
    period: "fiscalYear",
    fiscalYearStart: "04-01",
    timeZone: "Asia/Kolkata",
    format: "{FY:2}-{FYEND:2}/{n}",
  };
  const weekly = { period: "week", format: "{GGGG}-W{WW}/{n}" };
  const cases = [
    [{ period: "month", timeZone: "Asia/Jakarta" }, "2021-01-31T23:48:00Z", "2021-02-1"],
    [april, "2025-03-31T18:29:59Z", "24-25/1"],
    [april, new Date("2025-03-31T18:30:00Z"), "25-26/1"],
    [weekly, "2024-12-30", "2025-W01/1"],
    [weekly, "2021-01-01", "2020-W53/1"],
    [{ period: "day", timeZone: "America/St_Johns" }, "2026-07-01T02:29:59Z", "2026-06-30-1"],
    [{ period: "day", timeZone: "America/St_Johns" }, "2026-07-01T02:30:00Z", "2026-07-01-1"],
    [{ period: "day", timeZone: "europe/london" }, "2026-01-01T23:59:59Z", "2026-01-01-1"],
    [{ period: "day", timeZone: "Africa/Monrovia" }, "1970-01-02T00:44:29Z", "1970-01-01-1"],
  ];
  const issued = await tab.run(
    (cases) =>
      Promise.all(cases.map(([options, date], index) => db.series(`s${index}`, options).issue({}, { date }))),
    cases,
  );
  assert.deepEqual(
    issued.map(({ text }) => text),
    cases.map(([, , text]) => text),
  );
});

const fiscal = {
  period: "fiscalYear",
  fiscalYearStart: "04-01",
  format: "INV/{FY}-{FYEND:2}/{n:2}",
  maxLength: 16,
};

seriesTest(
  "back-dating continues the old year, and padding widens up to maxLength",
  fiscal,
  async (series) => {
    const issue = async (date) => (await series("issue", {}, { date })).text;
    await series("advance", {}, 41, { period: "FY2022" });
    assert.deepEqual(
      [await issue("2023-03-31"), await issue("2023-04-17")],
      ["INV/2022-23/42", "INV/2023-24/01"],
    );
    await series("advance", {}, 98, { date: "2025-04-01" });
    for (const _ of oneTo(3)) await issue("2025-04-01");
    const listed = await series("list", { period: "fy2025" });
    assert.deepEqual(
      listed.items.map(({ number }) => number),
      [99, 100, 101],
    );
    await series("advance", {}, 9998, { period: "FY2025" });
    assert.equal(await issue("2025-04-01"), "INV/2025-26/9999");
    await assert.rejects(issue("2025-04-01"), { code: "LIMIT_EXCEEDED" });
    assert.equal((await series("counters")).at(-1).last, 9999);
  },
);

seriesTest("bad options and arguments are refused by name", {}, async (series, tab) => {
  const definitions = [
    [{ period: "week", format: "{YYYY}-{WW}-{n}" }, /print alike/],
    [{ period: "fiscalYear", fiscalYearStart: "07-01", format: "{YYYY}-{n}" }, /print alike/],
    [{ format: "{year}-{n}" }, /unknown token {year}/],
    [{ timeZone: "Mars/Olympus" }, /timeZone/],
    [{ period: "decade" }, /period/],
    [{ by: "till" }, /by/],
    [{ ranges: {} }, /fetch/],
    [{ prefix: "INV" }, /prefix/],
  ];
  for (const [options, message] of definitions) {
    await assert.rejects(
      tab.run((options) => void db.series("x", options), options),
      { code: "INVALID_ARGUMENT", message },
    );
  }
  const dates = ["03/04/2026", "2026-02-30", "2026-03-04T10:00:00", 1_700_000_000_000];
  const calls = [
    ...dates.map((date) => [["issue", {}, { date }], /ISO timestamp with its offset/]),
    [["issue", { data: 1 }], /unknown field "data"/],
    [["issue", {}, { ref: " " }], /ref/],
    [["issue", {}, { enqueue: 5 }], /enqueue/],
    [["void", "1"], /reason/],
    [["find", 1.5], /which/],
    [["find", {}], /number/],
    [["find", { number: "1.000" }], /number/],
    [["list", { limit: 0 }], /limit/],
    [["list", { after: "x" }], /after/],
    [["list", { period: "2026" }], /period/],
    [["prune", {}], /before/],
    [["import", "1"], /rows/],
    [["remaining"], /without ranges/],
  ];
  for (const [args, message] of calls)
    await assert.rejects(series(...args), { code: "INVALID_ARGUMENT", message }, args[0]);
  await assert.rejects(
    tab.run(() => numbers.issue({}, { date: new Date("x") })),
    { code: "INVALID_ARGUMENT" },
  );
  assert.deepEqual(await series("counters"), []);
});

seriesTest(
  "a stored definition gives a handle, and a changed one a conflict",
  { ...fiscal, timeZone: "Asia/Tokyo" },
  async (series, tab) => {
    await series("issue");
    const [stored] = await tab.run(async () => (await db.status()).series);
    assert.deepEqual(stored, { name: "invoices", options: { by: [], ...fiscal, timeZone: "Asia/Tokyo" } });
    const issue = (options) => tab.run((options) => db.series("invoices", options).issue(), options);
    assert.equal((await issue(stored.options)).number, 2);
    await assert.rejects(issue({ ...fiscal, timeZone: "UTC" }), {
      code: "CONFLICT",
      message: /timeZone "Asia\/Tokyo"/,
    });
  },
);

seriesTest("peek reserves nothing and a void leaves no gap", { start: 24 }, async (series) => {
  for (const _ of oneTo(3)) assert.deepEqual(await series("peek"), { number: 24, text: "24" });
  const voided = await series("void", (await series("issue")).text, { reason: "Wrong customer" });
  assert.deepEqual(
    [voided.number, voided.voided.reason, (await series("issue")).number],
    [24, "Wrong customer", 25],
  );
  assert.deepEqual(await series("audit"), [
    { key: {}, period: null, last: 25, issued: 2, voided: 1, gaps: [] },
  ]);
  await assert.rejects(series("void", "26", { reason: "x" }), { code: "NOT_FOUND" });
});

seriesTest(
  "a ledger imports as people keep it, whole or not at all",
  { format: "INV-{n:3}" },
  async (series, tab) => {
    const rows = [
      { text: " inv-005", ref: "", number: "5" },
      {},
      { text: "INV - 001 ", date: " 2025-01-07", ref: 1001, voided: null },
      null,
      { text: " ", date: "", data: { customer: "" } },
      { text: "Inv-004", voided: { reason: "torn" }, data: { total: 4 } },
      { text: "INV-002", number: "\u00a02.0" },
    ];
    await assert.rejects(series("import", [...rows, { data: { total: 4 } }]), {
      code: "INVALID_ARGUMENT",
      message: /row 8/,
    });
    await assert.rejects(series("import", [{ data: { total: 4 } }]), {
      code: "INVALID_ARGUMENT",
      message: /row 1/,
    });
    assert.deepEqual(
      [await series("import", rows), await series("import", rows)],
      [{ imported: 4 }, { imported: 0 }],
    );
    await assert.rejects(series("import", [{ text: "INV-004", data: { total: 5 } }]), { code: "CONFLICT" });
    assert.equal((await series("issue")).text, "INV-006");
    assert.equal((await series("find", { ref: "1001" })).text, "INV-001");
    const lateCollision = () =>
      numbers.import(
        Array.from({ length: 600 }, (_, index) => ({ text: `INV-${index + 100}`, ref: index + 402 })),
      );
    await assert.rejects(tab.run(lateCollision), { code: "CONFLICT", message: /row 600/ });
    const gaps = [{ from: 3, to: 3, cause: "imported" }];
    assert.deepEqual(await series("audit"), [{ key: {}, period: null, last: 6, issued: 5, voided: 1, gaps }]);
  },
);

seriesTest("an audit finds documents that were deleted behind its back", {}, async (series, tab, store) => {
  await tab.run(async (store) => {
    await times(5, () => numbers.issue());
    const { behindItsBack } = await import("/support/faults.js");
    await behindItsBack(store, (objects) => {
      for (const number of [1, 3, 5]) objects.delete(["nd", "invoices", "", number]);
    });
  }, store);
  const [{ issued, gaps }] = await series("audit");
  assert.deepEqual(
    [issued, gaps],
    [2, [1, 3, 5].map((number) => ({ from: number, to: number, cause: "missing" }))],
  );
});

seriesTest(
  "list pages through filters in both directions, and prune drops the oldest",
  { by: ["till"], period: "month" },
  async (series, tab) => {
    const all = await tab.run(() =>
      times(1_200, (index) =>
        numbers.issue(
          { till: ["😀", "！", 7][index % 3] },
          { date: `2026-0${1 + Math.floor(index / 600)}-${10 + Math.floor((index % 600) / 40)}` },
        ),
      ),
    );
    const inOrder = [7, "😀", "！"].flatMap((till) => all.filter(({ key }) => key.till === till));
    await series("void", inOrder[799], { reason: "x" });
    const filters = [
      [{}, () => true],
      [{ period: "2026-02" }, ({ period }) => period === "2026-02"],
      [
        { key: { till: "7" }, from: "2026-01-23", to: "2026-02-10" },
        ({ key, date }) => key.till === 7 && date >= "2026-01-23" && date <= "2026-02-10",
      ],
      [{ from: "2026-02-20", to: "2026-02-20" }, ({ date }) => date === "2026-02-20"],
    ];
    for (const [filter, keeps] of filters) {
      for (const reverse of [false, true]) {
        const listed = await tab.run(
          async (options) => {
            const items = [];
            for (let after; after !== null; ) {
              const page = await numbers.list({ ...options, after });
              items.push(...page.items.map(({ text, voided }) => [text, voided !== null]));
              after = page.next;
            }
            return items;
          },
          { ...filter, reverse, limit: 30 },
        );
        const expected = inOrder.filter(keeps).map((document) => [document.text, document === inOrder[799]]);
        assert.deepEqual(listed, reverse ? expected.reverse() : expected);
      }
    }
    assert.deepEqual(await series("prune", { before: "2026-02-11" }), { pruned: 640 });
    assert.deepEqual(
      (await series("audit", { key: { till: 7 } })).map(({ gaps }) => gaps),
      [200, 13].map((to) => [{ from: 1, to, cause: "pruned" }]),
    );
  },
);

seriesTest("a document's jobs carry it, run in order and hold off prune", {}, async (series, tab) => {
  const { replayed, jobId, ...document } = await series(
    "issue",
    {},
    { data: 5, ref: "a", enqueue: "uploads" },
  );
  assert.deepEqual([jobId, (await series("issue", {}, { ref: "a", enqueue: "uploads" })).jobId], [1, null]);
  const voided = await tab.run(() =>
    numbers.void("1", { reason: "x", enqueue: { queue: db.queue("uploads"), priority: 9 } }),
  );
  const work = () =>
    tab.run(async () => {
      const claims = await db.queue("uploads").claimMany(2);
      for (const claim of claims) await claim.complete();
      return claims.map(({ payload }) => payload);
    });
  const prune = async () => (await series("prune", { before: "9999-01-01" })).pruned;
  assert.deepEqual(
    [await prune(), await work(), await prune(), await work(), await prune()],
    [0, [document], 0, [voided], 1],
  );
  await assert.rejects(series("issue", {}, { ref: "a" }), { code: "CONFLICT", message: /pruned/ });
});
