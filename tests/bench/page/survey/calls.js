// Every public call, in families whose members should cost about the same.
//
// An entry takes a shop, does any set-up, and gives the function to time.

import { backUp, restore } from "counterfoil/backup";
import { sender } from "counterfoil/http";
import { connect } from "counterfoil/sync";
import { times, uniqueName, value } from "../measure.js";
import { daysAgo } from "./shops.js";

const reason = "Asked for";
const amounts = ({ data }) => ({ total: data?.total ?? 0 });
const HUNDRED = 100;

/** For a call that needs no set-up. */
const just = (call) => (shop) => () => call(shop);
/** For a call that takes what `prepare` gives. */
const after = (prepare, call) => async (shop) => {
  const prepared = await prepare(shop);
  return () => call(shop, prepared);
};
const added = async (shop) => (await shop.add({ delayMs: 0, group: undefined })).id;
/** A small shop's groups may all be waiting for a delayed or dead job. */
const claimed = async (shop) => (await shop.queue.claim()) ?? shop.queue.claimById(await added(shop));
const spares = (shop) => shop.addSpares(HUNDRED);
const unsealed = (shop) => shop.series.unseal({ from: daysAgo(shop.days + 3), reason });
const seal = (shop) => shop.series.seal({ through: daysAgo(3) });
const close = (shop) => shop.reports.issueClosing({}, { of: [shop.series], amounts });
const fileOf = (shop) => new Response(backUp(shop.db)).blob();

async function cancelled(shop) {
  const id = await added(shop);
  await shop.queue.cancel(id);
  return id;
}

async function finished(shop) {
  const claim = await claimed(shop);
  await claim.complete();
  return claim.id;
}

async function granted(shop) {
  const key = shop.key();
  shop.grantedTo = (shop.grantedTo ?? 0) + 10;
  const grant = () => shop.granted.grant(key, { from: shop.grantedTo - 9, to: shop.grantedTo });
  return { key, grant };
}

async function keyWithRange(shop) {
  const { key, grant } = await granted(shop);
  await grant();
  return key;
}

/** Runs a worker until the spare queue is empty. */
async function workOff(shop, worker) {
  await shop.db.idle();
  await worker.stop();
}

const firstValue = (live) =>
  new Promise((resolve) => {
    const stop = live.subscribe(({ loading }) => loading || queueMicrotask(() => resolve(stop())));
  });

