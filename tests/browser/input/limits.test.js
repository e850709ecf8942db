import assert from "node:assert/strict";
import { test } from "node:test";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { readLimits } from "../../support/limits.js";
import { scaled } from "../../support/scale.js";

const limits = readLimits();

/** Ways to bring `size` of what each limit counts. They run in the page, where `text` has that many code points. */
const uses = {
  NAME_LENGTH: [
    async () => (await (await counterfoil.open(text)).queue("mail").add(1)).id,
    () => db.sequence(text).next(),
    () => db.series(text).issue(),
    () => db.queue(text).add(1),
    () => db.sequence(`field${size}`, { by: [text] }).next({ [text]: 1 }),
  ],
  KEY_FIELDS: [
    () => {
      const by = Array.from({ length: size }, (_, index) => `field${index}`);
      return db.series(`wide${size}`, { by }).issue(Object.fromEntries(by.map((field) => [field, 1])));
    },
  ],
  KEY_VALUE_LENGTH: [
    () => db.sequence("keyed", { by: ["till"] }).next({ till: text }),
    async () => {
      const series = db.series("keyed", { by: ["till"] });
      await Promise.all([series.issue({ till: text }), series.issue({ till: text })]);
      return (await series.list({ after: (await series.list({ limit: 1 })).next })).items[0].number;
    },
  ],
  FORMAT_LENGTH: [() => db.series(`format${size}`, { format: `${"x".repeat(size - 3)}{n}` }).issue()],
  CHANGES: [
    () => {
      const changes = Array.from({ length: size }, (_, index) => ({ from: `${2000 + index}-01-01` }));
      return db.series(`changed${size}`, { changes }).issue();
    },
  ],
  PADDING_WIDTH: [() => db.series(`padded${size}`, { format: `{n:${size}}` }).issue()],
  TEXT_LENGTH: [
    () => db.series("old").import([{ text, number: size }]),
    () => db.series("old").find(text),
    () => db.series("long", { by: ["a", "b"] }).issue({ a: "x".repeat(510), b: "y".repeat(size - 513) }),
  ],
  REF_LENGTH: [
    () => db.series("sales").issue({}, { ref: text }),
    () => db.series("sales").find({ ref: text }),
  ],
  REASON_LENGTH: [
    () => db.series("sales").void({ number: 1 }, { reason: text }),
    () => db.series("sales").advance({}, size, { reason: text }),
  ],
  JOB_KEY_LENGTH: [
    () => db.queue("mail").add(1, { group: text }),
    () => db.queue("mail").add(1, { dedupe: text }),
  ],
  PREFETCH_DAYS: [
    () =>
      db.series("ranged", { ranges: { prefetchDays: size, fetch: () => ({ from: 1, to: 100 }) } }).issue(),
  ],
  VALUE_DEPTH: [() => db.queue("mail").add(Array.from({ length: size }).reduce((inner) => [inner], 1))],
  PAGE_ITEMS: [() => db.series("sales").list({ limit: size }), () => db.queue("mail").list({ limit: size })],
  CLAIMS_HELD: [
    () => db.queue("empty").claimMany(size),
    () => db.queue("empty").drain(() => {}, { concurrency: size }),
  ],
};

browserTest(
  "a value at a limit works, and one past it is LIMIT_EXCEEDED and writes nothing",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const attempt = async (use, size) => {
      await tab.run((size) => void Object.assign(globalThis, { size, text: "🧾".repeat(size) }), size);
      return tab.run(use).then(
        () => "works",
        (error) => error.code ?? error,
      );
    };
    const expectAll = async (excess, expected) => {
      const surprises = [];
      for (const [name, ways] of Object.entries(uses)) {
        for (const use of ways) {
          const outcome = await attempt(use, limits[name] + excess);
          if (outcome !== expected) surprises.push(`${name}: ${outcome} from ${use}`);
        }
      }
      assert.deepEqual(surprises, []);
    };
    const empty = await tab.run(() => faults.fingerprint(store));
    await expectAll(1, "LIMIT_EXCEEDED");
    assert.equal(await tab.run(() => faults.fingerprint(store)), empty);
    await expectAll(0, "works");
  },
);

