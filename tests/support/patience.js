// Tools for tests of work that must not sleep. A waiter looks again each minute with no wake-up, so these
// tests hold the clock and pass less time than that.

import { holdClock } from "./clock.js";
import { join } from "./sessions.js";

/** Runs in the tab or worker. */
async function setUp(store) {
  const [startMs, dateMs] = [performance.now(), Date.now()];
  Date.now = () => dateMs + performance.now() - startMs;
  Object.assign(globalThis, {
    store,
    faults: await import("/support/faults.js"),
    /** As `quiet`, but it makes no call, which might itself wake a waiter. */
    async stillness(name = store) {
      for (let round = 0; round < 3; round++) {
        await faults.behindItsBack(name, (objects) => faults.answer(objects.count(["h"])));
      }
    },
    /** Passes time until `promise` settles, and gives its result. Throws once `limitMs` have passed. */
    async within(limitMs, promise, stepMs = 250) {
      let isPending = true;
      const settled = promise.finally(() => (isPending = false));
      settled.catch(() => {});
      await stillness();
      for (let passedMs = 0; isPending; passedMs += stepMs) {
        if (passedMs >= limitMs) throw new Error(`Still pending after ${limitMs} ms`);
        passTime(stepMs);
        await stillness();
      }
      return settled;
    },
    /** Resolves once subscribers have heard of a change to this sequence, series or queue. */
    heardOf: (name) => until(() => events.some((event) => event.name === name)),
    /** Starts a worker on `jobs`. Gives a promise of the first payload that it runs. */
    firstRun: (options) => new Promise((resolve) => jobs.work((job) => resolve(job.payload), options)),
    /** Loses every broadcast from here. */
    mute: () => spyOn(BroadcastChannel.prototype, "postMessage", () => false),
  });
}

/** As `join`, with the clock held, `Date.now` following it, and the tools above. */
export async function joinHeld(context, store, options) {
  await holdClock(context);
  await context.run(setUp, store);
  return join(context, store, options);
}

/** `count` new tabs that have joined the test's store with their clocks held. */
export async function heldTabs({ newTabs, store }, count, options) {
  const tabs = await newTabs(count);
  for (const tab of tabs) await joinHeld(tab, store, options);
  return tabs;
}
