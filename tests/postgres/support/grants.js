import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

/** A valid RangeRequest with a new id. */
export function rangeRequest(fields) {
  return {
    requestId: randomUUID(),
    storeId: "store",
    series: "invoice",
    key: {},
    period: null,
    size: 10,
    ...fields,
  };
}

/** Calls the SQL function on a pool or a connection, and gives `[from, to]`. */
export async function grant(database, fields) {
  const { requestId, storeId, series, key, period, size } = rangeRequest(fields);
  const values = [requestId, storeId, series, JSON.stringify(key), period, size];
  const { rows } = await database.query(
    "SELECT * FROM counterfoil.grant_range($1, $2, $3, $4, $5, $6)",
    values,
  );
  return [Number(rows[0].from), Number(rows[0].to)];
}

/** Serves a `node:http` listener on loopback. */
export async function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
