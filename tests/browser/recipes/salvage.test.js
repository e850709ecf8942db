// The recipe of docs/guides/backups.md for a store whose head is lost.

import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest, codeBlock } from "../../support/index.js";

browserTest(
  "a store without its head gives up its data, and its replacement repeats no number",
  async (context) => {
    for (const name of ["salvage.js", "lost-device.js", "move.js", "daily-backup.js"]) {
      context.server.route(`/${name}`, codeBlock("docs/guides/backups.md", name));
    }
    const tab = await openIn(await context.newTab(), context.store);
    const { refusal, saved } = await tab.run(async () => {
      globalThis.seriesOf = (db) => ({
        receipts: db.series("receipts", { by: ["till"], period: "year", timeZone: "UTC" }),
        tickets: db.series("tickets", { chain: db.chain("links", { link: ({ seq }) => `link ${seq}` }) }),
      });
      const { receipts, tickets } = seriesOf(db);
      await receipts.issue({ till: "A" }, { date: "2020-01-01" });
      await receipts.prune({ before: "2021-01-01" });
      await receipts.issue({ till: "A" }, { date: "2025-01-01", data: { cents: 240 } });
      // The counter's own record stays at 1.
      await faults.spillHead(db);
      await receipts.void(await receipts.issue({ till: "A" }, { date: "2025-01-02" }), { reason: "Mistake" });
      await tickets.issue({}, { data: "soup" });
      await db.queue("mail").add("letter");
      await db.close();
      await faults.behindItsBack(store, (objects) => void objects.delete(["h"]));
      globalThis.recipe = await import("/salvage.js");
      globalThis.saved = await recipe.salvage(store, { receipts: ["till"] });
      return { refusal: await faults.outcome(counterfoil.open(store)), saved };
    });
    const receipts = { series: "receipts", key: { till: "A" }, period: "2025" };
    const tickets = { series: "tickets", key: {}, period: null };
    assert.equal(refusal, "CORRUPT");
    assert.deepEqual(saved, {
      documents: [
        { ...receipts, number: 1, data: { cents: 240 }, isVoid: false },
        { ...receipts, number: 2, data: undefined, isVoid: true },
        { ...tickets, number: 1, data: "soup", isVoid: false },
      ],
      counters: [
        { ...receipts, period: "2020", last: null },
        { ...receipts, last: 2 },
        { ...tickets, last: 1 },
      ],
      payloads: [{ queue: "mail", id: 1, payload: "letter" }],
      links: [{ parts: ["links", 1], value: "link 1" }],
    });

    const outcomes = await tab.run(async () => {
      const db = await recipe.openReplacement(`${store} again`);
      const series = seriesOf(db);
      const sell = (date) =>
        faults.outcome(series.receipts.issue({ till: "A" }, { date }).then(({ number }) => number));
      const { continueAfter } = await import("/lost-device.js");
      const counters = saved.counters.map((counter) => ({ ...counter, series: series[counter.series] }));
      const early = [
        await sell("2025-01-03"),
        await faults.outcome(continueAfter(db, { counters, lastLinks: [] })),
      ];
      // The server knows the pruned year's last number.
      counters[0].last = 1;
      await continueAfter(db, { counters, lastLinks: [] });
      return [
        ...early,
        await sell("2020-01-02"),
        await sell("2025-01-03"),
        (await series.tickets.issue()).number,
      ];
    });
    assert.deepEqual(outcomes, ["HALTED", "INVALID_ARGUMENT", 2, 3, 2]);
  },
);
