// A large backup keeps a journal, which must end however the backup does.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openForBackup } from "./support.js";

/** Begins a backup of a store too large for one read, and stops reading its stream. */
async function stall() {
  await sell(db, 2_200);
  globalThis.reader = backup.backUp(db).getReader();
  for (let chunk = 0; chunk < 2; chunk++) await reader.read();
  await sell(db, 1);
  return storedKinds(store);
}

const hasNoJournal = async () => !(await storedKinds(store)).includes("j");

browserTest(
  "a tab with queues alone ends the journal of a tab that dies",
  { killsTabs: true, browsers: ["chromium"] },
  async ({ newTabs, store }) => {
    const [tab, doomed] = await newTabs(2);
    await tab.run(async () => {
      globalThis.counterfoil = await import("counterfoil/queue");
    });
    await openForBackup(tab, store);
    await openForBackup(doomed, store);
    assert.ok((await doomed.run(stall)).includes("j"));
    await doomed.crash();
    await tab.waitFor(hasNoJournal);
  },
);

browserTest(
  "a stream that is dropped ends its journal, and fails if it is read again",
  async ({ newTab, store }) => {
    const tab = await openForBackup(await newTab(), store);
    await tab.run(() => {
      const { setTimeout } = globalThis;
      globalThis.setTimeout = (fire, delayMs) => {
        if (delayMs === 300_000) globalThis.passFiveMinutes = fire;
        return setTimeout(fire, delayMs);
      };
    });
    assert.ok((await tab.run(stall)).includes("j"));
    await tab.run(() => passFiveMinutes());
    await tab.waitFor(hasNoJournal);
    assert.equal(await tab.run(() => faults.outcome(reader.read())), "TIMEOUT");
  },
);

browserTest("a restore keeps the store's own sign-outs, and not its source's", async ({ newTab, store }) => {
  const tab = await openForBackup(await newTab(), store);
  const documents = await tab.run(async () => {
    await sell(db, 1);
    for (const name of [store, "copy"]) await (await counterfoil.open(name)).close({ everywhere: true });
    const copy = await counterfoil.open("copy");
    await backup.restore(copy, await fileOf(await counterfoil.open(store)));
    return (await copy.series("sales").list()).items.length;
  });
  assert.equal(documents, 1);
});
