import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

browserTest(
  "whichever record is damaged, calls give CORRUPT or the right answer",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const { kinds, wrong, unnoticed } = await tab.run(async () => {
      const date = "2026-03-31";
      const handles = (db) => [db.sequence("ids"), db.series("sales", { by: ["till"] }), db.queue("mail")];
      {
        const [ids, sales, mail] = handles(db);
        await ids.reserve({}, 5);
        await sales.issue({ till: "A" }, { date, data: "first", ref: "order-7" });
        await sales.void("A-1", { reason: "mistake" });
        await sales.advance({ till: "A" }, 3);
        await sales.import([{ text: "old/4", key: { till: "A" }, number: 4, date }]);
        await mail.addMany([{ payload: 1 }, { payload: 2, group: "g" }, { payload: 3, dedupe: "d" }]);
        await (await mail.claim()).complete("sent");
        await (await mail.claim()).fail(new Error("refused"), { retry: false });
        await faults.spillHead(db);
        await db.close();
      }
      const ask = async () => {
        const db = await faults.outcome(counterfoil.open(store));
        if (typeof db === "string") return [db];
        // Putting the records back is a rollback, which halts the store.
        await faults.outcome(db.resumeNumbering({ reason: "Testing" }));
        const [ids, sales, mail] = handles(db);
        const questions = [
          () => ids.counters(),
          () => ids.next(),
          () => sales.list(),
          () => sales.audit(),
          () => sales.find({ ref: "order-7" }),
          () => sales.find("old/4"),
          () => sales.find("a-1"),
          async () => (await sales.issue({ till: "A" }, { date })).text,
          async () => (await sales.issue({ till: "A" }, { date, ref: "order-7" })).text,
          () => sales.issue({ till: "a" }),
          () => mail.list(),
          () => mail.counts(),
          () => mail.add(4, { dedupe: "d" }),
          async () => (await mail.get((await mail.add(5, { group: "g" })).id)).state,
        ];
        const answers = [];
        for (const question of questions) answers.push(JSON.stringify(await faults.outcome(question())));
        await db.close();
        return answers.map((answer) => answer.replace(/^"(\w+)"$/, "$1"));
      };

      const isBallast = ({ key }) => key[0] === "b";
      const records = (await faults.records(store)).filter((record) => !isBallast(record));
      const restore = (change) =>
        faults.putBack(
          store,
          records.map(({ key, stored }) => ({ key, stored: change(key, stored) })),
        );
      const inBytes = (change) => (stored) =>
        Array.isArray(stored) ? [change(stored[0]), stored[1]] : change(stored);
      const damages = {
        "a flipped bit": inBytes((bytes) =>
          bytes.map((byte, index) => (index === bytes.length >> 1 ? byte ^ 1 : byte)),
        ),
        "a cut end": inBytes((bytes) => bytes.slice(0, -1)),
        "another type": () => ({ last: 0 }),
        "another record's bytes": (stored) => records.find((other) => other.stored !== stored).stored,
      };
      // `list` and `audit` name a damaged document, and go on.
      const reportsDamage = (answer) => /CORRUPT|"unreadable":\[|can no longer read/.test(answer);
      const right = await ask();
      const [wrong, unnoticed] = [[], new Set()];
      for (const { key: victim } of records.filter(({ key }) => key[1] !== "filler")) {
        for (const [name, damage] of Object.entries(damages)) {
          await restore((key, stored) => (key === victim ? damage(stored) : stored));
          const answers = await ask();
          const isWrong = (answer, index) => !reportsDamage(answer) && answer !== right[index];
          wrong.push(...answers.filter(isWrong).map((answer) => `${name} in ${victim}: ${answer}`));
          if (!answers.some(reportsDamage)) unnoticed.add(victim.join());
        }
      }
      return { kinds: new Set(records.map(({ key }) => key[0])).size, wrong, unnoticed: [...unnoticed] };
    });
    assert.ok(kinds >= 14, `only ${kinds} kinds of record`);
    assert.deepEqual(wrong, []);
    // The witnesses of the two counters hold nothing: being there is all that they say.
    assert.deepEqual(unnoticed, ["n,sales,A,,1", "s,ids,1"]);
  },
);

browserTest(
  "a lost counter, queue or header is CORRUPT, and never starts again at 1",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const results = await tab.run(async () => {
      const use = (name) => [db.sequence(name).next(), db.series(name).issue(), db.queue(name).add("letter")];
      await Promise.all([...use("lost"), ...use("whole")]);
      await faults.spillHead(db);
      await db.close();
      const keys = (await faults.records(store)).map(({ key }) => key);
      const isCounter = (key) => ["s", "n"].includes(key[0]) && key.at(-1) === 0;
      await faults.behindItsBack(store, (objects) => {
        for (const key of keys)
          if (key[1] === "lost" && (isCounter(key) || key[0] === "q")) objects.delete(key);
      });
      globalThis.db = await counterfoil.open(store);
      const results = await faults.outcomes([...use("lost"), ...use("whole")]);
      await faults.behindItsBack(store, (objects) => void objects.delete(["h"]));
      results.push(await faults.outcome(counterfoil.open(store)));
      await counterfoil.destroy(store);
      results.push(await (await counterfoil.open(store)).sequence("whole").next());
      return results.map((result) => result.number ?? result.id ?? result);
    });
    assert.deepEqual(results, ["CORRUPT", "CORRUPT", "CORRUPT", 2, 2, 2, "CORRUPT", 1]);
  },
);

