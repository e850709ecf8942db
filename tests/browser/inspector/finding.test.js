import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";
import { eventually, screen } from "../../support/site.js";

const inChromium = { browsers: ["chromium"] };

browserTest(
  "a search labels its matches by text and by ref, or gives a hint",
  inChromium,
  async (context) => {
    const { app, view } = await openBoth(context);
    await app.run(async () => {
      const invoices = db.series("invoices", { start: 1001 });
      for (const ref of ["order-7", "1001", "1003"]) await invoices.issue({}, { ref, date: "2026-03-31" });
    });
    await view.press("Documents");
    await view.shows("td:nth-child(4)", ["1003", "1001", "order-7"]);
    await view.type("input", "1001");
    await view.shows("tr", [
      ["Text", "Date", "State", "Ref", "Found by", "Data"],
      ["1001", "2026-03-31", "issued", "order-7", "text", "–"],
      ["1002", "2026-03-31", "issued", "1001", "ref", "–"],
    ]);
    await view.type("input", "1003");
    await view.shows("td:nth-child(5)", ["text and ref"]);
    await view.type("input", "order");
    await view.shows(".note", [
      "No document has that text or ref. Give a whole text, such as 1003, or an exact ref.",
    ]);
  },
);

browserTest(
  "a key filter, or a counter's key, leads to that key's newest document",
  inChromium,
  async (context) => {
    const { app, view } = await openBoth(context);
    await app.run(async () => {
      const sales = db.series("sales", { by: ["shop", "till"] });
      await Promise.all(Array.from({ length: 30 }, () => sales.issue({ shop: "S", till: 1 })));
      for (const till of [1, 1, 2]) await sales.issue({ shop: "N", till });
    });
    await view.press("Documents");
    await view.type("[name=shop]", " N ");
    await view.shows("td button", ["N-2-1", "N-1-2", "N-1-1"]);
    await view.type("[name=till]", "1");
    await view.shows("td button", ["N-1-2", "N-1-1"]);
    await view.type("[name=shop]", "North");
    await view.shows("p.note", [
      "No document has that key. Give each value in full and as it is spelt, as in shop: N, till: 1.",
    ]);
    await view.press("Counters");
    await view.press("shop: N, till: 2");
    await view.shows("td button", ["N-2-1"]);
  },
);

browserTest(
  "a running job names its holder, and an emptied page gives way to the one before",
  inChromium,
  async (context) => {
    const { app, view, fact } = await openBoth(context);
    const holder = await app.run(async () => {
      globalThis.jobs = db.queue("mail");
      await jobs.addMany(Array.from({ length: 27 }, (_, payload) => ({ payload })));
      globalThis.held = await jobs.claim();
      return (await db.status()).sessions.find(({ self }) => self).id;
    });
    await view.press("Queues");
    await view.press("#1");
    await view.shows("tbody tr:first-child", [["#1", "running", "0", holder, "0"]]);
    await eventually(() => fact("Held by"), holder);

    await view.press("26 ready");
    await view.shows("tr:first-child td button", ["#2"]);
    await view.press("Next");
    await view.shows("td button", ["#27"]);
    await app.run(() => jobs.cancel(27));
    await view.shows("tr:last-child td button", ["#26"]);
  },
);

browserTest(
  "a missing document is announced on top, and the audit can be run again",
  inChromium,
  async (context) => {
    const { app, tab, view } = await openBoth(context);
    await app.run(() => {
      const days = Array.from({ length: 200 }, (_, day) => new Date(Date.UTC(2025, 0, day + 1)));
      const sales = db.series("sales", { period: "day", timeZone: "UTC" });
      return Promise.all(days.map((date) => sales.issue({}, { date })));
    });
    await view.press("Counters");
    await view.shows("tbody tr:first-child", [["–", "2025-01-01", "1", "1", "0", "no gaps"]]);
    await view.shows(".warning", []);
    const deletedAt = await app.run(async (store) => {
      const faults = await import("/support/faults.js");
      const documents = (await faults.records(store)).filter(({ key }) => key[0] === "nd");
      await faults.behindItsBack(store, (objects) => void objects.delete(documents[198].key));
      return Date.now();
    }, context.store);
    await view.press("Audit again");
    await view.shows(".warning", ["1 document missing from 1 counter, listed first."]);
    await view.shows("tbody tr:first-child", [["–", "2025-07-18", "1", "0", "0", "1 missing"]]);
    assert.ok(
      Date.parse(await tab.run(() => inspector.shadowRoot.querySelector("time").dateTime)) >= deletedAt,
    );
  },
);

browserTest(
  "damage to one series or queue is shown, and the others can be chosen",
  inChromium,
  async (context) => {
    const { app, view } = await openBoth(context);
    await app.run(async (store) => {
      for (const name of ["first", "second"]) {
        await db.series(name, { format: `${name}-{n}` }).issue();
        await db.queue(name).add(name);
      }
      const faults = await import("/support/faults.js");
      await faults.spillHead(db);
      globalThis.damage = async (kind) => {
        const { key } = (await faults.records(store)).find(
          ({ key }) => key[0] === kind && key[1] === "first",
        );
        await faults.behindItsBack(store, (objects) => void objects.put("noise", key));
      };
    }, context.store);
    for (const [kind, name, other, selector, expected] of [
      ["n", "Documents", "second", "td button", "second-1"],
      ["n", "Counters", "Series second", "td .badge", "no gaps"],
      ["qj", "Queues", "second", "td code", '"second"'],
      ["q", "Queues", "second", "td code", '"second"'],
    ]) {
      await app.run((kind) => damage(kind), kind);
      await view.press(name);
      await eventually(async () => (await view.texts("[role=alert]"))[0].split(":")[0], "CORRUPT");
      await view.press(other);
      await view.shows(selector, [expected]);
    }
  },
);

browserTest("a long wait for the store does not slow what follows", inChromium, async ({ newTab, store }) => {
  const tab = await holdClock(await newTab());
  await tab.run(async (store) => {
    await import("/dist/inspector.js");
    globalThis.db = await counterfoil.open(store);
    globalThis.jobs = db.queue("mail");
    await jobs.add("one");
    await (await jobs.claim()).fail(new Error("refused"), { retry: false });
    // The first read of the job's detail takes 8 seconds, as if behind another tab's transaction.
    const handle = Object.getPrototypeOf(jobs);
    const { get } = handle;
    handle.get = async function (...args) {
      handle.get = get;
      const job = await this.get(...args);
      const now = performance.now;
      performance.now = () => now() + 8_000;
      return job;
    };
    document.body.append(Object.assign(document.createElement("counterfoil-inspector"), { db }));
  }, store);
  const view = screen(tab, "counterfoil-inspector");
  for (const label of ["Queues", "#1"]) await view.press(label);
  await view.shows("h3", ["Job #1 dead"]);
  await tab.run(async () => {
    await jobs.add("two");
    passTime(1_000);
  });
  await view.shows("td button", ["#1", "#2"]);
  // With the clock held, only a read that waits for no timer can show this.
  await view.press("Retry");
  await view.shows(".counts b", ["2", "0", "0", "0", "0", "0", "0"]);
});
