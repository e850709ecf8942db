// Loading ranges.sql over a database that holds the first release's.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, beforeEach, test } from "node:test";
import { rangesSql, startCluster } from "./support/cluster.js";
import { grant } from "./support/grants.js";

const firstSql = await readFile(new URL("../fixtures/ranges-0.1.0.sql", import.meta.url), "utf8");

let cluster;
let pool;
before(async () => {
  cluster = await startCluster();
  pool = cluster.pool();
});
after(() => cluster.stop());
beforeEach(() => pool.query(`DROP SCHEMA counterfoil CASCADE; ${firstSql}`));

const shop = (shop, fields) => grant(pool, { key: { shop }, ...fields });

async function untilWaiting(count) {
  while ((await pool.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount < count);
}

async function connect(t) {
  const client = await cluster.connect();
  t.after(() => client.end());
  return client;
}

test("counters go on where they stood, and those that now meet from the highest", async (t) => {
  assert.deepEqual(await shop(1), [1, 10]);
  assert.deepEqual(await shop("01", { size: 30, requestId: "unanswered" }), [1, 30]);
  await shop("001", { size: 20 });
  await shop("02");
  await shop("x");
  const [admin, warnings] = [await connect(t), []];
  admin.on("notice", ({ severity, message }) => severity === "WARNING" && warnings.push(message));
  await admin.query(rangesSql);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /"001".*"01".*"1".* now share a counter/);
  assert.deepEqual(await shop("01", { requestId: "unanswered" }), [1, 30]);
  assert.deepEqual(
    [await shop(1), await shop("001"), await shop("02"), await shop("x")].map(([from]) => from),
    [31, 41, 11, 11],
  );
});

test("grants that overlap the upgrade repeat no number", async (t) => {
  const [holder, admin] = [await connect(t), await connect(t)];
  await holder.query("BEGIN");
  assert.deepEqual(await grant(holder, { key: { shop: "01" } }), [1, 10]);
  const upgraded = admin.query(rangesSql);
  await untilWaiting(1);
  const late = shop("01", { requestId: "late" }).catch((error) => error.code);
  await untilWaiting(2);
  await holder.query("COMMIT");
  await upgraded;
  assert.equal(await late, "23514");
  assert.deepEqual(await shop("01", { requestId: "late" }), [11, 20]);
});

test("an upgrade that cannot see a new counter is refused, and changes nothing", async (t) => {
  const admin = await connect(t);
  await admin.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  await shop("01");
  await assert.rejects(admin.query(rangesSql), { code: "23514" });
  await admin.query("ROLLBACK");
  assert.deepEqual(await shop("01"), [11, 20]);
});

test("the earlier file, loaded again by mistake, starts no counter afresh", async () => {
  await shop("01");
  await pool.query(rangesSql);
  await pool.query(firstSql);
  await assert.rejects(shop("01"), { code: "23514" });
  await pool.query(rangesSql);
  assert.deepEqual(await shop("01"), [11, 20]);
});
