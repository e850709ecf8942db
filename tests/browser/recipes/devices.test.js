// The recipes of docs/guides/backups.md, run from the page itself. Each origin is a device.

import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { browserTest, codeBlock, startServer } from "../../support/index.js";

const recipes = ["daily-backup.js", "move.js", "lost-device.js"];

/** A tab with the recipes' exports as globals, and `useShop`, which sets `db`, `receipts`, `chain` and `sell`. */
async function device(newTab, server) {
  for (const name of recipes) server.route(`/${name}`, codeBlock("docs/guides/backups.md", name));
  const tab = await newTab(`${server.origin}/`);
  await tab.run(async (recipes) => {
    for (const name of recipes) Object.assign(globalThis, await import(`/${name}`));
    globalThis.faults = await import("/support/faults.js");
    globalThis.useShop = (db) => {
      const link = ({ doc }, previous) => `${previous?.value ?? ""}/${doc.text}`;
      const chain = db.chain("signatures", { by: ["till"], link });
      const receipts = db.series("receipt", { by: ["till"], format: "T{till}-{n}", chain });
      const issue = async (ref) =>
        receipts.issue({ till: await db.sequence("till").last() }, { ref, enqueue: "upload" });
      Object.assign(globalThis, { db, chain, receipts });
      globalThis.sell = (ref) => faults.outcome(issue(ref).then(({ text }) => text));
    };
    globalThis.openFirstTill = async () =>
      useShop(await counterfoil.open("shop", { onCreate: (db) => db.sequence("till").advance({}, 1) }));
    globalThis.fileIn = async (bytes, options) => useShop(await moveIn(new Blob([bytes]), options));
  }, recipes);
  return tab;
}

async function twoDevices({ newTab, server, t }) {
  const second = await startServer();
  t.after(() => second.close());
  const [old, fresh] = [await device(newTab, server), await device(newTab, second)];
  await old.run(() => openFirstTill().then(() => sell("first")));
  return { old, fresh, second };
}

/** The file that the daily backup sends, once however often it is called. */
async function dailyFile(tab, server) {
  const files = [];
  const path = await tab.run(() => `/backups/${db.id}/${new Date().toISOString().slice(0, 10)}`);
  server.route(path, async (request, response) => {
    files.push(new Uint8Array(await buffer(request)));
    response.writeHead(files.length === 1 ? 503 : 200).end();
  });
  await assert.rejects(
    tab.run(() => backUpDaily(db)),
    /HTTP 503/,
  );
  await tab.run(() => Promise.all([backUpDaily(db), backUpDaily(db)]));
  assert.equal(files.length, 2);
  return files[1];
}

browserTest("after a planned move the new device sells on, and the old one does not", async (context) => {
  const { old, fresh } = await twoDevices(context);
  const bytes = await old.run(async () => new Uint8Array(await (await moveOut(db)).arrayBuffer()));
  await fresh.run((bytes) => fileIn(bytes, { isPlanned: true }), bytes);
  const state = async () => [await sell("next"), (await db.queue("upload").claim())?.payload.text];
  assert.deepEqual(await old.run(state), ["HALTED", undefined]);
  assert.deepEqual(await fresh.run(state), ["T1-2", "T1-1"]);
  assert.deepEqual(await fresh.run(async () => (await chain.verify({ till: 1 })).checked), 2);
});

browserTest("a file that no planned move made is never resumed or passed over", async (context) => {
  const { old } = await twoDevices(context);
  const found = await old.run(async () => {
    const file = await backupFile(db);
    const unused = await moveIn(file).catch(({ message }) => message);
    const outcomes = [];
    // The second file is of a store that is halted, but only because it was restored.
    for (const makeFile of [() => file, () => backupFile(db)]) {
      const next = await makeFile();
      await counterfoil.destroy("shop");
      useShop(await moveIn(next, { isPlanned: true }));
      outcomes.push(await sell("next"));
    }
    return { unused, outcomes };
  });
  assert.match(found.unused, /has a store already/);
  assert.deepEqual(found.outcomes, ["HALTED", "HALTED"]);
});

browserTest("a daily backup from a passing halt does not resume by itself", async (context) => {
  const { old, fresh } = await twoDevices(context);
  await old.run(() => db.haltNumbering({ reason: "Stocktake" }));
  const bytes = await dailyFile(old, context.server);
  assert.equal(await old.run(() => db.resumeNumbering({ reason: "Counted" }).then(() => sell("2"))), "T1-2");
  assert.equal(await fresh.run((bytes) => fileIn(bytes).then(() => sell("again")), bytes), "HALTED");
});

browserTest("a lost device's daily backup continues after its last number and link", async (context) => {
  const { old, fresh } = await twoDevices(context);
  const bytes = await dailyFile(old, context.server);
  const lastLink = await old.run(async () => {
    await Promise.all([sell("second"), sell("third")]);
    return chain.head({ till: 1 });
  });
  const found = await fresh.run(
    async (bytes, lastLink) => {
      await fileIn(bytes);
      const early = await sell("too early");
      const refunds = db.series("refund");
      const counters = [
        { series: receipts, key: { till: 1 }, last: 3 },
        { series: refunds, key: {}, last: 7 },
      ];
      await continueAfter(db, { counters, lastLinks: [{ chain, ...lastLink }] });
      const refund = (await refunds.issue()).number;
      const [text, [{ gaps }]] = [await sell("fourth"), await receipts.audit()];
      const { ok, seeds } = await chain.verify({ till: 1 });
      return { early, text, refund, gaps, ok, seeds, value: (await chain.head({ till: 1 })).value };
    },
    bytes,
    lastLink,
  );
  assert.deepEqual(found, {
    early: "HALTED",
    text: "T1-4",
    refund: 8,
    gaps: [{ from: 2, to: 3, cause: "advanced", reason: "Issued on the device that was lost" }],
    ok: true,
    seeds: [3],
    value: "/T1-1/T1-2/T1-3/T1-4",
  });
});
