import { createRequire } from "node:module";
import { join } from "node:path";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { root } from "../../scripts/tools/system.js";

export const directory = join(root, "tests/ledgers");
ensurePackages(directory);

/** Loads one of this directory's packages, which a static import would look for too early. */
export const load = createRequire(import.meta.url);

/** The bytes of an xlsx file with one sheet. */
export async function workbookOf(table) {
  const workbook = new (load("exceljs").Workbook)();
  const sheet = workbook.addWorksheet("Ledger");
  sheet.addRows(table);
  sheet.eachRow((row) =>
    row.eachCell((cell) => {
      if (cell.result instanceof Date) cell.numFmt = "yyyy-mm-dd";
    }),
  );
  return new Uint8Array(await workbook.xlsx.writeBuffer());
}
