import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { ascending, oneTo } from "../../support/numbering.js";

/**
 * Stops a worker's thread inside a transaction that has drawn a number, with a synchronous request
 * that the server holds. Gives a function that lets it go on and waits for its commit.
 */
async function stickInTransaction(tab, store, server) {
  const held = new Promise((resolve) => server.route("/stuck", (_, response) => resolve(response)));
  const worker = await openIn(await tab.worker(), store);
  const finished = worker.run(() =>
    db.transaction(
      async (tx) => {
        await db.sequence("stuck").next({}, { tx });
        const request = new XMLHttpRequest();
        request.open("GET", "/stuck", false);
        request.send();
      },
      { timeoutMs: 300_000 },
    ),
  );
  const response = await held;
  return () => {
    response.end();
    return finished;
  };
}

/** Opening must not itself be BUSY on a slow machine, so it is repeated until it gets through. */
async function openImpatient(tab, store, busyTimeoutMs) {
  await openIn(tab, store);
  await tab.run(async (busyTimeoutMs) => {
    while (!globalThis.impatient?.id) {
      globalThis.impatient = await faults.outcome(counterfoil.open(store, { busyTimeoutMs }));
    }
  }, busyTimeoutMs);
  return tab;
}

browserTest("behind a stuck tab every call is BUSY and writes nothing", async ({ newTab, store, server }) => {
  const tab = await openImpatient(await newTab(), store, 200);
  await tab.run(() => Promise.all([db.series("sales").issue(), db.queue("mail").add("letter")]));
  const release = await stickInTransaction(await newTab(), store, server);
  const refused = await tab.run(async () => {
    const [ids, sales, mail] = [
      impatient.sequence("ids"),
      impatient.series("sales"),
      impatient.queue("mail"),
    ];
    const calls = {
      next: ids.next(),
      issue: sales.issue({}, { enqueue: "mail" }),
      void: sales.void("1", { reason: "mistake" }),
      import: sales.import([{ text: "5" }]),
      add: mail.add("another"),
      claim: mail.claim(),
      drain: mail.drain(() => {}),
      pause: mail.pause(),
      transaction: impatient.transaction((tx) => ids.next({}, { tx })),
      last: ids.last(),
      find: sales.find("1"),
      list: sales.list(),
      audit: sales.audit(),
      counts: mail.counts(),
      status: impatient.status(),
      open: counterfoil.open(store, { busyTimeoutMs: 200 }),
    };
    const results = await faults.outcomes(Object.values(calls));
    return Object.keys(calls).map((name, index) => [name, results[index]]);
  });
  assert.deepEqual(
    refused.filter(([, code]) => code !== "BUSY"),
    [],
  );
  await release();
  const after = await tab.run(async () => {
    // Closing waits for the transaction that was left in the queue.
    await impatient.close();
    const { ready, unfinished } = await db.queue("mail").counts();
    return {
      stuck: await db.sequence("stuck").last(),
      ids: await db.sequence("ids").last(),
      documents: (await db.series("sales").list()).items.map(({ number, voided }) => [number, voided]),
      jobs: [ready, unfinished, await db.queue("mail").isPaused()],
    };
  });
  assert.deepEqual(after, { stuck: 1, ids: null, documents: [[1, null]], jobs: [1, 1, false] });
});

browserTest(
  "a worker and a patient call go on once the stuck tab does",
  async ({ newTab, store, server }) => {
    const tab = await openImpatient(await newTab(), store, 200);
    await openIn(tab, store, { busyTimeoutMs: 300_000 });
    await tab.run(() => db.queue("mail").add("letter"));
    const release = await stickInTransaction(await newTab(), store, server);
    const refusal = await tab.run(() => {
      globalThis.runs = 0;
      impatient.queue("mail").work(() => void runs++);
      globalThis.drawn = db.sequence("stuck").next();
      return faults.outcome(impatient.sequence("ids").next());
    });
    assert.equal(refusal, "BUSY");
    await release();
    const results = await tab.run(async () => [await drawn, (await db.queue("mail").settled(1)).state, runs]);
    assert.deepEqual(results, [2, "done", 1]);
  },
);

browserTest(
  "closing a stuck tab rolls its transaction back and frees the others",
  async ({ newTabs, store, server }) => {
    const [tab, stuck] = await newTabs(2);
    await openIn(tab, store, { busyTimeoutMs: 300_000 });
    await stickInTransaction(stuck, store, server);
    await stuck.close();
    assert.equal(await tab.run(() => db.sequence("stuck").next()), 1);
  },
);

browserTest(
  "a call whose commit is slow is not BUSY, though those behind it are",
  async ({ newTab, store }) => {
    const tab = await openImpatient(await newTab(), store, 200);
    const results = await tab.run(async () => {
      const ids = impatient.sequence("ids");
      const committed = faults.delayCompletion();
      const first = (async () => {
        let result = "BUSY";
        while (result === "BUSY") result = await faults.outcome(ids.next());
        return result;
      })();
      const report = await committed;
      const second = await faults.outcome(ids.next());
      report();
      return [await first, second, await db.sequence("ids").last()];
    });
    assert.deepEqual(results, [1, "BUSY", 1]);
  },
);

browserTest(
  "when timeouts race with commits, exactly the calls that resolved were written",
  async ({ newTab, store }) => {
    const tab = await openImpatient(await newTab(), store, 10);
    const { issued, refusals, stored } = await tab.run(async () => {
      const [issued, refusals] = [[], []];
      let isRacing = true;
      const block = async () => {
        for (let turn = 0; isRacing; turn++) {
          await db.transaction(() => new Promise((resolve) => setTimeout(resolve, turn % 25)), {
            timeoutMs: 300_000,
          });
        }
      };
      const issue = async () => {
        while (issued.length < 60 || refusals.length < 60) {
          await impatient
            .series("sales")
            .issue()
            .then(
              ({ number }) => issued.push(number),
              ({ code }) => refusals.push(code),
            );
          isRacing = refusals.length < 60;
        }
      };
      await Promise.all([block(), issue(), issue(), issue()]);
      await impatient.close();
      return { issued, refusals, stored: (await db.series("sales").audit())[0].last };
    });
    assert.deepEqual(new Set(refusals), new Set(["BUSY"]));
    assert.deepEqual(ascending(issued), oneTo(stored));
  },
);
