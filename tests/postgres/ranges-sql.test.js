import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { rangesSql, startCluster } from "./support/cluster.js";
import { grant } from "./support/grants.js";

let cluster;
let pool;
before(async () => {
  // The least durable setting that a server may have: grants must survive it.
  cluster = await startCluster({ synchronous_commit: "off", wal_writer_delay: "10s" });
  pool = cluster.pool({ max: 20 });
});
after(() => cluster.stop());
beforeEach(() => pool.query("TRUNCATE counterfoil.counters, counterfoil.grants"));

const rowsOf = async (sql, values) => (await pool.query(sql, values)).rows;
const counters = () =>
  rowsOf("SELECT series, key, period, last::float FROM counterfoil.counters ORDER BY 1, 2, 3");
const advance = async (...values) =>
  (await rowsOf("SELECT counterfoil.advance($1, $2, $3, $4)::float", values))[0].advance;

/** Starts `second` while the grant `first` is uncommitted, and ends `first` once `second` waits for it. */
async function overlap(first, second, ending = "COMMIT", waiter = pool) {
  const holder = await cluster.connect();
  try {
    await holder.query("BEGIN");
    const held = await grant(holder, first);
    const waiting = grant(waiter, second).catch((error) => error.code);
    while ((await rowsOf("SELECT FROM pg_locks WHERE NOT granted")).length === 0);
    await holder.query(ending);
    return [held, await waiting];
  } finally {
    await holder.end();
  }
}

test("each series, key and period counts on its own", async () => {
  assert.deepEqual(await grant(pool, { key: { type: "A" }, period: "2026" }), [1, 10]);
  assert.deepEqual(await grant(pool, { key: { type: "A" }, period: "2026", size: 1 }), [11, 11]);
  assert.deepEqual(await grant(pool, { key: { type: "B" }, period: "2026" }), [1, 10]);
  assert.deepEqual(await grant(pool, { key: { type: "A" }, period: "2027" }), [1, 10]);
  assert.deepEqual(await grant(pool, { key: { type: "A" }, period: "2026", series: "credit" }), [1, 10]);
});

test("a series with no key and no period has one counter", async () => {
  assert.deepEqual(await grant(pool, { period: null }), [1, 10]);
  assert.deepEqual(await grant(pool, { period: undefined }), [11, 20]);
  assert.deepEqual(await counters(), [{ series: "invoice", key: {}, period: "", last: 20 }]);
});

test("every kind of period label is accepted", async () => {
  for (const period of ["2026", "FY2026", "2026-Q1", "2026-03", "2026-W01", "2026-03-31"]) {
    assert.deepEqual(await grant(pool, { period }), [1, 10], period);
  }
});

test("a grant waits for an uncommitted first use of its key, and for a later one", async () => {
  assert.deepEqual((await overlap({}, {})).flat(), [1, 10, 11, 20]);
  assert.deepEqual((await overlap({}, {})).flat(), [21, 30, 31, 40]);
});

test("a first use that rolls back leaves its numbers to the next", async () => {
  assert.deepEqual((await overlap({}, {}, "ROLLBACK"))[1], [1, 10]);
});

test("twenty first uses at once share out the numbers with no overlap and no gap", async () => {
  for (let till = 1; till <= 10; till++) {
    const ranges = await Promise.all(Array.from({ length: 20 }, () => grant(pool, { key: { till } })));
    const expected = Array.from({ length: 20 }, (_, index) => [index * 10 + 1, index * 10 + 10]);
    assert.deepEqual(
      ranges.sort(([a], [b]) => a - b),
      expected,
    );
  }
});

test("a repeated request gets its first answer, whatever its size", async () => {
  assert.deepEqual(await grant(pool, { requestId: "first" }), [1, 10]);
  assert.deepEqual(await grant(pool, {}), [11, 20]);
  assert.deepEqual(await grant(pool, { requestId: "first", size: 500 }), [1, 10]);
  assert.deepEqual(await grant(pool, {}), [21, 30]);
});

