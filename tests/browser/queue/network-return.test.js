import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { heldTabs, joinHeld } from "../../support/patience.js";

const options = { queue: { backoff: { baseMs: 600_000, maxMs: 36_000_000, jitter: 0 } } };

/** Leaves a job that has failed four times while `onLine` was true, and one for each way to choose a delay. */
async function workOnDeadNetwork(requireOnline) {
  const delayMs = 86_400_000;
  globalThis.runs = [];
  globalThis.isReachable = false;
  const handle = async (job) => {
    runs.push(job.payload);
    if (isReachable) return;
    if (job.payload === "fail") return job.fail(new Error("Retry after a day"), { delayMs });
    if (job.payload === "release") return job.release({ delayMs });
    throw new Error("No route to the server");
  };
  jobs.work(handle, { requireOnline });
  await fill("sale");
  for (let failures = 1; failures <= 4; failures++) {
    await until(async () => (await jobs.get(1)).failures === failures);
    await stillness();
    if (failures < 4) passTime(600_000 * 2 ** (failures - 1));
  }
  await fill("fail", "release");
  await jobs.add("delayMs", { delayMs });
  await jobs.add("runAt", { runAt: new Date(Date.now() + delayMs) });
  await until(async () => (await jobs.counts()).delayed === 5);
  await stillness();
  runs.length = 0;
}

/** A Web Worker is given no event, as in the browsers that send it none. */
async function setOnline(isOnline) {
  Object.defineProperty(navigator, "onLine", { value: isOnline, configurable: true });
  isReachable = isOnline;
  if (globalThis.document) dispatchEvent(new Event(isOnline ? "online" : "offline"));
  else passTime(1_000);
  await stillness();
}

async function outcome() {
  const { state, failures } = await within(5_000, jobs.settled(1));
  await stillness();
  return { state, failures, runs, delayed: (await jobs.counts()).delayed };
}

const onlyTheBackoffEnds = { state: "done", failures: 4, runs: ["sale"], delayed: 4 };

browserTest("the network's return ends a backoff, and no delay that the app chose", async (context) => {
  const [tab] = await heldTabs(context, 1, options);
  await tab.run(workOnDeadNetwork, true);
  for (const isOnline of [false, true]) {
    if (context.browser.name === "chromium") {
      await tab.run((isOnline) => (isReachable = isOnline), isOnline);
      await tab.setOffline(!isOnline);
      await tab.waitFor((isOnline) => navigator.onLine === isOnline, isOnline);
    } else await tab.run(setOnline, isOnline);
  }
  assert.deepEqual(await tab.run(outcome), onlyTheBackoffEnds);
});

browserTest("the network's return ends a backoff in a Web Worker that gets no event", async (context) => {
  const worker = await joinHeld(await (await context.newTab()).worker(), context.store, options);
  await worker.run(workOnDeadNetwork, true);
  for (const isOnline of [false, true]) await worker.run(setOnline, isOnline);
  assert.deepEqual(await worker.run(outcome), onlyTheBackoffEnds);
});

browserTest("without requireOnline, the network's return ends no backoff", async (context) => {
  const [tab] = await heldTabs(context, 1, options);
  await tab.run(workOnDeadNetwork, false);
  for (const isOnline of [false, true]) await tab.run(setOnline, isOnline);
  assert.deepEqual(await tab.run(async () => [runs, (await jobs.counts()).delayed]), [[], 5]);
});
