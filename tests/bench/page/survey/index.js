// The page's side of the survey: a small and a large shop of one shape, and one call on both by turns.

import { median, watchPauses } from "../measure.js";
import { tally } from "../tally.js";
import { calls, WHOLE } from "./calls.js";
import { Shop } from "./shops.js";

const SAMPLES = 5;

let shops = [];

export const listCalls = () =>
  calls.filter((call) => shops[0].allows(call)).map(({ area, family, name }) => ({ area, family, name }));

/** Gives how many documents each shop should hold. */
export async function chooseShops(shape, sizes) {
  await Promise.all(shops.map(({ db }) => db.close()));
  shops = sizes.map((size) => new Shop(shape, size));
  await openThrough("counterfoil");
  return shops.map(({ size }) => size);
}

export async function openThrough(entry) {
  for (const shop of shops) await shop.open(await import(entry));
}

export const stock = (index, first, count) => shops[index].stock(first, count);

/** Does what an app's other tabs do: listens, keeps a live query, and has a worker with nothing to do. */
export function lookOn() {
  for (const { db, queue } of shops) {
    db.subscribe(() => {});
    db.live(() => queue.counts()).subscribe(() => {});
    db.queue("idle").work(() => {});
  }
}

/** Gives the call's median cost in each shop. That of a call on the whole store is for 1,000 documents. */
export async function measure(callName) {
  const { family, prepare } = calls.find(({ name }) => name === callName);
  const isWhole = WHOLE.includes(family);
  const samples = shops.map(() => []);
  for (let sample = 0; sample < (isWhole ? 1 : SAMPLES); sample++) {
    for (const [index, shop] of shops.entries()) {
      const call = await prepare(shop);
      // The timer that watches for pauses would slow a brief call.
      const longestPauseMs = isWhole ? watchPauses() : () => 0;
      samples[index].push({ ...(await tally(call)), pauseMs: longestPauseMs() });
    }
  }
  return shops.map(({ size }, index) => {
    const typical = (cost) =>
      median(samples[index].map((sample) => sample[cost])) / (isWhole ? size / 1000 : 1);
    return {
      ms: typical("ms"),
      requests: typical("requests"),
      records: typical("records"),
      pauseMs: samples[index][0].pauseMs,
    };
  });
}