const numbering = {
  read: {
    "sequence.last": just((shop) => shop.sequence.last(shop.key())),
    "series.peek": just((shop) => shop.series.peek(shop.key())),
    "series.find, by text": just((shop) => shop.series.find(shop.doc().text)),
    "series.find, by ref": just((shop) => shop.series.find({ ref: shop.doc().ref })),
    "series.find, by parts": just((shop) => shop.series.find(shop.doc())),
    "series.sealedThrough": just((shop) => shop.series.sealedThrough(shop.key())),
    "series.remaining": after(keyWithRange, (shop, key) => shop.granted.remaining(key)),
    "series.refill": after(keyWithRange, (shop, key) => shop.granted.refill(key)),
    "chain.head": just((shop) => shop.chain.head(shop.key())),
  },
  write: {
    "sequence.next": just((shop) => shop.sequence.next(shop.key())),
    "sequence.reserve": just((shop) => shop.sequence.reserve(shop.key(), 1000)),
    "sequence.advance": just((shop) => shop.sequence.advance(shop.key(), Date.now())),
    "series.issue": just((shop) => shop.sell()),
    "series.issue, with enqueue": just((shop) => shop.sell({ enqueue: shop.queue })),
    "series.issue, with compose": just((shop) => shop.sell({ data: undefined, compose: shop.data })),
    "series.issue, with personal": just((shop) => shop.sell({ personal: value() })),
    "series.issue, repeated": after(
      (shop) => shop.sell(),
      (shop, { key, ref, data }) => shop.series.issue(key, { ref, data }),
    ),
    "series.issue, from a range": after(keyWithRange, (shop, key) => shop.granted.issue(key)),
    "series.grant": after(granted, (_, { grant }) => grant()),
    "series.void": just((shop) => shop.series.void(shop.takeDoc(), { reason })),
    "series.amend": just((shop) => shop.series.amend(shop.takeDoc(), { personal: value(), reason })),
    "series.erase": after(
      (shop) => shop.sell({ personal: value(), enqueue: shop.queue }),
      (shop, doc) => shop.series.erase(doc, { reason }),
    ),
    "series.advance": after(
      (shop) => shop.sell(),
      (shop, { key, number }) => shop.series.advance(key, number + 5, { reason }),
    ),
    "chain.append": just((shop) => shop.chain.append(shop.key(), value(), { ref: crypto.randomUUID() })),
    "chain.seed": just((shop) => shop.db.chain("seeded").seed({}, { seq: Date.now(), value: "0", reason })),
    "db.transaction": just((shop) => shop.db.transaction((tx) => shop.sell({ tx }))),
    "db.haltNumbering and resumeNumbering": just(({ db }) =>
      Promise.all([db.haltNumbering({ reason }), db.resumeNumbering({ reason })]),
    ),
  },
  page: {
    "series.list": just((shop) => shop.series.list()),
    "series.list, reversed": just((shop) => shop.series.list({ reverse: true })),
    "series.list, of a key": just((shop) => shop.series.list({ key: shop.key(), limit: 10 })),
    "series.list, of a day": after(
      (shop) => shop.doc().date,
      (shop, day) => shop.series.list({ from: day, to: day }),
    ),
    "series.list, of today": just((shop) => shop.series.list({ from: daysAgo(1), limit: 10 })),
    "series.summary, of a day": after(
      (shop) => shop.doc().date,
      (shop, day) => shop.series.summary({ from: day, to: day }),
    ),
    "chain.list": just((shop) => shop.chain.list({ limit: 5, reverse: true })),
  },
  hundred: {
    "series.issue, 100 at once": just((shop) => times(HUNDRED, () => shop.sell())),
    "series.import": just((shop) => {
      const rows = Array.from({ length: HUNDRED }, (_, index) => ({
        text: `${index + 1}`,
        date: daysAgo(1),
        data: shop.data(),
      }));
      return shop.db.series(uniqueName(), { format: "{n}" }).import(rows);
    }),
  },
  whole: {
    "sequence.counters": just((shop) => shop.sequence.counters()),
    "series.counters": just((shop) => shop.series.counters()),
    "series.summary": just((shop) => shop.series.summary()),
    "series.audit": just((shop) => shop.series.audit()),
    "series.iterate": just(async (shop) => {
      for await (const _ of shop.series.iterate());
    }),
    "chain.verify": just((shop) => shop.chain.verify()),
    "series.issueClosing, the first": just(close),
  },
  closing: {
    "series.issueClosing": after((shop) => times(20, () => shop.sell()), close),
    "series.seal": after(unsealed, seal),
    "series.unseal": after(seal, unsealed),
  },
};

