import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

browserTest("a whole document of another series is neither found nor voided", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const invoices = db.series("invoices", { format: "INV-{n}" });
    const notes = db.series("credit notes", { format: "CN-{n}" });
    const alike = db.series("quotes", { format: "INV-{n}" });
    const [invoice] = await Promise.all([invoices, notes, alike].map((it) => it.issue({}, { ref: "order" })));
    const results = [];
    for (const [series, which] of [
      [notes, invoice],
      [notes, { number: 1, text: invoice.text }],
      [notes, { ref: "order", series: "invoices" }],
      [alike, invoice],
      [invoices, JSON.parse(JSON.stringify(invoice))],
    ]) {
      const voided = await faults.outcome(series.void(which, { reason: "mistake" }));
      results.push([(await series.find(which))?.text ?? null, voided.text ?? voided]);
    }
    return results;
  });
  assert.deepEqual(results, [...Array(4).fill([null, "NOT_FOUND"]), ["INV-1", "INV-1"]]);
});

browserTest("a text from another keyboard finds its document", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const numbers = await tab.run(async () => {
    const invoices = db.series("invoices", { format: "INV-{n:3}" });
    await invoices.issue();
    const texts = ["INV-٠٠١", "ＩＮＶ－００１", "\u200eINV-001"];
    return Promise.all(texts.map(async (text) => (await invoices.find(text))?.number));
  });
  assert.deepEqual(numbers, [1, 1, 1]);
});

browserTest("all names of a time zone are one zone", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const results = [];
    for (const [stored, named] of [
      ["Asia/Calcutta", "Asia/Kolkata"],
      ["Europe/Kiev", "Europe/Kyiv"],
      ["UTC", "Etc/UTC"],
      ["Europe/Paris", "Europe/Madrid"],
    ]) {
      await db.series(stored, { timeZone: stored }).issue();
      const issued = await faults.outcome(db.series(stored, { timeZone: named }).issue());
      results.push(issued.number ?? issued);
    }
    const { series } = await db.status();
    return [...results, series.every(({ name, options }) => options.timeZone === name)];
  });
  assert.deepEqual(results, [2, 2, 2, "CONFLICT", true]);
});

browserTest("a range request has a signature only if another key prints alike", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const signatures = await tab.run(async () => {
    const signatures = [];
    const fetch = (request) => {
      signatures.push("signature" in request ? request.signature : "absent");
      return { from: 1, to: 100 };
    };
    const invoices = db.series("invoices", { by: ["shop", "till"], ranges: { fetch } });
    await invoices.issue({ shop: "north", till: "a" });
    await invoices.issue({ shop: "north-2", till: "a" });
    return signatures;
  });
  assert.deepEqual(signatures, ["absent", "NORTH-2-A-#"]);
});
