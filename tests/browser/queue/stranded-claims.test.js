import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { heldTabs, joinHeld } from "../../support/patience.js";

/** Each takes a claim that nobody will settle, and leaves `letGo`, which sets off its return. */
const unwantedClaims = {
  "a stopped worker": async () => {
    const landed = faults.delayCompletion();
    const worker = jobs.work(forever);
    globalThis.letGo = await landed;
    worker.stop();
  },
  "an aborted claim": async () => {
    const [landed, aborter] = [faults.delayCompletion(), new AbortController()];
    codeOf(jobs.claim({ signal: aborter.signal }));
    globalThis.letGo = await landed;
    aborter.abort();
  },
  "a disposed claim": async () => {
    const claim = await jobs.claim();
    const dispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");
    globalThis.letGo = () => codeOf(claim[dispose]());
  },
};

for (const [taker, take] of Object.entries(unwantedClaims)) {
  browserTest(`the job of ${taker} is ready again although the store was busy`, async (context) => {
    const [tab] = await heldTabs(context, 1, { busyTimeoutMs: 300 });
    const blocker = await joinHeld(await tab.worker(), context.store);
    await tab.run(() => fill("sale"));
    await tab.run(take);
    await blocker.run(
      () =>
        new Promise((hasBegun) => {
          globalThis.blocking = db.transaction(async (tx) => {
            await jobs.get(1, { tx });
            await new Promise((resolve) => {
              globalThis.unblock = resolve;
              hasBegun();
            });
          });
        }),
    );
    const behind = await tab.run(async () => {
      await new Promise((hasQueued) => {
        spyOn(IDBDatabase.prototype, "transaction", hasQueued);
        letGo();
      });
      const behind = codeOf(jobs.counts());
      await navigator.locks.query(); // A task later, it is surely waiting.
      passTime(300);
      return behind;
    });
    assert.equal(behind, "BUSY");
    await blocker.run(() => {
      unblock();
      return blocking;
    });
    const job = await tab.run(async () => {
      await within(
        5_000,
        until(async () => (await jobs.counts()).ready === 1),
      );
      return jobs.get(1);
    });
    assert.deepEqual([job.state, job.failures, job.crashes], ["ready", 0, 0]);
  });
}

/** A holder of a job, and a tab with an idle worker that watches it. */
async function holderAndWatcher(context) {
  const [holder, watcher] = await heldTabs(context, 2, { unresponsiveAfterMs: 30_000 });
  await holder.run(async () => {
    await fill("sale");
    globalThis.claim = await jobs.claim();
  });
  await watcher.run(async () => {
    globalThis.ran = firstRun();
    await stillness();
  });
  return [holder, watcher];
}

browserTest(
  "a tab whose timers are a minute apart retakes a frozen holder's job in five",
  async (context) => {
    const [holder, watcher] = await holderAndWatcher(context);
    if (context.browser.name === "chromium") await holder.freeze();
    else await holder.run(() => mute());
    assert.equal(await watcher.run(() => within(5 * 60_000, ran, 60_000)), "sale");
  },
);

browserTest("a tab whose timers are a minute apart leaves a healthy holder its job", async (context) => {
  const [holder, watcher] = await holderAndWatcher(context);
  await watcher.run(() => {
    globalThis.answers = 0;
    globalThis.channel = new BroadcastChannel(`counterfoil/counterfoil:${store}`);
    // An answer begins with 2.
    channel.onmessage = ({ data }) => data[0] === 2 && answers++;
  });
  for (let minute = 1; minute <= 8; minute++) {
    await watcher.run(() => passTime(60_000));
    await watcher.waitFor((minute) => answers >= minute, minute);
    await watcher.run(() => stillness());
  }
  assert.equal(await holder.run(() => codeOf(claim.complete())), "resolved");
});
