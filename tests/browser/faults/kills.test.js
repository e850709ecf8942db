import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openIn } from "../../support/faults.js";
import { browserTest, root, startServer } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { assertBackupHolds, assertLedgerHolds, everyKind, writesOf } from "./kills-ledger.js";
import { Office } from "./kills-office.js";

const killCount = scaled({ short: 10, full: Number(process.env.KILLS ?? 50) });
const killsPerBrowserKill = scaled({ short: 5, full: 10 });
/** Backups and checks take longer as a store grows, so a long run goes on in a fresh one. */
const killsPerStore = 50;
/** `BACKUP_WHOLE_RECORDS`: a larger store is backed up in portions, beside a journal that a kill can leave behind. */
const wholeBackupRecords = Number(
  /BACKUP_WHOLE_RECORDS: usize = ([\d_]+)/
    .exec(readFileSync(join(root, "src/engine/limits.rs"), "utf8"))[1]
    .replaceAll("_", ""),
);

const callPage = (tab, name, ...args) =>
  tab.run(
    async (name, args) => (await import("/tests/browser/faults/kills-page.js"))[name](...args),
    name,
    args,
  );

/** Kills one of two tills, or the browser, `count` times. Gives the last backup before each browser's death. */
async function killTills({ browser, newTab, office, store }, count) {
  const [tills, backups] = [[], []];
  let writesAtLaunch = 0;
  for (let kill = 1; kill <= count; kill++) {
    while (tills.length < 2) {
      const till = { tab: await office.restDuring(newTab()), id: `${kill}-${tills.length}` };
      await callPage(till.tab, "startLoad", store, till.id);
      tills.push(till);
    }
    const killsBrowser = kill % killsPerBrowserKill === 0 || kill === count;
    if (killsBrowser) {
      // Every part of the load gets its turns in each life of the browser, however slow the machine.
      const hasHadTurns = (kind) =>
        writesOf(office.acknowledged.slice(writesAtLaunch), kind).length >= killsPerBrowserKill / 2;
      await office.until(
        () => office.latestBackup?.writesBefore > writesAtLaunch && everyKind.every(hasHadTurns),
      );
    }
    // The kill follows hard on an acknowledgement, after a varying number of them.
    await office.awaitReports(tills[0].id, 1 + ((kill * 3) % 7));
    if (killsBrowser) {
      await browser.kill();
      tills.length = 0;
      backups.push(office.latestBackup);
      writesAtLaunch = office.acknowledged.length;
    } else {
      const { tab, id } = tills.shift();
      // Firefox stops a closing tab's script wherever it stands, which is a death of its own kind.
      if (browser.name !== "firefox" || kill % 3 !== 0) await tab.crash();
      else office.closedMidScript.add(id);
      await tab.close();
    }
  }
  return backups;
}

/** Takes one store, on a server of its own, through its kills and its checks. */
async function proveStore({ browser, store, t }, { kills, isLarge }) {
  const server = await startServer();
  t.after(() => server.close());
  const [office, newTab] = [new Office(server), () => browser.newTab(server.origin)];
  if (isLarge) {
    const tab = await newTab();
    await callPage(tab, "pad", store, wholeBackupRecords);
    await tab.close();
  }
  const backups = await killTills({ browser, newTab, office, store }, kills);

  const auditor = await newTab();
  const ledger = await callPage(auditor, "takeLedger", store);
  const writes = office.acknowledged;
  office.assertNoErrors();
  assertLedgerHolds(writes, ledger);
  for (const [index, { file, writesBefore }] of backups.entries()) {
    server.route("/backup", file);
    const restored = await callPage(auditor, "takeRestoredLedger", `${store} ${index}`);
    assertBackupHolds(writes.slice(0, writesBefore), restored, ledger);
  }
  await auditor.close();
  const replays = [...writesOf(writes, "step"), ...ledger.steps].filter(({ hasRun }) => !hasRun);
  t.diagnostic(
    `${kills} kills: ${writes.length} acknowledged writes, ${ledger.sale.length} sales, ${ledger.link.length} links, ` +
      `${replays.length} steps replayed, ${backups.length} backups restored`,
  );
}

browserTest(
  `${killCount} kills under load lose no acknowledged write and repeat no number`,
  { killsTabs: true, timeout: 900_000 * Math.ceil(killCount / killsPerStore) },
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
    { killsTabs: true },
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
    { killsTabs: true },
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
