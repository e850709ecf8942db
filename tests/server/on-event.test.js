import assert from "node:assert/strict";
import { before, test } from "node:test";
import { deferred } from "../support/deferred.js";
import { SimulatedDevice } from "./support/device.js";
import { newAccount, onEachDatabase } from "./support/offices.js";

await onEachDatabase((db) => {
  before(() =>
    db.exec(
      "CREATE TABLE sales (account text, number integer, UNIQUE (account, number) DEFERRABLE INITIALLY DEFERRED)",
    ),
  );
  const book = ({ account, doc }, { query }) =>
    query("INSERT INTO sales VALUES ($1, $2)", [account, doc.number]);
  const booked = async ({ account }) =>
    (await db.sql("SELECT number FROM sales WHERE account = $1 ORDER BY 1", [account])).map(
      (row) => row.number,
    );

  /** A device of an office whose `onEvent` records each event and then runs `more`. */
  async function start(more) {
    const heard = [];
    const office = await db.office({
      onEvent(event, context) {
        heard.push(event);
        return more?.(event, context);
      },
    });
    return { office, heard, device: await SimulatedDevice.register(office, newAccount()) };
  }

  test("each event is heard once and in order, with its document as the event left it", async () => {
    const { office, heard, device } = await start();
    const issued = device.issue({ personal: "Ada" });
    const amended = device.amend(issued, { data: { cents: 1 } });
    await device.send();
    device.record("lost");
    device.record("grant", { counter: { series: "invoice", key: {}, period: null, last: 5 } });
    device.erase(device.void(amended));
    const { link } = device.append({ total: 1 });
    const seed = {
      chain: "older",
      key: {},
      seq: 9,
      at: link.at,
      kind: "seed",
      doc: null,
      reason: "Moved",
      value: "x",
    };
    device.record("seed", { link: { ...seed, previous: null } });
    await Promise.all([device.send(), device.send()]);

    assert.deepEqual(
      heard.map(({ kind }) => kind),
      ["issue", "amend", "void", "erase", "append", "seed"],
    );
    const [stored] = (await office.documents(device.account)).items;
    const source = { account: device.account, device: 1, version: 1 };
    assert.deepEqual(heard[3], { ...source, kind: "erase", doc: stored });
    assert.deepEqual(
      [heard[0].doc.data, heard[0].doc.personal, heard[0].doc.voided],
      [{ cents: 1250 }, "Ada", null],
    );
    const at = new Date(link.at);
    assert.deepEqual(heard[4].link, {
      chain: "journal",
      key: { device: 1 },
      seq: 1,
      at,
      kind: "append",
      doc: null,
      data: { total: 1 },
      value: link.value,
    });
    assert.deepEqual(heard[5], { ...source, kind: "seed", link: { ...seed, at } });
  });

  test("what a copy repeats is not heard, but its double is", async () => {
    const { heard, device } = await start();
    const issued = device.issue({ personal: "Ada" });
    const copy = device.clone();
    for (const each of [device, copy]) {
      each.erase(each.void(issued));
      each.record("issue", { doc: issued.doc, origin: issued.origin });
      each.issue();
    }
    copy.leave();
    await device.sync();
    await copy.sync();
    assert.deepEqual(
      heard.map(({ kind, device, doc }) => `${device} ${kind} ${doc.number}`),
      ["1 issue 1", "1 void 1", "1 erase 1", "1 issue 2", "2 issue 2"],
    );
  });

  test("copies that send their common events at once have them heard once", async () => {
    const { heard, device } = await start();
    for (let count = 0; count < 20; count++) device.append(count);
    const copy = device.clone();
    copy.leave();
    await copy.sync({}, 0);
    const answers = await Promise.all([device.sync(), copy.sync()]);
    assert.deepEqual([heard.length, ...answers.map(({ received }) => received)], [20, 20, 20]);
  });

  test("query sees the event's document, and none after it", async () => {
    const counts = [];
    const { device } = await start(async ({ account }, { query }) => {
      counts.push(
        (await query("SELECT count(*)::int FROM counterfoil.documents WHERE account = $1", [account])).rows[0]
          .count,
      );
    });
    for (let count = 0; count < 3; count++) device.issue();
    await device.sync();
    assert.deepEqual(counts, [1, 2, 3]);
  });

  const failures = {
    "a throw": () => {
      throw new Error("A bad deploy");
    },
    "a rejection with no reason": () => Promise.reject(),
    "a failed query that it caught": (_, { query }) => query("SELECT 1 / 0").catch(() => {}),
    "a failed query that it did not await": (_, { query }) => void query("SELECT 1 / 0"),
    "a deferred constraint": book,
  };
  for (const [name, fail] of Object.entries(failures)) {
    test(`${name} stores nothing from that event on, keeps what came before, and is logged`, async (t) => {
      const logged = t.mock.method(console, "error", () => {});
      let failing = true;
      const { office, heard, device } = await start(async (event, context) => {
        await book(event, context);
        if (failing && event.doc.number === 3) await fail(event, context);
      });
      device.issue();
      device.issue();
      device.record("grant", { counter: { series: "invoice", key: {}, period: null, last: 50 } });
      device.issue({}, { chained: true });
      device.issue();
      assert.equal((await device.send()).received, 3);
      assert.equal(logged.mock.callCount(), 1);
      assert.deepEqual(await booked(device), [1, 2]);
      assert.equal((await office.documents(device.account)).items.length, 2);
      assert.deepEqual(
        await db.sql("SELECT seq FROM counterfoil.links WHERE account = $1", [device.account]),
        [],
      );
      assert.deepEqual(
        (await office.devices(device.account))[0].missing.map(({ from, to }) => [from, to]),
        [[3, 4]],
      );
      assert.equal((await device.range()).range.from, 51);

      failing = false;
      assert.equal((await device.sync()).received, 5);
      assert.deepEqual(
        [await booked(device), heard.map(({ doc }) => doc.number)],
        [
          [1, 2, 3, 4],
          [1, 2, 3, 3, 4],
        ],
      );
      assert.deepEqual((await office.devices(device.account))[0].missing, []);
    });
  }

  test("query is refused once onEvent has ended", async () => {
    let late;
    const { device } = await start((_, { query }) => {
      late = query;
    });
    device.issue();
    await device.sync();
    await assert.rejects(late("SELECT 1"), { code: "CLOSED" });
  });

  test("another exchange is no part of a transaction that waits for onEvent", async (t) => {
    t.mock.method(console, "error", () => {});
    const [entered, gate] = [deferred(), deferred()];
    const { office, device } = await start((event, context) => {
      if (event.device === 2) return book(event, context);
      entered.resolve();
      return gate.promise;
    });
    const other = await SimulatedDevice.register(office, device.account);
    device.issue();
    other.issue({ number: 7 });
    const waiting = device.sync();
    await entered.promise;
    const overlapping = other.sync();
    await new Promise(setImmediate);
    gate.resolve(Promise.reject(new Error("A bad deploy")));
    assert.deepEqual(
      [(await waiting).received, (await overlapping).received, await booked(device)],
      [0, 1, [7]],
    );
  });

  test("an onEvent that never settles is given up", async (t) => {
    const logged = t.mock.method(console, "error", () => {});
    const timers = t.mock.method(globalThis, "setTimeout");
    const { device } = await start(() => {
      timers.mock.calls.findLast((call) => call.arguments[1] === 30_000).arguments[0]();
      return new Promise(() => {});
    });
    device.issue();
    assert.equal((await device.sync()).received, 0);
    assert.equal(logged.mock.calls[0].arguments.at(-1).code, "TIMEOUT");
  });

  test("a slow onEvent ends the exchange early, and the rest follows", async (t) => {
    let now = 0;
    const { heard, device } = await start(() => {
      now += 3_000;
    });
    t.mock.method(performance, "now", () => now);
    for (let count = 0; count < 3; count++) device.issue();
    assert.deepEqual(
      [(await device.sync()).received, (await device.sync()).received, heard.length],
      [2, 3, 3],
    );
  });
});
