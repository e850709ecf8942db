// Runs in a page: fills stores, and reads all that the API tells of them.

import { backUp } from "counterfoil/backup";

export const fileOf = (db, options) => new Response(backUp(db, options)).blob();

export const bytesOf = async (blob) => new Uint8Array(await blob.arrayBuffer());

/** `bytes` in chunks of `length`. At `stopAt` it waits for `stopped()` before it goes on. */
export function streamOf(bytes, length, { stopAt = Infinity, stopped } = {}) {
  let start = 0;
  const pull = async (controller) => {
    if (start >= stopAt) await stopped();
    if (start >= bytes.length) return controller.close();
    controller.enqueue(bytes.slice(start, start + length));
    start += length;
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** Documents with a ref each, so twice as many records. */
export async function sell(db, count, options) {
  const sale = () =>
    db.series("sales").issue({}, { ref: crypto.randomUUID(), data: { cents: 240 }, ...options });
  await Promise.all(Array.from({ length: count }, sale));
}

/** The first part of each stored key but the ballast's and the header's, once. */
export async function storedKinds(store) {
  const keys = await faults.behindItsBack(store, (objects) => faults.answer(objects.getAllKeys()));
  return [...new Set(keys.map(([kind]) => kind))].filter((kind) => kind !== "b" && kind !== "h");
}

export async function listAll(lister, options) {
  const items = [];
  for (let after, page; after !== null; after = page.next) {
    page = await lister.list({ ...options, after, limit: 1_000 });
    items.push(...page.items);
  }
  return items;
}

/** A chain's `link`, whose value is no plain text and depends on all before it. */
export const link = ({ seq, kind, doc }, previous) => ({
  sum: (previous?.value.sum ?? 0n) + BigInt(seq * (doc?.number ?? 1)),
  kind,
});

/** All that the API can read, apart from what a restore changes: the halt, pauses and sessions. */
export async function readEverything(db) {
  const { sessions, halted, persisted, webLocks, ...status } = await db.status();
  const found = { status };
  for (const { name, options } of status.sequences) {
    found[`sequence ${name}`] = await db.sequence(name, options).counters();
  }
  for (const { name, options } of status.series) {
    const series = db.series(name, options);
    const documents = await listAll(series);
    const refs = documents.filter(({ ref }) => ref).map(({ ref }) => series.find({ ref }));
    const finds = await Promise.all([...refs, ...documents.map(({ text }) => series.find(text))]);
    const [counters, audit] = [await series.counters(), await series.audit()];
    found[`series ${name}`] = { documents, finds: finds.map((doc) => doc?.text), counters, audit };
    if (options.by.length === 0) found[`seal of ${name}`] = await series.sealedThrough();
  }
  for (const { name, options } of status.chains ?? []) {
    const chain = db.chain(name, { ...options, link });
    found[`chain ${name}`] = { links: await listAll(chain), verdict: await chain.verify() };
  }
  for (const { name } of status.queues) {
    const { nextRunAt, ...counts } = await db.queue(name).counts();
    found[`queue ${name}`] = { jobs: await listAll(db.queue(name)), counts };
    found[`schedules of ${name}`] = await db.queue(name).schedules();
  }
  return spell(found);
}

/** Plain data that differs for any two values that differ, in their shared parts too. */
export async function spell(value, seen = new Map()) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null)
    return `${typeof value} ${Object.is(value, -0) ? "-0" : value}`;
  if (seen.has(value)) return `the same as ${seen.get(value)}`;
  // WebKit's own storage makes two Blobs of one that is used twice.
  if (!(value instanceof Blob)) seen.set(value, seen.size);
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  const spelt = [tag];
  for (const part of await partsOf(value, tag)) spelt.push(await spell(part, seen));
  return spelt;
}

async function partsOf(value, tag) {
  const digest = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-1", bytes)).join();
  if (ArrayBuffer.isView(value)) return [value.buffer, value.byteOffset, value.byteLength];
  if (value instanceof Blob) {
    return [value.type, value.name, value.lastModified, await digest(await value.arrayBuffer())];
  }
  if (value instanceof Error) return [value.name, value.message, value.cause];
  if (tag.startsWith("DOM")) return [JSON.stringify(value)];
  const parts = {
    ArrayBuffer: async () => [await digest(new Uint8Array(value).slice())],
    Array: () => [value.length, ...Object.entries(value).flat()],
    Object: () => Object.entries(value).flat(),
    Map: () => [...value].flat(),
    Set: () => [...value],
    FileList: () => [...value],
    RegExp: () => [String(value)],
    ImageData: () => [value.width, value.height, value.data.join()],
    CryptoKey: async () => [
      value.algorithm.name,
      ...value.usages,
      await digest(await crypto.subtle.exportKey("raw", value)),
    ],
  }[tag];
  return parts ? parts() : [value.valueOf()];
}