browserTest(
  "a counter that was put back never overwrites a document, and its batch goes on",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const results = await tab.run(async () => {
      await db.series("sales").issue();
      const head = (await faults.records(store)).find(({ key }) => key[0] === "h");
      await db.series("sales").issue({}, { data: "second" });
      await db.close();
      await faults.behindItsBack(store, (objects) => void objects.put(head.stored, head.key));
      globalThis.db = await counterfoil.open(store);
      await db.resumeNumbering({ reason: "Resumed in error, with no advance" });
      const [sales, ids] = [db.series("sales"), db.sequence("ids")];
      return [
        ...(await faults.outcomes([
          ids.next(),
          sales.issue({}, { data: "twin", enqueue: "upload" }),
          ids.next(),
        ])),
        (await sales.find("2")).data,
        (await db.queue("upload").counts()).unfinished,
      ];
    });
    assert.deepEqual(results, [1, "CORRUPT", 2, "second", 0]);
  },
);

const headDamages = {
  missing: (objects) => objects.delete(["h"]),
  cut: (objects, head) => objects.put(head.slice(0, -1), ["h"]),
  changed: (objects, head) => objects.put(head.with(head.length >> 1, head[head.length >> 1] ^ 1), ["h"]),
  "of another type": (objects) => objects.put({ last: 0 }, ["h"]),
};

for (const [how, damage] of Object.entries(headDamages)) {
  browserTest(`a head that is ${how} is CORRUPT, and no stale counter is used`, async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    await tab.run(async () => {
      globalThis.use = () => [
        db.sequence("ids").next(),
        db.series("sales").issue(),
        db.queue("mail").add("letter"),
      ];
      await Promise.all(use());
      await faults.spillHead(db);
      // The counters' own records now stand at 1, and only the head knows of 2.
      await Promise.all(use());
      globalThis.head = (await faults.records(store)).find(({ key }) => key[0] === "h").stored;
    });
    await tab.run(`() => faults.behindItsBack(store, (objects) => void (${damage})(objects, head))`);
    const { codes, isUnchanged } = await tab.run(async () => {
      const before = await faults.fingerprint(store);
      const codes = await faults.outcomes([
        ...use(),
        db.transaction((tx) => db.sequence("ids").next({}, { tx })),
      ]);
      await db.close();
      codes.push(
        ...(await faults.outcomes([counterfoil.open(store), counterfoil.open(store, { onCreate() {} })])),
      );
      return { codes, isUnchanged: before === (await faults.fingerprint(store)) };
    });
    assert.deepEqual({ codes, isUnchanged }, { codes: Array(6).fill("CORRUPT"), isUnchanged: true });
  });
}

browserTest("a job with a damaged payload dies, and the others run", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(async () => {
    const [mail, sent, errors] = [db.queue("mail"), [], []];
    db.subscribe(({ error }) => error && errors.push(error.code));
    await mail.addMany(["a", "b", "c"].map((payload) => ({ payload })));
    await faults.behindItsBack(store, (objects) => void objects.put("scribble", ["qp", "mail", 2]));
    await mail.drain(({ payload }) => void sent.push(payload), { concurrency: 3 });
    return { sent, errors, dead: (await mail.counts()).dead, cancelled: await mail.cancel(2) };
  });
  assert.deepEqual(results, { sent: ["a", "c"], errors: ["CORRUPT"], dead: 1, cancelled: true });
});

browserTest(
  "a store in a newer format gives NEWER_FORMAT and is left untouched",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const claimed = await tab.run(async () => {
      await Promise.all([db.series("sales").issue(), db.queue("mail").add("letter")]);
      globalThis.claim = await db.queue("mail").claim();
      return claim.id;
    });
    assert.equal(claimed, 1);
    await tab.run(
      (bytes) => faults.behindItsBack(store, (objects) => void objects.put(bytes, ["h"])),
      headerOfFormat(4),
    );
    const before = await tab.run(() => faults.fingerprint(store));
    const codes = await tab.run(async () => {
      const codes = await faults.outcomes([
        counterfoil.open(store),
        counterfoil.open(store, { onCreate() {} }),
        db.sequence("ids").next(),
        db.series("sales").issue(),
        db.series("sales").list(),
        db.series("sales").prune({ before: "2999-01-01" }),
        db.transaction((tx) => db.sequence("ids").next({}, { tx })),
        db.queue("mail").add("another"),
        claim.complete(),
        db.status(),
      ]);
      await db.close();
      return codes;
    });
    assert.deepEqual(codes, Array(10).fill("NEWER_FORMAT"));
    assert.equal(await tab.run(() => faults.fingerprint(store)), before);
  },
);

/** No stamps, the format's number, bytes that only that format knows, and the CRC-32C of key and content. */
function headerOfFormat(format) {
  const [key, content] = [
    [2, "h".charCodeAt(0) + 1, 0],
    [0, format, 0xff, 0xff],
  ];
  let crc = ~0;
  for (const byte of [...key, ...content]) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return new Uint8Array([...content, ...[0, 8, 16, 24].map((shift) => ~crc >>> shift)]);
}
