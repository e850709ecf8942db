// Closings: of one day among few documents and among many, and of a long day beside a tab that sells.
//
// CLOSING_DOCUMENTS=5000 tries the part at that size in place of 250,000.

const many = Number(process.env.CLOSING_DOCUMENTS ?? 250_000);
const sizes = { few: many / 100, many };
const longDay = (many * 2) / 5;
const SALES_A_DAY = 250;

async function openInPage(name) {
  globalThis.measure = await import("/tests/bench/page/measure.js");
  measure.exposeWasmMemory();
  globalThis.copying = await import("/tests/bench/page/copying.js");
  const db = await (await import("counterfoil")).open(name);
  const [sales, reports] = [db.series("sales"), db.series("reports")];
  globalThis.sell = () => sales.issue({}, { data: measure.value() });
  globalThis.closeShift = async () => {
    const { data } = await reports.issueClosing(
      {},
      { of: [sales], amounts: (doc) => ({ total: doc.data.total }) },
    );
    return data.series[0].issued;
  };
}

async function openShop(newTab, name) {
  const tab = await newTab();
  await tab.run(openInPage, name);
  return tab;
}

async function fill(tab, count) {
  for (let left = count; left > 0; left -= 5_000) {
    await tab.run((count) => measure.times(count, sell).then(() => {}), Math.min(left, 5_000));
  }
}

/** `--only` picks among "day" and "long". */
export async function closings({ newTab, rounds, record, only }) {
  for (const [label, size] of only.test("day") ? Object.entries(sizes) : []) {
    const tab = await openShop(newTab, label);
    await fill(tab, size);
    await tab.run(() => closeShift());
    for (let round = 0; round < rounds; round++) {
      await fill(tab, SALES_A_DAY);
      record(`closing among ${label} ms`, await tab.run(() => measure.msOf(closeShift)));
    }
    await tab.close();
  }
  if (only.test("long")) await closeLongDay(newTab, record);
}

/** A wasm's memory never shrinks, so the closing has a tab of its own. */
async function closeLongDay(newTab, record) {
  const till = await openShop(newTab, "long");
  await fill(till, longDay);
  record("sales before closing", await till.run(() => measure.rateOf(sell, { forMs: 2_000 })));
  const office = await openShop(newTab, "long");
  await till.run(() => copying.startSelling(sell));
  const { ms, longestPauseMs, issued, bytes } = await office.run(async () => {
    let issued;
    const timed = await copying.timed(async () => {
      issued = await closeShift();
    });
    return { ...timed, issued, bytes: wasmMemory.buffer.byteLength };
  });
  record("sales in closing", await till.run(() => copying.stopSelling()));
  if (issued < longDay) throw new Error(`The closing counted ${issued} of ${longDay} sales`);
  record("long closing ms", ms);
  record("longest closing ms", longestPauseMs);
  record("closing wasm MB", bytes / 1e6);
}
