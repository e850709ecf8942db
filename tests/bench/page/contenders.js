// Each contender opens a store and offers some of: next(), issue(), fill(count) and drain(concurrency).
// `drain` gives the number of jobs that it finished.

import { eventOf, jobs, times, value } from "./measure.js";

export { counterfoilShop, dexieShop } from "./shops.js";
export { sqliteShop } from "./sqlite.js";

export async function counterfoil(name, { cache, withGroups } = {}) {
  const db = await (await import("counterfoil")).open(name);
  const sequence = db.sequence("ids", { by: ["type"], cache });
  const series = db.series("invoices", { by: ["type"], period: "year", format: "INV-{YYYY}-{type}-{n:5}" });
  const queue = db.queue("outbox");
  return {
    queue,
    next: () => sequence.next({ type: "A" }),
    issue: () => series.issue({ type: "A" }, { data: value() }),
    fill: (count) => queue.addMany(jobs(count, (index) => (withGroups ? { group: `g${index % 100}` } : {}))),
    drain: async (concurrency) =>
      (await queue.drain((job) => (withGroups ? { sent: job.id } : undefined), { concurrency })).done,
    close: () => db.close(),
  };
}

export async function dexie(name) {
  const { Dexie } = await import("dexie");
  const db = new Dexie(name, { chromeTransactionDurability: "strict" });
  db.version(1).stores({ counters: "[year+type]", invoices: "[year+type+number]", jobs: "++id, state" });
  await db.open();
  const claim = () =>
    db.transaction("rw", db.jobs, async () => {
      const job = await db.jobs.where("state").equals("new").first();
      if (job) await db.jobs.put({ ...job, state: "running" });
      return job;
    });
  return {
    claim,
    issue: () =>
      db.transaction("rw", db.counters, db.invoices, async () => {
        const key = { year: new Date().getFullYear(), type: "A" };
        const number = ((await db.counters.get([key.year, key.type]))?.last ?? 0) + 1;
        await Promise.all([
          db.counters.put({ ...key, last: number }),
          db.invoices.add({ ...key, number, data: value() }),
        ]);
      }),
    fill: (count) => db.jobs.bulkAdd(jobs(count, () => ({ state: "new" }))),
    drain: (concurrency) =>
      drainWith(concurrency, async () => {
        const job = await claim();
        if (job) await db.jobs.delete(job.id);
        return job;
      }),
    close: () => db.close(),
  };
}

export async function raw(name) {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.result.createObjectStore("counters");
  await eventOf(request, "success");
  return {
    next: () =>
      new Promise((resolve) => {
        const tx = request.result.transaction("counters", "readwrite", { durability: "strict" });
        const counters = tx.objectStore("counters");
        counters.get("A").onsuccess = ({ target }) => {
          counters.put((target.result ?? 0) + 1, "A");
          tx.commit();
        };
        tx.oncomplete = resolve;
      }),
    close: () => request.result.close(),
  };
}

async function drainWith(concurrency, finishOne) {
  let done = 0;
  await times(concurrency, async () => {
    while (await finishOne()) done++;
  });
  return done;
}
