// A till on SQLite, with its write-ahead log on OPFS and a flush at each commit. One worker owns the file.
// Each message is a list of sales for one transaction, and is answered once that has committed.

import createModule from "/tests/bench/peers/node_modules/@journeyapps/wa-sqlite/dist/wa-sqlite.mjs";
import { AccessHandlePoolVFS } from "/tests/bench/peers/node_modules/@journeyapps/wa-sqlite/src/examples/AccessHandlePoolVFS.js";
import {
  Factory,
  SQLITE_ROW,
} from "/tests/bench/peers/node_modules/@journeyapps/wa-sqlite/src/sqlite-api.js";

const SCHEMA = `
  pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = full; pragma temp_store = memory;
  create table counters (type text primary key, last integer) without rowid;
  create table invoices (type text, number integer, text text, ref text unique, data text, primary key (type, number))
    without rowid;
  create table jobs (id integer primary key, is_running integer default 0, payload text);
  create index waiting on jobs (id) where is_running = 0;`;

const STATEMENTS = {
  begin: "begin immediate",
  findRef: "select text from invoices where ref = ?",
  draw: "insert into counters values (?, 1) on conflict do update set last = last + 1 returning last",
  addInvoice: "insert into invoices values (?, ?, ?, ?, ?)",
  addJob: "insert into jobs (payload) values (?)",
  commit: "commit",
};

/** Gives a function for each statement, which runs it and gives its last row. */
async function openTill(name) {
  const module = await createModule();
  const sqlite = Factory(module);
  sqlite.vfs_register(await AccessHandlePoolVFS.create(name, module), true);
  const db = await sqlite.open_v2("till.db");
  await sqlite.exec(db, SCHEMA);
  const till = {};
  for (const [purpose, sql] of Object.entries(STATEMENTS)) {
    for await (const statement of sqlite.statements(db, sql, { unscoped: true })) {
      till[purpose] = async (...values) => {
        let row;
        sqlite.bind_collection(statement, values);
        while ((await sqlite.step(statement)) === SQLITE_ROW) row = sqlite.row(statement);
        await sqlite.reset(statement);
        return row;
      };
    }
  }
  return till;
}

async function store(till, sales) {
  await till.begin();
  for (const { ref, data } of sales) {
    if (await till.findRef(ref)) continue;
    const [number] = await till.draw("A");
    const text = `INV-A-${String(number).padStart(5, "0")}`;
    await till.addInvoice("A", number, text, ref, JSON.stringify(data));
    await till.addJob(JSON.stringify({ text, ref, data }));
  }
  await till.commit();
}

const opening = openTill(self.name);
let previous = opening;
self.onmessage = ({ data: sales }) => {
  previous = previous.then(async () => store(await opening, sales));
  previous.then(() => postMessage("stored"), reportError);
};
