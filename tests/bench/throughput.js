// Calls a second, beside the peers. Each round runs every entry once, on a new store, so that a
// ratio compares two runs made seconds apart.

const forMs = 400;
const loops = (contender, call, callers, options) => ({ contender, call, callers, options });
const rested = (contender) => ({ contender, call: "sell", restMs: 110, options: { counters: 10 } });
const drain = (contender, callers, count, options) => ({ contender, call: "drain", callers, count, options });

const pageEntries = {
  "sale 1 dexie": loops("dexieShop", "sell", 1),
  "sale 1": loops("counterfoilShop", "sell", 1),
  "sale 1 sqlite": loops("sqliteShop", "sell", 1),
  "sale 64 dexie": loops("dexieShop", "sell", 64),
  "sale 64": loops("counterfoilShop", "sell", 64),
  "chained 1 dexie": loops("dexieShop", "sell", 1, { withChain: true }),
  "chained 1": loops("counterfoilShop", "sell", 1, { withChain: true }),
  "next 1 raw": loops("raw", "next", 1),
  "next 1": loops("counterfoil", "next", 1),
  "drain 1 dexie": drain("dexie", 1, 300),
  "drain 1": drain("counterfoil", 1, 600),
  "drain 16 dexie": drain("dexie", 16, 300),
  "drain 16": drain("counterfoil", 16, 5000),
  "steps dexie": drain("dexieShop", 1, 100),
  steps: drain("counterfoilShop", 1, 100, { withSteps: true }),
};

const furtherEntries = {
  "sale 64 sqlite": loops("sqliteShop", "sell", 64),
  "sale 64 sqlite grouped": loops("sqliteShop", "sell", 64, { isGrouped: true }),
  "rested dexie": rested("dexieShop"),
  rested: rested("counterfoilShop"),
  "sale done dexie": loops("dexieShop", "sellUntilDone", 1),
  "sale done": loops("counterfoilShop", "sellUntilDone", 1, { withWorker: true }),
  "chained 64 dexie": loops("dexieShop", "sell", 64, { withChain: true }),
  "chained 64": loops("counterfoilShop", "sell", 64, { withChain: true }),
  "chained 64 own link": loops("counterfoilShop", "sell", 64, { withChain: true, withOwnLink: true }),
  "issue 1 dexie": loops("dexie", "issue", 1),
  "issue 1": loops("counterfoil", "issue", 1),
  "issue 64 dexie": loops("dexie", "issue", 64),
  "issue 64": loops("counterfoil", "issue", 64),
  "next 64": loops("counterfoil", "next", 64),
  "next cached": loops("counterfoil", "next", 1, { cache: 1000 }),
  "drain 16 groups": drain("counterfoil", 16, 2000, { withGroups: true }),
  "batches dexie": drain("dexie", 1, 100),
  batches: drain("counterfoilShop", 1, 3000),
};

async function runInPage({ contender, call, callers, count, restMs, options }, name, forMs, startAtMs) {
  const { msOf, rateOf, restedRateOf, untilClock } = await import("/tests/bench/page/measure.js");
  const store = await (await import("/tests/bench/page/contenders.js"))[contender](name, options);
  let rate;
  if (call === "drain") {
    if (count) await store.fill(count);
    await untilClock(startAtMs);
    let done;
    const ms = await msOf(async () => {
      done = await store.drain(callers);
    });
    rate = { done, ms };
  } else if (restMs) {
    for (let counter = 0; counter < options.counters; counter++) await store[call]();
    rate = { done: await restedRateOf(store[call], { count: 11, restMs }), ms: 1000 };
  } else {
    // The second call waits for what a new store does once, after its first.
    await store[call]();
    await store[call]();
    await untilClock(startAtMs);
    rate = { done: await rateOf(store[call], { callers, forMs }), ms: 1000 };
  }
  await store.close();
  return rate;
}

const perSecond = ({ done, ms }) => (done * 1000) / ms;

async function inRounds(tab, { browser, rounds, record, only }, table) {
  // WebKitGTK has no synchronous access to OPFS.
  const canRun = ({ contender }) => contender !== "sqliteShop" || browser.name !== "webkit";
  const chosen = Object.entries(table).filter(([label, entry]) => only.test(label) && canRun(entry));
  // Round 0 warms the code up and is not recorded.
  for (let round = 0; round <= rounds; round++) {
    for (const [label, entry] of round % 2 ? chosen : chosen.toReversed()) {
      const rate = perSecond(await tab.run(runInPage, entry, crypto.randomUUID(), forMs, 0));
      if (round > 0) record(label, rate);
    }
  }
}

export async function calls(bench) {
  await inRounds(await bench.newTab(), bench, pageEntries);
}

/** Includes the page's entries, since a ratio needs both of its sides in the same rounds. */
export async function moreCalls(bench) {
  await inRounds(await bench.newTab(), bench, { ...pageEntries, ...furtherEntries });
}

export async function fourTabs({ newTab, rounds, record }) {
  const tabs = [await newTab(), await newTab(), await newTab(), await newTab()];
  for (let round = 0; round <= rounds; round++) {
    for (const call of ["issue", "drain"]) {
      for (const contender of ["dexie", "counterfoil"]) {
        const name = crypto.randomUUID();
        await tabs[0].run(
          async (contender, name, count) => {
            const store = await (await import("/tests/bench/page/contenders.js"))[contender](name);
            await store.fill(count);
            await store.close();
          },
          contender,
          name,
          call === "drain" ? 400 : 0,
        );
        const startAtMs = Date.now() + 500;
        const entry = loops(contender, call, 1);
        const shares = await Promise.all(tabs.map((tab) => tab.run(runInPage, entry, name, 1000, startAtMs)));
        const done = shares.reduce((sum, share) => sum + share.done, 0);
        if (round === 0) continue;
        const label = `${call} 4 tabs${contender === "dexie" ? " dexie" : ""}`;
        record(label, perSecond({ done, ms: Math.max(...shares.map((share) => share.ms)) }));
        record(`${label} least share`, (100 * Math.min(...shares.map((share) => share.done))) / done);
      }
    }
  }
}
