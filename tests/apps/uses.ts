// Compiled, never run: what works at run time and so must compile. Each expected error must really occur.

import {
  type Chain,
  type Claim,
  type Counterfoil,
  type Doc,
  destroy,
  type Handler,
  type IssueOptions,
  type Job,
  type LiveState,
  open,
  type Paging,
  type Queue,
  type Sequence,
  type Series,
} from "counterfoil";
import { sender } from "counterfoil/http";
import * as queueOnly from "counterfoil/queue";
import { useLive } from "counterfoil/react";

type Sale = { totalCents: number };
const data: Sale = { totalCents: 450 };
const key = { till: 1 };

const db = await open("shop", { onCreate: (fresh) => fresh.sequence("tickets").next() });
const small = await queueOnly.open("shop", { onCreate: (fresh) => fresh.queue("mail").add("Welcome") });
const receipts = db.series<Sale, "till">("receipts", { by: ["till"], period: "year" });
const inferred = db.series("receipts", { by: ["till"] });
const unkeyed = db.series<Sale>("unkeyed");

// Type arguments that are left out.
const anyKey = db.series<Sale>("receipts", { by: ["till"] });
(await anyKey.issue(key, { data })).data satisfies Sale;
// @ts-expect-error: the data is still checked.
await anyKey.issue(key, { data: "tea" });
// @ts-expect-error: an inferred key is still checked.
await inferred.issue({ desk: 1 });
// @ts-expect-error: and still needed.
await inferred.issue();
const receipt = await receipts.issue(key, { data, ref: 1001 });
[receipt, await unkeyed.issue(), await anyKey.issue(key)] satisfies Doc<Sale>[];
[receipts, inferred, unkeyed, anyKey] satisfies Series[];
[receipts, unkeyed, anyKey] satisfies Series<Sale>[];
receipts satisfies Series<unknown, "till">;
[db.sequence("ids"), db.sequence("ids", { by: ["year"] })] satisfies Sequence[];
db.chain("books", { link: () => 1 }) satisfies Chain;
const mail: Queue<string> = db.queue<string, number>("mail");
[mail, db.queue<Sale>("sales")] satisfies Queue[];
(await mail.claim()) satisfies Claim<string> | Job | null;
mail.work((({ payload, release }) => (payload ? payload.length : release())) satisfies Handler<string>);
export async function reissue(series: Series, doc: Doc<Sale>): Promise<Doc> {
  await receipts.void(doc, { reason: "Wrong table" });
  await unkeyed.find(doc);
  await series.issue();
  return series.issue(doc.key, { data: doc.data, ref: doc.ref });
}

// Queues for `enqueue`.
await receipts.issue(key, { enqueue: db.queue("untyped") });
await receipts.issue(key, { enqueue: db.queue<Doc<Sale>>("documents") });
await unkeyed.issue({}, { enqueue: db.queue<Doc<Sale>>("documents") });
await inferred.issue(key, { enqueue: db.queue<Doc<Sale>>("documents") });
await receipts.issue(key, { enqueue: db.queue<Doc<Sale, "till"> | { ping: true }, string>("union") });
await receipts.issue(key, { enqueue: { queue: db.queue<{ text: string; data: Sale }>("subset") } });
await receipts.void(receipt, { reason: "Wrong table", enqueue: db.queue("untyped") });
// @ts-expect-error: a document is no such payload.
await receipts.issue(key, { enqueue: db.queue<{ text: number }>("other") });
// @ts-expect-error: nor is it one of another kind of data.
await receipts.issue(key, { enqueue: db.queue<Doc<string>>("other") });

// Replies that are passed back.
await receipts.find(await receipts.void(receipt, { reason: "Wrong table" }));
await receipts.find({ key: receipt.key, period: receipt.period, number: receipt.number });
await receipts.find({ ref: receipt.ref });
await receipts.find({ ref: 1001 });
await receipts.list({ after: (await receipts.list()).next, from: new Date(), to: receipt.date });
await receipts.list({ from: await receipts.sealedThrough() });
const closing = await db
  .series("reports")
  .issueClosing({}, { of: [receipts], amounts: ({ number }) => ({ number }) });
