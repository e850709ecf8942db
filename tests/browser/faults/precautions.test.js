// Firefox can commit a part of a transaction, and cannot tell a lost file from a failed read.

import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

browserTest(
  "commit() waits for the writes' answers in Firefox alone, whatever the globals",
  async (context) => {
    const tab = await context.newTab();
    await tab.run(() => {
      if (globalThis.InternalError) delete globalThis.InternalError;
      else globalThis.InternalError = class extends Error {};
    });
    await openIn(tab, context.store);
    const state = await tab.run(async () => {
      let [latest, state] = [];
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (...given) {
        latest = put.apply(this, given);
        return latest;
      };
      faults.atNextCommit((commit) => {
        state = latest.readyState;
        commit();
      });
      await db.series("sales").issue({}, { enqueue: "uploads" });
      return state;
    });
    assert.equal(state, context.browser.name === "firefox" ? "done" : "pending");
  },
);

const inFirefox = { browsers: ["firefox"] };

browserTest("a job whose payload cannot be read for a moment is tried again", inFirefox, async (context) => {
  const tab = await openIn(await context.newTab(), context.store);
  const seen = await tab.run(async () => {
    db.subscribe(() => {});
    const mail = db.queue("mail", { backoff: { baseMs: 0 } });
    await mail.add("letter");
    faults.failNextReadOf("qp", "UnknownError");
    for (let round = 0; round < 2; round++) await mail.drain(({ payload }) => payload);
    const { state, result, failures } = await mail.get(1);
    return [state, result, failures];
  });
  assert.deepEqual(seen, ["done", "letter", 1]);
});
