import assert from "node:assert/strict";
import { officeTest } from "./support.js";

const DAY_MS = 86_400_000;

/** Runs in a tab. Sets its clock so many days from the truth. */
function setClock(days) {
  globalThis.trueNow ??= Date.now;
  Date.now = () => trueNow() + days * 86_400_000;
}

for (const days of [3, -3, 500, -5_000]) {
  officeTest(`a clock that is ${days} days out is suspect until it is set right`, async (context) => {
    const { office, newTill } = context;
    const tab = await newTill();
    await tab.run(() => sell().then(send));
    await tab.run(setClock, days);
    assert.deepEqual(await tab.run(async () => [await send(), await sell()]), [[0, "clock"], "DATE_SUSPECT"]);
    const [{ clockSkewMs }] = await office.devices();
    assert.equal(Math.round(clockSkewMs / DAY_MS), days);

    office.goOffline();
    await tab.run(setClock, 0);
    assert.deepEqual(await tab.run(async () => [await sell(), await send()]), ["R1-2", [1, "offline"]]);
    office.goOnline();
    assert.deepEqual(await tab.run(() => send()), [0, null]);
  });
}

officeTest("a clock that is some hours out is no problem", async ({ newTill }) => {
  const tab = await newTill();
  for (const days of [0.9, -0.9]) {
    await tab.run(setClock, days);
    assert.deepEqual(
      await tab.run(() =>
        send()
          .then(() => sell())
          .then(send),
      ),
      [0, null],
    );
  }
  assert.equal(await tab.run(() => sell()), "R1-3");
});

officeTest("the server confirms a clock that the guard doubts", async ({ office, newPage }) => {
  const tab = await newPage();
  await tab.run(() => start().then(send));
  office.goOffline();
  await tab.run(setClock, 30);
  assert.equal(await tab.run(() => sell()), "R1-1");
  await tab.run(setClock, 0);
  assert.equal(await tab.run(() => sell()), "DATE_SUSPECT");
  office.goOnline();
  assert.deepEqual(await tab.run(async () => [await send().then(send), await sell()]), [[0, null], "R1-2"]);
});

officeTest(
  "a new store with a wrong clock registers, and a person may overrule the server",
  async (context) => {
    const tab = await context.newPage();
    await tab.run(setClock, 3);
    const found = await tab.run(async () => [
      await start(),
      await sell(),
      await sell({ confirmDate: true }),
      await send(),
      await sell(),
    ]);
    assert.deepEqual(found, [1, "DATE_SUSPECT", "R1-1", [0, "clock"], "R1-2"]);
  },
);

officeTest("trustClock lets a test set the clock", async ({ newTill }) => {
  const tab = await newTill({ trustClock: true });
  await tab.run(setClock, 400);
  assert.deepEqual(await tab.run(async () => [await send(), await sell()]), [[0, null], "R1-1"]);
});