closing.data.series[0]?.runs[0]?.count satisfies number | undefined;
await mail.list({ after: (await mail.list()).next });
await db.chain("books", { link: () => 1 }).list({ after: null });
for (const { key, period, last } of await receipts.counters()) {
  await receipts.audit({ key, period });
  await receipts.summary({ key, period });
  await receipts.advance(key, last, { period });
  await receipts.remaining(key, { period });
  await receipts.grant(key, { from: 1, to: 9, expiresAt: undefined }, { period });
}
await receipts.import((await receipts.list()).items);
const job = await mail.settled(receipt.jobId);
if (job) await mail.add(job.payload, { group: job.group, runAt: job.runAt });
if (job) await mail.addMany([{ payload: job.payload, group: job.group }]);
const status = await db.status();
for (const { name, options } of status.sequences) await db.sequence(name, options).next();
for (const { name, options } of status.series) await db.series(name, options).peek();
for (const { name, options } of status.series) await db.series<Sale>(name, options).list();
for (const { name, options } of status.queues) small.queue(name, options);
for (const { name, options } of status.chains ?? []) db.chain(name, { ...options, link: () => 1 });

// Options that are undefined.
const none = undefined;
await open("shop", { durability: none, onCreate: none, connection: none });
await destroy("shop", { connection: none });
db.sequence("ids", { by: none, cache: none });
db.series("ranged", {
  format: none,
  ranges: { fetch: async () => ({ from: 1, to: 9, expiresAt: none }), size: none },
});
db.queue("mail", { keepDone: none, backoff: { baseMs: none } }).work(() => {}, { signal: none });
await receipts.issue(key, { data: none, date: none, tx: none, enqueue: { queue: "mail", group: none } });
await receipts.list({ key: { till: none }, limit: none });
await db.transaction(async (tx) => (await mail.claim({ waitMs: none }))?.fail("No", { tx, delayMs: none }), {
  timeoutMs: none,
});
// @ts-expect-error: a reason is not optional.
await receipts.void(receipt, { reason: none });
// @ts-expect-error: null would be stored, and is no sale.
await receipts.issue(key, { data: null });

// Code that reads options, or passes a method on, is written against their plain types.
export const read = (paging: Paging, issue: IssueOptions<Sale, "till">) => {
  paging.after satisfies string | undefined;
  issue.ref satisfies string | undefined;
  return receipts.issue(key, issue);
};
db.queue<Sale, string>("sales") satisfies Queue<unknown, unknown>;
addEventListener("pagehide", db.close.bind(db));

// In an app.
db satisfies queueOnly.Counterfoil;
// @ts-expect-error: the queue entry's store has no series.
small satisfies Counterfoil;
small.live(() => small.queue("mail").isPaused()).get() satisfies LiveState<boolean>;
export function Badge(): void {
  useLive(open("shop"), (db) => db.sequence("ids").last(), [1]).value satisfies number | null | undefined;
  useLive(undefined, (db) => db.series("receipts").counters());
  useLive(small, (db) => db.queue("mail").counts()).value?.ready satisfies number | undefined;
  // @ts-expect-error: the query gets the store that was given.
  useLive(small, (db) => db.series("receipts").counters());
}
const outbox = small.queue<Sale, string>("outbox");
const request = ({ payload }: Job<Sale>) => new Request(`/sales/${payload.totalCents}`);
outbox.work(sender(outbox, { request, accept: (response) => response.text(), onSignedOut: none }));
// @ts-expect-error: the result is a string.
sender(outbox, { request, accept: (response) => response.status });
await Promise.all([small.idle(), small.close({ everywhere: true })]);
