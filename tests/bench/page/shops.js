// Contenders for what a till does: a sale with `ref`, `data` and `enqueue`.
// `sell` ends when the sale is stored, and `sellUntilDone` when its job is done too.

import { jobs, value } from "./measure.js";

const STEPS = ["form", "photo", "receipt"];

/** Gives a function that names each of so many counters in turn. */
function typesInTurn(counters = 1) {
  let sales = 0;
  return () => String.fromCharCode(65 + (sales++ % counters));
}

async function hashOf(text, data, previous) {
  const bytes = new TextEncoder().encode(JSON.stringify([text, data, previous]));
  const digest = await crypto.subtle.digest("SHA-256", bytes);
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function counterfoilShop(
  name,
  { withChain, withOwnLink, withWorker, withSteps, counters } = {},
) {
  const db = await (await import("counterfoil")).open(name);
  const link = ({ doc, data }, previous) => hashOf(doc.text, data, previous?.value);
  const invoices = db.series("invoices", {
    by: ["type"],
    period: "year",
    format: "INV-{YYYY}-{type}-{n:5}",
    chain: withChain && db.chain("books", withOwnLink ? { link } : {}),
  });
  const outbox = db.queue("outbox");
  const nextType = typesInTurn(counters);
  let onDone;
  // `settled` would add reads of its own, which Dexie's side does not make.
  if (withWorker) outbox.work((job) => job.complete().then(onDone));
  const sell = () =>
    invoices.issue({ type: nextType() }, { ref: crypto.randomUUID(), data: value(), enqueue: outbox });
  async function takeSteps(job) {
    for (const step of STEPS) await job.step(step, () => ({ id: job.id }));
  }
  return {
    sell,
    sellUntilDone: () =>
      new Promise((resolve, reject) => {
        onDone = resolve;
        sell().catch(reject);
      }),
    fill: (count) => outbox.addMany(jobs(count)),
    drain: async () =>
      (await (withSteps ? outbox.drain(takeSteps) : outbox.drainBatches(() => {}, { size: 100 }))).done,
    close: () => db.close(),
  };
}

export async function dexieShop(name, { withChain, counters } = {}) {
  const { Dexie } = await import("dexie");
  const db = new Dexie(name, { chromeTransactionDurability: "strict" });
  db.version(1).stores({
    counters: "[year+type]",
    invoices: "[year+type+number], &ref",
    jobs: "++id, state",
    heads: "",
  });
  await db.open();
  const tables = [db.counters, db.invoices, db.jobs, ...(withChain ? [db.heads] : [])];
  const nextType = typesInTurn(counters);

  function sell() {
    const [key, ref, data] = [
      { year: new Date().getFullYear(), type: nextType() },
      crypto.randomUUID(),
      value(),
    ];
    return db.transaction("rw", tables, async () => {
      const [counter, known, previous] = await Promise.all([
        db.counters.get([key.year, key.type]),
        db.invoices.get({ ref }),
        withChain && db.heads.get("books"),
      ]);
      if (known) return;
      const number = (counter?.last ?? 0) + 1;
      const text = `INV-${key.year}-${key.type}-${String(number).padStart(5, "0")}`;
      const invoice = { ...key, number, text, ref, data };
      if (withChain) invoice.hash = await Dexie.waitFor(hashOf(text, data, previous));
      await Promise.all([
        db.counters.put({ ...key, last: number }),
        db.invoices.add(invoice),
        db.jobs.add({ state: "new", payload: invoice }),
        withChain && db.heads.put(invoice.hash, "books"),
      ]);
    });
  }

  /** Gives the job that it finished, if there was one. */
  async function finishOne(steps = []) {
    const job = await db.transaction("rw", db.jobs, async () => {
      const first = await db.jobs.where("state").equals("new").first();
      const marked = first && { ...first, state: "running" };
      if (marked) await db.jobs.put(marked);
      return marked;
    });
    if (!job) return undefined;
    for (const step of steps) await db.jobs.put(Object.assign(job, { [step]: { id: job.id } }));
    await db.jobs.delete(job.id);
    return job;
  }

  return {
    sell,
    sellUntilDone: () => sell().then(() => finishOne()),
    fill: (count) => db.jobs.bulkAdd(jobs(count, () => ({ state: "new" }))),
    async drain() {
      let done = 0;
      while (await finishOne(STEPS)) done++;
      return done;
    },
    close: () => db.close(),
  };
}