test("a repeat that overlaps its original gets the same range", async () => {
  assert.deepEqual((await overlap({ requestId: "a" }, { requestId: "a" })).flat(), [1, 10, 1, 10]);
  assert.deepEqual((await overlap({ requestId: "b" }, { requestId: "b" })).flat(), [11, 20, 11, 20]);
});

test("a request id used for another store, series, key or period is refused", async () => {
  await grant(pool, { requestId: "used" });
  for (const other of [
    { storeId: "other" },
    { series: "credit" },
    { key: { type: "A" } },
    { period: "2026" },
  ]) {
    await assert.rejects(grant(pool, { requestId: "used", ...other }), {
      code: "23505",
      message: /already used/,
    });
  }
  assert.deepEqual(await counters(), [{ series: "invoice", key: {}, period: "", last: 10 }]);
});

test("a request id used for two keys at once is granted to one", async () => {
  assert.deepEqual(await overlap({ requestId: "a" }, { requestId: "a", key: { type: "B" } }), [
    [1, 10],
    "23505",
  ]);
  assert.equal((await counters()).length, 1);
});

test("key values that read alike share a counter", async () => {
  const spellings = [
    [{ year: 2016 }, { year: "2016" }, { year: " 2016\t" }, { year: "\u00a02016\ufeff" }],
    [{ shop: "caf\u00e9" }, { shop: "cafe\u0301" }, { shop: "CAF\u00c9" }],
    [{ shop: 1 }, { shop: "01" }, { shop: "0001" }],
    [{ shop: 0 }, { shop: "00" }],
    [{ shop: "A" }, { shop: "0a" }],
    [{ shop: -5 }, { shop: "0-5" }, { shop: "\u22125" }],
    [{ shop: "n-1" }, { shop: "n\u20131" }, { shop: "n \u2010 1" }, { shop: "n-\u200b1" }],
    [{ shop: "x y" }, { shop: "x \t y" }, { shop: "x\u00a0y" }, { shop: "\u0085x\u200by" }],
    [{ shop: "\u03bf\u03c2" }, { shop: "\u03bf\u03c3" }, { shop: "\u039f\u03a3" }],
    [{ shop: "is" }, { shop: "\u0131\u017f" }],
    [
      { year: 1, type: "A" },
      { type: "A", year: 1 },
    ],
  ];
  for (const keys of spellings) {
    for (const [index, key] of keys.entries()) {
      assert.deepEqual(await grant(pool, { key, size: 1 }), [index + 1, index + 1], JSON.stringify(key));
    }
  }
  assert.equal(await advance("invoice", '{"year": 2016.0}', null, 0), 4);
});

test("every letter folds like each that a device takes for it, and stays so when folded again", async () => {
  const single = (text) => ([...text].length === 1 ? text : undefined);
  const onDevice = (letter) =>
    single(letter.toLowerCase().toUpperCase()) ?? single(letter.toLowerCase()) ?? letter;
  const letters = Array.from({ length: 0xd7ff }, (_, index) => String.fromCodePoint(index + 1)).filter(
    (letter) => letter === letter.normalize() && onDevice(letter) !== letter,
  );
  const rows = await rowsOf(
    `SELECT letter, folded = counterfoil.fold_value(twin) AND folded = counterfoil.fold_value(folded) AS alike
     FROM unnest($1::text[], $2::text[]) AS pairs (letter, twin), counterfoil.fold_value(letter) AS folded
     -- The server's Unicode may be older, and not know a letter.
     WHERE (letter || twin) COLLATE "und-x-icu" ~ '^[[:graph:]]+$'`,
    [letters, letters.map(onDevice)],
  );
  assert.ok(rows.length > 1_000);
  assert.deepEqual(
    rows.filter(({ alike }) => !alike),
    [],
  );
});

