// A real head office on a PostgreSQL of its own, and beside it the plain endpoint that `sender` would post to.

import { text } from "node:stream/consumers";
import { startCluster } from "../postgres/support/cluster.js";

const ACCOUNT = "shop";

/** Runs `task` with the routes of both endpoints. They answer 503 while `isDown` is set. */
export async function withOffice(task) {
  const { headOffice } = await import("../../pkg/dist/server.js");
  const cluster = await startCluster();
  try {
    const pool = cluster.pool();
    const office = await headOffice(pool, { authorize: () => ACCOUNT });
    await pool.query("CREATE TABLE receipts (uid text PRIMARY KEY, doc jsonb NOT NULL)");

    async function storeReceipt(request, response) {
      const row = [request.headers["idempotency-key"], await text(request)];
      await pool.query("INSERT INTO receipts VALUES ($1, $2) ON CONFLICT DO NOTHING", row);
      response.writeHead(204).end();
    }
    const unlessDown = (listener) => async (request, response) =>
      servers.isDown ? response.writeHead(503).end() : listener(request, response);

    const servers = {
      isDown: false,
      routes: { "/office": unlessDown(office.listener), "/receipts": unlessDown(storeReceipt) },
      async documentsOf(device) {
        let [count, after] = [0, undefined];
        do {
          const page = await office.documents(ACCOUNT, { device, limit: 1_000, after });
          count += page.items.length;
          after = page.next;
        } while (after);
        return count;
      },
    };
    return await task(servers);
  } finally {
    await cluster.stop();
  }
}
