import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { openBoth } from "../support/inspector.js";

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
