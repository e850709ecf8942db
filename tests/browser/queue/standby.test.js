import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { heldTabs, joinHeld } from "../../support/patience.js";

/** Opens more sessions, each with an idle worker, until there are `count` here. Then counts from 0. */
async function standBy(count) {
  for (; idlers < count; idlers++) (await counterfoil.open(store)).queue("jobs").work(() => void runs++);
  await stillness();
  Object.assign(globalThis, { runs: 0, transactions: 0, isSpared: false });
}

function countTransactions() {
  Object.assign(globalThis, { idlers: 0, transactions: 0 });
  spyOn(IDBDatabase.prototype, "transaction", (_stores, _mode, options) => {
    // Those of `stillness` have no options.
    if (options) transactions++;
  });
}

/** Sets `isSpared` on the message that says that no job is ready, which begins with 5. */
function listenForEmptied() {
  globalThis.isSpared = false;
  globalThis.channel = new BroadcastChannel(`counterfoil/counterfoil:${store}`);
  channel.onmessage = ({ data }) => (isSpared ||= data[0] === 5);
}

browserTest("one job costs a few transactions, among 3 idle workers or 30", async (context) => {
  const [tab] = await heldTabs(context, 1);
  // Sessions share nothing that matters here, and a Web Worker for each would be slow to start.
  const hosts = await Promise.all([1, 2, 3].map(async () => joinHeld(await tab.worker(), context.store)));
  const inAll = (...call) => Promise.all(hosts.map((host) => host.run(...call)));
  await inAll(countTransactions);
  await inAll(listenForEmptied);
  const costAmong = async (count) => {
    await inAll(standBy, count / hosts.length);
    await tab.run(async () => {
      await jobs.add("sale");
      passTime(25);
    });
    await Promise.all(hosts.map((host) => host.waitFor(() => isSpared || transactions >= idlers)));
    await tab.waitFor(async () => (await jobs.counts()).unfinished === 0);
    // First the news that is gathered goes out, and then any worker that was not spared looks.
    await inAll(() => stillness().then(() => passTime(25)));
    await inAll(() => stillness().then(() => passTime(1_000)));
    const counts = await inAll(() => stillness().then(() => ({ runs, transactions })));
    const total = (name) => counts.reduce((sum, count) => sum + count[name], 0);
    assert.equal(total("runs"), 1);
    return total("transactions");
  };
  const costs = [await costAmong(3), await costAmong(30)];
  context.t.diagnostic(`Transactions among 3 and 30: ${costs.join(" and ")}`);
  assert.ok(Math.max(...costs) <= 8, `${costs}`);
});

/** As in an endless loop, the tab keeps its locks and hears nothing. */
const deafen = (tab) => tab.run(() => spyOn(MessagePort.prototype, "postMessage", () => false));

const firstsInLine = [
  { state: "frozen", browsers: ["chromium"], hinder: (tab) => tab.freeze() },
  { state: "stuck", hinder: deafen },
  { state: "declining", hinder() {} },
];

for (const { state, browsers, hinder } of firstsInLine) {
  for (const [kind, delayMs] of Object.entries({ ready: 0, delayed: 5_000 })) {
    browserTest(`a ${state} first in line strands no ${kind} job`, { browsers }, async (context) => {
      const [first, second] = await lineUp(context);
      await hinder(first);
      await addFromElsewhere(context, second, delayMs);
      assert.equal(await second.run((delayMs) => within(delayMs + 5_000, ran), delayMs), "sale");
    });
  }
}

browserTest("a first in line that sees a delayed job and then sticks does not strand it", async (context) => {
  const [first, second] = await lineUp(context);
  await second.run(listenForEmptied);
  await addFromElsewhere(context, second, 5_000);
  await second.waitFor(() => isSpared);
  await deafen(first);
  assert.equal(await second.run(() => within(10_000, ran)), "sale");
});

/** Two tabs with idle workers. The first in line declines every job, and the second gives its first as `ran`. */
async function lineUp(context) {
  const [first, second] = await heldTabs(context, 2);
  await first.run(async () => {
    jobs.work((job) => job.release());
    await stillness();
  });
  await second.run(async () => {
    globalThis.ran = firstRun();
    await stillness();
  });
  return [first, second];
}

/** A session's own job would wake its worker wherever that stood in line. */
async function addFromElsewhere({ store }, tab, delayMs) {
  const adder = await joinHeld(await tab.worker(), store);
  await adder.run((delayMs) => jobs.add("sale", { delayMs }), delayMs);
}

browserTest("with a free handler in the tab, a sale and its job take two transactions", async (context) => {
  const [tab] = await heldTabs(context, 1);
  await tab.run(countTransactions);
  const seen = await tab.run(async () => {
    const sales = db.series("sales");
    const sell = () => sales.issue({}, { ref: crypto.randomUUID(), data: 450, enqueue: jobs });
    let handle = () => {};
    jobs.work(() => handle());
    // The first sales store definitions, and teach the handle what a sale reads.
    for (let sale = 0; sale < 2; sale++) await sell().then(() => db.idle());
    await stillness();
    transactions = 0;
    await sell();
    await stillness();
    const whole = transactions;
    handle = () => new Promise(() => {});
    await sell();
    await sell();
    const { done, running, ready } = await jobs.counts();
    return { whole, done, running, ready };
  });
  // The last sale finds no handler free, so its job is left for any tab.
  assert.deepEqual(seen, { whole: 2, done: 3, running: 1, ready: 1 });
});
