// One server process of the soak. Its parent can have it stop in the middle of a transaction.

import { once } from "node:events";
import { createServer } from "node:http";
import { headOffice } from "counterfoil/server";
import pg from "pg";

const pool = new pg.Pool(JSON.parse(process.env.DATABASE));
pool.on("error", () => {});

let mustPause = false;
process.on("message", (message) => {
  mustPause ||= message === "pause";
});

const office = await headOffice(pool, {
  authorize: () => "shop",
  async onEvent({ device, doc }, { query }) {
    // The table has no key, so an event that was heard twice would show.
    await query("INSERT INTO sales (device, number, ref) VALUES ($1, $2, $3)", [device, doc.number, doc.ref]);
    if (!mustPause) return;
    mustPause = false;
    process.send("paused");
    await once(process, "message");
  },
});
const server = createServer(office.listener).listen(0, "127.0.0.1");
await once(server, "listening");
process.send(server.address().port);
