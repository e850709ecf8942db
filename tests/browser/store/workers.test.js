// The same API in dedicated, shared and service workers.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs } from "../../support/sessions.js";

const kinds = { dedicated: "worker", shared: "sharedWorker", service: "serviceWorker" };

for (const [kind, start] of Object.entries(kinds)) {
  browserTest(`a ${kind} worker shares numbers, jobs and changes with a tab`, async (context) => {
    const [tab] = await joinedTabs(context, 1);
    const worker = await join(await tab[start](), context.store);
    const sell = async () => (await db.series("sales").issue({}, { enqueue: jobs })).number;
    assert.equal(await tab.run(sell), 1);
    assert.equal(await worker.run(sell), 2);
    assert.equal(await tab.run(async () => (await jobs.claim()).id), 1);

    const inWorker = await worker.run(async () => {
      globalThis.working = jobs.work(({ payload }) => `sent ${payload.text}`, { requireOnline: true });
      const { webLocks, sessions } = await db.status();
      return { locked: await codeOf(jobs.claimById(1)), webLocks, sessions: sessions.length };
    });
    assert.deepEqual(inWorker, { locked: "LOCKED", webLocks: true, sessions: 2 });
    assert.equal(await tab.run(sell), 3);
    const results = await tab.run(() =>
      Promise.all([2, 3].map(async (id) => (await jobs.settled(id)).result)),
    );
    assert.deepEqual(results, ["sent 2", "sent 3"]);
    const heard = await worker.run(async () => {
      await until(() => events.filter(({ type }) => type === "series").length === 3);
      await working.stop();
      await db.close();
      return reported();
    });
    assert.deepEqual(heard, []);
  });
}

for (const kind of ["dedicated", "shared"]) {
  browserTest(`the job of a ${kind} worker that ends is claimable again`, async (context) => {
    const [tab] = await joinedTabs(context, 1);
    const worker = await join(await tab[kinds[kind]](), context.store);
    const uid = await worker.run(async () => {
      await fill("sale");
      return (await jobs.claim()).uid;
    });
    await worker.terminate();
    const job = await tab.run(() => jobs.claim({ waitMs: Infinity }));
    assert.deepEqual([job.uid, job.crashes], [uid, 1]);
  });
}
