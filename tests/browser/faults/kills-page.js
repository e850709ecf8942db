// Runs in a page: the load that tabs are killed under, and the reading of what it left.

import { destroy, open } from "counterfoil";
import { backUp, restore } from "counterfoil/backup";

const PATIENCE_MS = 300_000;
/** Writers rest while this many writes wait to be reported, so the server can hold the load back. */
const MOST_UNSENT = 16;
const BATCH_SIZE = 8;

async function sha256(entry, previous) {
  const message = JSON.stringify([entry.seq, entry.doc?.text, entry.data, previous?.value]);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(message));
  return btoa(String.fromCharCode(...new Uint8Array(digest)));
}

async function openTill(store) {
  const db = await open(store, { busyTimeoutMs: PATIENCE_MS });
  const chain = db.chain("books", { link: sha256, timeoutMs: PATIENCE_MS });
  const queue = (name) => db.queue(name, { maxCrashes: 1_000 });
  const queues = { upload: queue("upload"), events: queue("events"), forms: queue("forms") };
  return { db, chain, invoices: db.series("invoice", { chain }), ...queues };
}

/** Each handler leaves one document for each job, in the series that is named like its kind of write. */
function handlersOf(db, tell) {
  const completeWith = async (job, kind, data) => {
    const settle = async (tx) => {
      await job.complete(undefined, { tx });
      return db.series(kind).issue({}, { data, tx });
    };
    const { number } = await db.transaction(settle, { timeoutMs: PATIENCE_MS });
    tell({ kind, number, data });
  };
  /** A step that ran again would give another token. */
  const takeStep = async (job, name) => {
    let hasRun = false;
    const token = await job.step(name, () => {
      hasRun = true;
      return crypto.randomUUID();
    });
    tell({ kind: "step", form: job.id, name, token, hasRun });
    return token;
  };
  const post = async ({ uid, payload }) => {
    const posting = await db.series("posting").issue({}, { ref: uid, data: payload.number });
    if (!posting.replayed) tell({ kind: "posting", number: posting.number, data: posting.data });
  };
  return {
    receive: (job) => completeWith(job, "receipt", job.payload.number),
    async file(job) {
      const tokens = { sign: await takeStep(job, "sign"), send: await takeStep(job, "send") };
      await completeWith(job, "filing", { form: job.id, ...tokens });
    },
    postAll: async (jobs) => void (await Promise.all(jobs.map(post))),
  };
}

/** Gives `tell(write)`, which resolves once there is room for more. */
function reporter(tabId) {
  const unsent = [];
  let request;
  // One report at a time. A request for each write piles up by the thousand, and stalls all of Firefox.
  const send = async () => {
    while (unsent.length > 0) {
      request = fetch("/acknowledged", {
        method: "POST",
        body: JSON.stringify({ tabId, writes: unsent.splice(0) }),
      });
      await request;
    }
    request = undefined;
  };
  return async (write) => {
    unsent.push(write);
    if (!request) send();
    if (unsent.length >= MOST_UNSENT) await request.catch(untilDeath);
  };
}

/** A request to the server fails only in a tab that is being closed. */
const untilDeath = () => new Promise(() => {});

