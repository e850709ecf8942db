// Wrong clocks, ambiguous dates, repeated refs and early issues, as apps meet them.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { runJoined } from "../../support/sessions.js";

browserTest("a wrong clock issues, seals and prunes nothing until a person confirms it", async (context) => {
  const attempt = async (store) => {
    const setClock = (day) => {
      Date.now = () => Date.parse(`${day}T12:00:00Z`);
    };
    const options = { period: "year", timeZone: "UTC" };
    const sales = db.series("sales", options);
    setClock("2027-03-10");
    await sales.issue();
    const codes = [];
    for (const day of ["2010-01-01", "2028-03-10"]) {
      setClock(day);
      const calls = [sales.issue(), sales.peek(), sales.seal({ through: day }), sales.prune({ before: day })];
      codes.push(...(await Promise.all(calls.map(codeOf))));
    }
    const trusting = await counterfoil.open(store, { trustClock: true });
    const peeked = await trusting.series("sales", options).peek();
    const { pruned } = await sales.prune({ before: "2028-01-01", confirmDate: true });
    await sales.seal({ through: "2028-03-09", confirmDate: true });
    return { codes, pruned, texts: [peeked.text, (await sales.issue()).text] };
  };
  assert.deepEqual(await runJoined(context, {}, attempt, context.store), {
    codes: Array(8).fill("DATE_SUSPECT"),
    pruned: 1,
    texts: ["2028-1", "2028-1"],
  });
});

browserTest("a Date that may stand for another day than its moment's is refused", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const sales = db.series("sales", { timeZone: "America/New_York" });
    const bar = db.series("bar", { dayStartsAt: "04:00" });
    const date = new Date("2026-01-01");
    const calls = [
      sales.issue({}, { date }),
      sales.issue({}, { date: date.toJSON() }),
      sales.list({ from: date }),
      sales.summary({ to: date }),
      sales.seal({ through: date }),
      sales.prune({ before: date }),
      sales.advance({}, 5, { date }),
      bar.issue({}, { date: new Date(2026, 0, 1) }),
    ];
    const namesBoth = ({ code, message }) => /2026-01-01.*2025-12-31/.test(message) && code;
    const refusals = await Promise.all(calls.map((call) => call.then(() => "resolved", namesBoth)));
    const accepted = [
      await sales.issue({}, { date: "2025-12-31T19:00:00-05:00" }),
      await db.series("east", { timeZone: "Europe/Berlin" }).issue({}, { date }),
    ];
    Date.now = () => date.getTime() + 3;
    accepted.push(await sales.issue({}, { date }));
    return { refusals, days: accepted.map((doc) => doc.date) };
  });
  assert.deepEqual(seen, {
    refusals: Array(8).fill("INVALID_ARGUMENT"),
    days: ["2025-12-31", "2026-01-01", "2025-12-31"],
  });
});

browserTest("a ref that is repeated with other data is a CONFLICT, however it is called", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const refunds = db.series("refunds");
    const data = ({ cents = -500, photo = "front", tax = 19, atMs = 5 } = {}) => ({
      cents,
      photo: new Blob([photo]),
      taxes: new Map([["full", tax]]),
      at: new Date(atMs),
    });
    const reordered = Object.fromEntries(Object.entries(data()).reverse());
    const repeats = [reordered, ...[{ cents: -900 }, { photo: "back!" }, { tax: 7 }, { atMs: 6 }].map(data)];
    const tell = (call) =>
      call.then(
        ({ replayed }) => replayed,
        ({ code, existing }) => `${code} ${existing?.ref} ${existing?.data.cents}`,
      );
    const inTurn = async (ref, tx) => {
      const told = [];
      for (const one of [data(), ...repeats])
        told.push(await tell(refunds.issue({}, { ref, data: one, tx })));
      return told;
    };
    const together = [data(), ...repeats].map((one) => tell(refunds.issue({}, { ref: "r", data: one })));
    return {
      r: await Promise.all(together),
      s: await inTurn("s"),
      t: await db.transaction((tx) => inTurn("t", tx)),
      last: (await refunds.counters())[0].last,
    };
  });
  const expected = (ref) => [false, true, ...Array(4).fill(`CONFLICT ${ref} -500`)];
  assert.deepEqual(seen, { r: expected("r"), s: expected("s"), t: expected("t"), last: 3 });
});

browserTest(
  "a repeat that cannot be compared is a replay, and an append is compared too",
  async (context) => {
    const seen = await runJoined(context, {}, async () => {
      const sales = db.series("sales");
      const chain = db.chain("journal", { link: ({ seq }) => seq });
      for (const ref of ["plain", "amended", "erased"]) await sales.issue({}, { ref, data: 1 });
      await sales.issue({}, { ref: "empty" });
      await sales.amend({ ref: "amended" }, { data: 2, reason: "Typo" });
      await sales.erase({ ref: "erased" }, { reason: "Asked" });
      await chain.append({}, { cents: 1 }, { ref: "day" });
      const calls = [
        sales.issue({}, { ref: "plain" }),
        sales.issue({}, { ref: "plain", compose: () => 9 }),
        sales.issue({}, { ref: "amended", data: 1 }),
        sales.issue({}, { ref: "erased", data: 9 }),
        chain.append({}, { cents: 1 }, { ref: "day" }),
        sales.issue({}, { ref: "empty", data: 9 }),
        chain.append({}, { cents: 2 }, { ref: "day" }),
      ];
      return Promise.all(calls.map(async (call) => (await call.catch(() => {}))?.replayed ?? codeOf(call)));
    });
    assert.deepEqual(seen, [...Array(5).fill(true), "CONFLICT", "CONFLICT"]);
  },
);

browserTest("calls on a series wait for an import that was not awaited", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const rows = Array.from({ length: 600 }, (_, index) => ({ text: `${index + 1}` }));
    const importing = db.series("sales").import(rows);
    const sales = db.series("sales");
    const joined = codeOf(db.transaction((tx) => sales.issue({}, { tx })));
    const calls = [sales.peek(), sales.issue(), sales.issue(), sales.void("7", { reason: "Typo" })];
    const numbers = (await Promise.all(calls)).map(({ number }) => number);
    const refused = codeOf(sales.import([{ text: "no number" }]));
    numbers.push((await sales.issue()).number);
    const tried = sales.import(rows, { dryRun: true });
    numbers.push((await db.transaction((tx) => sales.issue({}, { tx }))).number);
    await tried;
    return { numbers, joined: await joined, imported: (await importing).imported, refused: await refused };
  });
  assert.deepEqual(seen, {
    numbers: [601, 601, 602, 7, 603, 604],
    joined: "BUSY",
    imported: 600,
    refused: "INVALID_ARGUMENT",
  });
});
