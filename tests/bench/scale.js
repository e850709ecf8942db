// What a large store costs: speed, memory, disk and the main thread's time.

const sizes = [100_000, 1_000_000];

async function openInPage() {
  globalThis.measure = await import("/tests/bench/page/measure.js");
  measure.exposeWasmMemory();
  globalThis.contenders = await import("/tests/bench/page/contenders.js");
  globalThis.large = await contenders.counterfoil("large");
}

/** The large store and a new one, by turns. */
async function compare(tab, { rounds, record }, label, run) {
  for (let round = 0; round < rounds; round++) {
    record(`${label} fresh`, await tab.run(run, true));
    record(label, await tab.run(run, false));
  }
}

export async function manyDocuments(bench) {
  const tab = await bench.newTab();
  await tab.run(openInPage);
  for (const size of sizes) {
    const grow = async (size) => {
      const issued = await measure.times(10_240, large.issue);
      return issued.at(-1).number >= size;
    };
    while (!(await tab.run(grow, size)));
    await compare(tab, bench, `issue after ${size}`, async (isFresh) => {
      const store = isFresh ? await contenders.counterfoil(measure.uniqueName()) : large;
      await store.issue();
      return measure.rateOf(store.issue, { forMs: 700 });
    });
  }
}

export async function manyJobs(bench) {
  const tab = await bench.newTab();
  await tab.run(openInPage);
  for (let drained = 10_000; drained <= sizes.at(-1); drained += 10_000) {
    await tab.run(async () => {
      await measure.times(10, () => large.fill(1000));
      await large.drain(128);
    });
    if (!sizes.includes(drained)) continue;
    await recordFootprint(tab, bench, drained);
    await compare(tab, bench, `claim after ${drained}`, async (isFresh) => {
      const store = isFresh ? await contenders.counterfoil(measure.uniqueName()) : large;
      await store.fill(500);
      const ms = await measure.msOf(() => store.drain(1));
      if (isFresh) await (await import("counterfoil")).destroy(store.name);
      return 500_000 / ms;
    });
  }
}

async function recordFootprint(tab, { record, browser }, drained) {
  const footprint = await tab.run(async () => {
    const opening = indexedDB.open("counterfoil:large");
    await measure.eventOf(opening, "success");
    const all = opening.result.transaction("counterfoil").objectStore("counterfoil").getAll();
    await measure.eventOf(all, "success");
    opening.result.close();
    const bytesOf = (record) =>
      Array.isArray(record) ? record[0].length + JSON.stringify(record[1]).length : record.length;
    return {
      wasm: wasmMemory.buffer.byteLength,
      stored: all.result.reduce((sum, record) => sum + bytesOf(record), 0),
      disk: (await navigator.storage?.estimate?.())?.usage,
    };
  });
  if (browser.name === "chromium") {
    const devtools = await tab.devtools();
    await devtools.send("HeapProfiler.collectGarbage");
    footprint.heap = (await devtools.send("Runtime.getHeapUsage")).usedSize;
  }
  for (const [what, bytes] of Object.entries(footprint)) {
    if (bytes !== undefined) record(`${what} MB after ${drained}`, bytes / 1e6);
  }
}

/** The longest gap between the turns of a timer, which no task can be longer than. */
export async function longestTask({ newTab, rounds, record }) {
  const tab = await newTab();
  await tab.run(openInPage);
  const longestGapMs = async (work) => {
    const prepared = work === "addMany" && measure.jobs(100_000);
    const store = work === "addMany" ? await contenders.counterfoil(measure.uniqueName()) : large;
    await measure.untilClock(Date.now() + 500);
    const start = {
      callers: () => measure.rateOf(store.issue, { callers: 64, forMs: 3000 }),
      addMany: () => store.queue.addMany(prepared),
      audit: () => store.series.audit(),
    };
    // The call copies its arguments before it returns.
    const running = start[work]();
    const longestPauseMs = measure.watchPauses();
    await running;
    return longestPauseMs();
  };
  for (const work of ["callers", "addMany", "audit"]) {
    const grow = async () => (await measure.times(10_240, large.issue)).at(-1).number >= 100_000;
    while (work === "audit" && !(await tab.run(grow)));
    for (let round = 0; round < Math.min(rounds, 3); round++) {
      record(`longest ${work} ms`, await tab.run(longestGapMs, work));
    }
  }
}

/** The disk that 100,000 sales take with their jobs unsent, as the browser reports it. */
export async function diskOfSales({ newOrigin, record }) {
  const tab = await (await newOrigin())();
  await tab.run(async () => {
    globalThis.measure = await import("/tests/bench/page/measure.js");
    globalThis.shop = await (await import("/tests/bench/page/contenders.js")).counterfoilShop("disk");
  });
  for (let sold = 0; sold < sizes[0]; sold += 2_000) {
    await tab.run(() => measure.times(2_000, shop.sell).then(() => {}));
  }
  const usage = await tab.run(async () => (await navigator.storage?.estimate?.())?.usage);
  if (usage !== undefined) record("disk MB", usage / 1e6);
}