const queue = {
  read: {
    "queue.get": just((shop) => shop.queue.get(shop.jobId())),
    "queue.counts": just((shop) => shop.queue.counts()),
    "queue.health": just((shop) => shop.queue.health()),
    "queue.isPaused": just((shop) => shop.queue.isPaused()),
    "queue.schedules": just((shop) => shop.queue.schedules()),
    "queue.settled": after(finished, (shop, id) => shop.queue.settled(id)),
    "db.status": just((shop) => shop.db.status()),
    "db.live": just((shop) => firstValue(shop.db.live(() => shop.queue.counts()))),
  },
  write: {
    "queue.add": just((shop) => shop.add()),
    "queue.add, with replace": just((shop) =>
      shop.spare.add(shop.data(), { dedupe: "draft", replace: true }),
    ),
    "queue.add, with after": just((shop) => shop.add({ after: [shop.jobId()], dedupe: undefined })),
    "queue.claim and claim.release": just(async (shop) => (await claimed(shop)).release()),
    "queue.claimById and claim.complete": after(added, async (shop, id) =>
      (await shop.queue.claimById(id)).complete(),
    ),
    "claim.complete": after(claimed, (shop, claim) => claim.complete(shop.data())),
    "claim.fail": after(claimed, (_, claim) => claim.fail(new Error(reason), { retry: false })),
    "claim.checkpoint and release": after(claimed, (shop, claim) =>
      Promise.all([claim.checkpoint(shop.data()), claim.release()]),
    ),
    "claim.step and complete": after(claimed, async (shop, claim) => {
      await claim.step("upload", shop.data);
      await claim.complete();
    }),
    "queue.update": after(added, (shop, id) => shop.queue.update(id, { payload: shop.data(), priority: -1 })),
    "queue.cancel": after(added, (shop, id) => shop.queue.cancel(id)),
    "queue.retry": after(cancelled, (shop, id) => shop.queue.retry(id)),
    "queue.retryAll": after(
      async (shop) => (await claimed(shop)).fail(new Error(reason), { retry: false }),
      (shop) => shop.queue.retryAll(),
    ),
    "queue.pause and resume": just(({ queue }) => Promise.all([queue.pause(), queue.resume()])),
    "queue.schedule and unschedule": just(({ queue, data }) =>
      Promise.all([queue.schedule("sweep", { everyMs: 1e9, payload: data() }), queue.unschedule("sweep")]),
    ),
  },
  page: {
    "queue.list": just((shop) => shop.queue.list()),
    "queue.list, reversed": just((shop) => shop.queue.list({ reverse: true })),
    "queue.list, of the ready": just((shop) => shop.queue.list({ state: "ready", limit: 10 })),
    "queue.list, of the delayed": just((shop) => shop.queue.list({ state: "delayed", limit: 10 })),
    "queue.list, of the dead": just((shop) => shop.queue.list({ state: "dead" })),
    "queue.list, of the unfinished": just((shop) => shop.queue.list({ state: "unfinished" })),
    "queue.list, of a group": just((shop) => shop.queue.list({ group: "customer 7" })),
    "queue.claimMany and claim.release": just(async (shop) =>
      Promise.all((await shop.queue.claimMany(10)).map((claim) => claim.release())),
    ),
    "open and db.close": just(async (shop) => (await shop.entry.open(shop.name)).close()),
    "open and destroy, of a new store": after(uniqueName, async ({ entry }, name) => {
      await entry.open(name);
      await entry.destroy(name);
    }),
  },
  hundred: {
    "queue.addMany": just((shop) =>
      shop.queue.addMany(Array.from({ length: HUNDRED }, () => ({ payload: shop.data(), ...shop.job() }))),
    ),
    "queue.drain": after(spares, (shop) => shop.spare.drain(() => {}, { concurrency: 25 })),
    "queue.drainBatches": after(spares, (shop) => shop.spare.drainBatches(() => {}, { size: 25 })),
    "queue.work": after(spares, (shop) =>
      workOff(
        shop,
        shop.spare.work(() => {}, { concurrency: 25 }),
      ),
    ),
    "queue.workBatches": after(spares, (shop) =>
      workOff(
        shop,
        shop.spare.workBatches(() => {}, { size: 25 }),
      ),
    ),
  },
};

const request = ({ payload }) => new Request("/receipts", { method: "POST", body: JSON.stringify(payload) });

const http = {
  page: {
    sender: after(
      (shop) => shop.addSpares(1),
      ({ spare }) => spare.drain(sender(spare, { request })),
    ),
  },
};

const sync = {
  page: {
    "sync.now": just((shop) => shop.db.sync.now()),
    "series.issue and sync.now": just((shop) => shop.sell().then(() => shop.db.sync.now())),
    "connect and db.close": just(async (shop) => (await connect(shop.name, { url: "/office" })).close()),
  },
};

/** These come last, since pruning empties the shop. */
const copying = {
  copy: {
    backUp: just(fileOf),
    restore: after(fileOf, async ({ entry }, file) => {
      const db = await entry.open(uniqueName());
      await restore(db, file);
      await db.close();
    }),
    "series.prune": after(close, (shop) => shop.series.prune({ before: daysAgo(1) })),
  },
};

/** The families whose job is the whole store. Each of their calls runs once, and is judged by the document. */
export const WHOLE = ["whole", "copy"];

export const calls = Object.entries({ numbering, queue, http, sync, copying }).flatMap(([area, families]) =>
  Object.entries(families).flatMap(([family, members]) =>
    Object.entries(members).map(([name, prepare]) => ({ area, family, name, prepare })),
  ),
);
