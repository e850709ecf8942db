import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

for (const [options, expected] of [
  [{}, "strict"],
  [{ durability: "default" }, "default"],
]) {
  browserTest(
    `opened with ${JSON.stringify(options)}, every write has ${expected} durability`,
    async ({ newTab, store }) => {
      const tab = await newTab();
      await tab.run(() => {
        globalThis.durabilities = [];
        const { transaction } = IDBDatabase.prototype;
        IDBDatabase.prototype.transaction = function (...args) {
          const begun = transaction.apply(this, args);
          // A rollback mark may lag, so its writes do not wait for the disk.
          if (begun.mode === "readwrite" && !faults.isOfMark(begun)) durabilities.push(begun.durability);
          return begun;
        };
      });
      await openIn(tab, store, options);
      const durabilities = await tab.run(async () => {
        await db.sequence("ids").next();
        await db.series("sales").issue({}, { enqueue: "upload" });
        await db.transaction((tx) => db.sequence("ids").next({}, { tx }));
        await db.queue("upload").drain(() => {});
        return durabilities;
      });
      assert.ok(durabilities.length >= 6);
      assert.deepEqual(new Set(durabilities), new Set([expected]));
    },
  );
}

browserTest("no write's promise settles before its transaction completes", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const early = await tab.run(async () => {
    const [ids, cached] = [db.sequence("ids"), db.sequence("cached", { cache: 10 })];
    const [sales, mail] = [db.series("sales"), db.queue("mail")];
    let claim;
    const writes = {
      next: () => ids.next(),
      cachedNext: () => Promise.race([cached.next(), cached.next()]),
      reserve: () => ids.reserve({}, 5),
      issue: () => sales.issue({}, { date: "2020-01-01" }),
      replayInSameBatch: () => Promise.race([sales.issue({}, { ref: "a" }), sales.issue({}, { ref: "a" })]),
      readInSameBatch: () => Promise.race([ids.next(), ids.last()]),
      void: () => sales.void("1", { reason: "mistake" }),
      import: () => sales.import([{ text: "9" }]),
      prune: () => sales.prune({ before: "2021-01-01" }),
      add: () => mail.add("letter"),
      addMany: () => mail.addMany(Array(600).fill({ payload: "letter" })),
      claim: async () => {
        claim = await mail.claim();
      },
      complete: () => claim.complete(),
      cancel: () => mail.cancel(2),
      pause: () => mail.pause(),
      transaction: () => db.transaction((tx) => ids.next({}, { tx })),
    };
    const early = [];
    for (const [name, write] of Object.entries(writes)) {
      const committed = faults.delayCompletion();
      let isReported = false;
      const written = write().then(() => isReported || early.push(name));
      const report = await committed;
      // A round trip to the database gives any hasty promise its chance.
      await faults.behindItsBack(store, () => {});
      isReported = true;
      report();
      await written;
    }
    return early;
  });
  assert.deepEqual(early, []);
});

browserTest("a handler does not start before its claim has committed", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const order = await tab.run(async () => {
    const order = [];
    await db.queue("mail").add("letter");
    const committed = faults.delayCompletion();
    const drained = db.queue("mail").drain(() => void order.push("handler"));
    const report = await committed;
    await faults.behindItsBack(store, () => {});
    order.push("commit");
    report();
    await drained;
    return order;
  });
  assert.deepEqual(order, ["commit", "handler"]);
});
