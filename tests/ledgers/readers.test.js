// Rows straight from each reader, with no mapping. The readers run in Node, so the store does too.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { open } from "../../pkg/dist/index.js";
import { load, workbookOf } from "./support.js";

load("fake-indexeddb/auto");
const [Papa, ExcelJS, SheetJS] = ["papaparse", "exceljs", "xlsx"].map(load);
const { readSheet } = load("read-excel-file/universal");

const csv = [
  "\ufeffText, Date ,Voided,Ref,,",
  "INV-001,01/03/2026,FALSE,1001,,",
  ",,,,,",
  "INV-002,31/03/2026,TRUE,1002,,,",
  "INV-003,01/04/2026,,1003,,",
  "",
].join("\r\n");

const xlsx = await workbookOf([
  ["Text", { richText: [{ text: "Da", font: { bold: true } }, { text: "te" }] }, null, "Voided", "Ref"],
  [{ text: "INV-001", hyperlink: "https://example.com/1" }, new Date("2026-03-01"), " ", false, 1001],
  [],
  [
    { richText: [{ text: "INV-", font: { bold: true } }, { text: "002" }] },
    new Date("2026-03-31"),
    null,
    true,
    { formula: "E2+1", result: 1002 },
  ],
  [
    { formula: '"INV-003"', result: "INV-003" },
    { formula: "B4+1", result: new Date("2026-04-01") },
    null,
    0,
    1003,
  ],
]);

const firstSheet = (workbook) => workbook.Sheets[workbook.SheetNames[0]];
const readers = {
  "papaparse's objects": () => Papa.parse(csv, { header: true }).data,
  "papaparse's typed objects": () => Papa.parse(csv, { header: true, dynamicTyping: true }).data,
  "papaparse's arrays": () => Papa.parse(csv).data,
  "ExcelJS's values": async () =>
    (await new ExcelJS.Workbook().xlsx.load(xlsx)).worksheets[0].getSheetValues(),
  "read-excel-file's arrays": () => readSheet(new Blob([xlsx])),
  "SheetJS's objects": () => SheetJS.utils.sheet_to_json(firstSheet(SheetJS.read(xlsx)), { defval: "" }),
  "SheetJS's arrays": () => SheetJS.utils.sheet_to_json(firstSheet(SheetJS.read(xlsx)), { header: 1 }),
};

for (const [name, read] of Object.entries(readers)) {
  test(`${name} import alike west and east of UTC`, async (t) => {
    const db = await open(randomUUID());
    t.after(() => db.close());
    for (const timeZone of ["America/New_York", "Asia/Tokyo"]) {
      process.env.TZ = timeZone;
      const series = db.series(timeZone, { format: "INV-{n:3}", timeZone });
      await series.import(await read());
      assert.deepEqual(
        (await series.list()).items.map(({ text, date, ref, voided }) => [text, date, ref, voided !== null]),
        [
          ["INV-001", "2026-03-01", "1001", false],
          ["INV-002", "2026-03-31", "1002", true],
          ["INV-003", "2026-04-01", "1003", false],
        ],
      );
    }
  });
}
