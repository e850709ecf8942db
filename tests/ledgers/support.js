import { createRequire } from "node:module";
import { join } from "node:path";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { root } from "../../scripts/tools/system.js";

export const directory = join(root, "tests/ledgers");
ensurePackages(directory);

/** Loads one of this directory's packages, which a static import would look for too early. */
export const load = createRequire(import.meta.url);

/** The bytes of an xlsx file whose sheets are "Sheet1", "Sheet2" and so on. */
export async function workbookOf(...tables) {
  const workbook = new (load("exceljs").Workbook)();
  for (const [index, table] of tables.entries()) {
    const sheet = workbook.addWorksheet(`Sheet${index + 1}`);
    sheet.addRows(table);
    sheet.eachRow((row) =>
      row.eachCell((cell) => {
        if (cell.result instanceof Date) cell.numFmt = "yyyy-mm-dd";
      }),
    );
  }
  return new Uint8Array(await workbook.xlsx.writeBuffer());
}
