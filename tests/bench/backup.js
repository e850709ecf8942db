// Backup and restore: beside dexie-export-import, beside sales in another tab, and on a large store.
//
// BACKUP_DOCUMENTS=5000 tries the part at that size and ten times it.

const small = Number(process.env.BACKUP_DOCUMENTS ?? 100_000);
const sizes = { small, large: 10 * small };
const MEMORY_SAMPLES = 4;

async function openInPage() {
  const instantiate = WebAssembly.instantiate;
  WebAssembly.instantiate = async (...args) => {
    const made = await instantiate(...args);
    globalThis.wasmMemory = (made.instance ?? made).exports.memory;
    return made;
  };
  globalThis.measure = await import("/tests/bench/page/measure.js");
  globalThis.copying = await import("/tests/bench/page/copying.js");
  globalThis.shop = await (await import("/tests/bench/page/contenders.js")).counterfoil("shop");
}

export async function backup(bench) {
  const { newTab, record } = bench;
  const rounds = Math.min(bench.rounds, 3);
  const tab = await newTab();
  await tab.run(openInPage);
  for (const [label, size] of Object.entries(sizes)) {
    const grow = async (size) => (await measure.times(1_000, shop.issue)).at(-1).number >= size;
    while (!(await tab.run(grow, size)));
    for (let round = 0; round < (label === "small" ? rounds : 1); round++) {
      for (const work of ["backUp", "restore"]) {
        const { ms, longestPauseMs } = await tab.run((work) => copying.timed(copying[work]), work);
        if (label === "small") record(`${work} ms`, ms);
        else record(`longest ${work} ms`, longestPauseMs);
      }
      if (label !== "small") continue;
      record("export dexie ms", (await tab.run(() => copying.timed(copying.exportWithDexie))).ms);
      record("import dexie ms", (await tab.run(() => copying.timed(copying.importWithDexie))).ms);
    }
    for (const work of ["backUp", "restore"])
      record(`${work} ${label} MB`, await peakMegabytes(bench, tab, work));
    if (label === "small") await salesBeside(bench, tab, rounds);
  }
}

/** The wasm's memory and, in Chromium, the heap and its buffers after a collection. In a run of its own. */
async function peakMegabytes({ browser }, tab, work) {
  await tab.run((work, samples) => copying.startWithStops(copying[work], samples), work, MEMORY_SAMPLES);
  let peak = 0;
  while (await tab.run(() => copying.nextStop())) {
    let bytes = await tab.run(() => wasmMemory.buffer.byteLength);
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
