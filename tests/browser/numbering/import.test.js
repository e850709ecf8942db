// What `import` makes of JavaScript's values. Its rules are tested natively.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openNumbering } from "../../support/numbering.js";

function importTest(title, body) {
  browserTest(title, async ({ newTab, store }) => {
    const options = { format: "INV-{n:3}", timeZone: "America/New_York" };
    const [tab] = await openNumbering([await newTab()], store, "series", options);
    await body(tab);
  });
}

importTest("import takes the cells and headings of a saved ledger", async (tab) => {
  const documents = await tab.run(async () => {
    await numbers.import([
      { "\ufeffText": "INV-001", " Date ": new Date("2026-03-31"), VOIDED: "TRUE", "": "" },
      { text: "INV-002", date: 46112, voided: 0, __EMPTY: null, __rowNum__: 2 },
      { text: "INV-003", date: "31/03/2026", voided: true, __parsed_extra: [""] },
      { text: { richText: [{ text: "INV-" }, { text: "004" }] }, date: { formula: "A1", result: 20260331 } },
      { text: "", voided: false },
    ]);
    await numbers.import([[], ["Date", null, "Text"], ["31-Mar-26", null, "INV-005"]]);
    return (await numbers.list()).items.map(({ text, date, voided }) => [text, date, voided !== null]);
  });
  const voids = [true, false, true, false, false];
  assert.deepEqual(
    documents,
    voids.map((isVoid, index) => [`INV-00${index + 1}`, "2026-03-31", isVoid]),
  );
});

importTest("import refuses a bad cell by its cause and its row, and writes nothing", async (tab) => {
  const { messages, counters } = await tab.run(async () => {
    const good = { text: "INV-001" };
    const ledgers = [
      [{ Text: "INV-001" }].map((row) => ({ text: row.text, date: row.date, data: { total: row.total } })),
      [good, { text: "INV-002", Customer: "Acme" }],
      [good, { text: "INV-002", __EMPTY: "Acme" }],
      [good, { text: "INV-002", Text: "INV-003" }],
      [good, { text: "INV-002", number: "2\u200e" }],
      [good, { text: "INV-002", date: { formula: "A1", result: { error: "#REF!" } } }],
      [good, { text: "INV-002", voided: { formula: "A1" } }],
      [good, { text: "INV-002", date: new Date(Number.NaN) }],
      [good, { date: "2026-03-31" }],
      [["INV-001"]],
      [good, { text: "INV-002", date: "" }],
      [["text", "date"], ["INV-002"]],
    ];
    const messages = await Promise.all(ledgers.map((rows) => outcome(numbers.import(rows))));
    return { messages, counters: await numbers.counters() };
  });
  [
    /row 1: text is undefined/,
    /row 2: The column "Customer" is unknown. Put it inside data/,
    /row 2: "Acme" stands in a column with no heading/,
    /row 2: "INV-003" stands in a column whose heading another column has/,
    /row 2: number must be .* not "2<U\+200E>"/,
    /row 2: date holds the spreadsheet error "#REF!"/,
    /row 2: voided is a formula with no result/,
    /row 2: date must be .* a valid Date/,
    /row 2: text is missing/,
    /row 1: row must be the headings/,
    /row 2: date is empty/,
    /row 2: date is empty/,
  ].forEach((cause, index) => {
    assert.match(messages[index], /^INVALID_ARGUMENT/);
    assert.match(messages[index], cause);
  });
  assert.deepEqual(counters, []);
});

importTest("import takes dateOrder and dryRun, and no other option", async (tab) => {
  const results = await tab.run(async () => {
    const rows = [{ text: "INV-007", date: "03/04/2026" }];
    return {
      inTransaction: await outcome(db.transaction((tx) => numbers.import(rows, { tx, dateOrder: "DMY" }))),
      unsettled: await outcome(numbers.import(rows)),
      dry: await numbers.import([...rows, null, { txet: "" }], { dryRun: true, dateOrder: "MDY" }),
      stored: (await db.status()).series,
      real: await numbers.import(rows, { dateOrder: "DMY", dryRun: false }),
      date: (await numbers.find("INV-007")).date,
      ignored: await Promise.all([0, "x", [1], new Event("click")].map((other) => numbers.import([], other))),
    };
  });
  const { inTransaction, unsettled, ...rest } = results;
  assert.match(inTransaction, /^INVALID_ARGUMENT.*"tx"/);
  assert.match(unsettled, /^INVALID_ARGUMENT.*row 1.*dateOrder/);
  const { message } = rest.dry.problems[0];
  assert.match(message, /"txet"/);
  assert.deepEqual(rest, {
    dry: {
      imported: 1,
      problems: [{ row: 3, code: "INVALID_ARGUMENT", message }],
      skipped: [],
      counters: [{ key: {}, period: null, last: 7 }],
    },
    stored: [],
    real: { imported: 1 },
    date: "2026-04-03",
    ignored: Array(4).fill({ imported: 0 }),
  });
});

