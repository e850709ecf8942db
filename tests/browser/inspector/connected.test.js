import { screen } from "../../support/site.js";
import { officeTest } from "../sync/support.js";

officeTest(
  "a tied store shows its older and its shared series, through any handle and across a wipe",
  { browsers: ["chromium"] },
  async ({ newPage, store }) => {
    const tab = await newPage();
    await tab.run(async () => {
      await import("/dist/inspector.js");
      const untied = await counterfoil.open(store);
      await untied.series("older", { format: "O{n}" }).issue();
      await untied.close();
      await start();
      await sell();
      globalThis.shared = db.series("shared", { ranges: true, format: "S{n}" });
      await shared.issue();
      globalThis.inspector = document.body.appendChild(document.createElement("counterfoil-inspector"));
    });
    const view = screen(tab, "counterfoil-inspector");
    for (const isPlain of [true, false]) {
      await tab.run(async (isPlain) => {
        inspector.db = isPlain ? await counterfoil.open(store) : db;
      }, isPlain);
      for (const [name, text] of Object.entries({ older: "O1", receipts: "R1-1", shared: "S1" })) {
        for (const label of ["Counters", `Series ${name}`]) await view.press(label);
        await view.shows("[role=alert], [aria-pressed=true], td .badge", ["", `Series ${name}`, "no gaps"]);
        for (const label of ["Documents", name, text]) await view.press(label);
        await view.shows("[role=alert], h3", ["", text]);
      }
    }

    await tab.run((store) => counterfoil.destroy(store), store);
    await view.press("Storage");
    await view.shows("[role=alert], :is(dt, dd):nth-of-type(2)", ["", "Device", "2"]);
    await view.press("Documents");
    await view.shows("[role=alert], .note", ["", "No document has been issued yet."]);
    await tab.run(() => sell());
    await view.shows("td button", ["R2-1"]);
  },
);
