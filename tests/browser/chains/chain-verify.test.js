import assert from "node:assert/strict";
import { openBooks, passed } from "../../support/chains.js";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { scaled } from "../../support/scale.js";

browserTest("verify names the first link that was changed behind its back", async ({ newTab, store }) => {
  const seen = await (await openBooks(await newTab(), store)).run(async () => {
    const sell = (count, date) =>
      Promise.all(Array.from({ length: count }, (_, cents) => sales.issue({}, { data: { cents }, date })));
    await sell(4, "2020-01-01");
    const olderCopy = await faults.records(store);
    await sell(4);
    const [copy, head] = [await faults.records(store), await chain.head()];
    const [link, doc] = [(seq) => ["cl", "books", seq], (number) => ["nd", "sales", "", number]];
    const stored = (key) => copy.find((record) => `${record.key}` === `${key}`).stored;
    const putBack = (objects, records) => {
      objects.clear();
      for (const { key, stored } of records) objects.put(stored, key);
    };
    const changes = {
      editedLink: (objects) => objects.put([stored(link(2))[0], "0".repeat(64)], link(2)),
      editedData: (objects) => objects.put([stored(doc(3))[0], { cents: 999 }], doc(3)),
      deletedLink: (objects) => objects.delete(link(8)),
      deletedDocument: (objects) => objects.delete(doc(5)),
      swapped: (objects) => [objects.put(stored(link(6)), link(7)), objects.put(stored(link(7)), link(6))],
      lostTail: (objects) => putBack(objects, olderCopy),
    };
    const firstBad = {};
    for (const [name, change] of Object.entries(changes)) {
      await faults.behindItsBack(store, change);
      const verdicts = [await chain.verify(), await chain.verify({}, { head })];
      firstBad[name] = verdicts.map((verdict) => verdict.ok || verdict.firstBad);
      await faults.behindItsBack(store, (objects) => putBack(objects, copy));
    }
    await sales.prune({ before: "2021-01-01" });
    const afterPrune = await chain.verify({}, { head });
    await sales.erase("S6", { reason: "asked to" });
    return { firstBad, afterPrune, afterErase: await chain.verify({}, { head }) };
  });
  assert.deepEqual(seen, {
    firstBad: {
      editedLink: [2, 2],
      editedData: [3, 3],
      deletedLink: [8, 8],
      deletedDocument: [5, 5],
      swapped: [6, 6],
      lostTail: [true, 5],
    },
    afterPrune: passed(4, 4),
    afterErase: passed(3, 5),
  });
});

browserTest(
  "verify takes a check, and ends on its throw, its timeout or a signal",
  async ({ newTab, store }) => {
    const seen = await (await openBooks(await holdClock(await newTab()), store)).run(async () => {
      const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
      const keys = await crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
      const message = (entry, previous) => new Uint8Array([entry.data, ...new Uint8Array(previous?.value)]);
      const signed = db.chain("signed", {
        link: (entry, previous) => crypto.subtle.sign(algorithm, keys.privateKey, message(entry, previous)),
      });
      await Promise.all([1, 2, 3].map((data) => signed.append({}, data)));
      const verify = (check, signal) =>
        signed.verify({}, { check, signal }).then(
          ({ ok, checked, firstBad }) => [ok, checked, firstBad],
          (reason) => reason.code ?? reason,
        );
      const hang = (meanwhile) => () => new Promise(() => queueMicrotask(meanwhile));
      const controller = new AbortController();
      return [
        await verify(),
        await verify((entry, previous, value) =>
          crypto.subtle.verify(algorithm, keys.publicKey, value, message(entry, previous)),
        ),
        await verify(({ seq }) => seq < 3),
        await verify(() => Promise.reject("no key")),
        await verify(hang(() => passTime(5_000))),
        await verify(
          hang(() => controller.abort("stopped")),
          controller.signal,
        ),
        await verify(() => true, controller.signal),
      ];
    });
    assert.deepEqual(seen, [
      [false, 0, 1],
      [true, 3, null],
      [false, 2, 3],
      "no key",
      "TIMEOUT",
      "stopped",
      "stopped",
    ]);
  },
);

