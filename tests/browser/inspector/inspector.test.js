import assert from "node:assert/strict";
import { test } from "node:test";
import { browserTest, codeBlock } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";
import { eventually, screen } from "../../support/site.js";

const HTML = "<img src=x onerror=alert(1)><b>bold</b>";

test("importing the inspector on a server does nothing", async () => {
  assert.deepEqual(Object.keys(await import("counterfoil/inspector")), []);
});

browserTest("the manual's example shows its store", async ({ newTab, server }) => {
  server.route("/example.js", codeBlock("docs/guides/inspector.md", "inspector.js"));
  const tab = await newTab();
  const id = await tab.run(async () => {
    await import("/example.js");
    return (await counterfoil.open("shop")).id;
  });
  const view = screen(tab, "counterfoil-inspector");
  await view.press("Storage");
  await view.shows("dd code", [id]);
});

browserTest("counters, audits and documents follow another tab's commits", async (context) => {
  const { app, view, fact } = await openBoth(context);
  await view.press("Counters");
  await view.shows(".note", ["No number has been issued yet."]);
  await app.run(async () => {
    globalThis.invoices = db.series("invoices", { by: ["type"], format: "{type}-{n}" });
    await invoices.issue({ type: "A" }, { ref: "order-7", data: { total: 5 } });
    await invoices.advance({ type: "A" }, 9, { reason: "paper book" });
    await invoices.issue({ type: "A" });
    await invoices.void("A-10", { reason: "typo" });
    await db.sequence("tickets").reserve({}, 3);
  });
  await view.shows("tbody tr", [["type: A", "–", "10", "2", "1", "2–9 advanced: paper book"]]);
  await view.press("Sequence tickets");
  await view.shows("tbody tr", [["–", "3"]]);

  await view.press("Documents");
  await view.shows("td:nth-child(3)", ["void", "issued"]);
  await app.run(() => Promise.all(Array.from({ length: 24 }, () => invoices.issue({ type: "A" }))));
  await view.press("Next");
  await view.shows("td button", ["A-1"]);
  for (const [typed, found] of [
    [" a-10 ", ["A-10"]],
    ["nothing", []],
    ["order-7", ["A-1"]],
  ]) {
    await view.type("input", typed);
    await view.shows("td button", found);
    await view.shows("[role=alert]", [""]);
  }
  await view.press("A-1");
  await eventually(() => fact("Data"), '{\n  "total": 5\n}');
});

browserTest("a session's claim leads to its job, which can be cancelled and retried", async (context) => {
  const { app, tab, view, fact } = await openBoth(context);
  await app.run(async () => {
    globalThis.jobs = db.queue("mail");
    await jobs.addMany([{ payload: "one" }, { payload: "two" }]);
    await (await jobs.claim()).fail(new RangeError("Too large"), { retry: false });
    globalThis.held = await jobs.claim();
  });
  await view.press("mail #2");
  await view.shows(".counts b", ["0", "0", "0", "1", "0", "1", "0"]);
  assert.equal(await tab.run(() => inspector.shadowRoot.activeElement?.textContent), "Queues");
  await view.press("Cancel");
  await app.waitFor(() => held.signal.aborted);

  await view.press("1 dead");
  await view.shows("td button", ["#1"]);
  await view.press("#1");
  await eventually(() => fact("Last error"), "RangeError: Too large");
  await view.press("Retry");
  await view.shows("h3", ["Job #1 ready"]);
  assert.equal(await app.run(async () => (await jobs.claim()).payload), "one");
});

