// Two tabs draw numbers, sell, extend a chain, run jobs singly, in steps and in batches, and make backups.
// They report each acknowledged write to the test's server. The older tab is killed just after a report,
// and at every tenth kill the whole browser is. One store in three is too large to back up in one read.
//
// A store then fails if:
// - an acknowledged number, document or link is missing, differs or came twice, or `audit` finds a gap;
// - `verify` does not pass over every link;
// - a job left no document or two, or an acknowledged step ran again;
// - numbering was ever halted;
// - the last backup before a kill of the browser does not restore, or its copy fails these checks for the
//   writes that were acknowledged before it began.

import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { proveStore } from "./kills-proof.js";

const killCount = scaled({ short: 10, full: Number(process.env.KILLS ?? 50) });
/** Backups and checks take longer as a store grows, so a long run goes on in a fresh one. */
const killsPerStore = 50;

browserTest(
  `${killCount} kills under load lose no acknowledged write and repeat no number`,
  { killsTabs: true, alsoOnSqlite: true, timeout: 900_000 * Math.ceil(killCount / killsPerStore) },
  async (context) => {
    for (let round = 0; round * killsPerStore < killCount; round++) {
      const kills = Math.min(killsPerStore, killCount - round * killsPerStore);
      await proveStore(context, { kills, isLarge: round % 3 === 1 });
    }
  },
);

const deaths = [
  { of: "a renderer crash", kill: (tab) => tab.crash() },
  { of: "SIGKILL of the browser", kill: (_, browser) => browser.kill() },
];

for (const { of, kill } of deaths) {
  browserTest(
    `${of} keeps what committed, undoes what did not, and frees the claim`,
    { killsTabs: true, alsoOnSqlite: true },
    async ({ newTab, store, browser }) => {
      const victim = await openIn(await newTab(), store);
      const before = await victim.run(async () => {
        const sales = db.series("sales");
        await sales.issue({}, { data: "kept", enqueue: "upload" });
        const claim = await db.queue("upload").claim();
        await new Promise((resolve) => {
          const writeAndHang = async (tx) => {
            await Promise.all([sales.issue({}, { data: "undone", tx }), claim.complete(undefined, { tx })]);
            await new Promise(() => resolve());
          };
          db.transaction(writeAndHang, { timeoutMs: 300_000 });
        });
        return { storeId: db.id, uid: claim.uid };
      });
      await kill(victim, browser);
      const survivor = await openIn(await newTab(), store);
      const after = await survivor.run(async () => {
        const { uid, crashes } = await db.queue("upload").claim({ waitMs: Infinity });
        await db.series("sales").issue({}, { data: "next" });
        const documents = (await db.series("sales").list()).items.map(
          ({ number, data }) => `${number} ${data}`,
        );
        return { storeId: db.id, uid, crashes, documents };
      });
      assert.deepEqual(after, { ...before, crashes: 1, documents: ["1 kept", "2 next"] });
    },
  );
}

const interruptedWrites = {
  "an issue": () => db.series("sales").issue({}, { enqueue: "upload" }),
  "a transaction": () =>
    db.transaction(async (tx) => {
      await db.queue("upload").add("first half", { tx });
      await db.series("sales").issue({}, { tx });
    }),
};

for (const [what, write] of Object.entries(interruptedWrites)) {
  browserTest(
    `a tab that is closed between the requests of ${what} stores all of it or none`,
    { killsTabs: true, alsoOnSqlite: true },
    async ({ newTab, store, server }) => {
      const survivor = await openIn(await newTab(), store, { busyTimeoutMs: 300_000 });
      const victim = await openIn(await newTab(), store);
      const isHalfway = new Promise((resolve) =>
        server.route("/halfway", (_, response) => resolve(response.end())),
      );
      await victim.run(() => {
        const { add } = IDBObjectStore.prototype;
        IDBObjectStore.prototype.add = function (...args) {
          const request = new XMLHttpRequest();
          request.open("GET", "/halfway", false);
          request.send();
          // Long enough for the browser to stop the script here.
          for (const end = performance.now() + 3_000; performance.now() < end; );
          return add.apply(this, args);
        };
      });
      await victim.run(`() => void setTimeout(${write})`);
      await isHalfway;
      await victim.close();
      const [last, documents, jobs] = await survivor.run(async () => {
        const [audit] = await db.series("sales").audit();
        return [audit?.last ?? 0, audit?.issued ?? 0, (await db.queue("upload").counts()).ready];
      });
      assert.deepEqual([documents, jobs], [last, last]);
    },
  );
}
