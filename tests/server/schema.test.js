// How the schema is made and upgraded.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { beforeEach, test } from "node:test";
import { headOffice } from "counterfoil/server";
import { grant } from "../postgres/support/grants.js";
import { SimulatedDevice } from "./support/device.js";
import { bearer, onEachDatabase, storedRows } from "./support/offices.js";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

await onEachDatabase((db) => {
  beforeEach(() => db.reset());

  test("several servers can start at once on an empty database", async () => {
    const offices = await Promise.all([db.office(), db.office(), db.office()]);
    const numbers = [];
    for (const office of offices) numbers.push((await SimulatedDevice.register(office, "shop")).number);
    assert.deepEqual(numbers, [1, 2, 3]);
  });

  test("an older schema is loaded again, and keeps every row", async () => {
    const device = await SimulatedDevice.register(await db.office(), "shop");
    device.issue({}, { chained: true });
    await device.range();
    await device.sync();
    const rows = await storedRows(db);
    await db.exec(
      "UPDATE counterfoil.office SET version = 0, files = ''; DROP FUNCTION counterfoil.exchange",
    );
    await db.office();
    assert.equal(await storedRows(db), rows);
    assert.equal((await device.sync()).verdict, "accepted");
  });

  test("a newer schema is refused, and left as it is", async () => {
    await db.office();
    await db.exec("UPDATE counterfoil.office SET version = version + 1, files = ''");
    const rows = await storedRows(db);
    await assert.rejects(db.office(), { name: "CounterfoilError", code: "NEWER_FORMAT" });
    assert.equal(await storedRows(db), rows);
  });

  for (const file of ["../fixtures/ranges-0.1.0.sql", "../../pkg/ranges.sql"]) {
    test(`the schema loads over ${file}, whose counters go on`, async () => {
      await db.exec(read(file));
      const older = { key: { shop: "01" }, requestId: "first" };
      await grant(db.database, older);
      const device = await SimulatedDevice.register(await db.office(), "shop");
      assert.deepEqual(await grant(db.database, older), [1, 10]);
      assert.deepEqual(await grant(db.database, { key: { shop: 1 } }), [11, 20]);
      await db.exec(read("../../pkg/ranges.sql"));
      assert.equal((await device.range({ key: { shop: 1 } })).range.from, 21);
    });
  }

  test("no call reads more with many documents, events and links than with few", async () => {
    const office = await db.office();
    const device = await SimulatedDevice.register(office, "shop");
    /** The rows that the calls read from the tables that grow. One transaction holds them, for its statistics. */
    async function rowsRead() {
      device.issue({}, { chained: true });
      const connection = db.cluster ? await db.cluster.connect() : db.database;
      const query = (sql, values) => connection.query(sql, values);
      const single = await headOffice(
        { query, exec: query, transaction: (work) => work({ query, exec: query }) },
        { authorize: bearer },
      );
      const count = async () => {
        const { rows } =
          await query(`SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int AS read FROM pg_class
          WHERE relnamespace = 'counterfoil'::regnamespace AND relname ~ 'documents|doubles|links|batches'`);
        return rows[0].read;
      };
      await query("BEGIN");
      const earlier = await count();
      device.target = single;
      await device.sync();
      await single.devices("shop");
      for (const filter of [
        {},
        { device: 1, reverse: true },
        { series: "rare" },
        { device: 2 },
        { doubles: true },
        { from: "2027-01-01" },
      ]) {
        await single.documents("shop", { ...filter, limit: 1 });
      }
      const read = (await count()) - earlier;
      await query("COMMIT");
      device.target = office;
      if (db.cluster) await connection.end();
      return read;
    }
    async function sell(exchanges) {
      for (let count = 0; count < 20 * exchanges; count++) device.issue({}, { chained: true });
      while (device.received < device.events.length) await device.sync({ drawn: [] }, 20);
    }
    await sell(1);
    const few = await rowsRead();
    await sell(50);
    assert.ok(few > 0);
    assert.equal(await rowsRead(), few);
  });

  test("a report of every number looks at no more than 20,000 documents, the highest", async () => {
    const office = await db.office();
    const device = await SimulatedDevice.register(office, "shop");
    device.issue({ number: 2 });
    const [drawn] = device.request().drawn;
    await device.sync();
    await db.exec(`INSERT INTO counterfoil.stored_documents (account_id, day, counter, number, device, version, from_retired, series, origin, doc)
      SELECT account_id, day, counter, n, device, version, false, series, origin, '{}'
      FROM counterfoil.stored_documents, generate_series(3, 20010) n WHERE n <> 500`);
    await device.sync({ drawn: [{ ...drawn, from: 1, to: 2 ** 53 - 1 }] });
    const [{ missing }] = await office.devices("shop");
    assert.deepEqual(
      missing.map(({ from, to }) => [from, to]),
      [
        [500, 500],
        [20_011, 2 ** 53 - 1],
      ],
    );
  });
});
