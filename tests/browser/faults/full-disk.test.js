import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { oneTo } from "../../support/numbering.js";

// WebKit goes on counting a database's deleted records against the quota.
const givesRoomBack = { browsers: ["chromium", "firefox"], alsoOnSqlite: true };

/** A tab on an origin with a small quota, and with the store open. */
async function crampedTab({ newTab, store, server, browser }, quotaBytes = 4 * 1024 * 1024) {
  // Firefox's limit covers all origins, so each test starts on an empty profile.
  if (browser.name === "firefox") await browser.eraseProfile();
  browser.quotaBytes = quotaBytes;
  const tab = await newTab();
  if (browser.name === "chromium") {
    const devtools = await tab.devtools();
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: server.origin, quotaSize: quotaBytes });
  }
  return openIn(tab, store);
}

browserTest("a full disk refuses new data and spends nothing", { alsoOnSqlite: true }, async (context) => {
  const tab = await crampedTab(context);
  const { issued, refused, stored } = await tab.run(async () => {
    const [sales, upload] = [db.series("sales"), db.queue("upload")];
    const issued = await faults.fill((data) => sales.issue({}, { data, enqueue: "upload" }));
    const data = faults.noise(200_000);
    const refused = await faults.outcomes([
      sales.issue({}, { data, ref: "order-7", enqueue: "upload" }),
      upload.add(data),
      upload.addMany([{ payload: 1 }, { payload: data }]),
      db.transaction((tx) => sales.issue({}, { data, tx })),
      sales.find({ ref: "order-7" }),
      sales.find("1").then((document) => document.number),
    ]);
    refused.unshift(await faults.outcome(sales.import([{ text: "100000", data }])));
    const [{ last, gaps }] = await sales.audit();
    return { issued, refused, stored: { last, gaps, jobs: (await upload.counts()).unfinished } };
  });
  assert.ok(issued > 5);
  assert.deepEqual(refused, [...Array(5).fill("QUOTA_EXCEEDED"), null, 1]);
  assert.deepEqual(stored, { last: issued, gaps: [], jobs: issued });
});

for (const writer of ["calls", "transactions"]) {
  browserTest(
    `on a disk that ${writer} have filled, a new tab drains and prunes, and numbering goes on`,
    givesRoomBack,
    async (context) => {
      const tab = await crampedTab(context);
      const issued = await tab.run((writer) => {
        const issue = (data, tx) =>
          db.series("sales").issue({}, { data, tx, date: "2020-01-01", enqueue: "upload" });
        return faults.fill(writer === "calls" ? issue : (data) => db.transaction((tx) => issue(data, tx)));
      }, writer);
      const second = await openIn(await context.newTab(), context.store);
      const { uploaded, pruned } = await second.run(async () => {
        const uploaded = [];
        await db.queue("upload", { keepDone: 0 }).drain(({ payload }) => void uploaded.push(payload.number));
        return { uploaded, ...(await db.series("sales").prune({ before: "2021-01-01" })) };
      });
      assert.deepEqual(uploaded, oneTo(issued));
      assert.equal(pruned, issued);
      // Browsers give the space back in their own time.
      const next = await tab.waitFor(async () => (await faults.outcome(db.series("sales").issue())).number);
      assert.equal(next, issued + 1);
      const [{ gaps }] = await tab.run(() => db.series("sales").audit());
      assert.deepEqual(gaps, [{ from: 1, to: issued, cause: "pruned" }]);
    },
  );
}

// Chromium keeps a value of this size among its other records, and a larger one in a file of its own.
for (const writer of ["calls", "transactions"]) {
  browserTest(
    `on a disk that small sales by ${writer} have filled, a prune makes room for many more`,
    givesRoomBack,
    async (context) => {
      const tab = await crampedTab(context, 6 * 1024 * 1024);
      await tab.run((writer) => {
        const issue = (tx) =>
          db
            .series("sales")
            .issue({}, { data: faults.noise(20_000), tx, date: "2020-01-01", enqueue: "upload" });
        globalThis.sell = () => faults.outcome(writer === "calls" ? issue() : db.transaction(issue));
        db.subscribe(() => {});
      }, writer);
      const refusal = await tab.run(async () => {
        for (;;) {
          const outcome = await sell();
          if (!outcome.number) return outcome;
        }
      });
      assert.equal(refusal, "QUOTA_EXCEEDED");
      const [{ last }] = await tab.run(() => db.series("sales").audit());
      // Browsers give the space back in their own time, so each step is repeated until it gets through.
      await tab.waitFor(async (last) => {
        await faults.outcome(db.queue("upload", { keepDone: 0 }).drainBatches(() => {}, { size: 20 }));
        await faults.outcome(db.series("sales").prune({ before: "2021-01-01" }));
        return (await db.series("sales").audit())[0].gaps[0]?.to === last;
      }, last);
      // Most of the room must come back, and not only that of one sale.
      for (const count of oneTo(Math.floor(last * 0.6))) {
        assert.equal(await tab.waitFor(async () => (await sell()).number), last + count);
      }
    },
  );
}

browserTest(
  "new data cannot take the room that was freed for cleaning up",
  givesRoomBack,
  async (context) => {
    const tab = await crampedTab(context);
    const lengths = await tab.run(async () => {
      const [sales, mail] = [db.series("sales"), db.queue("mail")];
      await mail.addMany([{ payload: 1 }, { payload: 2 }, { payload: 3 }]);
      const issue = (data, tx) => sales.issue({}, { data, tx });
      const writes = [issue, issue, (data) => db.transaction((tx) => issue(data, tx))];
      for (const claim of await mail.claimMany(3)) {
        await faults.fill(writes.shift());
        await claim.complete(faults.noise(150_000));
      }
      return (await mail.list()).items.map((job) => job.result.length);
    });
    assert.deepEqual(lengths, Array(3).fill(150_000));
  },
);

browserTest(
  "a worker retries a settlement that does not fit, without running its handler again",
  givesRoomBack,
  async (context) => {
    const tab = await crampedTab(context);
    const { runs, code, job } = await tab.run(async () => {
      const [sales, scans] = [db.series("sales"), db.queue("scans")];
      await scans.add("page");
      await faults.fill((data) => sales.issue({}, { data, date: "2020-01-01" }));
      const reported = new Promise((resolve) => db.subscribe(({ error }) => error && resolve(error)));
      let runs = 0;
      scans.work(() => {
        runs++;
        return faults.noise(1_500_000);
      });
      const { code } = await reported;
      await sales.prune({ before: "2021-01-01" });
      const { state, failures, result } = await scans.settled(1);
      return { runs, code, job: [state, failures, result.length] };
    });
    assert.deepEqual({ runs, code, job }, { runs: 1, code: "QUOTA_EXCEEDED", job: ["done", 0, 1_500_000] });
  },
);
