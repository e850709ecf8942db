// Failures inside IndexedDB: values that it refuses, reads that fail and connections that are lost.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { oneTo } from "../../support/numbering.js";

browserTest(
  "a value that only IndexedDB refuses fails alone and spends no number",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const { results, audit, counts } = await tab.run(async () => {
      const module = new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
      const issue = async (data) => (await db.series("sales").issue({}, { data, enqueue: "upload" })).number;
      const add = async (payload) => (await db.queue("mail").add(payload)).id;
      return {
        results: await faults.outcomes([
          issue("a"),
          add("a"),
          issue({ module }),
          add(module),
          issue("b"),
          add("b"),
        ]),
        audit: await db.series("sales").audit(),
        counts: await db.queue("upload").counts(),
      };
    });
    assert.deepEqual(results, [1, 1, "INVALID_ARGUMENT", "INVALID_ARGUMENT", 2, 2]);
    assert.deepEqual(audit, [{ key: {}, period: null, last: 2, issued: 2, voided: 0, gaps: [] }]);
    assert.equal(counts.ready, 2);
  },
);

browserTest("a refused value rolls back the transaction that it joined", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const data = new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
    const sales = db.series("sales");
    const swallowed = db.transaction((tx) => sales.issue({}, { tx, data }).catch(() => {}));
    return [await faults.outcome(swallowed), (await sales.issue()).number];
  });
  // A browser that refuses the value when it is copied never writes, and has nothing to roll back.
  assert.ok(["INVALID_ARGUMENT", undefined].includes(results[0]));
  assert.equal(results[1], 1);
});

/** Gives the tab `file`, a File that the user picked and that has been deleted since. */
async function pickFileThenDeleteIt(tab, browser) {
  const path = join(browser.profile, "receipt.txt");
  writeFileSync(path, "receipt");
  await tab.run(() => {
    document.body.innerHTML = "<input type=file>";
  });
  await (await tab.page.$("input")).uploadFile(path);
  await tab.run(() => {
    globalThis.file = document.querySelector("input").files[0];
    // Chromium looks at a file first when its size is read.
    return file.size;
  });
  rmSync(path);
}

browserTest(
  "a deleted File fails alone and spends no number",
  { browsers: ["chromium"] },
  async ({ newTab, store, browser }) => {
    const tab = await openIn(await newTab(), store);
    await pickFileThenDeleteIt(tab, browser);
    const results = await tab.run(() => {
      const issue = async (data) => (await db.series("sales").issue({}, { data })).number;
      return faults.outcomes([issue("a"), issue({ file }), issue("b"), db.sequence("ids").next()]);
    });
    assert.deepEqual(results, [1, "STORAGE", 2, 1]);
  },
);

browserTest(
  "a handler's result that holds a deleted File stops only its job",
  { browsers: ["chromium"] },
  async ({ newTab, store, browser }) => {
    const tab = await openIn(await newTab(), store);
    await pickFileThenDeleteIt(tab, browser);
    const states = await tab.run(async () => {
      const queue = db.queue("scans");
      await queue.addMany([{ payload: "bad" }, { payload: "good" }]);
      await queue.drain(({ payload }) => (payload === "bad" ? file : "fine"));
      return (await queue.list()).items.map((job) => job.state);
    });
    assert.deepEqual(states, ["dead", "done"]);
  },
);

browserTest("large payloads are claimed once and arrive whole", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const claimed = await tab.run(async () => {
    const [scans, claimed] = [db.queue("scans"), []];
    await scans.addMany(Array.from({ length: 10 }, () => ({ payload: faults.noise(2_000_000) })));
    // Chromium often reports the commit before it has read such a value.
    for (let claim = await scans.claim(); claim; claim = await scans.claim())
      claimed.push([claim.id, claim.payload.length]);
    return claimed;
  });
  assert.deepEqual(
    claimed,
    oneTo(10).map((id) => [id, 2_000_000]),
  );
});

browserTest(
  "an unawaited write of the app's that fails takes the number with it",
  async ({ newTab, store }) => {
    const tab = await newTab();
    const results = await tab.run(async (store) => {
      const faults = await import("/support/faults.js");
      const request = indexedDB.open(store);
      request.onupgradeneeded = () =>
        ["counterfoil", "rows"].map((name) => request.result.createObjectStore(name));
      const database = await faults.answer(request);
      const db = await counterfoil.open(store, { connection: () => database });
      const save = async (tx) => {
        const number = await db.sequence("ids").next({}, { tx });
        for (const key of ["twin", "twin", "other"]) tx.objectStore("rows").add(number, key);
      };
      return [await faults.outcome(db.transaction(save)), await db.sequence("ids").last()];
    }, store);
    assert.deepEqual(results, ["ABORTED", null]);
  },
);

