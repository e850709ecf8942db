// Chromium and Firefox keep a large value in a file of its own. These tests delete that file.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openIn } from "../../support/faults.js";
import { Browser, browserTest } from "../../support/index.js";

/** Runs `fill` with a length that earns a value its file, and opens the store again without those files. */
async function loseFilesAfter(fill, { browser: { name }, server, store, t }) {
  const browser = new Browser(name);
  t.after(() => browser.close());
  const open = async () => openIn(await browser.newTab(server.origin), store);
  await (await open()).run(fill, name === "firefox" ? 1_500_000 : 200_000);
  await browser.kill();
  const files = readdirSync(browser.profile, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && /\.indexeddb\.blob|storage.default.http.*\.files$/.test(entry.parentPath),
  );
  for (const file of files) rmSync(join(file.parentPath, file.name));
  const tab = await open();
  await tab.run(() => {
    // Firefox's error may be a passing one, so there a job dies only after many tries.
    globalThis.drainUntilSettled = async (queue, handler) => {
      for (;;) {
        await queue.drain(handler, { concurrency: 4 });
        const { ready, delayed } = await queue.counts();
        if (ready + delayed === 0) return;
      }
    };
  });
  return { tab, lostCount: files.length };
}

browserTest(
  "a value whose file is lost harms only its own job or document",
  { browsers: ["chromium", "firefox"] },
  async (context) => {
    const { tab, lostCount } = await loseFilesAfter(async (length) => {
      const [sales, mail, reports] = [
        db.series("sales"),
        db.queue("mail", { backoff: { baseMs: 0 } }),
        db.queue("reports"),
      ];
      for (const value of ["a", faults.noise(length), "c", "d"]) {
        await sales.issue({}, { data: value, date: "2025-01-01" });
        await mail.add(value);
        await reports.add("report");
        await (await reports.claim()).complete(value);
      }
      await db.close();
    }, context);
    // The fourth is the ballast.
    assert.equal(lostCount, 4);

    const jobs = await tab.run(async () => {
      const [mail, reports, sent] = [db.queue("mail"), db.queue("reports"), []];
      const shown = ({ state, payload, result, unreadable }) =>
        `${state} ${unreadable?.name ?? result ?? payload}`;
      const before = (await mail.list()).items.map(shown);
      await drainUntilSettled(mail, ({ payload }) => void sent.push(payload));
      const dead = await mail.get(2);
      return {
        before,
        sent,
        dead: [shown(dead), dead.payload === undefined, dead.lastError.name],
        listed: (await mail.list({ state: "dead" })).items.map(shown),
        cancelled: [await mail.cancel(2), shown(await mail.get(2))],
        results: (await reports.list()).items.map(shown),
        lostResult: await faults.outcome(reports.settled(2)),
        isMarked: "unreadable" in (await mail.get(1)),
      };
    });
    assert.deepEqual(jobs, {
      before: ["ready a", "ready CORRUPT", "ready c", "ready d"],
      sent: ["a", "c", "d"],
      dead: ["dead CORRUPT", true, "CORRUPT"],
      listed: ["dead CORRUPT"],
      cancelled: [true, "cancelled CORRUPT"],
      results: ["done a", "done CORRUPT", "done c", "done d"],
      lostResult: "CORRUPT",
      isMarked: false,
    });

    const documents = await tab.run(async () => {
      const [sales, ids] = [db.series("sales"), db.sequence("ids")];
      const shown = ({ items, unreadable }) => [items.map(({ data }) => data).join(""), unreadable];
      return {
        forwards: shown(await sales.list()),
        backwards: shown(await sales.list({ reverse: true })),
        fieldsOfSoundPage: Object.keys(await sales.list({ limit: 1 })),
        batch: await faults.outcomes([ids.next(), sales.find("2"), ids.next()]),
        voided: await faults.outcome(sales.void("2", { reason: "lost" })),
        joined: await faults.outcome(db.transaction((tx) => sales.find("2", { tx }))),
        gaps: (await sales.audit())[0].gaps,
        pruned: await sales.prune({ before: "2026-01-01" }),
        next: (await sales.issue()).number,
      };
    });
    const unreadable = [{ key: {}, period: null, number: 2 }];
    assert.deepEqual(documents, {
      forwards: ["acd", unreadable],
      backwards: ["dca", unreadable],
      fieldsOfSoundPage: ["items", "next"],
      batch: [1, "CORRUPT", 2],
      voided: "CORRUPT",
      joined: "CORRUPT",
      gaps: [{ from: 2, to: 2, cause: "missing", reason: "The browser can no longer read this document." }],
      pruned: { pruned: 3, unreadable },
      next: 5,
    });
  },
);

browserTest(
  "a lost input, checkpoint or schedule's payload harms only its own job",
  { browsers: ["chromium", "firefox"] },
  async (context) => {
    const { tab, lostCount } = await loseFilesAfter(async (length) => {
      const jobs = db.queue("jobs", { backoff: { baseMs: 0 } });
      await jobs.addMany([{ payload: "parent" }, { payload: "resumed" }, { payload: "child", after: [1] }]);
      await jobs.schedule("sync", { everyMs: 1e9, payload: faults.noise(length) });
      const [parent, resumed, scheduled] = await jobs.claimMany(3);
      await resumed.checkpoint(faults.noise(length));
      await Promise.all([parent.complete(faults.noise(length)), resumed.release(), scheduled.complete()]);
      await jobs.add("sound");
      await db.close();
    }, context);
    assert.ok(lostCount > 3, `only ${lostCount} files`);

    const seen = await tab.run(async () => {
      const [jobs, sent, now] = [db.queue("jobs"), [], Date.now];
      Date.now = () => now() + 1e9;
      db.subscribe(() => {});
      await drainUntilSettled(jobs, ({ payload }) => void sent.push(payload));
      const dead = (await jobs.list({ state: "dead" })).items.map(({ id, lastError }) => [
        id,
        lastError.name,
      ]);
      return {
        sent,
        dead,
        late: await faults.outcome(jobs.add("late", { after: [1] }).then(({ id }) => id)),
      };
    });
    assert.deepEqual(seen, { sent: ["sound"], dead: [2, 3, 6].map((id) => [id, "CORRUPT"]), late: 7 });
  },
);

browserTest(
  "a lost value fails a backup, unless allowLost leaves it out and the file says so",
  { browsers: ["chromium", "firefox"] },
  async (context) => {
    const { tab } = await loseFilesAfter(async (length) => {
      for (const data of ["a", faults.noise(length)]) await db.series("sales").issue({}, { data });
      await db.queue("mail").add(new Blob([faults.noise(length)]));
      await db.close();
    }, context);
    const seen = await tab.run(async () => {
      const { backUp, restore } = await import("counterfoil/backup");
      const refusal = await faults.outcome(backUp(db).pipeTo(new WritableStream()));
      const chunks = [];
      await backUp(db, { allowLost: true }).pipeTo(
        new WritableStream({ write: (chunk) => void chunks.push(chunk) }),
      );
      const file = new Blob(chunks);
      const copy = await counterfoil.open("copy");
      const { documents, lost } = await restore(copy, file);
      return { refusal, documents, lost, repeated: (await restore(copy, file)).lost };
    });
    const lost = ['Document 2 of the series "sales"', 'Job 1 of the queue "mail"'];
    assert.deepEqual(seen, { refusal: "CORRUPT", documents: 1, lost, repeated: lost });
  },
);
