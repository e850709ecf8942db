import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openForBackup, serveFile } from "./support.js";

/** Leaves an empty `db`, and the `bytes` of a backup with 400 sales, which is four pages. */
async function withBackup(tab, store, options) {
  await openForBackup(tab, store, options);
  await tab.run(async () => {
    globalThis.source = await counterfoil.open("source");
    await sell(source, 400);
    await source.queue("upload").addMany([{ payload: "held" }, { payload: "waiting" }]);
    globalThis.held = await source.queue("upload").claim();
    globalThis.bytes = await bytesOf(await fileOf(source));
  });
  return tab;
}

async function assertEmptyAndRestorable(tab) {
  const found = await tab.run(async () => {
    const { halted, series, queues } = await db.status();
    const before = { kinds: await storedKinds(store), halted, defined: [...series, ...queues] };
    return { ...before, documents: (await backup.restore(db, new Blob([bytes]))).documents };
  });
  assert.deepEqual(found, { kinds: [], halted: undefined, defined: [], documents: 400 });
}

browserTest(
  "a restore leaves numbering halted and queues paused, and tells other tabs",
  async ({ newTabs, store }) => {
    const [tab, other] = await newTabs(2);
    await withBackup(tab, store);
    await (await openForBackup(other, store)).run(() => {
      globalThis.heard = new Set();
      db.subscribe(({ type }) => heard.add(type));
      globalThis.ran = [];
      db.queue("upload").work((job) => void ran.push([job.uid, job.crashes]));
    });
    const { answer, again, ids, uid } = await tab.run(async () => ({
      answer: await backup.restore(db, streamOf(bytes, 1_000)),
      again: await backup.restore(db, new File([bytes], "shop.counterfoil")),
      ids: [source.id, (await counterfoil.open(store)).id === db.id],
      uid: held.uid,
    }));
    const { madeAt } = answer;
    assert.deepEqual(answer, { sourceId: ids[0], madeAt, wasHalted: false, documents: 400, jobs: 2 });
    assert.ok(Math.abs(madeAt - Date.now()) < 300_000 && ids[1]);
    assert.deepEqual(again, answer);

    await other.waitFor(() => ["halted", "series", "queue"].every((type) => heard.has(type)));
    const state = await other.run(async () => [
      (await db.status()).halted.cause,
      await faults.outcome(db.series("sales").issue()),
      await db.queue("upload").isPaused(),
      ran.length,
    ]);
    assert.deepEqual(state, ["restored", "HALTED", true, 0]);

    const refusals = await tab.run(async () => {
      await db.resumeNumbering({ reason: "Checked" });
      await db.queue("upload").resume();
      return [
        (await db.series("sales").issue()).number,
        await faults.outcome(backup.restore(db, await fileOf(source))),
        await faults.outcome(backup.restore(db, new Blob([bytes.subarray(0, -1)]))),
      ];
    });
    assert.deepEqual(refusals, [401, "CONFLICT", "CORRUPT"]);
    assert.deepEqual(await other.waitFor(() => ran[0]), [uid, 0]);
  },
);

browserTest(
  "a restore in onCreate is repeated harmlessly when the hook runs again",
  async ({ newTab, store }) => {
    const tab = await withBackup(await newTab(), store);
    const { failed, answers, last } = await tab.run(async () => {
      const answers = [];
      async function onCreate(db) {
        if (answers.push(await backup.restore(db, new Blob([bytes]))) === 1) throw "interrupted";
      }
      const failed = await faults.outcome(counterfoil.open("new", { onCreate }));
      const created = await counterfoil.open("new", { onCreate });
      return { failed, answers, last: (await created.series("sales").audit())[0].last };
    });
    assert.deepEqual([failed, last, answers[1]], ["interrupted", 400, answers[0]]);
  },
);

browserTest("no other call sees or adds to a part of a restore", async ({ newTabs, store }) => {
  const [tab, other] = await newTabs(2);
  await withBackup(tab, store);
  await openForBackup(other, store, { busyTimeoutMs: 50 });
  await tab.run(
    () =>
      new Promise((reached) => {
        const goOn = new Promise((resolve) => (globalThis.release = resolve));
        const stopped = () => Promise.all([reached(), goOn]);
        globalThis.restoring = backup.restore(
          db,
          streamOf(bytes, 1_000, { stopAt: bytes.length * 0.8, stopped }),
        );
      }),
  );
  const calls = () =>
    faults.outcomes([db.series("sales").find("1").then(Boolean), db.series("sales").issue()]);
  assert.deepEqual(await other.run(calls), ["BUSY", "BUSY"]);
  await tab.run(() => Promise.all([release(), restoring]));
  await openForBackup(other, store);
  assert.deepEqual(await other.run(calls), [true, "HALTED"]);
});

