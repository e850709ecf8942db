// What only a real PostgreSQL can show: crashes, dumps, failovers, roles and its own settings.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { headOffice } from "counterfoil/server";
import pg from "pg";
import { ensurePostgres } from "../../scripts/tools/postgres.js";
import { root } from "../../scripts/tools/system.js";
import { deferred } from "../support/deferred.js";
import { codeBlock } from "../support/markdown.js";
import { SimulatedDevice } from "./support/device.js";
import { bearer, startDatabase } from "./support/offices.js";

// With these, a commit that does not wait for the disk is lost in a crash.
const db = await startDatabase("postgres", { synchronous_commit: "off", wal_writer_delay: "10s" });
const { cluster } = db;
after(() => db.stop());
beforeEach(() => db.reset());

/** An office on a pool with no listener for errors, as an app would make it. */
async function officeOnOwnPool(t, config, options) {
  const pool = new pg.Pool({ ...cluster.config, ...config });
  t.after(() => pool.end());
  return headOffice(pool, { authorize: bearer, ...options });
}

/** Connections that a crash has ended fail once each, so this tries again as a device would. */
async function eventually(call) {
  for (let tries = 0; ; tries++) {
    const result = await call().catch((error) => assert.equal(error.code, "STORAGE"));
    if (result && result.status !== 503) return result;
    assert.ok(tries < 20);
  }
}

test("whatever was acknowledged outlives a crash, which leaves no gap", async (t) => {
  t.mock.method(console, "error", () => {});
  const office = await officeOnOwnPool(t);
  const device = await SimulatedDevice.register(office, "shop");
  device.issue();
  await device.sync();
  await cluster.restart();
  assert.equal((await eventually(() => office.documents("shop"))).items.length, 1);
  await device.range();
  await cluster.restart();
  assert.equal((await eventually(() => device.range())).range.from, 11);
  await office.retire("shop", 1);
  await cluster.restart();
  assert.equal((await eventually(() => office.devices("shop")))[0].retired, true);
  assert.equal((await SimulatedDevice.register(office, "shop")).number, 2);
});

test("a crash while onEvent holds a connection is a 503, and the event comes again", async (t) => {
  t.mock.method(console, "error", () => {});
  const [entered, restarted] = [deferred(), deferred()];
  const onEvent = () => {
    entered.resolve();
    return restarted.promise;
  };
  const office = await officeOnOwnPool(t, {}, { onEvent });
  const device = await SimulatedDevice.register(office, "shop");
  device.issue();
  const answer = device.sync();
  await entered.promise;
  restarted.resolve(cluster.restart());
  assert.equal((await answer).status, 503);
  assert.equal((await eventually(() => device.sync())).received, 1);
});

test("a database that cannot be reached is STORAGE", async (t) => {
  await assert.rejects(officeOnOwnPool(t, { database: "absent" }), {
    name: "CounterfoilError",
    code: "STORAGE",
  });
});

test("pg_dump and a restore into the same database leave a gap, under a running server", async () => {
  const office = await db.office();
  const device = await SimulatedDevice.register(office, "shop");
  device.issue({ data: "\0" }, { chained: true });
  await device.sync();
  const { env } = cluster;
  const run = (name, args, input) => execFileSync(join(ensurePostgres(), name), args, { env, input });
  const dump = run("pg_dump", ["--format=custom", "--schema=counterfoil"]);
  await SimulatedDevice.register(office, "shop");
  run("pg_restore", ["--clean", "--single-transaction", "--dbname", env.PGDATABASE], dump);
  assert.ok((await SimulatedDevice.register(office, "shop")).number > 1000);
  assert.equal((await office.documents("shop")).items[0].data, "\0");
});

test("a shop that leaves PGlite by the guide keeps its sales, and repeats no number", async (t) => {
  const embedded = await startDatabase("pglite");
  t.after(embedded.stop);
  const veteran = await SimulatedDevice.register(await embedded.office(), "shop");
  veteran.issue();
  await veteran.sync();
  await veteran.range();

  const script = codeBlock("docs/guides/server.md", "replacing.js");
  execFileSync(process.execPath, ["--input-type=module", "--eval", script], { cwd: root, env: cluster.env });
  const office = await db.office();
  const newcomer = await SimulatedDevice.register(office, "shop");
  assert.deepEqual([newcomer.number, (await newcomer.range()).range.from], [1001, 1_000_001]);

  veteran.target = office;
  assert.deepEqual([(await veteran.sync()).received, (await veteran.sync()).received], [0, 1]);
  const { items } = await office.documents("shop");
  assert.deepEqual([veteran.number, items.map(({ text }) => text)], [1, ["T1-1"]]);
});

test("a new timeline leaves a gap, under a running server", async (t) => {
  t.mock.method(console, "error", () => {});
  const office = await officeOnOwnPool(t);
  await SimulatedDevice.register(office, "shop");
  const [{ data_directory }] = await db.sql("SHOW data_directory");
  writeFileSync(join(data_directory, "standby.signal"), "");
  // The cluster comes back as a standby, and `restart` resolves once that has been promoted.
  const restarted = cluster.restart();
  const isStandby = () =>
    db.sql("SELECT pg_is_in_recovery() AS is").then(
      ([{ is }]) => is,
      () => false,
    );
  while (!(await isStandby())) await new Promise((resolve) => setTimeout(resolve, 20));
  assert.equal((await new SimulatedDevice(office, "shop").sync()).status, 503);
  await db.sql("SELECT pg_promote()");
  await restarted;
  assert.ok((await eventually(() => new SimulatedDevice(office, "shop").sync())).device > 1000);
});

test("the app's isolation level and type parsers change nothing", async (t) => {
  const options = "-c default_transaction_isolation=serializable";
  const office = await officeOnOwnPool(t, { options, types: { getTypeParser: () => (text) => text } });
  const devices = await Promise.all(
    Array.from({ length: 8 }, () => SimulatedDevice.register(office, "shop")),
  );
  assert.deepEqual(devices.map(({ number }) => number).sort(), [1, 2, 3, 4, 5, 6, 7, 8]);
  const answers = await Promise.all(devices.map((device) => device.range()));
  assert.equal(new Set(answers.map(({ range }) => range.from)).size, 8);
});

test("a role with the guide's grants can serve, even where the control file is withheld", async (t) => {
  await db.office();
  await db.exec(
    `CREATE ROLE your_role LOGIN PASSWORD 'test'; ${codeBlock("docs/guides/server.md", "Upgrades and roles")}`,
  );
  for (const withheld of [false, true]) {
    if (withheld) await db.exec("REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC");
    const office = await officeOnOwnPool(t, { user: "your_role", password: "test" });
    const device = await SimulatedDevice.register(office, `shop ${withheld}`);
    device.issue({}, { chained: true });
    assert.deepEqual(
      [device.number, (await device.sync()).received, (await device.range()).range.from],
      [1, 1, 1],
    );
  }
});
