// Today's build takes over stores and backup files that the real last release wrote.

import assert from "node:assert/strict";
import { join } from "node:path";
import { ensureRelease, lastRelease } from "../../../scripts/tools/release.js";
import { browserTest } from "../../support/index.js";
import { openForBackup, serveFile } from "../backup/support.js";

const RELEASED_PAGE = `<!doctype html>
  <script type="importmap">
    { "imports": { "counterfoil": "/released/index.js", "counterfoil/backup": "/released/backup.js" } }
  </script>
  <script type="module">globalThis.counterfoil = await import("counterfoil");</script>`;

/** Silence frees no claim, so a claim that comes back was recovered from a session that ended. */
const patient = { unresponsiveAfterMs: Infinity, busyTimeoutMs: 300_000 };

async function releasedTab({ newTab, server, store }) {
  server.mount("/released/", join(ensureRelease(lastRelease), "pkg/dist"));
  server.route("/released.html", RELEASED_PAGE);
  const tab = await newTab("/released.html");
  await tab.waitFor(() => Boolean(globalThis.counterfoil));
  return openForBackup(tab, store, patient);
}

/** Runs in the tab of the last release, uses every feature, and gives all that the API then reads. */
async function fillStore() {
  await fillWithFeatures(db);
  const tickets = db.series("tickets", { ranges: true });
  await tickets.grant({}, { from: 10, to: 19 });
  await tickets.issue({}, { data: new Blob(["ticket"]) });
  await db.series("sealed", { timeZone: "UTC" }).seal({ through: "2020-03-31" });
  return readEverything(db);
}

/** Runs in today's tab, and takes each feature of `fillStore` one step further. */
async function goOn() {
  const { series: definitions } = await db.status();
  const chain = db.chain("signatures", { link });
  const series = (name, more) =>
    db.series(name, { ...definitions.find((series) => series.name === name).options, ...more });
  const [invoices, notes, shop, date] = [series("invoices"), series("notes"), { shop: "Köln" }, "2026-03-31"];
  const note = (date) => notes.issue({}, { date, extras: { kind: "FA" } }).then(({ text }) => text);
  const [mail, flows, upload] = ["mail", "flows", "upload"].map((name) => db.queue(name));

  const { done: uploaded } = await upload.drain(() => {});
  await flows.retry(2);
  const sending = await flows.claimById(2);
  const resumed = [sending.progress.offset === 5n, Number(await sending.step("sign", () => new Date(8)))];
  await sending.complete("sent");
  const [scanned, sent] = (await flows.claimById(4)).inputs;
  const repeat = await invoices.issue(shop, { date, ref: "pattern", data: /a\/[é]+/giu });
  return {
    id: await db.sequence("ids", { by: ["till"], step: -3 }).next({ till: "Ä" }),
    invoice: (await invoices.issue(shop, { date })).text,
    isReplayed: repeat.replayed,
    notes: [await faults.outcome(note("2020-03-01")), await note("2020-03-02")],
    sealed: await faults.outcome(series("sealed").issue({}, { date: "2020-03-31" })),
    link: (await series("receipts", { chain }).issue()).link.seq,
    isChainSound: (await chain.verify()).ok,
    ticket: await faults.outcome(
      series("tickets")
        .issue()
        .then(({ number }) => number),
    ),
    uploaded,
    twin: (await mail.add("again", { dedupe: "daily" })).id,
    behind: (await mail.get((await mail.add("last", { group: "customer" })).id)).state,
    resumed,
    inputs: [await scanned.text(), sent],
    schedules: (await flows.schedules()).map(({ name }) => name),
  };
}

const nextSteps = {
  id: -11,
  invoice: "2026-Köln-042",
  isReplayed: true,
  notes: ["SEALED", "FA/2020/3/3"],
  sealed: "SEALED",
  link: 11,
  isChainSound: true,
  ticket: 11,
  uploaded: 5,
  twin: 4,
  behind: "blocked",
  resumed: [true, 7],
  inputs: ["scanned", "sent"],
  schedules: ["tidy"],
};

browserTest(
  "a store of the last release, with every feature in use, opens whole and goes on",
  async (context) => {
    const old = await releasedTab(context);
    const expected = await old.run(fillStore);
    assert.equal(await old.run(() => db.close().then(() => faults.storedFormat(store))), 2);

    const today = await openForBackup(await context.newTab(), context.store);
    assert.equal(await today.run(() => faults.storedFormat(store)), 3);
    assert.deepEqual(await today.run(() => readEverything(db)), expected);
    assert.deepEqual(await today.run(goOn), nextSteps);
  },
);

