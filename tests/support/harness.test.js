// Other tests trust the harness to really overlap, crash, freeze and kill, so that is checked here.

import assert from "node:assert/strict";
import { browserTest } from "./index.js";

const holdLock = () =>
  new Promise((held) => navigator.locks.request("lock", () => new Promise(() => held())));
const takeLock = () => navigator.locks.request("lock", () => "taken");

browserTest("values and errors cross to a tab and its workers intact", async ({ newTab }) => {
  const tab = await newTab();
  const value = {
    at: new Date(5),
    none: undefined,
    odd: [Number.NaN, 1n, "\ud800"],
    map: new Map([[1, null]]),
  };
  for (const context of [tab, await tab.worker(), await tab.sharedWorker(), await tab.serviceWorker()]) {
    assert.deepEqual(await context.run((echoed) => echoed, value), value);
    const failing = context.run(() => {
      throw new counterfoil.CounterfoilError("BUSY", "Try later");
    });
    await assert.rejects(failing, { name: "CounterfoilError", code: "BUSY", message: "Try later" });
  }
});

browserTest("calls overlap, and a holder that goes away frees its lock", async ({ newTab }) => {
  const waiter = await newTab();
  for (const leave of ["reload", "close"]) {
    const holder = await newTab();
    await holder.run(holdLock);
    const abandoned = holder.run(() => new Promise(() => {}));
    const waiting = waiter.run(takeLock);
    await holder.waitFor(async () => (await navigator.locks.query()).pending.length === 1);
    await holder[leave]();
    assert.equal(await waiting, "taken");
    await assert.rejects(abandoned, /went away/);
  }
  const worker = await waiter.worker();
  await worker.run(holdLock);
  await worker.terminate();
  assert.equal(await waiter.run(takeLock), "taken");
});

browserTest("a busy tab does not hold up another", async ({ newTabs, server }) => {
  const [busy, other] = await newTabs(2);
  const blocked = new Promise((resolve) => server.route("/block", (_, response) => resolve(response)));
  const finished = busy.run(() => {
    const request = new XMLHttpRequest();
    request.open("GET", "/block", false);
    request.send();
  });
  const response = await blocked;
  assert.equal(await other.run(() => 1 + 1), 2);
  response.end();
  await finished;
});

browserTest("a killed browser restarts on the same profile", async ({ newTab, browser, store }) => {
  await (await newTab()).run(async (name) => {
    const { openDB } = await import("idb");
    const db = await openDB(name, 1, { upgrade: (fresh) => fresh.createObjectStore("rows") });
    const tx = db.transaction("rows", "readwrite", { durability: "strict" });
    await Promise.all([tx.store.put(new Blob(["kept"]), 1), tx.done]);
  }, store);
  await browser.kill();
  const row = await (await newTab()).run(async (name) => {
    const { openDB } = await import("idb");
    return (await (await openDB(name)).get("rows", 1)).text();
  }, store);
  assert.equal(row, "kept");
});

browserTest(
  "the insecure origin has no Web Locks",
  { browsers: ["chromium", "firefox"] },
  async ({ newTab, server }) => {
    const tab = await newTab(server.insecureOrigin);
    assert.deepEqual(await tab.run(() => ["locks" in navigator, typeof counterfoil.open]), [
      false,
      "function",
    ]);
  },
);

browserTest("a tab can freeze and go offline", { browsers: ["chromium"] }, async ({ newTab }) => {
  const tab = await newTab();
  await tab.run(() => {
    globalThis.seen = [];
    for (const type of ["freeze", "resume"]) document.addEventListener(type, () => seen.push(type));
  });
  await tab.freeze();
  await tab.resume();
  assert.deepEqual(await tab.waitFor(() => seen.length === 2 && seen), ["freeze", "resume"]);
  await tab.setOffline(true);
  await tab.waitFor(() => !navigator.onLine);
  await assert.rejects(
    tab.run(() => fetch("/blank.html")),
    { name: "TypeError" },
  );
});

browserTest("a crash takes one tab alone", { killsTabs: true }, async ({ newTabs }) => {
  const [tab, other] = await newTabs(2);
  await tab.run(holdLock);
  await tab.crash();
  assert.equal(await other.run(takeLock), "taken");
});
