// The device field of a connected store's keys, across a restore that brings a new number.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { browserTest } from "../../support/index.js";

/** Serves a head office that numbers devices from 1 and accepts all that they send. Gives their events. */
function serveOffice(server) {
  const events = [];
  let devices = 0;
  server.route("/office", async (request, response) => {
    const sent = await json(request);
    events.push(...sent.events);
    const answer = {
      counterfoil: 1,
      answers: sent.id,
      time: Date.now(),
      verdict: "accepted",
      account: "shop",
      device: sent.device ?? ++devices,
      received: (sent.events.at(-1) ?? sent.after)?.seq ?? 0,
      delivered: 0,
      retired: false,
      outdated: false,
      skip: [],
    };
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(answer));
  });
  return events;
}

/** Sells three as device 1, restores that store's backup as `db`, and sells two more as device 2. */
function sellAcrossRestore(tab, store) {
  return tab.run(async (store) => {
    const { connect } = await import("counterfoil/sync");
    const { backUp, restore } = await import("counterfoil/backup");
    globalThis.define = (db) => {
      const chain = db.chain("fiscal", { by: ["device", "type"] });
      const format = "{device}-{type}-{n}";
      return { chain, sales: db.series("sales", { by: ["device", "type"], format, chain }) };
    };
    const sell = (db, ref) => define(db).sales.issue({ type: "A" }, { ref, data: { cents: 10 } });
    const first = await connect(`${store} before`, { url: "/office" });
    for (const ref of ["a", "b", "c"]) await sell(first, ref);
    await first.sync.now();
    const file = await new Response(await backUp(first)).blob();
    await first.close();

    const empty = await counterfoil.open(store);
    await restore(empty, file);
    await empty.close();
    globalThis.db = await connect(store, { url: "/office" });
    await db.sync.now();
    Object.assign(globalThis, define(db));
    const texts = [];
    for (const ref of ["c", "d", "e"]) texts.push((await sell(db, ref)).text);
    return texts;
  }, store);
}

browserTest("reads, a closing and its seal cover both numbers", async ({ newTab, store, server }) => {
  serveOffice(server);
  const tab = await newTab();
  assert.deepEqual(await sellAcrossRestore(tab, store), ["1-A-3", "2-A-1", "2-A-2"]);
  const seen = await tab.run(async (store) => {
    const key = { type: "A" };
    const codeOf = (call) => call.catch((error) => error.code);
    const plain = await counterfoil.open(store);
    const closing = await db.series("closings", { by: ["device", "type"] }).issueClosing(key, {
      of: [sales],
      amounts: ({ data }) => data,
      through: new Date().toISOString(),
    });
    return {
      listed: (await sales.list({ key })).items.map(({ text }) => text),
      audited: (await sales.audit({ key })).map(({ issued }) => issued),
      found: [(await sales.find({ key, number: 1 })).text, (await sales.find({ key, number: 3 })).text],
      links: [(await chain.list({ key })).items.length, (await chain.verify(key)).checked],
      closing: [closing.text, closing.data.totals, closing.data.series.length],
      isSealed: (await sales.sealedThrough(key)) === closing.data.through,
      keyless: [
        (await plain.series("notes", { by: ["device"] }).issue()).text,
        await db.sequence("turns", { by: ["device"], cache: 10 }).next(),
      ],
      refused: [
        await codeOf(sales.issue(key)),
        await codeOf(sales.issue({ device: "01", type: "B" })),
        await codeOf(plain.series("shared").issue()),
      ],
    };
  }, store);
  assert.deepEqual(seen, {
    listed: ["1-A-1", "1-A-2", "1-A-3", "2-A-1", "2-A-2"],
    audited: [3, 2],
    found: ["2-A-1", "1-A-3"],
    links: [5, 5],
    closing: ["2-A-1", { cents: 50 }, 1],
    isSealed: true,
    keyless: ["2-1", 1],
    refused: ["SEALED", "INVALID_ARGUMENT", "INVALID_ARGUMENT"],
  });
});

browserTest(
  "a restored sale's void is linked in the new number's chain",
  async ({ newTab, store, server }) => {
    const events = serveOffice(server);
    const tab = await newTab();
    await sellAcrossRestore(tab, store);
    const seen = await tab.run(async () => {
      const [key, queue] = [{ type: "A" }, db.queue("voids")];
      await sales.void("1-A-2", { reason: "Returned", enqueue: queue });
      await db.sync.now();
      const [earlier, own] = [await chain.head({ ...key, device: 1 }), await chain.head(key)];
      const [job] = (await queue.list()).items;
      return {
        heads: [earlier, own].map(({ kind, seq }) => `${kind} ${seq}`),
        checked: [
          await chain.verify(),
          await chain.verify(key, { head: earlier }),
          await chain.verify(key, { head: { seq: own.seq, value: own.value } }),
        ].map(({ ok, checked }) => ok && checked),
        values: [own, (await sales.find("1-A-2")).voided.link, job.payload.voided.link].map(
          ({ value }) => value,
        ),
      };
    });
    assert.deepEqual(seen.heads, ["issue 3", "void 3"]);
    assert.deepEqual(seen.checked, [6, 3, 3]);
    const { link } = events.find(({ kind }) => kind === "void");
    assert.deepEqual([link.key, link.seq], [{ device: 2, type: "A" }, 3]);
    assert.deepEqual(seen.values, [link.value, link.value, link.value]);
  },
);