browserTest("a backup file of the last release restores whole and goes on", async (context) => {
  serveFile(context.server, "/file");
  const old = await releasedTab(context);
  const expected = await old.run(fillStore);
  await old.run(async () => void (await fetch("/file", { method: "PUT", body: await fileOf(db) })));

  const today = await openForBackup(await context.newTab(), "copy");
  await today.run(async () => backup.restore(db, (await fetch("/file")).body));
  assert.deepEqual(await today.run(() => readEverything(db)), expected);
  await today.run(async () => {
    for (const { name } of (await db.status()).queues) await db.queue(name).resume();
    await db.resumeNumbering({ reason: "Moved" });
  });
  // A restore drops the unused ranges.
  assert.deepEqual(await today.run(goOn), { ...nextSteps, ticket: "EXHAUSTED" });
});

browserTest(
  "an open tab of the last release is shut out, harms nothing and loses its claims",
  async (context) => {
    const old = await releasedTab(context);
    await old.run(async () => {
      globalThis.ids = db.sequence("ids", { cache: 100 });
      await Promise.all([ids.next(), db.series("sales").issue({}, { enqueue: "upload" })]);
      globalThis.claim = await db.queue("upload").claim();
      globalThis.ending = new Promise((resolve) => db.subscribe(({ error }) => error && resolve(error.code)));
    });

    // The old tab makes no call, so only today's `open` can tell it.
    const today = await openForBackup(await context.newTab(), context.store, patient);
    assert.deepEqual(await old.run(async () => [await ending, claim.signal.aborted]), ["NEWER_FORMAT", true]);
    const recovered = await today.run(async () => {
      globalThis.claim = await db.queue("upload").claim({ waitMs: Infinity });
      return claim.payload.number;
    });
    assert.equal(recovered, 1);

    const refused = await old.run(async () => {
      const before = await faults.fingerprint(store);
      const codes = await faults.outcomes([
        ids.next(),
        db.series("sales").issue(),
        db.queue("upload").add("late"),
        db.transaction((tx) => ids.next({}, { tx })),
        counterfoil.open(store),
      ]);
      const isSettled = await claim.complete().then(
        () => true,
        () => false,
      );
      await db.close();
      return { codes, isSettled, isUnchanged: before === (await faults.fingerprint(store)) };
    });
    assert.deepEqual(refused, { codes: Array(5).fill("NEWER_FORMAT"), isSettled: false, isUnchanged: true });
    const next = await today.run(async () => {
      await claim.complete();
      return [(await db.series("sales").issue()).number, await db.sequence("ids", { cache: 100 }).next()];
    });
    assert.deepEqual(next, [2, 101]);
  },
);

browserTest(
  "a tab that is killed during the first write of format 3 loses nothing",
  { killsTabs: true },
  async (context) => {
    const { newTab, server, store } = context;
    const old = await releasedTab(context);
    const expected = await old.run(fillStore);
    await old.run(() => db.close());

    const formats = [];
    for (const sendsCommit of [false, true]) {
      const victim = await newTab();
      const isStopped = new Promise((resolve) =>
        server.route("/stop", (_, response) => resolve(response.end())),
      );
      await victim.run(openAndStop, store, sendsCommit);
      await isStopped;
      await victim.crash();
      formats.push(await old.run(() => faults.storedFormat(store)));
    }
    // The second tab had sent its commit, which may have landed or not.
    assert.equal(formats[0], 2);

    const today = await openForBackup(await newTab(), store);
    assert.deepEqual(await today.run(() => readEverything(db)), expected);
    assert.deepEqual(await today.run(goOn), nextSteps);
  },
);

/** Begins to open the store, and tells the server once the transaction that raises the format has sent its writes. */
async function openAndStop(store, sendsCommit) {
  const { atNextCommit } = await import("/support/faults.js");
  atNextCommit((commit, transaction) => {
    // A transaction does not commit by itself while it has a request under way.
    const keepBusy = () => {
      transaction.objectStore("counterfoil").get(["h"]).onsuccess = keepBusy;
    };
    if (sendsCommit) commit();
    else keepBusy();
    fetch("/stop");
  });
  counterfoil.open(store);
}