/** One of each kind of value that all three browsers store. Always the same. */
export async function oddValues() {
  const cycle = { name: "cycle", map: new Map(), set: new Set() };
  cycle.map.set(cycle, cycle.set.add(cycle));
  const buffer = Uint8Array.from({ length: 32 }, (_, index) => index * 7).buffer;
  const labelled = Object.assign([1, 2], { label: "kept" });
  labelled.self = labelled;
  const blob = new Blob(["é"], { type: "text/plain" });
  const hmac = { name: "HMAC", hash: "SHA-256" };
  return {
    scalars: [undefined, null, true, -0, NaN, -Infinity, 1e-7, 2n ** 70n, -1n, ""],
    texts: ["\ud800", "a\udc00b", "\ufeffstart", "\0\u2028</script>", { "\ud83d": "key" }],
    repeatedText: Array(3).fill("long ".repeat(20)),
    dates: [new Date(0), new Date(8.64e15), new Date(NaN)],
    boxed: [Object(-0), Object("text"), Object(false), Object(3n)],
    pattern: /a\/[é]+/giu,
    cycle,
    views: [new Uint8Array(buffer, 3, 5), new Float64Array(buffer), new BigInt64Array(buffer, 8), buffer],
    moreViews: [new DataView(buffer, 1, 2), new Uint8ClampedArray(0)],
    sparse: Object.assign([], { 2: "two", 100000: "far" }),
    labelled,
    proto: JSON.parse('{"__proto__": {"polluted": 1}, "___proto__": 2, "constructor": 3, "then": 4}'),
    blobs: [
      blob,
      blob,
      new Blob([]),
      new File(["scan"], "März.pdf", { type: "application/pdf", lastModified: 5 }),
    ],
    errors: [new RangeError("too far"), new DOMException("gone", "NotFoundError")],
    picture: new ImageData(new Uint8ClampedArray([1, 2, 3, 4, 5, 6, 7, 8]), 2),
    shapes: [new DOMPoint(1, 2), new DOMRect(1, 2, 3, 4), new DOMMatrix([1, 2, 3, 4, 5, 6]), new DOMQuad()],
    key: await crypto.subtle.importKey("raw", buffer, hmac, true, ["sign"]),
  };
}

/** Uses every kind of record of format 1, and every kind of value. */
export async function fillFirstFormat(db) {
  await db.sequence("ids", { by: ["till"], step: -3 }).reserve({ till: "Ä" }, 4);
  const options = { by: ["shop"], period: "year", timeZone: "Europe/Berlin", format: "{YYYY}-{shop}-{n:3}" };
  const [invoices, shop, date] = [db.series("invoices", options), { shop: "Köln" }, "2026-03-31"];
  await invoices.issue(shop, { date: "2026-01-01" });
  await invoices.prune({ before: "2026-02-01" });
  for (const [ref, data] of Object.entries(await oddValues()))
    await invoices.issue(shop, { date, ref, data });
  await invoices.issue(shop, { date, data: null, enqueue: "upload" });
  await invoices.void("2026-Köln-002", { reason: "mistake", enqueue: "upload" });
  await invoices.advance(shop, 40, { date, reason: "paper book" });
  await invoices.import([{ text: "old/41", key: shop, number: 41, date }]);

  const mail = db.queue("mail", { maxAttempts: 3 });
  await mail.addMany(["sent", "refused", "withdrawn"].map((payload) => ({ payload })));
  await (await mail.claim()).complete(new Map([["receipt", new Blob(["ok"])]]));
  await (await mail.claim()).fail(new Error("No such mailbox"), { retry: false });
  await mail.cancel(3);
  await mail.add(new Date(5), { group: "customer", dedupe: "daily", runAt: new Date("2999-01-01") });
  await mail.add(undefined, { group: "customer" });
  await db.queue("ranked").addMany(Array.from({ length: 66 }, (_, priority) => ({ payload: 1, priority })));
}

/** Uses every feature beyond format 1. */
export async function fillWithFeatures(db) {
  await fillFirstFormat(db);
  const chain = db.chain("signatures", { link });
  const receipts = db.series("receipts", { chain });
  await chain.seed({}, { seq: 7, value: { sum: 5n }, reason: "From the old till" });
  const compose = ({ text }) => new Blob([text]);
  await receipts.void(await receipts.issue({}, { compose, enqueue: "upload" }), { reason: "mistake" });
  await chain.append({}, new Set([new Date(1)]), { ref: "closing", enqueue: "upload" });

  const options = {
    extras: ["kind"],
    format: "{kind}/{YYYY}/{M}/{n}",
    period: "month",
    dayStartsAt: "04:00",
  };
  const notes = db.series("notes", { ...options, maxDaysAhead: 30, timeZone: "UTC" });
  const note = (date, ref) =>
    notes.issue({}, { date, ref, data: ref, extras: { kind: "FA" }, confirmDate: true });
  await notes.amend(await note("2020-03-01", "amended"), { data: 2n, reason: "typo", enqueue: "upload" });
  await notes.erase(await note("2020-03-02", "erased"), { reason: "asked to" });
  await notes.void(await note("2036-03-02", "misdated"), { reason: "wrong clock", misdated: true });
  await notes.seal({ through: "2020-03-31" });
  await notes.unseal({ from: "2020-03-02", reason: "late note" });

  const flows = db.queue("flows", { rate: { max: 100, perMs: 1_000 }, maxRunning: 2 });
  const [scan, send] = [await flows.add("scan"), await flows.add("send")];
  await flows.add("file", { after: [scan.id] });
  await flows.add("report", { after: [scan.id, send.id] });
  await (await flows.claim()).complete(new Blob(["scanned"]));
  const sending = await flows.claim();
  await sending.checkpoint({ offset: 5n });
  await sending.step("sign", () => new Date(7));
  await sending.fail(new Error("Refused"), { retry: false, details: { status: 422 } });
  await flows.schedule("tidy", { everyMs: 86_400_000, payload: new Set(["old"]) });

  await db.haltNumbering({ reason: "Stocktaking" });
  await db.resumeNumbering({ reason: "Counted" });
}
