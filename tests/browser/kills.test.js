import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { json } from "node:stream/consumers";
import { openIn } from "../support/faults.js";
import { browserTest } from "../support/index.js";
import { ascending, oneTo } from "../support/numbering.js";
import { scaled } from "../support/scale.js";

const killCount = scaled({ short: 10, full: 50 });
const killsPerBrowserKill = scaled({ short: 5, full: 10 });

/** Runs in a tab until it dies, and tells the server of each write that is acknowledged. */
function startLoad(tabId) {
  const unsent = [];
  let isSending = false;
  // One report at a time. A request for each write piles up by the thousand, and stalls all of Firefox.
  const tell = async (write) => {
    unsent.push(write);
    if (isSending) return;
    isSending = true;
    while (unsent.length > 0) {
      const body = JSON.stringify({ tabId, writes: unsent.splice(0) });
      await fetch("/acknowledged", { method: "POST", body });
    }
    isSending = false;
  };
  const repeat = async (kind, write) => {
    try {
      for (;;) tell({ kind, ...(await write()) });
    } catch (error) {
      tell({ kind: "error", error: String(error), isInDoubt: error.mayHaveCommitted });
    }
  };
  const [plain, cached] = [db.sequence("plain"), db.sequence("cached", { cache: 7 })];
  const upload = db.queue("upload", { maxCrashes: 1_000 });
  repeat("plain", async () => ({ number: await plain.next() }));
  repeat("cached", async () => {
    await plain.last();
    return { number: await cached.next() };
  });
  for (let caller = 0; caller < 2; caller++) {
    repeat("sale", async () => {
      const data = crypto.randomUUID();
      return { number: (await db.series("sales").issue({}, { data, enqueue: upload })).number, data };
    });
  }
  upload.work(async (job) => tell({ kind: "receipt", ...(await receive(job)) }), { concurrency: 2 });
}

/** Gives the tab `receive(job)`, which completes a job and issues its receipt in one commit. */
async function openTill(tab, store) {
  await openIn(tab, store, { busyTimeoutMs: 300_000 });
  await tab.run(() => {
    const settle = async (job, tx) => {
      await job.complete(undefined, { tx });
      const { number, data } = await db.series("receipts").issue({}, { data: job.payload.number, tx });
      return { number, data };
    };
    globalThis.receive = (job) => db.transaction((tx) => settle(job, tx), { timeoutMs: 300_000 });
  });
  return tab;
}

async function readLedger() {
  const read = async (name) => {
    const data = [];
    for (let after, page; after !== null; after = page.next) {
      page = await db.series(name).list({ after, limit: 1_000 });
      for (const document of page.items) data[document.number - 1] = document.data;
    }
    return data;
  };
  const upload = db.queue("upload");
  while ((await upload.drain(receive)).remaining > 0) await upload.retryAll("delayed");
  return {
    sale: await read("sales"),
    receipt: await read("receipts"),
    plain: await db.sequence("plain").last(),
    cached: await db.sequence("cached").last(),
    gaps: (await db.series("sales").audit())
      .concat(await db.series("receipts").audit())
      .flatMap(({ gaps }) => gaps),
  };
}

browserTest(
  `${killCount} kills under load lose no acknowledged write and repeat no number`,
  { killsTabs: true, timeout: 900_000 },
  async ({ newTab, store, server, browser, t }) => {
    const acknowledged = [];
    const reports = new EventEmitter();
    const closedMidScript = new Set();
    server.route("/acknowledged", async (request, response) => {
      // A kill can cut a report short.
      const report = await json(request).catch(() => null);
      response.end();
      if (!report) return;
      // A tab that was stopped inside the wasm may run a little longer, and rightly doubts its calls.
      const isExpected = ({ isInDoubt }) => isInDoubt && closedMidScript.has(report.tabId);
      acknowledged.push(...report.writes.filter((write) => !isExpected(write)));
      reports.emit(report.tabId);
    });

    const tills = [];
    for (let kill = 1; kill <= killCount; kill++) {
      while (tills.length < 2) {
        const till = { tab: await openTill(await newTab(), store), id: `${kill}-${tills.length}` };
        await till.tab.run(startLoad, till.id);
        tills.push(till);
      }
      // The kill follows hard on an acknowledgement, after a varying number of them.
      for (let report = 0; report <= (kill * 7) % 11; report++) await once(reports, tills[0].id);
      if (kill % killsPerBrowserKill === 0) {
        await browser.kill();
        tills.length = 0;
      } else {
        const { tab, id } = tills.shift();
        // Firefox stops a closing tab's script wherever it stands, which is a death of its own kind.
        if (browser.name !== "firefox" || kill % 3 !== 0) await tab.crash();
        else closedMidScript.add(id);
        await tab.close();
      }
    }

    const ledger = await (await openTill(await newTab(), store)).run(readLedger);
    const writesOf = (kind) => acknowledged.filter((write) => write.kind === kind);
    assert.deepEqual(writesOf("error"), []);
    for (const kind of ["plain", "cached", "sale", "receipt"]) {
      const writes = writesOf(kind);
      assert.ok(writes.length >= killCount / 2, `only ${writes.length} ${kind} writes`);
      assert.equal(
        new Set(writes.map(({ number }) => number)).size,
        writes.length,
        `a ${kind} number came twice`,
      );
      const isLost = ({ number, data }) => (data ? ledger[kind][number - 1] !== data : number > ledger[kind]);
      assert.deepEqual(writes.filter(isLost), []);
    }
    assert.deepEqual(ledger.gaps, []);
    assert.deepEqual(ascending(ledger.receipt), oneTo(ledger.sale.length), "each sale has one receipt");
    t.diagnostic(`${acknowledged.length} acknowledged writes, ${ledger.sale.length} sales`);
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