browserTest(
  "an endless iterable is LIMIT_EXCEEDED as soon as it passes the limit",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const results = await tab.run(async () => {
      const feed = async (consume, item) => {
        let count = 0;
        function* endless() {
          for (;;) yield item(++count);
        }
        return [await faults.outcome((async () => consume(endless()))()), count];
      };
      const before = await faults.fingerprint(store);
      return {
        addMany: await feed(
          (jobs) => db.queue("mail").addMany(jobs),
          (payload) => ({ payload }),
        ),
        import: await feed(
          (rows) => db.series("sales").import(rows),
          (count) => ({ text: String(count) }),
        ),
        blankRows: await feed(
          (rows) => db.series("sales").import(rows),
          () => ({ text: "" }),
        ),
        by: await feed(
          (by) => db.sequence("ids", { by }),
          (count) => `field${count}`,
        ),
        isUntouched: before === (await faults.fingerprint(store)),
      };
    });
    assert.deepEqual(results, {
      addMany: ["LIMIT_EXCEEDED", limits.JOBS_ADDED + 1],
      import: ["LIMIT_EXCEEDED", limits.ROWS_IMPORTED + 1],
      blankRows: ["LIMIT_EXCEEDED", limits.ROWS_IMPORTED + 1],
      by: ["LIMIT_EXCEEDED", limits.KEY_FIELDS + 1],
      isUntouched: true,
    });
  },
);

browserTest(
  "a call is read no further than the limit on its text, and writes nothing",
  { browsers: ["chromium"] },
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const results = await tab.run(async () => {
      // With its name, each item has 4,000 bytes.
      const [name, key] = ["four", "é".repeat(1_998)];
      const feed = async (consume, fields) => {
        let count = 0;
        const item = Object.defineProperty({ ...fields }, "text" in fields ? "data" : "payload", {
          enumerable: true,
          get: () => ++count,
        });
        return [await faults.outcome(consume(Array(10_000).fill(item)).then(() => "works")), count];
      };
      const before = await faults.fingerprint(store);
      const [queue, series] = [db.queue(name), db.series(name)];
      return {
        addMany: await feed((jobs) => queue.addMany(jobs), { group: key }),
        joined: await feed((jobs) => db.transaction((tx) => queue.addMany(jobs, { tx })), { dedupe: key }),
        import: await feed((rows) => series.import(rows, { dryRun: true }), {
          text: "10",
          ref: key.slice(1),
        }),
        isUntouched: before === (await faults.fingerprint(store)),
      };
    });
    const refusedAt = (itemBytes) => ["LIMIT_EXCEEDED", Math.floor(limits.CALL_TEXT_BYTES / itemBytes) + 1];
    assert.deepEqual(results, {
      addMany: refusedAt(4_000),
      joined: refusedAt(4_200),
      import: refusedAt(4_000),
      isUntouched: true,
    });
  },
);

const percent = scaled({ short: 10, full: 100 });
const [jobCount, rowCount] = [limits.JOBS_ADDED, limits.ROWS_IMPORTED].map(
  (limit) => (limit * percent) / 100,
);

