import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

const fixture = JSON.parse(readFileSync(new URL("../../fixtures/format-1.json", import.meta.url), "utf8"));

browserTest("a store of format 1 opens with what it held, and goes on", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const found = await tab.run(async (records) => {
    await db.close();
    await faults.behindItsBack(store, (objects) => {
      objects.clear();
      for (const { key, bytes: hex, value } of records) {
        const bytes = Uint8Array.from(hex.match(/../g), (digits) => Number.parseInt(digits, 16));
        objects.put(value === undefined ? bytes : [bytes, value], key);
      }
    });
    // The clock guard would doubt any day that is a year after the fixture's.
    const old = await counterfoil.open(store, { trustClock: true });
    const ids = old.sequence("ids", { by: ["till"], step: 5 });
    const invoices = old.series("invoices", {
      by: ["shop"],
      period: "year",
      timeZone: "Europe/Berlin",
      format: "INV-{YYYY}-{shop}-{n:3}",
    });
    const [mail, shop, date] = [old.queue("mail"), { shop: "Köln" }, "2026-04-02"];
    const recovered = await mail.claimById(4, { waitMs: Infinity });
    const { payload: uploaded } = await old.queue("upload").get(1);
    return {
      ids: [await ids.next({ till: "A" }), await ids.next({ till: 7 })],
      documents: (await invoices.list()).items.map(({ text, data, voided }) => [text, data ?? voided.reason]),
      gaps: (await invoices.audit())[0].gaps,
      imported: (await invoices.find("OLD/6")).number,
      repeated: (await invoices.issue(shop, { date, ref: "order-7" })).number,
      misspelt: await faults.outcome(invoices.issue({ shop: "KÖLN" }, { date })),
      invoice: (await invoices.issue(shop, { date })).text,
      ticket: (await old.series("tickets", { ranges: true }).issue()).number,
      mail: (await mail.list()).items.map(({ state, payload }) => `${state} ${payload}`),
      outcomes: [(await mail.get(1)).result, (await mail.get(2)).lastError.message],
      recovered: [recovered.id, (await mail.get(4)).crashes],
      twin: (await mail.add("again", { dedupe: "daily" })).id,
      uploaded: [uploaded.text, uploaded.data],
      ranked: (await old.queue("ranked").claim()).payload,
    };
  }, fixture);
  assert.deepEqual(found, {
    ids: [15, -5],
    documents: [
      ["INV-2026-Köln-001", "two coffees"],
      ["INV-2026-Köln-002", "mistake"],
      ["old/6", "from the old till"],
    ],
    gaps: [{ from: 3, to: 5, cause: "advanced", reason: "paper book" }],
    imported: 6,
    repeated: 1,
    misspelt: "CONFLICT",
    invoice: "INV-2026-Köln-007",
    ticket: 14,
    mail: [
      "done sent",
      "dead refused",
      "cancelled withdrawn",
      "running held",
      "blocked behind",
      "ready digest",
      "delayed after",
      "delayed at",
    ],
    outcomes: ["receipt", "No such mailbox"],
    recovered: [4, 0],
    twin: 6,
    uploaded: ["INV-2026-Köln-001", "two coffees"],
    ranked: "65",
  });
});
