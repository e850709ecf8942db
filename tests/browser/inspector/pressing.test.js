import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";
import { doubleTap } from "../../support/site.js";

const inChromium = { browsers: ["chromium"] };

const focusedText = (tab) =>
  tab.run(() => {
    const focused = inspector.shadowRoot.activeElement;
    return focused?.ariaLabel ?? focused?.textContent;
  });

browserTest("a counter's link leads to that counter's period", inChromium, async (context) => {
  const { app, view } = await openBoth(context);
  await app.run(async () => {
    const byTill = db.series("sales", { by: ["till"], period: "year" });
    const plain = db.series("tickets", { period: "year" });
    for (const date of ["2024-05-01", "2025-05-01"]) {
      await byTill.issue({ till: "A" }, { date });
      await plain.issue({}, { date });
    }
  });
  for (const label of ["Counters", "till: A"]) await view.press(label);
  await view.shows("td button", ["2024-A-1"]);
  await view.press("Period 2024");
  await view.shows("td button", ["2025-A-1", "2024-A-1"]);
  for (const label of ["Counters", "Series tickets"]) await view.press(label);
  await view.shows("td:first-child", ["–", "–"]);
  await view.press("2024");
  await view.shows("td button", ["2024-1"]);
});

browserTest("the focus stays on its row or button as others arrive", inChromium, async (context) => {
  const { app, tab, view } = await openBoth(context);
  await app.run(async () => {
    globalThis.sales = db.series("sales", { format: "S{n}" });
    await sales.issue();
    await db.queue("mail").addMany([{ payload: 1 }, { payload: 2 }]);
  });
  for (const label of ["Documents", "S1"]) await view.press(label);
  await app.run(() => sales.issue());
  await view.shows("td button", ["S2", "S1"]);
  assert.equal(await focusedText(tab), "S1");

  // A row that leaves the page hands the focus to its table.
  await app.run(() => Promise.all(Array.from({ length: 25 }, () => sales.issue())));
  await view.shows("tr:first-child td button", ["S27"]);
  assert.equal(await focusedText(tab), "Documents");

  // A warning arrives above the list.
  for (const label of ["Queues", "#2"]) await view.press(label);
  await app.run(async () => (await db.queue("mail").claim()).fail(new Error("No"), { retry: false }));
  await view.shows("td .badge", ["dead", "ready"]);
  assert.equal(await focusedText(tab), "#2");
});

browserTest("a Retry that is refused gives the real reason", inChromium, async (context) => {
  const { app, view } = await openBoth(context);
  await app.run(async () => {
    globalThis.forms = db.queue("forms");
    await db.queue("photos").add("photo", { after: [{ queue: forms, id: (await forms.add("form")).id }] });
    await forms.cancel(1);
  });
  for (const label of ["Queues", "photos"]) await view.press(label);
  await view.shows("td .badge", ["dead"]);
  for (const label of ["#1", "Retry"]) await view.press(label);
  await view.shows("[role=alert]", [
    "Not retried: it waits for forms #1, which is cancelled. Retry that first.",
  ]);
  await app.run(() => forms.retry(1));
  await view.press("Retry");
  await view.shows("h3, [role=alert]", ["", "Job #1 blocked"]);
});

browserTest("Retry acts once for a double tap, or a key pressed twice", inChromium, async (context) => {
  const { app, tab, view, fact } = await openBoth(context);
  await app.run(async () => {
    globalThis.jobs = db.queue("mail");
    globalThis.kill = async () =>
      (await jobs.claim({ waitMs: 60_000 })).fail(new Error("No"), { retry: false });
    await jobs.add("one");
    await kill();
  });
  await tab.run(() => {
    const handle = Object.getPrototypeOf(db.queue("mail"));
    const { retry } = handle;
    globalThis.retryCount = 0;
    handle.retry = function (id) {
      retryCount++;
      return retry.call(this, id);
    };
  });
  for (const label of ["Queues", "#1"]) await view.press(label);
  await view.shows("h3", ["Job #1 dead"]);
  await tab.run(() => {
    const retry = inspector.shadowRoot.querySelector(".detail .controls button");
    retry.click();
    retry.click();
  });
  await view.shows("h3, [role=alert]", ["", "Job #1 ready"]);
  assert.equal(await tab.run(() => retryCount), 1);

  // The job dies again between the two taps, so the second meets a button that is available.
  await app.run(() => kill());
  await view.shows("h3", ["Job #1 dead"]);
  await doubleTap(tab, "counterfoil-inspector >>> .detail .controls button", async () => {
    await view.shows("h3", ["Job #1 ready"]);
    await app.run(() => kill());
    await view.shows("h3", ["Job #1 dead"]);
  });
  assert.deepEqual([await tab.run(() => retryCount), await fact("Failures")], [2, "1"]);
});
