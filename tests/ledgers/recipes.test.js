// The recipes of docs/importing.md, bundled as an app would and given a File.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { browserTest, codeBlock } from "../support/index.js";
import { directory, workbookOf } from "./support.js";

const app = mkdtempSync(join(tmpdir(), "counterfoil-ledger-"));
for (const name of ["ledger.js", "csv.js", "xlsx.js"]) {
  writeFileSync(join(app, name), codeBlock("docs/importing.md", name));
}
const { outputFiles } = await build({
  stdin: { contents: 'export * from "./csv.js"; export * from "./xlsx.js";', resolveDir: app },
  nodePaths: [join(directory, "node_modules")],
  bundle: true,
  format: "esm",
  write: false,
}).finally(() => rmSync(app, { recursive: true }));

/** The body gets a function that takes a file through a recipe, into a new series in New York. */
function recipeTest(title, recipe, body) {
  browserTest(title, async ({ newTab, server, store }) => {
    server.route("/recipes.js", outputFiles[0].text);
    const tab = await newTab();
    const run = async (store, recipe, content, dateOrder) => {
      const db = await counterfoil.open(store);
      const series = db.series(crypto.randomUUID(), { format: "INV-{n:3}", timeZone: "America/New_York" });
      const shown = [];
      const options = { dateOrder, confirm: (report) => shown.push(report) };
      const audit = await (await import("/recipes.js"))[recipe](
        series,
        new File([content], "ledger"),
        options,
      );
      const { items } = await series.list();
      await db.close();
      const documents = items.map(({ text, date, voided, data }) => [text, date, !!voided, data.customer]);
      return { shown, audit, documents };
    };
    await body((content, dateOrder) => tab.run(run, store, recipe, content, dateOrder));
  });
}

const counter = { key: {}, period: null, last: 3 };
const imported = {
  shown: [{ imported: 2, problems: [], counters: [counter] }],
  audit: [{ ...counter, issued: 2, voided: 1, gaps: [{ from: 2, to: 2, cause: "imported" }] }],
  documents: [
    ["INV-001", "2026-03-01", false, "Zoë"],
    ["INV-003", "2026-04-02", true, "Acme; Ltd"],
  ],
};

function assertStoppedAt({ shown, audit, documents }, rows, cause) {
  const { problems } = shown[0];
  assert.deepEqual([problems.map(({ row }) => row), audit, documents], [rows, null, []]);
  assert.match(problems[0].message, cause);
}

recipeTest("the CSV recipe checks a file and then imports it", "importCsv", async (importFile) => {
  const csv = [
    "\ufeffSales;;;;\r\n",
    "Invoice;Date;Void;Customer;Total\r\n",
    "INV-001;01.03.2026;no;Zoë;12,50\n",
    'INV-003;02.04.2026;yes;"Acme; Ltd";8,00\r\n',
  ].join("");
  assert.deepEqual(await importFile(csv, "DMY"), imported);
  assertStoppedAt(await importFile(csv), [3, 4], /dateOrder/);
  assertStoppedAt(await importFile(csv.replaceAll('"', ""), "DMY"), [4], /no heading/);
  const padded = csv.replace("Total", "Total;").replaceAll('"', "");
  assertStoppedAt(await importFile(padded, "DMY"), [4], /no heading/);
  await assert.rejects(importFile(csv.replace('Ltd"', "Ltd")), /Row 4/);
  await assert.rejects(importFile(csv.replace("Void", "Paid")), /headings/);
  const inLatin1 = new Uint8Array(Buffer.from(csv.slice(1), "latin1"));
  await assert.rejects(importFile(inLatin1, "DMY"), { name: "TypeError" });
});

recipeTest("the xlsx recipe checks a file and then imports it", "importXlsx", async (importFile) => {
  const table = [
    [],
    ["Invoice", "Date", "Void", "Customer", "Total"],
    ["INV-001", new Date("2026-03-01T00:00Z"), false, "Zoë", 12.5],
    ["INV-003", new Date("2026-04-02T01:30Z"), true, "Acme; Ltd", 8],
  ];
  assert.deepEqual(await importFile(await workbookOf(table)), imported);
  const withTotal = await workbookOf([...table, [], ["Total", null, null, null, 20.5]]);
  assertStoppedAt(await importFile(withTotal), [6, 6], /"Total" does not fit/);
  const withError = await workbookOf([...table, ["INV-004", { error: "#REF!" }, false, "Zoë", 1]]);
  assertStoppedAt(await importFile(withError), [5], /date is empty/);
});
