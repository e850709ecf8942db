// The app's `link` and `compose` run inside a commit. Here they throw, hang, die and join transactions.

import assert from "node:assert/strict";
import { defineBooks, openBooks, passed } from "../../support/chains.js";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";

browserTest("a throw or a timeout spends nothing and fails no other call", async ({ newTab, store }) => {
  const tab = await openBooks(await holdClock(await newTab()), store, { timeoutMs: undefined });
  const seen = await tab.run(async () => {
    const thrown = { why: "no paper" };
    const act = (deed) => {
      if (deed === "throw") throw thrown;
      if (deed === "reject") return Promise.reject(thrown);
      if (deed !== "hang") return deed;
      queueMicrotask(() => passTime(5_000));
      return new Promise(() => {});
    };
    await sales.issue({}, { data: "throw" }).then(() => (insideLink = ({ data }) => act(data)));
    const calls = [sales.void("S1", { reason: "typo", enqueue: outbox })];
    for (const deed of ["throw", "reject", "hang", "go on"]) {
      calls.push(
        sales.issue({}, { data: deed, ref: "linked", enqueue: outbox }),
        sales.issue({}, { compose: () => act(deed), ref: "composed", enqueue: outbox }),
        chain.append({}, deed, { ref: "appended", enqueue: outbox }),
      );
    }
    const outcomes = (await Promise.allSettled(calls)).map(({ value, reason }) =>
      value ? [value.text, value.link?.seq ?? value.seq] : reason === thrown || reason.code,
    );
    insideLink = () => {};
    const { voided } = await sales.find("S1");
    return { outcomes, voided, jobs: (await outbox.counts()).ready, verdict: await chain.verify() };
  });
  assert.deepEqual(seen, {
    outcomes: [...Array(7).fill(true), ...Array(3).fill("TIMEOUT"), ["S2", 2], ["S3", 3], [undefined, 4]],
    voided: null,
    jobs: 3,
    verdict: passed(4),
  });
});

browserTest(
  "a replay calls neither link nor compose, and a repeated commit both",
  async ({ newTab, store }) => {
    const seen = await (await openBooks(await newTab(), store)).run(async () => {
      let composeCalls = 0;
      const issue = async (ref) => {
        const { data, link, replayed } = await sales.issue({}, { ref, compose: () => ++composeCalls });
        return { data, seq: link.seq, replayed, composeCalls, linkCalls };
      };
      const [first, twin] = await Promise.all([issue("a"), issue("a")]);
      const later = await issue("a");
      faults.loseConnectionAtNextCommit({ lands: false });
      const repeated = await issue("b");
      faults.loseConnectionAtNextCommit({ lands: true });
      return [first, twin, later, repeated, await issue("c"), await chain.verify()];
    });
    const once = { data: 1, seq: 1, composeCalls: 1, linkCalls: 1 };
    assert.deepEqual(seen, [
      ...[false, true, true].map((replayed) => ({ ...once, replayed })),
      { data: 3, seq: 2, replayed: false, composeCalls: 3, linkCalls: 3 },
      { data: 4, seq: 3, replayed: false, composeCalls: 4, linkCalls: 4 },
      passed(3),
    ]);
  },
);

browserTest("a transaction lives through a slow link, be it ours, the app's or Dexie's", async (context) => {
  const tab = await context.newTab();
  await tab.run(async (store) => {
    const { default: Dexie } = await import("dexie");
    globalThis.app = new Dexie(store);
    app.version(1).stores({ counterfoil: "", orders: "" });
    globalThis.db = await counterfoil.open(store, { connection: async () => (await app.open()).backendDB() });
  }, context.store);
  await tab.run(defineBooks, { timeoutMs: 120_000 });
  const seen = await tab.run(async () => {
    const nextTimer = () => new Promise((resolve) => setTimeout(resolve, 5));
    insideLink = nextTimer;
    const sell = async (tx, rollsBack) => {
      const { text } = await sales.issue({}, { compose: nextTimer, tx });
      tx.objectStore("orders").put("before", text);
      await chain.append({}, text, { tx });
      tx.objectStore("orders").put((await chain.head({}, { tx })).seq, text);
      if (rollsBack) throw new Error("rolled back");
    };
    const ways = [
      (rollsBack) => db.transaction((tx) => sell(tx, rollsBack), { timeoutMs: 120_000 }),
      (rollsBack) => app.transaction("rw", "counterfoil", "orders", (tx) => sell(tx.idbtrans, rollsBack)),
      (rollsBack) =>
        new Promise((oncomplete, onabort) => {
          const tx = app.backendDB().transaction(["counterfoil", "orders"], "readwrite");
          sell(Object.assign(tx, { oncomplete, onabort }), rollsBack).catch(() => tx.abort());
        }),
    ];
    const commits = [];
    for (const way of ways) {
      for (const rollsBack of [true, false])
        commits.push(
          await way(rollsBack).then(
            () => true,
            () => false,
          ),
        );
    }
    return { commits, orders: await app.table("orders").toArray(), verdict: await chain.verify() };
  });
  assert.deepEqual(seen, {
    commits: [false, true, false, true, false, true],
    orders: [2, 4, 6],
    verdict: passed(6),
  });
});

browserTest("a tab that dies inside link or compose spends nothing", { killsTabs: true }, async (context) => {
  const survivor = await openBooks(await context.newTab(), context.store);
  for (const [index, inside] of ["link", "compose"].entries()) {
    const victim = await openBooks(await context.newTab(), context.store);
    await victim.run(
      (inside) =>
        new Promise((isInside) => {
          const hang = () => new Promise(() => isInside());
          if (inside === "link") {
            insideLink = hang;
            return sales.issue({}, { enqueue: outbox });
          }
          // The first call's writes have been sent by the time that the second hangs.
          const sell = async (tx) => {
            await sales.issue({}, { enqueue: outbox, tx });
            await sales.issue({}, { compose: hang, tx });
          };
          db.transaction(sell, { timeoutMs: Infinity });
        }),
      inside,
    );
    await survivor.run(() => {
      globalThis.waiting = sales.issue({}, { enqueue: outbox });
    });
    await victim.crash();
    const { number, link, jobId } = await survivor.run(() => waiting);
    assert.deepEqual([number, link.seq, jobId], Array(3).fill(index + 1));
  }
  assert.deepEqual(await survivor.run(() => chain.verify()), passed(2));
});
