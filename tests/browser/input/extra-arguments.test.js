import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { runJoined } from "../../support/sessions.js";

browserTest("options that a method does not take are refused, and nothing is written", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (store) => {
      const { fingerprint } = await import("/support/faults.js");
      const [ids, sales] = [db.sequence("ids"), db.series("sales")];
      await fill("held", "cancelled");
      const claim = await jobs.claim();
      await jobs.cancel(2);
      await jobs.pause();
      const worker = jobs.work(() => {});
      await quiet();
      const before = await fingerprint(store);
      const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
      const options = { tx: "any" };
      const rejecting = [
        () => jobs.counts(options),
        () => jobs.health(options),
        () => jobs.resume(options),
        () => jobs.resume(frame.JSON.parse('{ "tx": 1 }')),
        () => jobs.resume(Object.assign(Object.create(null), options)),
        () => jobs.resume(undefined, options),
        () => jobs.isPaused(options),
        () => jobs.retry(2, {}, options),
        () => jobs.unschedule("sync", options),
        () => jobs.schedules(options),
        () => claim.step("send", () => {}, options),
        () => jobs.retryAll("dead", options),
        () => jobs.add("payload", {}, options),
        () => claim.complete("result", undefined, options),
        () => worker.stop(options),
        () => ids.next({}, {}, options),
        () => ids.counters(options),
        () => sales.issue({}, {}, options),
        () => sales.counters(options),
        () => sales.prune({ before: "2026-01-01" }, options),
        () => db.status(options),
        () => db.close(options),
        () => counterfoil.open(store, {}, options),
        () => counterfoil.destroy(store, {}, options),
      ];
      const throwing = [
        () => db.sequence("ids", {}, options),
        () => db.series("sales", {}, options),
        () => db.queue("jobs", {}, options),
        () => db.subscribe(() => {}, options),
        () => jobs.work(() => {}, {}, options),
      ];
      const isRefusal = (error) => error?.code === "INVALID_ARGUMENT" && error.message.includes('"tx"');
      const faults = [];
      for (const call of rejecting) {
        if (!(await call().then(() => false, isRefusal))) faults.push(String(call));
      }
      for (const call of throwing) {
        try {
          call();
          faults.push(String(call));
        } catch (error) {
          if (!isRefusal(error)) throw error;
        }
      }
      return { faults, isUntouched: faults.length === 0 && before === (await fingerprint(store)) };
    },
    context.store,
  );
  assert.deepEqual(seen, { faults: [], isUntouched: true });
});

browserTest("a method that serves as a callback ignores what else it is given", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill("first", "second");
    await Promise.all([jobs.cancel(1), jobs.cancel(2), jobs.pause()]);
    const retried = await Promise.all([1, 2].map(jobs.retry, jobs));
    const button = Object.assign(document.createElement("button"), { onclick: jobs.resume.bind(jobs) });
    button.click();
    const { proxy: revoked, revoke } = Proxy.revocable({}, {});
    revoke();
    class Click {
      type = "click";
    }
    const paused = await Promise.all([{}, new Click(), null, "text", revoked].map(jobs.isPaused, jobs));
    await db.close(new Event("pagehide"));
    return { retried, paused, afterClose: await codeOf(jobs.counts()) };
  });
  assert.deepEqual(seen, { retried: [true, true], paused: Array(5).fill(false), afterClose: "CLOSED" });
});