/** Runs until the tab dies, and tells the server of each write that is acknowledged. */
export async function startLoad(store, tabId) {
  const { db, chain, invoices, upload, events, forms } = await openTill(store);
  const tell = reporter(tabId);
  const repeat = async (work) => {
    try {
      for (;;) await work();
    } catch (error) {
      tell({
        kind: "error",
        error: String(error),
        cause: error.cause?.stack,
        isInDoubt: error.mayHaveCommitted,
      });
    }
  };
  const [plain, cached] = [db.sequence("plain"), db.sequence("cached", { cache: 7 })];
  repeat(async () => tell({ kind: "plain", number: await plain.next() }));
  repeat(async () => {
    await plain.last();
    await tell({ kind: "cached", number: await cached.next() });
  });
  for (let caller = 0; caller < 2; caller++) {
    repeat(async () => {
      const data = crypto.randomUUID();
      const { number } = await db.series("sale").issue({}, { data, enqueue: upload });
      await tell({ kind: "sale", number, data });
    });
  }
  repeat(async () => {
    const data = crypto.randomUUID();
    const { number, link } = await invoices.issue({}, { data, enqueue: events });
    tell({ kind: "invoice", number, data });
    tell({ kind: "link", number: link.seq, data: link.value });
    const { seq, value } = await chain.append({}, data);
    await tell({ kind: "link", number: seq, data: value });
  });
  repeat(async () => {
    const { id } = await forms.add(null);
    await Promise.all([tell({ kind: "form", number: id }), forms.settled(id)]);
  });
  repeat(async () => {
    const ask = (path, init) =>
      fetch(path, init)
        .then((response) => response.text())
        .catch(untilDeath);
    const writesBefore = await ask("/backup-begins");
    const parts = [];
    await backUp(db).pipeTo(new WritableStream({ write: (bytes) => void parts.push(bytes) }));
    await ask(`/backup-ends?writesBefore=${writesBefore}`, {
      method: "PUT",
      body: new Blob(parts),
    });
  });
  const { receive, file, postAll } = handlersOf(db, tell);
  upload.work(receive, { concurrency: 2 });
  forms.work(file, { concurrency: 2 });
  events.workBatches(postAll, { size: BATCH_SIZE });
}

/** Adds jobs that nobody runs. */
export async function pad(store, count) {
  const { db } = await openTill(store);
  await db.queue("padding").addMany(Array.from({ length: count }, (_, payload) => ({ payload })));
  await db.close();
}

/** Finishes every job, gives what the store then holds, and destroys it. */
export async function takeLedger(store) {
  return takeLedgerOf(store, await openTill(store));
}

/** The same for a new store, restored from the server's `/backup`. */
export async function takeRestoredLedger(store) {
  const till = await openTill(store);
  const { db } = till;
  await restore(db, await (await fetch("/backup")).blob());
  for (const { name } of (await db.status()).queues) await db.queue(name).resume();
  await db.resumeNumbering({ reason: "Only to be read" });
  return takeLedgerOf(store, till);
}

async function takeLedgerOf(store, { db, chain, upload, events, forms }) {
  const steps = [];
  const { receive, file, postAll } = handlersOf(db, (write) => write.kind === "step" && steps.push(write));
  const finish = async (queue, drain) => {
    while ((await drain()).remaining > 0) await queue.retryAll("delayed");
  };
  const { halted, halts = [] } = await db.status();
  const ledger = {
    halts: [...halts, ...(halted ? [halted] : [])].map(({ cause }) => cause),
    steps,
    gaps: [],
  };
  // Jobs would fail under a halt for ever.
  if (halted) return ledger;
  await Promise.all([
    finish(upload, () => upload.drain(receive, { concurrency: 2 })),
    finish(forms, () => forms.drain(file)),
    finish(events, () => events.drainBatches(postAll, { size: 100 })),
  ]);
  for (const kind of ["sale", "receipt", "invoice", "posting", "filing"]) {
    ledger[kind] = await listAll(db.series(kind), ({ number, data }) => [number, data]);
    ledger.gaps.push(...(await db.series(kind).audit()).flatMap(({ gaps }) => gaps));
  }
  ledger.link = await listAll(chain, ({ seq, value }) => [seq, value]);
  ledger.verdict = await chain.verify();
  ledger.plain = await db.sequence("plain").last();
  ledger.cached = await db.sequence("cached").last();
  ledger.form = (await forms.list({ reverse: true, limit: 1 })).items[0]?.id ?? 0;
  await db.close();
  await destroy(store);
  return ledger;
}

/** `entryOf` gives an item's place, from 1, and what to put there. */
async function listAll(listed, entryOf) {
  const all = [];
  for (let after, page; after !== null; after = page.next) {
    page = await listed.list({ after, limit: 1_000 });
    for (const [place, content] of page.items.map(entryOf)) all[place - 1] = content;
  }
  return all;
}
