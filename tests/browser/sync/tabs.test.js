import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { equip, officeTest, openTill } from "./support.js";

/** Runs in a tab. Each sale begins an exchange, so that the tabs compete. */
async function sellAndSend(count) {
  const sent = [];
  for (let sale = 0; sale < count; sale++) sent.push(await sell().then(() => [send()]));
  await Promise.all(sent.flat());
}

async function assertOneDevice(office, sales) {
  assert.deepEqual(
    office.events.map(({ doc }) => doc.text),
    Array.from({ length: sales }, (_, index) => `R1-${index + 1}`),
  );
  assert.equal((await office.devices()).length, 1);
}

officeTest("tabs and a worker exchange one at a time", async ({ office, newTill, store }) => {
  const tabs = [await newTill(), await newTill()];
  const contexts = [...tabs, await openTill(await tabs[0].worker(), store)];
  let [inFlight, most] = [0, 0];
  office.network = (forward) => {
    most = Math.max(most, ++inFlight);
    return forward().finally(() => inFlight--);
  };
  await Promise.all(contexts.map((context) => context.run(sellAndSend, 10)));
  assert.equal(most, 1);
  await assertOneDevice(office, 30);
});

officeTest(
  "without Web Locks, tabs that exchange together make no copy and no double",
  { browsers: ["chromium", "firefox"] },
  async ({ office, newTabs, server, store }) => {
    const tabs = await newTabs(3, server.insecureOrigin);
    for (const tab of tabs) await equip(tab, store);
    assert.deepEqual(await Promise.all(tabs.map((tab) => tab.run(() => start()))), [1, 1, 1]);
    assert.equal(await tabs[0].run(async () => (await db.status()).webLocks), false);
    const states = await Promise.all(
      tabs.map((tab) => tab.run(sellAndSend, 15).then(() => tab.run(() => send()))),
    );
    assert.deepEqual(
      states.map(([, problem]) => problem),
      [null, null, null],
    );
    await assertOneDevice(office, 45);
  },
);

officeTest(
  "a tab that is frozen in mid-exchange is passed over, and does no harm when it wakes",
  { browsers: ["chromium"] },
  async ({ office, newTab, newTill, store }) => {
    const sleeper = await newTill();
    const other = await openTill(await holdClock(await newTab()), store);
    const held = office.holdNext();
    await sleeper.run(() => sell());
    const release = await held;
    await sleeper.freeze();
    await other.run(async () => {
      await sell();
      globalThis.sent = send();
    });
    await other.waitFor(async () =>
      (await navigator.locks.query()).pending.some(({ name }) => name.includes("exchange")),
    );
    await other.run(() => passTime(21_000));
    assert.deepEqual(await other.run(() => sent), [0, null]);
    await release();
    await sleeper.resume();
    assert.deepEqual(await sleeper.run(() => sell().then(send)), [0, null]);
    await assertOneDevice(office, 3);
  },
);

officeTest("a service worker sends what a closed tab left", async (context) => {
  const { office, newTab, newTill, server, store } = context;
  const till = await newTill();
  office.goOffline();
  await till.run(() => sell());
  await till.close();
  office.goOnline();
  // A service worker cannot import on demand.
  server.route(
    "/support/worker.js",
    `import "/tests/support/page/worker.js";
     import { connect } from "/dist/sync.js";
     globalThis.connect = connect;`,
  );
  const worker = await equip(await (await newTab()).serviceWorker(), store);
  const state = await worker.run(async () => {
    await start();
    return send().finally(() => db.close());
  });
  assert.deepEqual(state, [0, null]);
  await assertOneDevice(office, 1);
});

for (const isStored of [false, true]) {
  officeTest(
    `another tab takes over from one that is killed ${isStored ? "after" : "before"} its request is stored`,
    { killsTabs: true },
    async ({ office, newTab, newTill, store }) => {
      const doomed = await newTill();
      // With its clock held, this tab learns of no sale, and so leaves the first exchange to the other.
      const heir = await openTill(await holdClock(await newTab()), store);
      const held = office.holdNext({ isStored });
      await doomed.run(() => sell());
      const release = await held;
      await heir.run(() => passTime(200));
      await heir.run(() => until(({ unsent }) => unsent === 1));
      await doomed.crash();
      await heir.run(() => until(({ unsent }) => unsent === 0));
      await heir.run(() => sell().then(send));
      await release();
      assert.deepEqual(await heir.run(() => sell().then(send)), [0, null]);
      await assertOneDevice(office, 3);
    },
  );
}
