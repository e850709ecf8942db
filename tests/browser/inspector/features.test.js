import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";
import { eventually } from "../../support/site.js";

const inChromium = { browsers: ["chromium"] };

browserTest("seals, extras, amendments and erasures are shown", inChromium, async (context) => {
  const { app, view, fact, showsFact } = await openBoth(context);
  await app.run(async () => {
    const orders = db.series("orders", { by: ["shop"], extras: ["kind"], format: "{shop}-{n}-{kind:1}" });
    const issue = (shop, date) => orders.issue({ shop }, { date, data: "private", extras: { kind: "X" } });
    await orders.amend(await issue("N", "2025-03-01"), { data: "mended", reason: "Typo" });
    await orders.erase(await issue("N", "2025-03-09"), { reason: "Asked" });
    await orders.void(await issue("S", "2025-03-01"), { reason: "Clock", misdated: true });
    await orders.seal({ through: "2025-03-31" });
    await orders.unseal({ from: "2025-03-05", key: { shop: "N" }, reason: "Found one" });
  });
  await view.press("Counters");
  await view.shows(".badge", [
    "all sealed through 2025-03-04",
    ...["no gaps", "sealed through 2025-03-04", "reopened from 2025-03-05: Found one"],
    ...["no gaps", "sealed through 2025-03-31"],
  ]);
  await view.press("Documents");
  await view.shows("td .badge", ["void", "misdated", "issued", "erased", "issued", "amended"]);
  await view.press("N-1-X");
  await showsFact("Amended", /^1 time, last on .+: Typo$/);
  assert.deepEqual([await fact("Extras"), await fact("Sealed")], ["kind: X", "Yes, through 2025-03-04"]);
  await view.press("N-2-X");
  await showsFact("Erased", /^.+: Asked$/);
  assert.deepEqual([await fact("Data"), await fact("Sealed")], [undefined, undefined]);
});

browserTest(
  "a personal part is shown until it is erased, and the data stays",
  inChromium,
  async (context) => {
    const { app, view, fact, showsFact } = await openBoth(context);
    await app.run(() => db.series("sales", { format: "S{n}" }).issue({}, { data: 1250, personal: "Roth" }));
    await view.press("Documents");
    await view.press("S1");
    await showsFact("Personal", /^"Roth"$/);
    await app.run(() => db.series("sales", { format: "S{n}" }).erase("S1", { reason: "Asked" }));
    await showsFact("Erased", /^.+: Asked$/);
    assert.deepEqual([await fact("Data"), await fact("Personal")], ["1250", undefined]);
  },
);

browserTest(
  "a chain shows its heads and links, which lead to their documents and back",
  inChromium,
  async (context) => {
    const { app, tab, view, fact } = await openBoth(context);
    await view.press("Chains");
    await view.shows(".note", ["No chain has a link yet."]);
    await tab.run(async () => {
      globalThis.journal = db.chain("journal", { by: ["till"], link: ({ seq, kind }) => `${kind} ${seq}` });
      globalThis.sales = db.series("sales", { by: ["till"], chain: journal });
      await journal.seed({ till: "B" }, { seq: 7, value: "old", reason: "Moved" });
      await sales.void(await sales.issue({ till: "A" }), { reason: "Mistake" });
    });
    await view.shows("tbody tr", [
      ["#7", "till: B", "seedhead", "–", '"old"'],
      ["#2", "till: A", "voidhead", "A-1", '"void 2"'],
      ["#1", "till: A", "issue", "A-1", '"issue 1"'],
    ]);
    await view.press("#1");
    await view.shows("h3", ["Link #1 issue"]);
    assert.equal(await fact("Head"), "#2");
    await view.press("A-1");
    await view.press("journal #2");
    await view.shows("h3", ["Link #2 void"]);
    assert.deepEqual([await fact("Head"), await fact("Reason")], ["This link", "Mistake"]);

    // The inspector's handle on the chain has left the app's own `link` in place.
    await tab.run(() => sales.issue({ till: "A" }));
    await view.shows("td code", ['"issue 3"', '"void 2"', '"issue 1"']);
    await app.run(() =>
      db.chain("journal", { by: ["till"], link: () => "closed" }).append({ till: "A" }, 450),
    );
    await view.press("#4");
    await view.shows("pre", ["450", '"closed"']);
  },
);

