// The recipes of docs/guides/importing.md, bundled as an app would and given a File.

import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { browserTest, codeBlock } from "../support/index.js";
import { exported } from "./exports.js";
import { directory, workbookOf } from "./support.js";

const app = mkdtempSync(join(tmpdir(), "counterfoil-ledger-"));
for (const name of ["layouts.js", "ledger.js", "csv.js", "xlsx.js"]) {
  writeFileSync(join(app, name), codeBlock("docs/guides/importing.md", name));
}
copyFileSync(join(directory, "exports.js"), join(app, "exports.js"));
const { outputFiles } = await build({
  stdin: {
    contents: ["exports", "layouts", "csv", "xlsx"].map((name) => `export * from "./${name}.js";`).join(""),
    resolveDir: app,
  },
  nodePaths: [join(directory, "node_modules")],
  bundle: true,
  format: "esm",
  write: false,
}).finally(() => rmSync(app, { recursive: true }));

/**
 * The body gets a function that takes a file through a recipe, into a new series in New York. The
 * option `layout` names a layout, and `headings` and `format` replace the usual ones.
 */
function recipeTest(title, body) {
  browserTest(title, async ({ newTab, server, store }) => {
    server.route("/recipes.js", outputFiles[0].text);
    const tab = await newTab();
    const run = async (
      store,
      recipe,
      content,
      { layout = "byInvoice", format = "INV-{n:3}", ...options },
    ) => {
      const [db, recipes] = [await counterfoil.open(store), await import("/recipes.js")];
      const series = db.series(crypto.randomUUID(), { format, timeZone: "America/New_York" });
      const shown = [];
      const given = { ...recipes[layout], ...options, confirm: (report) => shown.push(report) };
      try {
        const audit = await recipes[recipe](series, new File([content], "ledger"), given);
        const { items } = await series.list();
        const documents = items.map(({ text, date, voided, data }) => [text, date, !!voided, data]);
        return { report: shown[0], audit, documents };
      } finally {
        await db.close();
      }
    };
    await body({
      csv: (content, options = {}) => tab.run(run, store, "importCsv", content, options),
      xlsx: async (sheets, options = {}) =>
        tab.run(run, store, "importXlsx", await workbookOf(...sheets), options),
    });
  });
}

const rowsOf = (list) => list.map(({ row }) => row);
const bytes = (text, encoding) => new Uint8Array(Buffer.from(text, encoding));

function assertStoppedAt({ report, audit, documents }, rows, cause) {
  assert.deepEqual([[...new Set(rowsOf(report.problems))], audit, documents], [rows, null, []]);
  assert.match(report.problems.map(({ message }) => message).join(), cause);
}

const top = "invoice,date,void,customer,total";
const [first, second] = ["INV-001,2026-03-01,no,Zoë,12.50", 'INV-003,2026-04-02,yes,"Acme, Ltd",8.00'];
const file = (...lines) => `${lines.join("\n")}\n`;
const documentsWith = (firstTotal, secondTotal) => [
  ["INV-001", "2026-03-01", false, { customer: "Zoë", total: firstTotal }],
  ["INV-003", "2026-04-02", true, { customer: "Acme, Ltd", total: secondTotal }],
];

recipeTest("the CSV recipe checks a file and then imports it", async ({ csv }) => {
  const saved = [
    "\ufeffSales;;;;\r\n",
    "Invoice;Date;Void;Customer;Total\r\n",
    "INV-001;01.03.2026;no;Zoë;12,50\n",
    "INV-003;02.04.2026;yes;Acme, Ltd;8,00\r\n",
  ].join("");
  const counter = { key: {}, period: null, last: 3 };
  assert.deepEqual(await csv(saved, { dateOrder: "DMY" }), {
    report: {
      imported: 2,
      problems: [],
      skipped: [{ row: 1, message: "The row is a title." }],
      counters: [counter],
    },
    audit: [{ ...counter, issued: 2, voided: 1, gaps: [{ from: 2, to: 2, cause: "imported" }] }],
    documents: documentsWith("12,50", "8,00"),
  });
  assertStoppedAt(await csv(saved), [3, 4], /dateOrder/);
});

