// Calls a second, beside the peers. Each round runs every entry once, on a new store, so that a
// ratio compares two runs made seconds apart.

const forMs = 400;
const calls = (contender, call, callers, options) => ({ contender, call, callers, options });
const drain = (contender, callers, count, options) => ({ contender, call: "drain", callers, count, options });

const entries = {
  "next 1 raw": calls("raw", "next", 1),
  "next 1": calls("counterfoil", "next", 1),
  "next 64": calls("counterfoil", "next", 64),
  "next cached": calls("counterfoil", "next", 1, { cache: 1000 }),
  "issue 1 dexie": calls("dexie", "issue", 1),
  "issue 1": calls("counterfoil", "issue", 1),
  "issue 1 floor": calls("bareRequests", "sell", 1, { reads: 2, writes: 2 }),
  "issue 64 dexie": calls("dexie", "issue", 64),
  "issue 64": calls("counterfoil", "issue", 64),
  "issue 64 ref": calls("counterfoil", "issue", 64, { withRef: true }),
  "drain 1 dexie": drain("dexie", 1, 300),
  "drain 1": drain("counterfoil", 1, 600),
  "drain 16 dexie": drain("dexie", 16, 300),
  "drain 16": drain("counterfoil", 16, 5000),
  "drain 16 groups": drain("counterfoil", 16, 2000, { withGroups: true }),
};

const saleEntries = {
  "sale 1 dexie": calls("dexieShop", "sell", 1),
  "sale 1": calls("counterfoilShop", "sell", 1),
  "sale 1 floor": calls("bareRequests", "sell", 1, { reads: 6, writes: 7 }),
  "sale 1 merged": calls("bareRequests", "sell", 1, { reads: 3, writes: 3 }),
  "sale 64 dexie": calls("dexieShop", "sell", 64),
  "sale 64": calls("counterfoilShop", "sell", 64),
  "sale 64 floor": calls("bareRequests", "sell", 1, { reads: 132, writes: 260 }),
  "sale done dexie": calls("dexieShop", "sellUntilDone", 1),
  "sale done": calls("counterfoilShop", "sellUntilDone", 1, { withWorker: true }),
  "chained 1 dexie": calls("dexieShop", "sell", 1, { withChain: true }),
  "chained 1": calls("counterfoilShop", "sell", 1, { withChain: true }),
  "chained 64 dexie": calls("dexieShop", "sell", 64, { withChain: true }),
  "chained 64": calls("counterfoilShop", "sell", 64, { withChain: true }),
  "batches dexie": drain("dexie", 1, 100),
  batches: drain("counterfoilShop", 1, 3000),
  "steps dexie": drain("dexieShop", 1, 50),
  steps: drain("counterfoilShop", 1, 50, { withSteps: true }),
};

/** One store serves all of a peer's rounds, since PGlite takes seconds to create one. */
const otherPeers = {
  "drain 1 workbox": drain("workbox", 1, 200),
  "issue 1 pglite": calls("pglite", "issue", 1),
  "drain 1 pglite": drain("pglite", 1, 20),
};

async function runInPage({ contender, call, callers, count, options }, name, forMs, startAtMs) {
  const { msOf, rateOf, untilClock } = await import("/tests/bench/page/measure.js");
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
  } else {
    await store[call]();
    await untilClock(startAtMs);
    rate = { done: await rateOf(store[call], { callers, forMs }), ms: 1000 };
  }
  await store.close();
  return rate;
}

const perSecond = ({ done, ms }) => (done * 1000) / ms;

async function inRounds(tab, { rounds, record, only }, table, nameOf) {
  const chosen = Object.entries(table).filter(([label]) => only.test(label));
  // Round 0 warms the code up and is not recorded.
  for (let round = 0; round <= rounds; round++) {
    for (const [label, entry] of round % 2 ? chosen : chosen.toReversed()) {
      const rate = perSecond(await tab.run(runInPage, entry, nameOf(entry), forMs, 0));
      if (round > 0) record(label, rate);
    }
  }
}

export async function sales(bench) {
  await inRounds(await bench.newTab(), bench, saleEntries, () => crypto.randomUUID());
}

export async function oneTab(bench) {
  await inRounds(await bench.newTab(), bench, entries, () => crypto.randomUUID());
}

/** Today's rate over the first release's, so that a slowdown shows on any machine. */
export async function besideRelease({ newTab, rounds, record, only }) {
  const tab = await newTab();
  const rateOf = async (entry) => perSecond(await tab.run(runInPage, entry, crypto.randomUUID(), forMs, 0));
  for (let round = 0; round <= rounds; round++) {
    for (const [label, entry] of Object.entries(entries)) {
      if (entry.contender !== "counterfoil" || !only.test(label)) continue;
      const rates = {};
      for (const contender of round % 2 ? ["counterfoil", "released"] : ["released", "counterfoil"]) {
        rates[contender] = await rateOf({ ...entry, contender });
      }
      if (round > 0) record(`${label}, over the release`, rates.counterfoil / rates.released);
    }
  }
}

export async function peers(bench) {
  const rounds = Math.min(bench.rounds, 3);
  await inRounds(await bench.newTab(), { ...bench, rounds }, otherPeers, (entry) => entry.contender);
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
        const entry = calls(contender, call, 1);
        const shares = await Promise.all(tabs.map((tab) => tab.run(runInPage, entry, name, 1000, startAtMs)));
        const done = shares.reduce((sum, share) => sum + share.done, 0);
        if (round === 0) continue;
        const label = `${call} 4 tabs${contender === "dexie" ? " dexie" : ""}`;
        record(label, perSecond({ done, ms: Math.max(...shares.map((share) => share.ms)) }));
        record(`${label} least share`, Math.min(...shares.map((share) => share.done)) / done);
      }
    }
  }
}