browserTest(
  `an addMany and an import of ${percent}% of the greatest size commit, in that share of 256 MB`,
  { browsers: ["chromium"], timeout: 900_000 },
  async ({ newTab, store }) => {
    const tab = await newTab();
    await tab.run(async () => (await import("/support/memory.js")).watchMemory());
    await openIn(tab, store);
    const results = await tab.run(
      async (jobCount, rowCount) => {
        // Each item has nearly its share of the limit on text.
        const key = (index) => String(index).padStart(116, "k");
        const jobs = Array.from({ length: jobCount }, (_, index) => ({ payload: 1, dedupe: key(index) }));
        const added = await db.queue("mail").addMany(jobs);
        const rows = Array.from({ length: rowCount }, (_, index) => ({
          text: String(index + 1),
          ref: key(index),
        }));
        const { imported } = await db.series("sales").import(rows);
        return [
          added.at(-1).id,
          (await db.queue("mail").counts()).ready,
          imported,
          (await db.series("sales").issue()).number,
        ];
      },
      jobCount,
      rowCount,
    );
    assert.deepEqual(results, [jobCount, jobCount, rowCount, rowCount + 1]);
    const memoryBytes = await tab.run(() => memory.buffer.byteLength);
    assert.ok(memoryBytes < (256_000_000 * percent) / 100, `${memoryBytes} bytes`);
  },
);

/** Ways to take the `count`th of something that a store holds only so many of. */
const holdings = {
  UNSEALS: (number) => {
    const [sales, day] = [db.series("sales", { by: ["till"] }), "2026-01-01"];
    if (number === 1) sales.seal({ through: day, key: { till: 1 } });
    return sales.unseal({ from: day, reason: "Again" });
  },
  CLAIMS_HELD: async () => {
    await db.queue("mail").add(1);
    return db.queue("mail").claim();
  },
  RANGES_HELD: (count) =>
    db.series("sales", { ranges: true }).grant({}, { from: count * 10, to: count * 10 + 1 }),
  DEFINITIONS: (count) => db.sequence(`ids${count}`).next(),
};

for (const [name, take] of Object.entries(holdings)) {
  browserTest(
    `a store takes as many as ${name} and refuses one more`,
    { browsers: ["chromium"] },
    async ({ newTab, store }) => {
      const tab = await openIn(await newTab(), store, { busyTimeoutMs: 300_000 });
      const results = await tab.run(
        async (source, limit) => {
          const take = new Function(`return ${source}`)();
          const taken = await Promise.all(Array.from({ length: limit }, (_, index) => take(index + 1)));
          return [taken.filter((one) => one !== null).length, await faults.outcome(take(limit + 1))];
        },
        String(take),
        limits[name],
      );
      assert.deepEqual(results, [limits[name], "LIMIT_EXCEEDED"]);
    },
  );
}

browserTest("a job's error is cut to the limit, never refused", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const length = await tab.run(async () => {
    await db.queue("mail").add(1);
    await (await db.queue("mail").claim()).fail(new Error("x".repeat(1_000_000)));
    return (await db.queue("mail").get(1)).lastError.message.length;
  });
  assert.equal(length, limits.ERROR_TEXT_LENGTH);
});

browserTest("numbers end at the largest safe integer", async ({ newTab, store }) => {
  const tab = await openIn(await newTab(), store);
  const results = await tab.run(() => {
    const start = Number.MAX_SAFE_INTEGER;
    const [ids, sales] = [db.sequence("ids", { start }), db.series("sales", { start })];
    return faults.outcomes([
      ids.next(),
      ids.next(),
      sales.issue().then(({ number }) => number),
      sales.issue(),
    ]);
  });
  assert.deepEqual(results, [Number.MAX_SAFE_INTEGER, "EXHAUSTED", Number.MAX_SAFE_INTEGER, "EXHAUSTED"]);
});

test("every limit that a caller can meet is tried here", () => {
  const tried = [
    ...Object.keys({ ...uses, ...holdings }),
    "JOBS_ADDED",
    "ROWS_IMPORTED",
    "CALL_TEXT_BYTES",
    "ERROR_TEXT_LENGTH",
    // It refuses nothing, and tests/native/backup/halts.rs reaches it.
    "HALTS_KEPT",
    // A closing writes before it can know, so tests/browser/numbering/issue-closing.test.js tries this.
    "CLOSING_AMOUNTS",
  ];
  assert.deepEqual(tried.toSorted(), Object.keys(limits).toSorted());
});
