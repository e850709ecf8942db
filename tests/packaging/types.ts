// Compiled, never run, against the installed package. Each expected error must really occur.

import {
  type Claim,
  type Counterfoil,
  CounterfoilError,
  type Doc,
  destroy,
  type ErrorCode,
  open,
  type Series,
} from "counterfoil";
import "counterfoil/inspector";
import * as queueOnly from "counterfoil/queue";
import { type Device, headOffice, type OfficeDoc } from "counterfoil/server";
import * as slim from "counterfoil/slim";
import { connect, type SyncState } from "counterfoil/sync";

await using db = await open("shop", { onCreate: (fresh) => fresh.sequence("tickets").advance({}, 10) });

(await db.sequence("tickets").next()) satisfies number;
const ids = db.sequence("ids", { by: ["year", "type"] });
await ids.next({ year: 2016, type: "A" });
// @ts-expect-error: a sequence with `by` needs its key.
await ids.next();
// @ts-expect-error: a field is missing.
await ids.next({ year: 2016 });
// @ts-expect-error: no such field.
await ids.next({ year: 2016, type: "A", till: 1 });
// @ts-expect-error: a sequence without `by` has no fields.
await db.sequence("tickets").next({ year: 2016 });

type Sale = { totalCents: number };
const receipts = db.series<Sale, "till">("receipts", { by: ["till"], period: "year" });
const uploads = db.queue<Doc<Sale, "till">, string>("uploads");
const receipt = await receipts.issue({ till: 1 }, { data: { totalCents: 450 }, enqueue: uploads });
receipt.data.totalCents satisfies number;
// @ts-expect-error: the data is not a sale.
await receipts.issue({ till: 1 }, { data: { total: "4.50" } });
// @ts-expect-error: this queue's payloads are not documents.
await receipts.issue({ till: 1 }, { enqueue: db.queue<number>("numbers") });
// @ts-expect-error: no such period.
db.series("invoices", { period: "decade" });
await receipts.find(await receipts.void(await receipts.issue({ till: 1 }), { reason: "test" }));
await receipts.list({ from: new Date() });
// @ts-expect-error: a void needs its reason.
await receipts.void("2026-1-1", {});

await using claim = await uploads.claim({ waitMs: 100 });
claim satisfies Claim<Doc<Sale, "till">, string> | null;
// @ts-expect-error: there may be no job.
await claim.release();
// @ts-expect-error: the result is a string.
await claim?.complete(5);
await using worker = uploads.work(async (job) => job.payload.text);
await worker.stop();

(await db.transaction((tx) => ids.next({ year: 2016, type: "A" }, { tx }))) satisfies number;
db.subscribe((change) => {
  if (change.type === "error") change.error.code satisfies ErrorCode;
  if (change.type === "recovered") change.ids satisfies number[];
});
// @ts-expect-error: no such code.
new CounterfoilError("OOPS");

document.createElement("counterfoil-inspector").db = await slim.open("shop");
slim.setWasmSource(new URL("https://example.com/counterfoil.wasm"));
await destroy("shop");

await using small = await queueOnly.open("shop", { onCreate: (fresh) => fresh.queue("mail").pause() });
(await small.queue<string>("mail").claim()) satisfies queueOnly.Claim<string, unknown> | null;
small.subscribe((change) => change.type satisfies "queue" | "recovered" | "error");
// @ts-expect-error: the queue entry has no series.
small.series("receipts");
// @ts-expect-error: nor has the store that its hook gets.
await queueOnly.open("shop", { onCreate: (fresh) => void fresh.sequence("tickets") });
// @ts-expect-error: nor has its status.
(await small.status()).sequences;

const { backUp, restore } = await import("counterfoil/backup");
const file = await new Response(backUp(db, { onProgress: (done, total) => done / total })).blob();
(await restore(await slim.open("copy"), file)).madeAt satisfies Date;
await restore(db, backUp(db), { signal: AbortSignal.timeout(1_000) });
(await db.status()).halted?.cause satisfies "asked" | "restored" | "rolledBack" | undefined;
// @ts-expect-error: a backup needs the rules of numbering.
backUp(small);
// @ts-expect-error: a halt needs a reason.
await db.haltNumbering({});

// A connected store's keys may leave out the device field, and no other.
const till = await connect("till", { url: "/office" });
till satisfies Counterfoil;
const sales = till.series("sales", { by: ["device"] });
sales satisfies Series<unknown, "device">;
sales satisfies Series;
(await sales.issue()).key.device satisfies string | number;
await sales.issue({}, { ref: "1" });
await sales.issue({ device: till.device });
await sales.advance({}, 5);
await sales.find({ key: {}, number: 1 });
const byType = till.series<Sale, "device" | "type">("byType", { by: ["device", "type"] });
await byType.issue({ type: "A" }, { data: { totalCents: 1 } });
await sales.issueClosing({}, { of: [byType], amounts: ({ data }) => ({ cents: data.totalCents }) });
await till.sequence("turns", { by: ["device"] }).next();
await (await connect("till", { url: "/office", deviceField: "till" })).series("a", { by: ["till"] }).issue();
// @ts-expect-error: only the device may be left out.
await byType.issue({});
// @ts-expect-error: the key is needed.
await byType.issue();
// @ts-expect-error: no such field.
await sales.issue({ type: "A" });
// @ts-expect-error: a store with no head office has no device field.
await db.series("sales", { by: ["device"] }).issue({});

(await till.sync.now()) satisfies SyncState;
till.sync.subscribe(({ value }) => value?.unsent satisfies number | undefined);
// @ts-expect-error: a store with no head office has no `sync`.
db.sync;
// @ts-expect-error: the url is needed.
await connect("till", {});
// @ts-expect-error: `connect` registers a new store itself.
await connect("till", { url: "/office", onCreate() {} });

// The server's types compile with none of `pg`, PGlite and Node's types installed.
declare const pool: { totalCount: number; connect(): Promise<unknown> };
const office = await headOffice(pool, {
  authorize: (request) => request.headers.get("Account"),
  async onEvent(event, { query }) {
    if (event.kind === "issue") await query("SELECT $1", [event.doc.text]);
    // @ts-expect-error: an append has no document.
    if (event.kind === "append") event.doc;
  },
});
(await office.handle(new Request("https://example.com"))) satisfies Response;
(await office.devices("shop")) satisfies Device[];
(await office.documents("shop", { device: 1, limit: 10 })).items satisfies OfficeDoc[];
// @ts-expect-error: there is no way to run it without `authorize`.
await headOffice(pool, {});
// @ts-expect-error: a connection string is no database.
await headOffice("postgres://localhost/shop", { authorize: () => null });
