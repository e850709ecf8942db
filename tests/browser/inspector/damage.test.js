import { browserTest } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";

const inChromium = { browsers: ["chromium"] };

/** Gives the app's tab `harm(kind, { position: stored })`, which overwrites records or, for null, deletes them. */
async function openWithHarm(context) {
  const both = await openBoth(context);
  await both.app.run(async (store) => {
    const faults = await import("/support/faults.js");
    globalThis.harm = async (kind, harms) => {
      const records = (await faults.records(store)).filter(({ key }) => key[0] === kind);
      await faults.behindItsBack(store, (objects) => {
        for (const [position, stored] of Object.entries(harms)) {
          const { key } = records[position - 1];
          if (stored) objects.put(stored, key);
          else objects.delete(key);
        }
      });
    };
  }, context.store);
  return both;
}

browserTest("a damaged document or void hides no other row, page or audit", inChromium, async (context) => {
  const { app, view } = await openWithHarm(context);
  await app.run(async () => {
    const sales = db.series("sales", { format: "S{n}" });
    await Promise.all(Array.from({ length: 30 }, () => sales.issue()));
    await sales.void("S2", { reason: "Mistake" });
    await harm("nd", { 29: "noise" });
    await harm("nv", { 1: "noise" });
  });
  await view.press("Documents");
  await view.shows("tbody tr:nth-child(-n + 3) td:first-child", ["S30", "Number 29", "S28"]);
  await view.shows("td .bad", ["unreadable"]);
  await view.press("Next");
  await view.shows("td:first-child", ["S4", "S3", "Number 2", "S1"]);
  await view.type("input", "S29");
  await view.shows("td:first-child, td .bad", ["Number 29", "unreadable"]);
  await view.press("Counters");
  await view.shows(".warning", ["2 documents missing from 1 counter, listed first."]);
  await view.shows("[role=alert]", [""]);
});

browserTest("a deleted document leaves a marked hole, wherever it lay", inChromium, async (context) => {
  const { app, view } = await openWithHarm(context);
  await app.run(async () => {
    const sales = db.series("sales", { by: ["till"] });
    for (const till of "AAAAAAABC") await sales.issue({ till });
    await sales.issue({ till: "C" }, { ref: "order-7" });
    await sales.advance({ till: "C" }, 5, { reason: "Paper book" });
    await sales.issue({ till: "C" });
    await harm("nd", { 1: null, 3: null, 4: null, 7: null, 8: null, 10: null });
  });
  await view.press("Documents");
  await view.shows("td:first-child", [
    ...["C-6", "Number 2", "C-1", "Number 1"],
    ...["Number 7", "A-6", "A-5", "Numbers 3–4", "A-2", "Number 1"],
  ]);
  await view.shows(".warning", ["6 documents on this page are missing."]);
  await view.type("[name=till]", "B");
  await view.shows("tbody tr", [["Number 1", "–", "missing", "–", "till: B"]]);

  for (const [typed, shown] of [
    [" a-4", ["Number 4", "missing"]],
    ["order-7", ["Number 2", "missing"]],
    ["C-4", ["Number 4", "advanced: Paper book"]],
    ["C-7", []],
  ]) {
    await view.type("input", typed);
    await view.shows("td:first-child, td:nth-child(3)", shown);
  }
});

browserTest("a deleted link leaves a marked hole in its chain", inChromium, async (context) => {
  const { app, view } = await openWithHarm(context);
  await app.run(async () => {
    const journal = db.chain("journal");
    await journal.seed({}, { seq: 7, value: "old", reason: "Moved" });
    for (const data of [1, 2, 3]) await journal.append({}, data);
    await journal.seed({}, { seq: 20, value: "old", reason: "Moved again" });
    await harm("cl", { 3: null });
  });
  await view.press("Chains");
  await view.shows("td:first-child, td .bad", ["#20", "#10", "#9", "missing", "#8", "#7"]);
});
