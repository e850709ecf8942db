import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { heldTabs } from "../../support/patience.js";

/** Gives the tab `verdictOf(promise)`: the error's code, and its `mayHaveCommitted`. */
async function tabWithVerdicts(context) {
  const [tab] = await heldTabs(context, 1);
  await tab.run(() => {
    globalThis.verdictOf = (promise) =>
      promise.then(
        () => "resolved",
        (error) => [error.code, error.mayHaveCommitted],
      );
  });
  return tab;
}

browserTest("every call of a commit whose outcome cannot be told has mayHaveCommitted", async (context) => {
  const tab = await tabWithVerdicts(context);
  const verdicts = await tab.run(async () => {
    const sales = db.series("sales");
    // The head remembers the latest commit of 16 handles.
    const others = await Promise.all(Array.from({ length: 16 }, () => counterfoil.open(store)));
    const meanwhile = () => Promise.all(others.map((other) => other.series("sales").issue()));
    await sales.issue();
    faults.loseConnectionAtNextCommit({ lands: true, meanwhile });
    const batch = await Promise.all([sales.issue(), sales.issue()].map(verdictOf));
    // A handle in doubt gives up its session, with commits of its own.
    await sales.peek();
    await stillness();
    faults.loseConnectionAtNextCommit({ lands: true, meanwhile });
    return [...batch, await verdictOf(db.transaction((tx) => sales.issue({}, { tx })))];
  });
  assert.deepEqual(verdicts, Array(3).fill(["STORAGE", true]));
});

browserTest("a commit after which no connection comes has mayHaveCommitted", async (context) => {
  const tab = await tabWithVerdicts(context);
  const verdict = await tab.run(async () => {
    await jobs.add("first");
    const lost = new Promise((meanwhile) => faults.loseConnectionAtNextCommit({ lands: true, meanwhile }));
    const adding = verdictOf(jobs.add("second"));
    await lost;
    spyOn(IDBFactory.prototype, "open", () => {
      throw new DOMException("Connection to Indexed Database server lost.", "UnknownError");
    });
    // The usual one needs a connection.
    globalThis.stillness = () => navigator.locks.query();
    return within(30_000, adding, 500);
  });
  assert.deepEqual(verdict, ["STORAGE", true]);
});

browserTest("a lost transaction in which only the app wrote has mayHaveCommitted", async (context) => {
  const tab = await tabWithVerdicts(context);
  const verdict = await tab.run(async () => {
    const connection = () => {
      const request = indexedDB.open("app");
      request.onupgradeneeded = () =>
        ["counterfoil", "orders"].map((name) => request.result.createObjectStore(name));
      return faults.answer(request);
    };
    const shop = await counterfoil.open("shop", { connection });
    faults.loseConnectionAtNextCommit({ lands: true });
    return verdictOf(shop.transaction((tx) => void tx.objectStore("orders").put("coffee", 1)));
  });
  assert.deepEqual(verdict, ["STORAGE", true]);
});

browserTest("a commit that is known not to have landed lacks mayHaveCommitted", async (context) => {
  const tab = await tabWithVerdicts(context);
  const [verdict, last] = await tab.run(async () => {
    const ids = db.sequence("ids");
    await ids.next();
    faults.loseConnectionAtNextCommit({ lands: false });
    return [await verdictOf(db.transaction((tx) => ids.next({}, { tx }))), await ids.last()];
  });
  assert.deepEqual([verdict, last], [["STORAGE", undefined], 1]);
});
