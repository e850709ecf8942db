// How long things take to begin: a job in another tab, a dead tab's job, the first number.

/** From `add` in one tab until a broadcast from the other's handler comes back, so a little over. */
export async function wakeUp({ newTab, rounds, record }) {
  const [adder, worker] = [await newTab(), await newTab()];
  await worker.run(async () => {
    const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil("wake-up");
    const channel = new BroadcastChannel("started");
    queue.work(() => channel.postMessage(0));
  });
  for (let round = 0; round < rounds; round++) {
    const { wakeMs, commitMs } = await adder.run(async () => {
      const { eventOf, median, msOf, untilClock, value } = await import("/tests/bench/page/measure.js");
      const { counterfoil, raw } = await import("/tests/bench/page/contenders.js");
      const [ours, floor] = [await counterfoil("wake-up"), await raw("floor")];
      const channel = new BroadcastChannel("started");
      const [wakes, commits] = [[], []];
      for (let sample = 0; sample < 41; sample++) {
        // Both start from an idle browser.
        await untilClock(Date.now() + 15);
        wakes.push(await msOf(() => Promise.all([eventOf(channel, "message"), ours.queue.add(value())])));
        await untilClock(Date.now() + 15);
        commits.push(await msOf(floor.next));
      }
      await Promise.all([ours.close(), floor.close()]);
      return { wakeMs: median(wakes), commitMs: median(commits) };
    });
    record("wake-up ms", wakeMs);
    record("raw commit ms", commitMs);
  }
}

/** The holder has a claim and a bare Web Lock. The other tab notes when it gets each. */
async function handOver(ending, { browser, newTab, rounds, record }) {
  browser.killsTabs = true;
  const heir = await newTab();
  for (let round = 0; round < rounds; round++) {
    const [holder, name] = [await newTab(), crypto.randomUUID()];
    await holder.run(async (name) => {
      const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil(name);
      await queue.add(1);
      await queue.claim();
      await new Promise((held) => navigator.locks.request(name, () => new Promise(held)));
    }, name);
    await heir.run(async (name) => {
      const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil(name);
      globalThis.handedOver = Promise.all([
        navigator.locks.request(name, () => Date.now()),
        new Promise((started) => queue.work(() => started(Date.now()))),
      ]);
      await queue.counts();
      await new Promise((settled) => setTimeout(settled, 500));
    }, name);
    const startMs = Date.now();
    await holder[ending]();
    const [lockMs, jobMs] = await heir.run(() => globalThis.handedOver);
    record(`${ending} lock ms`, lockMs - startMs);
    record(`${ending} job ms`, jobMs - startMs);
    await holder.close();
  }
}

export const crash = (bench) => handOver("crash", bench);
export const close = (bench) => handOver("close", bench);

/** Each runs in the page, from before the first import. */
const firstThings = {
  "number dexie": async ({ dexieShop }) => (await dexieShop("cold")).sell(),
  number: async ({ counterfoilShop }) => (await counterfoilShop("cold")).sell(),
  "job dexie": async ({ dexie }) => {
    const store = await dexie("cold");
    await store.fill(1);
    await store.claim();
  },
  job: async () => {
    const outbox = (await (await import("counterfoil/queue")).open("cold")).queue("outbox");
    await new Promise((started) => {
      outbox.work(() => started());
      outbox.add({ total: 1 });
    });
  },
};

/** In a new tab of a new origin, where the store is created, and then in a second tab, which finds it. */
async function startCold({ newOrigin, rounds, record }, things, slowdowns) {
  for (let round = 0; round < rounds; round++) {
    for (const slowdown of slowdowns) {
      for (const thing of things) {
        const newTab = await newOrigin();
        for (const visit of ["first", "later"]) {
          record(
            `${visit} ${slowdown}x ${thing}`,
            await msUntil(firstThings[thing], await newTab(), slowdown),
          );
        }
      }
    }
  }
}

export const coldStart = (bench) => startCold(bench, ["number dexie", "number"], [1]);

/** Only Chromium can slow its CPU. */
export const moreColdStarts = (bench) =>
  startCold(bench, Object.keys(firstThings), bench.browser.name === "chromium" ? [1, 4] : [1]);

async function msUntil(reach, tab, slowdown) {
  await tab.run(async () => {
    globalThis.measure = await import("/tests/bench/page/measure.js");
    globalThis.contenders = await import("/tests/bench/page/contenders.js");
    // The browser is still busy with the new tab.
    await measure.untilClock(Date.now() + 500);
  });
  if (slowdown > 1) await (await tab.devtools()).send("Emulation.setCPUThrottlingRate", { rate: slowdown });
  const ms = await tab.run(`() => measure.msOf(() => (${reach})(contenders))`);
  await tab.close();
  return ms;
}
