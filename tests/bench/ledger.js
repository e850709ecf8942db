// Walking a long chained ledger: the main thread's longest pause, and what memory the walk keeps.

const documents = 250_000;

async function openInPage() {
  (await import("/support/memory.js")).watchMemory();
  const db = await (await import("counterfoil")).open("ledger");
  globalThis.measure = await import("/tests/bench/page/measure.js");
  globalThis.chain = db.chain("books", { link: ({ data }, previous) => (previous?.value ?? 0) + data.total });
  globalThis.sales = db.series("sales", { chain });
}

/** Gives how many documents it saw. */
const walks = {
  iterate: async () => {
    let count = 0;
    for await (const _ of sales.iterate()) count++;
    return count;
  },
  verify: async () => (await chain.verify()).checked,
};

export async function longLedger({ newTab, rounds, record }) {
  const writer = await newTab();
  await writer.run(openInPage);
  const sell = () => measure.times(5_000, () => sales.issue({}, { data: measure.value() })).then(() => {});
  for (let sold = 0; sold < documents; sold += 5_000) await writer.run(sell);
  await writer.close();

  for (let round = 0; round < Math.min(rounds, 3); round++) {
    for (const name of Object.keys(walks)) await measureWalk(name, await newTab(), record);
  }
}

/** A wasm's memory never shrinks, so each walk has a tab of its own. */
async function measureWalk(name, tab, record) {
  await tab.run(openInPage);
  await tab.run(() => {
    globalThis.longestPauseMs = measure.watchPauses();
  });
  const count = await tab.run(walks[name]);
  if (count !== documents) throw new Error(`${name} saw ${count} documents`);
  record(`longest ${name} ms`, await tab.run(() => longestPauseMs()));
  record(`${name} wasm MB`, await tab.run(() => memory.buffer.byteLength / 1e6));
  await tab.close();
}