test("a role that does not own the schema works with the grants that the file lists", async () => {
  await pool.query("CREATE ROLE till");
  const till = await cluster.connect();
  try {
    await till.query("SET ROLE till");
    await assert.rejects(grant(till, {}), { code: "42501" });
    for (const [line] of rangesSql.matchAll(/GRANT .* TO your_role;/g)) {
      await pool.query(line.replace("your_role", "till"));
    }
    await till.query("SELECT counterfoil.advance('invoice', '{}', NULL, 5)");
    await till.query("SELECT counterfoil.claim_signature('invoice', '{}', '#')");
    assert.deepEqual(await grant(till, {}), [6, 15]);
  } finally {
    await till.end();
  }
});

test("above READ COMMITTED an overlapping grant fails with 40001, and its repeat goes on", async () => {
  for (const [series, level] of [
    ["invoice", "repeatable\\ read"],
    ["credit", "serializable"],
  ]) {
    const strict = cluster.pool({ options: `-c default_transaction_isolation=${level}`, maxUses: 1 });
    for (const from of [1, 21]) {
      const second = { series, requestId: `${series} ${from}` };
      assert.deepEqual(await overlap({ series }, second, "COMMIT", strict), [[from, from + 9], "40001"]);
      assert.deepEqual(await grant(strict, second), [from + 10, from + 19]);
    }
  }
});

test("key values that read differently have counters of their own", async () => {
  const keys = [
    { a: 1, b: 11 },
    { a: 11, b: 1 },
    { a: 10, b: 11 },
    { a: "stra\u00dfe" },
    { a: "strasse" },
    { a: "v" },
    { a: "vv" },
    { a: "x y" },
    { a: "xy" },
  ];
  for (const key of keys) assert.deepEqual(await grant(pool, { key }), [1, 10], JSON.stringify(key));
});

test("bad input is refused by name and changes nothing", async () => {
  const bad = {
    requestId: [null, "", "  ", "x".repeat(801)],
    storeId: [null, ""],
    series: [null, " "],
    key: [null, "A", [1], { a: null }, { a: true }, { a: " " }, { a: {} }, { a: "x".repeat(1800) }],
    period: ["26", "2026-3", "March", "2026-Q5"],
    size: [null, 0, -1, 1_000_001],
  };
  for (const [name, values] of Object.entries(bad)) {
    for (const value of values) {
      await assert.rejects(grant(pool, { [name]: value }), {
        code: "22023",
        message: new RegExp(`^${name}\\b`),
      });
    }
  }
  assert.deepEqual(await counters(), []);
});

test("advance continues after existing numbers and never moves backwards", async () => {
  assert.equal(await advance(" invoice", { type: "A " }, "fy2026", 4_180), 4_180);
  assert.deepEqual(await grant(pool, { key: { type: "A" }, period: "FY2026" }), [4_181, 4_190]);
  assert.equal(await advance("invoice", { type: "A" }, "FY2026", 7), 4_190);
});

test("a hand-written counter that no request would match is refused", async () => {
  const insert = pool.query(`INSERT INTO counterfoil.counters VALUES ('invoice', '{"year": 2016}', '', 500)`);
  await assert.rejects(insert, { code: "23514" });
});

test("numbers stop at the largest that JavaScript holds exactly", async () => {
  const largest = Number.MAX_SAFE_INTEGER;
  await advance("invoice", {}, null, largest - 3);
  assert.deepEqual(await grant(pool, {}), [largest - 2, largest]);
  await assert.rejects(grant(pool, {}), { code: "2200H" });
});

test("running the file again keeps the counters", async () => {
  await grant(pool, {});
  await pool.query(rangesSql);
  assert.deepEqual(await grant(pool, {}), [11, 20]);
});

test("a grant survives a crash of a server that commits asynchronously", async () => {
  await pool.query("CHECKPOINT");
  await grant(pool, { requestId: "before" });
  await cluster.restart();
  pool = cluster.pool();
  assert.deepEqual(await grant(pool, {}), [11, 20]);
  assert.deepEqual(await grant(pool, { requestId: "before" }), [1, 10]);
});
