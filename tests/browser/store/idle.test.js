import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { runJoined } from "../../support/sessions.js";

browserTest("idle waits for calls, for handlers, and for the jobs that those lead to", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const [ran, mail] = [[], db.queue("mail")];
    mail.work(({ payload }) => void ran.push(`mail ${payload}`));
    jobs.work(async ({ payload }) => {
      await sleep(20);
      await mail.add(payload);
    });
    await db.idle();
    db.transaction(async (tx) => {
      await sleep(20);
      await jobs.add(1, { tx, group: "one" });
    }).then(() => jobs.add(2, { group: "one" }));
    await db.idle();
    const afterWork = [...ran];
    const other = db.queue("other");
    other.add(3).then(() => other.drain(({ payload }) => sleep(20).then(() => ran.push(payload))));
    await Promise.all([db.idle(), db.idle()]);
    return [afterWork, ran.at(-1)];
  });
  assert.deepEqual(seen, [["mail 1", "mail 2"], 3]);
});

browserTest("idle does not wait for what is not due, nor for calls that only wait", async (context) => {
  const seen = await runJoined(
    context,
    { queue: { backoff: { baseMs: 3_600_000, maxMs: 3_600_000 } } },
    async () => {
      const paused = db.queue("paused");
      await Promise.all([
        paused.pause(),
        paused.add("held"),
        db.queue("unworked").add("ready"),
        fill("failing"),
      ]);
      paused.work(() => {});
      const worker = jobs.work(() => Promise.reject(new Error("Offline")));
      const waits = [jobs.settled(1), db.queue("empty").claim({ waitMs: Infinity })].map(codeOf);
      await db.idle();
      const { state, failures } = await jobs.get(1);
      await worker.stop();
      await db.idle();
      jobs.work(forever);
      await jobs.retry(1);
      await until(async () => (await jobs.counts()).running);
      await Promise.all([db.idle(), db.close()]);
      await db.idle();
      return { state, failures, waits: await Promise.all(waits) };
    },
  );
  assert.deepEqual(seen, { state: "delayed", failures: 1, waits: ["CLOSED", "CLOSED"] });
});