browserTest(
  "a cut, damaged, failing or aborted file leaves a store that can be restored",
  async ({ newTab, store }) => {
    const tab = await withBackup(await newTab(), store);
    const outcomes = await tab.run(async () => {
      const attempt = (file, options) => faults.outcome(backup.restore(db, file, options));
      const flipped = bytes.slice();
      flipped[bytes.length - 100] ^= 1;
      const stopAt = bytes.length * 0.8;
      const aborter = new AbortController();
      const abortAndStall = () => new Promise(() => aborter.abort("enough"));
      const throwAtEnd = (done, total) => {
        if (done === total) throw "not now";
      };
      return [
        await attempt(new Blob([])),
        await attempt(new Blob([bytes.subarray(0, -1)])),
        await attempt(new Blob([flipped])),
        await attempt(new Blob([bytes, "\n"])),
        await attempt(new Blob([await new Blob([bytes]).text()])),
        await attempt(
          streamOf(bytes, 1_000, { stopAt, stopped: () => Promise.reject(new Error("Offline")) }),
        ),
        await attempt(streamOf(bytes, 1_000, { stopAt, stopped: abortAndStall }), { signal: aborter.signal }),
        await attempt(new Blob([bytes]), { signal: aborter.signal }),
        await attempt(new Blob([bytes]), { onProgress: throwAtEnd }),
      ];
    });
    assert.deepEqual(outcomes, [...Array(5).fill("CORRUPT"), "STORAGE", "enough", "enough", "not now"]);
    await assertEmptyAndRestorable(tab);
  },
);

browserTest(
  "a full disk leaves a store that can be restored",
  { alsoOnSqlite: true },
  async ({ newTab, store, server, browser }) => {
    const quotaBytes = 4 * 1024 * 1024;
    serveFile(server, "/file");
    await (await openForBackup(await newTab(), "large")).run(async () => {
      for (let sale = 0; sale < 60; sale++) await sell(db, 1, { data: faults.noise(100_000) });
      await fetch("/file", { method: "PUT", body: await fileOf(db) });
    });
    // The quota is set for a browser that has stored nothing yet.
    await browser.eraseProfile();
    browser.quotaBytes = quotaBytes;
    const tab = await newTab();
    if (browser.name === "chromium") {
      const devtools = await tab.devtools();
      await devtools.send("Storage.overrideQuotaForOrigin", { origin: server.origin, quotaSize: quotaBytes });
    }
    await withBackup(tab, store);
    await assert.rejects(
      tab.run(async () => backup.restore(db, (await fetch("/file")).body)),
      { code: "QUOTA_EXCEEDED" },
    );
    // WebKit goes on counting what was rolled back, so the room must come from elsewhere.
    if (browser.name === "webkit") await tab.run(() => counterfoil.destroy("source"));
    await assertEmptyAndRestorable(tab);
  },
);

browserTest(
  "a tab that is killed at any stage of a restore leaves a store that can be restored",
  { alsoOnSqlite: true, killsTabs: true },
  async ({ newTab, store, server }) => {
    const survivor = await withBackup(await newTab(), store, { busyTimeoutMs: 300_000 });
    serveFile(server, "/file");
    await survivor.run(async () => void (await fetch("/file", { method: "PUT", body: bytes })));
    for (const stage of ["begun", "half stored", "all stored", "about to commit"]) {
      const tab = await openForBackup(await newTab(), store);
      await tab.run(async (stage) => {
        const bytes = await bytesOf(await (await fetch("/file")).blob());
        await new Promise((reached) => {
          const stopAt = { begun: 200, "half stored": bytes.length * 0.7, "all stored": bytes.length }[stage];
          const stopped = () => new Promise(() => reached());
          // In place of the commit, requests keep the transaction open for ever.
          IDBTransaction.prototype.commit = function () {
            if (this.mode === "readonly") return;
            const again = () => Object.assign(this.objectStore("counterfoil").get(0), { onsuccess: again });
            again();
            reached();
          };
          backup.restore(db, streamOf(bytes, 200, { stopAt, stopped }));
        });
      }, stage);
      await tab.crash();
      await tab.close();
      assert.deepEqual(await survivor.run(() => storedKinds(store)), [], stage);
    }
    await assertEmptyAndRestorable(survivor);
  },
);