recipeTest("a CSV file as people save it gives the documents of a clean one", async ({ csv }) => {
  const clean = file(top, first, second);
  // Each is a file, the rows that are passed over, and the options.
  const cases = [
    [file(top, first, second, first), [4]],
    [file("Sales 2026", "", top, ",,,,EUR", first, second, "Total,,20.50"), [1, 4, 7]],
    [file(top, first, ",,,Subtotal,12.50", second, ",,,,20.50"), [3, 5]],
    [file(first, top, second), []],
    [file(top, first, second.replace("yes,", "Cancelled, ")), []],
    [bytes(`\ufeff${clean}`, "utf16le"), []],
    [bytes(clean, "latin1"), [], { encoding: "windows-1252" }],
  ];
  for (const [content, skipped, options] of cases) {
    const { report, documents } = await csv(content, options);
    assert.deepEqual([rowsOf(report.skipped), documents], [skipped, documentsWith("12.50", "8.00")]);
  }
  const oneRow = file(
    "invoice;date;void;customer;city;net;tax;total",
    "INV-001;15.01.2026;no;Roth;Ulm;10,00;1,90;11,90",
  );
  assert.deepEqual((await csv(oneRow)).documents, [
    ["INV-001", "2026-01-15", false, { customer: "Roth", total: "11,90" }],
  ]);
});

recipeTest("a CSV file that could be misread is refused with its row and cause", async ({ csv }) => {
  const badRows = [
    ["INV-002,2026-03-05,no,5", /has 4 cells, not 5/],
    ["INV-002,2026-03-05,no,Acme, Ltd,5", /no heading/],
    ["INV-002,2026-03-05,no,Acme,#DIV/0!", /under "total" holds an error/],
    ["INV-002,,no,Acme,5", /date is empty/],
    [",2026-03-05,no,Acme,5", /Give the row its number/],
    [",,,Total Care,5", /Give the row its number/],
    [",,,,5", /Give the row its number/],
    ["INV-001,2026-03-01,no,Zoë,5", /same number as row 2.*data\.lines/],
  ];
  for (const [bad, cause] of badRows) assertStoppedAt(await csv(file(top, first, bad, second)), [3], cause);
  const padded = [top, first, badRows[0][0], second].map((line) => `${line},`);
  assertStoppedAt(await csv(file(...padded)), [3], /has 5 cells, not 6/);
  assertStoppedAt(await csv(file(top, badRows[0][0])), [2], /has 4 cells/);

  // The missing cell moves the account's type, by which the layout would leave the row out.
  const { csv: entries, layout, format } = exported.Wave;
  assertStoppedAt(await csv(entries.replace("10.00,,", "10.00,"), { layout, format }), [3], /has 6 cells/);

  const clean = file(top, first, second);
  await assert.rejects(csv(clean.replace('Ltd"', "Ltd")), /Row 3/);
  await assert.rejects(csv(clean.replace("void", "paid")), /headings .* "void" is missing/);
  await assert.rejects(csv(clean.replace("total", "total,total")), /each in one column/);
  await assert.rejects(csv(bytes(clean, "latin1")), /Line 2 is not text in UTF-8.*encoding: "windows-1252"/);
});

recipeTest("the xlsx recipe finds the ledger, and refuses a cell with an error", async ({ xlsx }) => {
  const table = [
    [],
    ["Invoice", "Date", "Void", "Customer", "Total"],
    ["INV-001", new Date("2026-03-01T00:00Z"), { formula: "1=2", result: false }, "Zoë", 12.5],
    ["INV-003", new Date("2026-04-02T01:30Z"), true, { richText: [{ text: "Acme, " }, { text: "Ltd" }] }, 8],
  ];
  const total = ["Total", null, null, null, { formula: "SUM(E3:E4)", result: 20.5 }];
  const { report, documents } = await xlsx([[["Notes"]], [...table, [], total]]);
  assert.deepEqual([rowsOf(report.skipped), documents], [[6], documentsWith(12.5, 8)]);

  await assert.rejects(xlsx([table, table]), /Several sheets/);
  assert.deepEqual((await xlsx([table.slice(0, 3), table], { sheet: "Sheet2" })).documents, documents);

  for (const broken of [
    { error: "#REF!" },
    { formula: "1/0", result: { error: "#DIV/0!" } },
    { formula: "E3" },
  ]) {
    for (const column of [1, 2, 4]) {
      const row = ["INV-004", "2026-04-03", false, "Zoë", 1].with(column, broken);
      assertStoppedAt(await xlsx([[...table, row]]), [5], /holds an error, or a formula with no result/);
    }
  }
});

recipeTest("the exports of invoicing programs import with their line items and voids", async (recipes) => {
  for (const [program, { csv, sheets, expected, ...options }] of Object.entries(exported)) {
    const { report, documents } = await (csv ? recipes.csv(csv, options) : recipes.xlsx(sheets, options));
    const brief = documents.map(([text, date, isVoid, { customer, total, lines }]) =>
      [
        text,
        date,
        isVoid ? "void" : "stands",
        customer,
        total ?? lines.map(({ amount }) => amount).join("+"),
      ].join(" "),
    );
    assert.deepEqual([report.problems, brief], [[], expected], program);
  }
});
