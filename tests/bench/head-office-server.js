// Times `headOffice` on a real PostgreSQL with its default durability, after `npm run build`:
//   node tests/bench/head-office-server.js [--devices 1000] [--documents 1000000]
//
// Requests go to `handle`, so parsing and checking them is counted, and HTTP's sockets are not. Their
// bodies are made beforehand, since that is the devices' work, and so are the rows of the plain INSERT.

import assert from "node:assert/strict";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { SimulatedDevice } from "../server/support/device.js";
import { startDatabase } from "../server/support/offices.js";

const { values: options } = parseArgs({
  options: {
    devices: { type: "string", default: "1000" },
    documents: { type: "string", default: "1000000" },
  },
});
const [DEVICES, DOCUMENTS] = [Number(options.devices), Number(options.documents)];
const ACCOUNT = "shop";
const CONNECTIONS = 8;
/** The two sides take turns with this many devices, so that a change in the machine's speed hits both. */
const GROUP = 50;
/** A busy till makes a sale, and so an exchange, this often. */
const SECONDS_PER_SALE = 30;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const whole = (value) => Math.round(value).toLocaleString("en");

async function milliseconds(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Runs the tasks on all connections, and gives how long they took. */
function runAll(tasks) {
  const waiting = tasks.values();
  async function work() {
    for (const task of waiting) await task();
  }
  return milliseconds(() => Promise.all(Array.from({ length: CONNECTIONS }, work)));
}

/** Gives the documents a second of each side, where a side makes a device's task of `count` documents. */
async function rates(devices, count, sides) {
  const elapsed = sides.map(() => 0);
  for (let first = 0; first < devices.length; first += GROUP) {
    const group = devices.slice(first, first + GROUP);
    for (const [index, side] of sides.entries()) {
      elapsed[index] += await runAll(group.map((device) => side(device, count)));
    }
  }
  return elapsed.map((ms) => (1000 * count * devices.length) / ms);
}

function sell(device, count, options) {
  return Array.from({ length: count }, () => {
    const lines = [
      { item: "Flat white", quantity: 2, cents: 380 },
      { item: "Almond croissant", quantity: 1, cents: 490 },
    ];
    return device.issue(
      { ref: crypto.randomUUID(), data: { lines, totalCents: 1250, paid: "card" } },
      options,
    );
  });
}

/** Gives the task of sending a device's new sales. */
function exchange(office, device, count, options) {
  sell(device, count, options);
  const headers = { "content-type": "application/json", authorization: `Bearer ${ACCOUNT}` };
  const body = Buffer.from(JSON.stringify(device.request()));
  // Only the last event is needed again, as the next request's `after`.
  device.events.fill(undefined, device.received && device.received - 1, -1);
  return async () => {
    const response = await office.handle(new Request("http://127.0.0.1/", { method: "POST", headers, body }));
    assert.equal(device.take(await response.json()).received, device.events.length);
  };
}

const COLUMNS = "account_id, day, counter, number, device, version, from_retired, series, origin, doc";

/** Gives the task of inserting the rows that head office would store, into a table with the same indexes. */
function plainInsert(db, device, count) {
  const counter = String(device.number).padStart(32, "0");
  const values = sell(device, count).flatMap(({ doc, origin }) => {
    return [1, 20_543, counter, doc.number, device.number, 1, false, doc.series, origin, JSON.stringify(doc)];
  });
  device.events.length -= count;
  let place = 0;
  const rows = Array.from({ length: count }, () => `(${COLUMNS.split(",").map(() => `$${++place}`)})`);
  const sql = `INSERT INTO plain (${COLUMNS}) VALUES ${rows}`;
  return () => db.sql(sql, values);
}

/** The median cost of one exchange with one sale, of `devices`, and of a page of one device's documents. */
async function costs(office, devices) {
  const times = { exchange: [], devices: [], documents: [] };
  for (let index = 0; index < 200; index++) {
    const device = devices[index % devices.length];
    times.exchange.push(await milliseconds(exchange(office, device, 1)));
    times.documents.push(
      await milliseconds(() => office.documents(ACCOUNT, { device: device.number, limit: 1 })),
    );
    if (index % 5 === 0) times.devices.push(await milliseconds(() => office.devices(ACCOUNT)));
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, list]) => [name, `${median(list).toFixed(2)} ms`]),
  );
}

const db = await startDatabase("postgres");
try {
  const office = await db.office();
  const listening = await db.office({ onEvent() {} });
  await db.exec("CREATE TABLE plain (LIKE counterfoil.stored_documents INCLUDING ALL)");
  const stored = async () =>
    Number((await db.sql("SELECT count(*) FROM counterfoil.stored_documents"))[0].count);
  const devices = [];
  while (devices.length < DEVICES) devices.push(await SimulatedDevice.register(office, ACCOUNT));
  const plain = (device, count) => plainInsert(db, device, count);
  const bare = (device, count) => exchange(office, device, count);
  const chained = (device, count) => exchange(office, device, count, { chained: true });
  const heard = (device, count) => exchange(listening, device, count);

  await rates(devices, 1, [bare]);
  const small = { documents: await stored(), costs: await costs(office, devices) };

  const few = devices.slice(0, GROUP);
  const loads = {
    "500, a backlog": await rates(devices, 500, [plain, bare]),
    "50, after a short outage": await rates(devices, 50, [plain, bare]),
    "1, online": await rates([devices, devices, devices].flat(), 1, [plain, bare]),
    "500, each with a default link": await rates(few, 500, [plain, chained]),
    "500, with an empty onEvent": await rates(few.slice(0, 2 * CONNECTIONS), 500, [plain, heard]),
  };

  for (let left = DOCUMENTS - (await stored()); left > 0; left -= 500 * DEVICES) {
    await rates(devices, Math.min(500, Math.ceil(left / DEVICES)), [bare]);
  }
  await db.exec("CHECKPOINT");
  const large = { documents: await stored(), costs: await costs(office, devices) };

  const [{ server_version }] = await db.sql("SHOW server_version");
  console.log(`PostgreSQL ${server_version}, sharing ${cpus().length} cores of ${cpus()[0].model} with Node.
${whole(DEVICES)} devices of one account, on ${CONNECTIONS} connections.

| Documents in a request | Plain INSERT, a second | Head office, a second | Share |
|---|--:|--:|--:|`);
  for (const [name, [theirs, ours]] of Object.entries(loads)) {
    console.log(`| ${name} | ${whole(theirs)} | ${whole(ours)} | ${whole((100 * ours) / theirs)}% |`);
  }
  const exchanges = loads["1, online"][1];
  console.log(`
${whole(exchanges)} exchanges a second serve ${whole(exchanges * SECONDS_PER_SALE)} tills that each sell every ${SECONDS_PER_SALE} seconds.

| Call | At ${whole(small.documents)} documents | At ${whole(large.documents)} |
|---|--:|--:|`);
  for (const name in small.costs) console.log(`| ${name} | ${small.costs[name]} | ${large.costs[name]} |`);
} finally {
  await db.stop();
}