browserTest("stored values of every kind stay text, under a strict policy", async (context) => {
  const { app, tab, view, fact } = await openBoth(context);
  await app.run(async (html) => {
    const odd = { big: 1n, map: new Map([[1, new Set([2])]]), blob: new Blob(["abc"]), at: new Date(0) };
    odd.self = odd;
    const jobs = db.queue("<i>queue</i>");
    await jobs.addMany([html, odd, "x".repeat(1e6)].map((payload) => ({ payload })));
    await (await jobs.claim()).fail(new Error(html), { retry: false });
  }, HTML);
  await view.press("Queues");
  await view.press("<i>queue</i>");
  await view.shows("td code", [
    `"${HTML}"`,
    '{ "big": 1n, "map": Map { 1: Set { 2 } }, "blob": Blob (no type, 3 B), "at": 1970-01-01T00:00:00.000Z, "self": [circular…',
    `"${"x".repeat(119)}…`,
  ]);
  await view.press("#1");
  await eventually(() => fact("Payload"), `"${HTML}"`);
  assert.equal(await fact("Last error"), `Error: ${HTML}`);
  await view.shows("img, i, td b, dd b", []);
  assert.deepEqual(await tab.run(() => [violations, getComputedStyle(inspector).display]), [[], "block"]);
});

browserTest("looking at every view writes nothing and claims nothing", async (context) => {
  const { app, tab, view } = await openBoth(context);
  await tab.run(() => {
    globalThis.writeCount = 0;
    for (const method of ["add", "put", "delete", "clear"]) {
      const original = IDBObjectStore.prototype[method];
      IDBObjectStore.prototype[method] = function (...args) {
        writeCount++;
        return original.apply(this, args);
      };
    }
  });
  await app.run(async () => {
    await db.queue("mail", { maxAttempts: 3 }).add("one");
    await db.sequence("tickets", { cache: 10 }).next();
    await db.series("invoices", { period: "year", format: "I{YYYY}-{n}" }).issue();
  });
  for (const label of ["Counters", "Sequence tickets", "Documents", "I2", "Storage", "Queues", "#1"]) {
    await view.press(label);
  }
  await view.shows("h3", ["Job #1 ready"]);
  assert.equal(await tab.run(() => writeCount), 0);
  await view.press("Cancel");
  await tab.waitFor(() => writeCount > 0);
});

browserTest("inside a closed panel it reads nothing, until the panel opens", async (context) => {
  const { tab, view } = await openBoth(context);
  const readsWhileClosed = await tab.run(async () => {
    let readCount = 0;
    const status = () => {
      readCount++;
      return db.status();
    };
    globalThis.panel = document.body.appendChild(document.createElement("details"));
    inspector.db = null;
    panel.append(inspector);
    // An inspector on show starts to read as soon as it has a store.
    inspector.db = { subscribe: (listener) => db.subscribe(listener), status };
    await db.queue("mail").add("one");
    return readCount;
  });
  assert.equal(readsWhileClosed, 0);
  await tab.run(() => panel.setAttribute("open", ""));
  await view.shows("caption", ["Sessions"]);
});

browserTest("an update leaves the focus where it was", async (context) => {
  const { app, tab, view } = await openBoth(context);
  await app.run(() => db.queue("mail").add("one"));
  await view.press("Queues");
  await view.press("#1");
  await app.run(() => db.queue("mail").add("two"));
  await view.shows("td button", ["#1", "#2"]);
  assert.equal(await tab.run(() => inspector.shadowRoot.activeElement.textContent), "#1");
});

browserTest("a wrong, closed or absent store is explained", async (context) => {
  const { tab, view } = await openBoth(context);
  const assign = (db) => tab.run((db) => void Object.assign(inspector, { db }), db);
  await assert.rejects(assign("shop"), /must be null or a store/);
  await tab.run(() => db.close());
  await eventually(async () => (await view.texts("[role=alert]"))[0].split(":")[0], "CLOSED");
  await assign(null);
  await view.shows(".note", ["Set this element's db property to an open store."]);
});

browserTest("looking at a series leaves the app's range source in place", async (context) => {
  const { tab, view } = await openBoth(context);
  await tab.run(async () => {
    let last = 0;
    const ranges = { size: 2, fetch: async () => ({ from: ++last, to: ++last }) };
    globalThis.invoices = db.series("invoices", { ranges });
    await invoices.issue();
  });
  await view.press("Counters");
  await view.shows("td:nth-child(4)", ["1"]);
  await tab.run(async () => {
    for (let count = 0; count < 9; count++) await invoices.issue();
  });
  await view.shows("td:nth-child(4)", ["10"]);
});
