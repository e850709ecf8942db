// An app's own endpoint over ranges.sql, as docs/guides/devices.md describes it.

import { json } from "node:stream/consumers";

/** A `node:http` listener that answers a posted RangeRequest with `{ from, to }`, while `isAllowed()`. */
export function rangeEndpoint(pool, isAllowed) {
  async function answer(request) {
    const { requestId, storeId, series, key, period, size } = await json(request);
    if (!isAllowed()) return [403, {}];
    const values = [requestId, storeId, series, JSON.stringify(key), period, size];
    const { rows } = await pool.query(
      "SELECT * FROM counterfoil.grant_range($1, $2, $3, $4, $5, $6)",
      values,
    );
    // pg gives a bigint as text.
    return [200, { from: Number(rows[0].from), to: Number(rows[0].to) }];
  }

  return async (request, response) => {
    const [status, body] = await answer(request).catch(({ message }) => [503, { message }]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };
}
