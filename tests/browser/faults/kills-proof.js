// Kills tabs under the load of kills-page.js, and checks the store that they leave.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root, startServer } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { assertBackupHolds, assertLedgerHolds, everyKind, writesOf } from "./kills-ledger.js";
import { Office } from "./kills-office.js";

const killsPerBrowserKill = scaled({ short: 5, full: 10 });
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
export async function proveStore({ browser, store, t }, { kills, isLarge }) {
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
