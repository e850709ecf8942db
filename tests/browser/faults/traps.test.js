// A trap, or any exception that unwinds through the wasm, ends that instance and nothing else.

import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { crashable } from "../../support/crashes.js";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs } from "../../support/sessions.js";

browserTest(
  "after an endless recursion through peek, every promise settles and the handle works",
  async (context) => {
    const [tab] = await joinedTabs(context, 1);
    const seen = await tab.run(async () => {
      const sales = db.series("sales");
      await sales.issue();
      const peeks = [];
      const recurse = () => {
        peeks.push(sales.peek());
        recurse();
      };
      try {
        recurse();
      } catch {}
      const outcomes = await Promise.allSettled(peeks);
      // A call that overflows before it reaches the wasm gets the engine's own error.
      const isExpected = ({ value, reason }) =>
        value?.number === 2 || reason?.code === "STORAGE" || /stack|recursion/.test(reason);
      return {
        surprises: outcomes.filter((outcome) => !isExpected(outcome)).map(({ reason }) => String(reason)),
        next: (await sales.issue()).number,
      };
    });
    assert.deepEqual(seen, { surprises: [], next: 2 });
  },
);

browserTest("a crashed tab's jobs go to another, and it keeps no lock or connection", async (context) => {
  const [tab, other] = await joinedTabs(context, 2);
  await crashable(tab);
  await tab.run(async () => {
    await fill("held");
    await jobs.claim();
    jobs.work(() => {});
    await quiet();
    crash();
    await db.close();
  });
  const seen = await other.run(async (store) => {
    const { payload, crashes } = await jobs.claim({ waitMs: Infinity });
    await db.close();
    const deletion = indexedDB.deleteDatabase(`counterfoil:${store}`);
    const { type } = await new Promise((resolve) =>
      Object.assign(deletion, { onsuccess: resolve, onblocked: resolve }),
    );
    return { payload, crashes, deletion: type };
  }, context.store);
  assert.deepEqual(seen, { payload: "held", crashes: 1, deletion: "success" });
  await other.waitFor(async () => Object.values(await navigator.locks.query()).flat().length === 0);
});

const writers = {
  "its own transaction": () => db.series("sales").issue({}, { enqueue: "uploads" }),
  "db.transaction": () => db.transaction((tx) => db.series("sales").issue({}, { enqueue: "uploads", tx })),
  "the app's transaction": () => {
    const tx = database.transaction("counterfoil", "readwrite");
    return db.series("sales").issue({}, { enqueue: "uploads", tx });
  },
};

for (const [title, write] of Object.entries(writers)) {
  browserTest(`a crash between two writes rolls back ${title}`, async ({ newTab, store }) => {
    const tab = await crashable(await openIn(await newTab(), store));
    const before = await tab.run(async () => {
      await db.series("sales").issue();
      globalThis.database = await faults.answer(indexedDB.open(`counterfoil:${store}`));
      const fingerprint = await faults.fingerprint(store);
      const { put } = IDBObjectStore.prototype;
      globalThis.puts = 0;
      IDBObjectStore.prototype.put = function (...given) {
        const request = put.apply(this, given);
        if (++puts === 1) crash();
        return request;
      };
      return fingerprint;
    });
    await assert.rejects(tab.run(write), { code: "STORAGE" });
    assert.deepEqual(await tab.run(async () => [await faults.fingerprint(store), puts]), [before, 1]);
  });
}

browserTest("a crash while a store is being created leaves it fit to open", async (context) => {
  const tab = await crashable((await joinedTabs(context, 1))[0]);
  const seen = await tab.run(async () => {
    const { open } = IDBFactory.prototype;
    IDBFactory.prototype.open = function (...given) {
      IDBFactory.prototype.open = open;
      queueMicrotask(crash);
      return open.apply(this, given);
    };
    const first = await codeOf(counterfoil.open("new"));
    return [first, await (await counterfoil.open("new")).sequence("ids").next()];
  });
  assert.deepEqual(seen, ["STORAGE", 1]);
});

browserTest(
  "running out of memory ends only that instance",
  { browsers: ["chromium"] },
  async ({ newTab, store }) => {
    const tab = await newTab();
    await tab.run(async () => (await import("/support/memory.js")).watchMemory());
    await join(tab, store);
    const seen = await tab.run(async () => {
      // The allocator is left no pages to ask for. Nothing touches these, so they cost nothing.
      memory.grow(65_536 - memory.buffer.byteLength / 65_536);
      const many = Array.from({ length: 5_000 }, (_, payload) => ({ payload, group: "g".repeat(2_000) }));
      const error = await jobs.addMany(many).catch((error) => error);
      return [error.code, error.cause?.name, (await jobs.add(1)).id];
    });
    assert.deepEqual(seen, ["STORAGE", "RuntimeError", 1]);
  },
);

browserTest(
  "a script that the browser stops inside the wasm frees its claims at once, and fails its calls later",
  { browsers: ["chromium"] },
  async ({ newTab, server, store }) => {
    const [tab, other] = [await holdClock(await newTab()), await newTab()];
    await join(tab, store);
    await join(other, store);
    const isInside = new Promise((resolve) =>
      server.route("/inside", (_, response) => resolve(response.end())),
    );
    const devtools = await tab.devtools();
    await tab.run(async () => {
      await fill("held");
      await jobs.claim();
      globalThis.seen = [];
      globalThis.note = (call) =>
        void call.catch((error) => seen.push([error.code, !!error.mayHaveCommitted]));
      const { get } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.get = () => {
        IDBObjectStore.prototype.get = get;
        const request = new XMLHttpRequest();
        request.open("GET", "/inside", false);
        request.send();
        for (;;);
      };
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => note(db.sequence("ids").next());
      port2.postMessage(null);
    });
    await isInside;
    // Like Firefox in a closing tab, this runs no `catch` or `finally`.
    await devtools.send("Runtime.terminateExecution");
    await tab.run(() => note(db.sequence("ids").next()));
    assert.equal(await other.run(async () => (await jobs.claim({ waitMs: Infinity })).payload), "held");

    await tab.run(() => note(db.queue("later").counts()));
    assert.deepEqual(await tab.run(() => seen), []);
    await tab.run(() => passTime(5_000));
    assert.deepEqual((await tab.run(() => seen)).sort(), [
      ["STORAGE", false],
      ["STORAGE", true],
      ["STORAGE", true],
    ]);
    assert.equal(await tab.run(() => db.sequence("ids").next()), 1);
  },
);
