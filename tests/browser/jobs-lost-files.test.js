// Chromium and Firefox keep a large value in a file of its own. This test deletes those files.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openIn } from "../support/faults.js";
import { Browser, browserTest } from "../support/index.js";

const valueDirectories = /\.indexeddb\.blob|storage.default.http.*\.files$/;

browserTest(
  "a lost input, checkpoint or schedule's payload harms only its own job",
  { browsers: ["chromium", "firefox"] },
  async ({ browser: { name }, server, store, t }) => {
    const browser = new Browser(name);
    t.after(() => browser.close());
    let tab = await openIn(await browser.newTab(server.origin), store);
    await tab.run(
      async (length) => {
        const jobs = db.queue("jobs");
        await jobs.addMany([{ payload: "parent" }, { payload: "resumed" }, { payload: "child", after: [1] }]);
        await jobs.schedule("sync", { everyMs: 1e9, payload: faults.noise(length) });
        const [parent, resumed, scheduled] = await jobs.claimMany(3);
        await resumed.checkpoint(faults.noise(length));
        await Promise.all([parent.complete(faults.noise(length)), resumed.release(), scheduled.complete()]);
        await jobs.add("sound");
        await db.close();
      },
      name === "firefox" ? 1_500_000 : 200_000,
    );
    await browser.kill();
    for (const entry of readdirSync(browser.profile, { recursive: true, withFileTypes: true })) {
      if (entry.isFile() && valueDirectories.test(entry.parentPath))
        rmSync(join(entry.parentPath, entry.name));
    }
    tab = await openIn(await browser.newTab(server.origin), store);

    const seen = await tab.run(async () => {
      const [jobs, sent, now] = [db.queue("jobs"), [], Date.now];
      Date.now = () => now() + 1e9;
      db.subscribe(() => {});
      await jobs.drain(({ payload }) => void sent.push(payload), { concurrency: 4 });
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
