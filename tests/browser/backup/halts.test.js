import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";

/** Leaves `db`, a sequence `ids` with numbers in its cache, and `heard`, which waits for an event. */
async function joinWithCache(store) {
  globalThis.faults = await import("/support/faults.js");
  globalThis.db = await counterfoil.open(store);
  globalThis.ids = db.sequence("ids", { cache: 100 });
  const [halted, resumed] = ["halted", "resumed"].map(
    (type) => new Promise((resolve) => db.subscribe((event) => event.type === type && resolve(event))),
  );
  globalThis.heard = { halted, resumed };
  return ids.next();
}

browserTest("a halt stops every tab, cached numbers too, until it is resumed", async ({ newTabs, store }) => {
  const [one, other] = await newTabs(2);
  assert.deepEqual([await one.run(joinWithCache, store), await other.run(joinWithCache, store)], [1, 101]);
  const fields = () => db.status().then((status) => ["halted", "halts"].filter((name) => name in status));
  assert.deepEqual(await one.run(fields), []);

  const refusals = await one.run(async () => {
    const invoices = db.series("invoices");
    await invoices.issue({}, { ref: "sale" });
    return faults.outcomes([
      db.haltNumbering({ reason: "Moving" }),
      ids.next(),
      ids.reserve({}, 2),
      invoices.issue(),
      db.transaction((tx) => invoices.issue({}, { tx })),
      invoices.issue({}, { ref: "sale" }).then(({ replayed }) => replayed),
    ]);
  });
  assert.deepEqual(refusals, [undefined, "HALTED", "HALTED", "HALTED", "HALTED", true]);
  assert.deepEqual(await other.run(async () => [await heard.halted, await faults.outcome(ids.next())]), [
    { type: "halted" },
    "HALTED",
  ]);

  await one.reload();
  await assert.rejects(one.run(joinWithCache, store), { code: "HALTED", message: /Moving/ });
  const { halted } = await one.run(() => db.status());
  assert.deepEqual(halted, { cause: "asked", reason: "Moving", at: new Date(halted.at) });

  await one.run(() => db.resumeNumbering({ reason: "Staying" }));
  assert.deepEqual(await other.run(async () => [await heard.resumed, await ids.next()]), [
    { type: "resumed" },
    201,
  ]);
  assert.deepEqual(await other.run(fields), ["halts"]);
  const { halts } = await other.run(() => db.status());
  assert.deepEqual(halts, [{ ...halted, resumedAt: new Date(halts[0].resumedAt), resumeReason: "Staying" }]);
});

browserTest("a halt stops cached numbers although its tab never tells of it", async ({ newTabs, store }) => {
  const [one, other] = await newTabs(2);
  for (const tab of [other, one]) await tab.run(joinWithCache, store);
  await one.run(async () => {
    // Past the time in which the others need not be told again what this session owes.
    await new Promise((resolve) => setTimeout(resolve, 50));
    const committed = faults.delayCompletion();
    db.haltNumbering({ reason: "Moving" });
    await committed;
  });
  assert.equal(await other.run(() => heard.halted.then(() => faults.outcome(ids.next()))), "HALTED");
});

browserTest(
  "the queue entry works on under a halt, and is not told of it",
  { browsers: ["chromium"] },
  async ({ newTab, store }) => {
    const seen = await (await newTab()).run(async (store) => {
      const small = await (await import("counterfoil/queue")).open(store);
      const events = [];
      small.subscribe(({ type }) => events.push(type));
      await (await counterfoil.open(store)).haltNumbering({ reason: "Moving" });
      const { id } = await small.queue("mail").add("hello");
      return { id, events, isTold: "halted" in (await small.status()) };
    }, store);
    assert.deepEqual(seen, { id: 1, events: ["queue"], isTold: false });
  },
);

browserTest("a halt and a resume need a reason", { browsers: ["chromium"] }, async ({ newTab, store }) => {
  const tab = await newTab();
  await tab.run(joinWithCache, store);
  const codes = await tab.run(() => {
    const bad = [undefined, "Moving", {}, { reason: " " }, { reason: 7 }, { reason: "Moving", tx: null }];
    return faults.outcomes(
      bad.flatMap((options) => [db.haltNumbering(options), db.resumeNumbering(options)]),
    );
  });
  assert.deepEqual(codes, Array(12).fill("INVALID_ARGUMENT"));
  assert.equal(await tab.run(async () => (await db.status()).halted), undefined);
});
