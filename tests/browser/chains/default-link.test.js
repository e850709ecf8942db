import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { passed } from "../../support/chains.js";
import { openIn } from "../../support/faults.js";
import { browserTest, codeBlock } from "../../support/index.js";

/** Gives a tab with a default `chain` by till, its series `sales`, and `failure`. It has no WebCrypto, as on plain http. */
async function openTill({ newTab, store }) {
  const tab = await newTab();
  await tab.run(() => void delete Crypto.prototype.subtle);
  await openIn(tab, store);
  await tab.run(() => {
    globalThis.chain = db.chain("books", { by: ["till"] });
    globalThis.sales = db.series("sales", { by: ["till"], timeZone: "UTC", format: "S-{till}-{n:5}", chain });
    globalThis.failure = (promise) =>
      promise.then(
        () => "none",
        ({ code, message }) => `${code} ${message}`,
      );
  });
  return tab;
}

browserTest("the default link gives the manual's vector, with no WebCrypto", async (context) => {
  const seen = await (await openTill(context)).run(async () => {
    Date.now = () => Date.parse("2026-03-31T10:00:00Z");
    const data = { item: "Café", cents: 1250, rate: 0.19 };
    const sale = await sales.issue({ till: "A" }, { ref: "basket-1", data, personal: { name: "Roth" } });
    const { voided } = await sales.void(sale, { reason: "Wrong table" });
    return [crypto.subtle, sale.link.value, voided.link.value];
  });
  const [issue, issueHash, voiding, voidHash] = codeBlock("docs/reference/hashing.md", "vector")
    .trim()
    .split(/\n+/);
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  assert.deepEqual([sha256(issue), sha256(voiding)], [issueHash, voidHash]);
  assert.deepEqual(seen, [undefined, issueHash, voidHash]);
});

browserTest("the default link refuses what JSON or jsonb would lose, and spends nothing", async (context) => {
  const { failures, others, next } = await (await openTill(context)).run(async () => {
    const [till, cycle] = [{ till: "A" }, {}];
    cycle.again = cycle;
    const lost = [
      ...[
        new Map(),
        new Set(),
        new Blob([]),
        new Uint8Array(1),
        new ArrayBuffer(1),
        /a/,
        new Error(),
        Object(1),
      ],
      ...[new Date(Number.NaN), Number.NaN, -Infinity, 2 ** 53, -1e21, 1n, [undefined], Array(2 ** 32 - 1)],
      ...[Object.assign([], { named: 1 }), "\ud800", "a\udc00", "\0", { "\0": 1 }, { "\ud800": 1 }, cycle],
    ];
    const failures = [];
    for (const part of lost) {
      failures.push(await failure(sales.issue(till, { data: { lines: [0, part] } })));
      failures.push(await failure(chain.append(till, { lines: [0, part] })));
    }
    let doubling = [];
    for (let depth = 0; depth < 60; depth++) doubling = [doubling, doubling];
    const others = [
      await failure(sales.issue(till, { compose: () => new Map() })),
      await failure(sales.issue(till, { data: doubling })),
      await failure(chain.seed(till, { seq: 5, value: new Uint8Array(32), reason: "Moved" })),
    ];
    const { number, link } = await sales.issue(till, { data: "😀", personal: new Map() });
    return { failures, others, next: [number, link.seq, await chain.verify()] };
  });
  assert.equal(failures.length, 46);
  for (const failure of failures) assert.match(failure, /^INVALID_ARGUMENT data\.lines\[1\]\S* is /);
  const codes = others.map((failure) => failure.split(" ")[0]);
  assert.deepEqual(codes, ["INVALID_ARGUMENT", "LIMIT_EXCEEDED", "INVALID_ARGUMENT"]);
  assert.deepEqual(next, [1, 1, passed(1)]);
});

browserTest("a document from before the default chain can be voided, whatever its data", async (context) => {
  const verdict = await (await openTill(context)).run(async () => {
    const old = await db.series("old").issue({}, { data: new Map([[1, new Blob(["scan"])]]) });
    const all = db.chain("all");
    await db.series("old", { chain: all }).void(old, { reason: "Returned" });
    return all.verify();
  });
  assert.deepEqual(verdict, passed(1));
});

browserTest("a chain keeps to the default link or to the app's own, whichever began it", async (context) => {
  const seen = await (await openTill(context)).run(async () => {
    const link = ({ seq }) => seq;
    await db.chain("signed", { link }).append({}, 1);
    await chain.append({ till: "A" }, 1);
    const forgetful = db.chain("signed");
    return [
      await failure(forgetful.append({}, 2)),
      await failure(db.series("invoices", { chain: forgetful }).issue()),
      await failure(forgetful.verify()),
      await failure(db.chain("books", { by: ["till"], link }).append({ till: "B" }, 2)),
      (await forgetful.head()).value,
    ];
  });
  for (const failure of seen.slice(0, 3)) assert.match(failure, /^CONFLICT .* pass that as options\.link/);
  assert.match(seen[3], /^CONFLICT .* leave options\.link out/);
  assert.equal(seen[4], 1);
});

browserTest("verify with no key checks every key, and names the key of a bad link", async (context) => {
  const seen = await (await openTill(context)).run(async (store) => {
    const empty = await chain.verify();
    for (const till of ["c", 7, "a", "c", "a"]) await sales.issue({ till }, { data: { cents: 1 } });
    const verdicts = [empty, await chain.verify(), await chain.verify({})];
    for (const [till, data] of [
      ["c", { cents: 2 }],
      ["a", new Map()],
    ]) {
      await faults.behindItsBack(store, async (objects) => {
        const key = ["nd", "sales", till, "", 2];
        objects.put([(await faults.answer(objects.get(key)))[0], data], key);
      });
      verdicts.push(await chain.verify());
    }
    return { verdicts, head: await failure(chain.verify(undefined, { head: { seq: 1, value: "" } })) };
  }, context.store);
  const bad = (checked, till) => ({ ...passed(checked), ok: false, firstBad: 2, key: { till } });
  assert.deepEqual(seen.verdicts, [passed(0), passed(5), passed(5), bad(4, "c"), bad(2, "a")]);
  assert.match(seen.head, /^INVALID_ARGUMENT options\.head/);
});

browserTest("an append keeps the draft of the stored document that it names", async (context) => {
  const seen = await (await openTill(context)).run(async () => {
    const till = { till: "A" };
    const doc = await sales.issue(till, { data: 1, personal: "Roth", date: "2026-01-05" });
    const other = await sales.issue(till);
    const link = await chain.append(till, 2, { doc: { ...doc, date: "1999-01-01" }, ref: "fix" });
    const refusals = [
      await failure(chain.append(till, 2, { doc: other, ref: "fix" })),
      await failure(chain.append(till, 2, { doc: { ...doc, number: 9 } })),
      await failure(chain.append(till, 2, { doc: doc.text })),
    ];
    await sales.prune({ before: "2026-02-01" });
    const again = await chain.append(till, 2, { doc, ref: "fix" });
    const { series, key, period, number, text, date, issuedAt, ref } = doc;
    const draft = { series, key, period, number, text, date, issuedAt, ref };
    return { link, again, draft, refusals, verdict: await chain.verify() };
  });
  assert.deepEqual([seen.link.doc, seen.link.data], [seen.draft, 2]);
  assert.deepEqual(seen.again, { ...seen.link, replayed: true });
  const codes = seen.refusals.map((failure) => failure.split(" ")[0]);
  assert.deepEqual([codes, seen.verdict], [["CONFLICT", "NOT_FOUND", "INVALID_ARGUMENT"], passed(2, 1)]);
});