browserTest(
  "on a store from the queue entry, every view that is offered works",
  inChromium,
  async (context) => {
    const { app, view } = await openBoth(context, "queue");
    await app.run(() => db.series("sales").issue({}, { enqueue: "uploads" }));
    await view.shows("nav button", ["Sessions", "Queues", "Storage"]);
    await view.shows("caption", ["Sessions"]);
    await view.press("Storage");
    await view.shows("dt:first-child", ["Store id"]);
    for (const label of ["Queues", "#1", "Cancel"]) await view.press(label);
    await view.shows("h3", ["Job #1 cancelled"]);
    await view.shows("[role=alert]", [""]);
  },
);

browserTest("a halt shows above every view, and is listed once it has ended", inChromium, async (context) => {
  const { app, view } = await openBoth(context);
  const undated = async (selector) =>
    (await view.texts(selector)).map((text) => text.replace(/\d.*: /, "…: "));
  await app.run(() => db.haltNumbering({ reason: "Moving" }));
  for (const name of ["Counters", "Storage"]) {
    await view.press(name);
    await eventually(() => undated("[role=status]"), ["Numbering is halted. The app asked on …: Moving"]);
  }
  await app.run(() => db.resumeNumbering({ reason: "Moved" }));
  await view.shows("[role=status]", [""]);
  await eventually(() => undated("td p"), ["Halted …: Moving", "Resumed …: Moved"]);
});

browserTest(
  "a queue shows its limits and schedules, and a job its progress, steps and parents",
  inChromium,
  async (context) => {
    const { app, view, fact, showsFact } = await openBoth(context, "queue");
    await app.run(async () => {
      globalThis.jobs = db.queue("photos", { rate: { max: 30, perMs: 60_000 }, maxRunning: 2 });
      await jobs.add("photo", { after: [(await jobs.add("form")).id] });
      globalThis.form = await jobs.claim();
      await form.checkpoint(512);
      for (const name of ["reserve", "sign"]) await form.step(name, () => 1);
    });
    await view.press("photos #1");
    await showsFact("Progress", /^512$/);
    await showsFact("Finished steps", /^reserve, sign$/);
    await view.shows(".body > .controls .badge", ["at most 30 starts in 1 min", "at most 2 running"]);
    await view.press("#2");
    await showsFact("Waits for", /^Its parents$/);
    await showsFact("Parents", /^photos #1$/);
    await app.run(async () => {
      await form.complete("form-7");
      await (await jobs.claim()).fail(new Error("Refused"), { retry: false, details: 413 });
      await jobs.schedule("tidy", { everyMs: 7_200_000, payload: "old" });
    });
    await showsFact("Error details", /^413$/);
    assert.equal(await fact("Parents' results"), '[\n  "form-7"\n]');
    await view.shows("[aria-label=Schedules] td:not(:last-child)", ["tidy", "2 h"]);
  },
);

browserTest("a stalled queue says why", inChromium, async (context) => {
  const { app, view } = await openBoth(context);
  context.server.route("/api/sales", (_, response) => response.writeHead(401).end());
  await app.run(async () => {
    const { sender } = await import("counterfoil/http");
    const outbox = db.queue("outbox");
    await outbox.add("tea");
    await outbox.drain(sender(outbox, { request: () => new Request("/api/sales") }));
  });
  await view.press("Queues");
  const says = /paused, because .* signed out\. The next try is at .* The server answered 401/;
  await eventually(async () => says.test((await view.texts(".warning")).join()), true);
});

browserTest("a series' changes are shown, and its texts from both sides", inChromium, async (context) => {
  const { app, view } = await openBoth(context);
  await app.run(async () => {
    const changes = [{ from: "2025-07-01", format: "B-{n}", dayStartsAt: "04:00" }];
    const orders = db.series("orders", { format: "A-{n}", changes });
    for (const date of ["2025-06-30", "2025-07-01"]) await orders.issue({}, { date });
  });
  await view.press("Counters");
  await view.shows(".badge", ["from 2025-07-01: format B-{n}, dayStartsAt 04:00", "no gaps"]);
  await view.press("Documents");
  await view.shows("td button", ["B-2", "A-1"]);
});
