// Backup and restore: beside dexie-export-import, beside sales in another tab, and on a large store.
//
// BACKUP_DOCUMENTS=5000 tries the part at that size and ten times it.

const small = Number(process.env.BACKUP_DOCUMENTS ?? 100_000);
const sizes = { small, large: 10 * small };
const MEMORY_SAMPLES = 4;
/** Each import reads the file of the export before it. */
const contenders = {
  backUp: "backUp",
  restore: "restore",
  "export dexie": "exportWithDexie",
  "import dexie": "importWithDexie",
};

async function openInPage() {
  globalThis.measure = await import("/tests/bench/page/measure.js");
  (await import("/support/memory.js")).watchMemory();
  globalThis.copying = await import("/tests/bench/page/copying.js");
  globalThis.shop = await (await import("/tests/bench/page/contenders.js")).counterfoil("shop");
}

/** `--only` picks among "speed", "sales", "memory", "pause backUp" and "pause restore". */
export async function backup(bench) {
  const { newTab, record, only } = bench;
  const rounds = Math.min(bench.rounds, 3);
  const tab = await newTab();
  const timed = (work) => tab.run((work) => copying.timed(copying[work]), work);
  await tab.run(openInPage);
  for (const [label, size] of Object.entries(sizes)) {
    const grow = async (size) => (await measure.times(1_000, shop.issue)).at(-1).number >= size;
    while (!(await tab.run(grow, size)));
    for (let round = 0; label === "small" && only.test("speed") && round < rounds; round++) {
      for (const [name, work] of Object.entries(contenders)) record(`${name} ms`, (await timed(work)).ms);
    }
    for (const work of ["backUp", "restore"]) {
      for (let round = 0; label === "large" && only.test(`pause ${work}`) && round < rounds; round++) {
        record(`longest ${work} ms`, (await timed(work)).longestPauseMs);
      }
      if (only.test("memory")) record(`${work} ${label} MB`, await peakMegabytes(bench, tab, work));
    }
    if (label === "small" && only.test("sales")) await salesBeside(bench, tab, rounds);
  }
}

/** The wasm's memory and, in Chromium, the heap and its buffers after a collection. In a run of its own. */
async function peakMegabytes({ browser }, tab, work) {
  await tab.run((work, samples) => copying.startWithStops(copying[work], samples), work, MEMORY_SAMPLES);
  let peak = 0;
  while (await tab.run(() => copying.nextStop())) {
    let bytes = await tab.run(() => memory.buffer.byteLength);
    if (browser.name === "chromium") {
      const devtools = await tab.devtools();
      await devtools.send("HeapProfiler.collectGarbage");
      const { usedSize, backingStorageSize } = await devtools.send("Runtime.getHeapUsage");
      bytes += usedSize + backingStorageSize;
    }
    peak = Math.max(peak, bytes);
  }
  return peak / 1e6;
}

async function salesBeside({ newTab, record }, tab, rounds) {
  const till = await newTab();
  await till.run(openInPage);
  for (let round = 0; round < rounds; round++) {
    record("sales alone", await till.run(() => measure.rateOf(shop.issue, { forMs: 2_000 })));
    await till.run(() => copying.startSelling(shop.issue));
    await tab.run(async () => void (await copying.backUp()));
    record("sales in backup", await till.run(() => copying.stopSelling()));
  }
  await till.close();
}