importTest("line items are joined in the import's own copy, and Blobs never pass for alike", async (tab) => {
  const result = await tab.run(async () => {
    const row = (text, data) => ({ text, data });
    const rows = [1, 2].map((amount) => row("INV-001", { customer: "Acme", lines: [amount] }));
    const scans = ["a", "b"].map((content) => row("INV-002", { scan: new Blob([content]) }));
    const { problems } = await numbers.import([...rows, ...scans], { dryRun: true });
    return {
      refused: problems.map(({ row, code }) => [row, code]),
      replies: [await numbers.import(rows), await numbers.import(rows)],
      stored: (await numbers.find("INV-001")).data,
      given: rows[0].data.lines,
    };
  });
  assert.deepEqual(result, {
    refused: [[4, "CONFLICT"]],
    replies: [{ imported: 1 }, { imported: 0 }],
    stored: { customer: "Acme", lines: [1, 2] },
    given: [1],
  });
});

importTest("a series' own list imports as it is, also after JSON", async (tab) => {
  const { items, copies, repeat } = await tab.run(async () => {
    const options = { by: ["till"], period: "year" };
    const source = db.series("source", options);
    await source.issue({ till: "01" }, { ref: "a", data: { total: 1 }, date: "2025-05-05" });
    await source.void(await source.issue({ till: 2 }), { reason: "Torn" });
    const { items } = await source.list();
    const copies = [];
    for (const rows of [items, JSON.parse(JSON.stringify(items))]) {
      const target = db.series(`target${copies.length}`, options);
      await target.import(rows);
      copies.push((await target.list()).items.map((item) => ({ ...item, series: "source" })));
    }
    return { items, copies, repeat: await source.import(items) };
  });
  assert.deepEqual([...copies, repeat], [items, items, { imported: 0 }]);
});

importTest("a row is a repeat only if its data is alike in structure and content", async (tab) => {
  const wrong = await tab.run(async () => {
    const cycle = (value) => {
      const object = { value };
      object.self = object;
      return object;
    };
    const shared = (depth, leaf) => (depth ? Array(2).fill(shared(depth - 1, leaf)) : leaf);
    const large = (last) => new Blob([new Uint8Array(1_100_000), last]);
    const map = (object) => new Map(Object.entries(object));
    // Each is a value, one that is alike, and one that is not.
    const cases = [
      [{ cents: 100n }, { cents: 100n }, { cents: 999n }],
      [
        { a: 1, b: 2 },
        { b: 2, a: 1, c: undefined },
        { a: 1, b: 2, c: null },
      ],
      [
        [Number.NaN, 0],
        [Number.NaN, -0],
        [null, 0],
      ],
      [[1], [1], { 0: 1 }],
      [new Date(1), new Date(1), new Date(2)],
      [map({ a: 1, b: [2] }), map({ b: [2], a: 1 }), map({ a: 1, b: [3] })],
      [new Set([1, 2, { a: 1 }]), new Set([{ a: 1 }, 2, 1]), new Set([1, 2, { a: 2 }])],
      [Uint8Array.of(1, 2), Uint8Array.of(0, 1, 2).subarray(1), Int8Array.of(1, 2)],
      [Uint8Array.of(1).buffer, Uint8Array.of(1).buffer, Uint8Array.of(2).buffer],
      [/a/g, /a/g, /a/i],
      [Object(1n), Object(1n), Object(2n)],
      [new Error("a"), new Error("a"), new Error("b")],
      [new DOMPoint(1, 2), new DOMPoint(1, 2), new DOMPoint(1, 3)],
      [cycle(1), cycle(1), cycle(2)],
      [shared(40, 1), shared(40, 1), shared(40, 2)],
      [{ scan: large("a") }, { scan: large("a") }, { scan: large("b") }],
      [new File(["a"], "x"), new File(["a"], "x", { lastModified: 1 }), new File(["b"], "x")],
      [new File(["a"], "x"), new File(["a"], "x"), new File(["a"], "y")],
    ];
    const rows = (column) =>
      cases.map((values, index) => ({ text: `INV-${index + 1}`, data: values[column] }));
    await numbers.import(rows(0));
    const { problems } = await numbers.import(rows(2), { dryRun: true });
    const isRefused = (row) => problems.some((bad) => bad.row === row && bad.code === "CONFLICT");
    return {
      alike: await outcome(numbers.import([...rows(1), { text: "INV-100" }])),
      passed: cases.map((_, index) => index + 1).filter((row) => !isRefused(row)),
      otherBlob: (await outcome(numbers.import([{ text: "INV-200" }, rows(2)[15]]))).slice(0, 33),
      last: (await numbers.counters())[0].last,
    };
  });
  assert.deepEqual(wrong, {
    alike: { imported: 1 },
    passed: [],
    otherBlob: "CONFLICT: Import stopped at row 2",
    last: 100,
  });
});