const losses = {
  "before the commit": () => faults.loseConnectionAtNextRead(),
  "without a close event": () => faults.breakConnectionQuietly(),
  "after a commit that landed": () => faults.loseConnectionAtNextCommit({ lands: true }),
  "after a commit that did not land": () => faults.loseConnectionAtNextCommit({ lands: false }),
};

for (const [when, lose] of Object.entries(losses)) {
  browserTest(`a connection lost ${when} runs each call once`, async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    await tab.run(() => db.queue("mail").addMany([{ payload: "first" }, { payload: "second" }]));
    await tab.run(lose);
    const { results, after } = await tab.run(async () => {
      const [ids, sales, mail] = [db.sequence("ids"), db.series("sales"), db.queue("mail")];
      const issue = async () => (await sales.issue()).number;
      const results = await faults.outcomes([
        ids.next(),
        issue(),
        issue(),
        mail.claim().then((claim) => claim.payload),
        mail.add("third").then((added) => added.id),
      ]);
      const { ready, running } = await mail.counts();
      return { results, after: [await ids.next(), await issue(), ready, running] };
    });
    assert.deepEqual(results, [1, 1, 2, "first", 3]);
    assert.deepEqual(after, [2, 3, 2, 1]);
  });
}

browserTest("a transaction whose connection is lost reports whether it landed", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const ids = db.sequence("ids");
    const drawTwo = (lands) => {
      faults.loseConnectionAtNextCommit({ lands });
      return faults.outcome(
        db.transaction(async (tx) => [await ids.next({}, { tx }), await ids.next({}, { tx })]),
      );
    };
    return [await drawTwo(true), await drawTwo(false), await ids.next()];
  });
  assert.deepEqual(results, [[1, 2], "STORAGE", 3]);
});

browserTest(
  "a commit whose outcome cannot be told is not repeated, and its ref finds it",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const { error, retried, numbers } = await tab.run(async () => {
      const sales = db.series("sales");
      // The head remembers the latest commit of 16 handles.
      const others = await Promise.all(Array.from({ length: 16 }, () => counterfoil.open(store)));
      await sales.issue();
      faults.loseConnectionAtNextCommit({
        lands: true,
        meanwhile: () => Promise.all(others.map((other) => other.series("sales").issue())),
      });
      const [error] = await Promise.all([
        sales.issue().catch((error) => error),
        faults.outcome(sales.issue({}, { ref: "order-7" })),
      ]);
      const retried = await sales.issue({}, { ref: "order-7" });
      return { error, retried, numbers: (await sales.list()).items.map((document) => document.number) };
    });
    assert.equal(error.code, "STORAGE");
    assert.match(error.message, /whether it landed cannot be told/);
    assert.deepEqual([retried.number, retried.replayed], [3, true]);
    assert.deepEqual(numbers, oneTo(19));
  },
);

browserTest("a read that fails beside a commit does not repeat the commit", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const [ids, mail] = [db.sequence("ids"), db.queue("mail")];
    await mail.add("letter");
    faults.failNextReadOf("qp");
    return [
      ...(await faults.outcomes([ids.next(), mail.get(1)])),
      await ids.next(),
      (await mail.get(1)).payload,
    ];
  });
  assert.deepEqual(results, [1, "CORRUPT", 2, "letter"]);
});

browserTest(
  "a retry after a reload or a prune never gets a second number for its ref",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    await tab.run(async () => {
      const committed = faults.delayCompletion();
      db.series("sales").issue({}, { ref: "order-7", date: "2020-01-01" });
      await committed;
    });
    await tab.reload();
    await openIn(tab, store);
    const results = await tab.run(async () => {
      const sales = db.series("sales");
      const { number, replayed } = await sales.issue({}, { ref: "order-7" });
      return [
        { number, replayed },
        await sales.prune({ before: "2021-01-01" }),
        await faults.outcome(sales.issue({}, { ref: "order-7" })),
        await faults.outcome(sales.import([{ text: "1" }])),
        (await sales.issue()).number,
      ];
    });
    assert.deepEqual(results, [{ number: 1, replayed: true }, { pruned: 1 }, "CONFLICT", "CONFLICT", 2]);
  },
);