browserTest("the checks of verify share a timer, and each gets its whole time", async ({ newTab, store }) => {
  const seen = await (await openBooks(await holdClock(await newTab()), store)).run(async () => {
    const chain = db.chain("plain", { link: () => 1 });
    await Promise.all(Array.from({ length: 100 }, (_, data) => chain.append({}, data)));
    let [timers, reached] = [0, 0];
    const start = setTimeout;
    globalThis.setTimeout = (...given) => ++timers && start(...given);
    const check = async ({ seq }) => {
      reached = seq;
      if (seq < 98) return true;
      await null;
      passTime(seq < 100 ? 4_999 : 5_000);
      // A read lets the timeout be noticed first.
      await db.sequence("ids").last();
      return seq < 100 || new Promise(() => {});
    };
    const code = await chain.verify({}, { check }).catch((error) => error.code);
    return { code, reached, hasFewTimers: timers < 20 };
  });
  assert.deepEqual(seen, { code: "TIMEOUT", reached: 100, hasFewTimers: true });
});

const length = scaled({ short: 600, full: 250_000 });

browserTest(
  `verify walks a long chain of ${length} in flat memory, a few links to a task`,
  { timeout: scaled({ short: 300_000, full: 3_600_000 }) },
  async ({ newTab, store, t }) => {
    const open = async (store) => {
      (await import("/support/memory.js")).watchMemory();
      const db = await counterfoil.open(store, { durability: "default" });
      globalThis.link = ({ data }, previous) => ((previous?.value ?? 0) * 31 + data) % 1_000_003;
      globalThis.chain = db.chain("books", { link });
      globalThis.sales = db.series("sales", { chain });
    };
    const [writer, reader] = [await newTab(), await newTab()];
    await writer.run(open, store);
    const sell = (count) =>
      Promise.all(Array.from({ length: count }, (_, data) => sales.issue({}, { data }))).then(() => {});
    for (let left = length; left > 0; left -= 1_000) await writer.run(sell, Math.min(left, 1_000));

    // A wasm's memory never shrinks, so the writer's would hide any growth.
    await reader.run(open, store);
    await reader.run((length) => {
      const seen = { mostInATask: 0, longestPauseMs: 0, bytes: [] };
      let inThisTask = 0;
      let lastMs = performance.now();
      // Each answer from IndexedDB comes in a task of its own.
      const { getAll } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.getAll = function (...given) {
        const request = getAll.apply(this, given);
        request.addEventListener("success", () => (inThisTask = 0));
        return request;
      };
      const ticking = setInterval(() => {
        seen.longestPauseMs = Math.max(seen.longestPauseMs, performance.now() - lastMs);
        lastMs = performance.now();
      }, 1);
      const check = (entry, previous, value) => {
        seen.mostInATask = Math.max(seen.mostInATask, ++inThisTask);
        if (entry.seq === length / 5 || entry.seq === length) seen.bytes.push(memory.buffer.byteLength);
        return value === link(entry, previous);
      };
      const finish = (verdict) => {
        clearInterval(ticking);
        globalThis.result = { verdict, ...seen };
      };
      chain.verify({}, { check }).then(finish, finish);
    }, length);
    const { verdict, mostInATask, longestPauseMs, bytes } = await reader.waitFor(() => globalThis.result);
    t.diagnostic(`longest pause ${Math.round(longestPauseMs)} ms, wasm memory ${bytes.join(" then ")} bytes`);
    assert.deepEqual([verdict, mostInATask], [passed(length), 32]);
    assert.ok(bytes[1] - bytes[0] <= 65_536, `${bytes}`);
  },
);
