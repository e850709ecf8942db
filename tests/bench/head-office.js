// A device's side of head office: `connect` beside `enqueue` with a `sender`, to the same database.

import assert from "node:assert/strict";
import { withOffice } from "./office.js";

const BACKLOG = 10_000;
/** A sender's rate does not change along a backlog, and the whole of one would take it a minute. */
const SENT_SINGLY = 1_000;
const AT_ONCE = 2_000;
const SELLING_MS = 600;
const KINDS = ["connected", "enqueued"];

async function openTill(tab, kind) {
  await tab.run(async (kind) => {
    globalThis.measure = await import("/tests/bench/page/measure.js");
    globalThis.tills = await import("/tests/bench/page/tills.js");
    globalThis.till = await tills[kind](measure.uniqueName());
  }, kind);
}

/** The sale alone is timed while the server is down, so that neither till sends anything meanwhile. */
async function saleAlone(tab, servers, kind, record) {
  servers.isDown = true;
  await tab.run(() => measure.times(10, till.sell).then(() => {}));
  record(`${kind} sale`, await tab.run((forMs) => measure.rateOf(till.sell, { forMs }), SELLING_MS));
}

async function backlog(tab, servers, kind, record) {
  servers.isDown = true;
  for (let sold = 0; sold < BACKLOG; sold += AT_ONCE) {
    await tab.run((count) => measure.times(count, till.sell).then(() => {}), AT_ONCE);
  }
  const count = kind === "connected" ? BACKLOG : SENT_SINGLY;
  // The stopwatch starts before the server is back, since a till's own retry could begin the upload.
  const startMs = performance.now();
  servers.isDown = false;
  await tab.run((count) => till.upload(count), count);
  record(`${kind} backlog`, (count * 1000) / (performance.now() - startMs));
  if (kind === "connected")
    assert.equal(await servers.documentsOf(await tab.run(() => till.db.device)), BACKLOG);
}

/** In a tab of its own, since counting requests slows them. */
async function singleSales(tab, _servers, kind, record) {
  const costs = await tab.run(() => tills.costsOfSale(till));
  for (const [cost, value] of Object.entries(costs)) record(`${kind} ${cost}`, value);
}

export async function headOffice({ newOrigin, rounds, record }) {
  await withOffice(async (servers) => {
    const newTab = await newOrigin(servers.routes);
    const works = [
      [saleAlone, rounds],
      [singleSales, Math.min(rounds, 3)],
      [backlog, Math.min(rounds, 3)],
    ];
    for (const [work, count] of works) {
      const tab = await newTab();
      for (let round = 0; round < count; round++) {
        for (const kind of round % 2 ? KINDS : KINDS.toReversed()) {
          servers.isDown = false;
          await openTill(tab, kind);
          await work(tab, servers, kind, record);
          await tab.run(() => till.db.close());
        }
      }
      await tab.close();
    }
  });
}
