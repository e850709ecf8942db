/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { RangeRequest } from "counterfoil" */
import { json } from "node:stream/consumers";

const MAX_BODY_BYTES = 16_384;

/**
 * A `node:http` listener that answers a posted RangeRequest with `{ from, to }`.
 *
 * @param {import("pg").Pool} pool A database that has run ranges.sql.
 * @param {(request: IncomingMessage, asked: RangeRequest) => boolean | Promise<boolean>} authorize
 * @returns {(request: IncomingMessage, response: ServerResponse) => Promise<void>}
 */
export function rangeEndpoint(pool, authorize) {
  /** @type {(request: IncomingMessage) => Promise<[status: number, body: object]>} */
  async function answer(request) {
    if (request.method !== "POST") return [405, { error: "use POST" }];
    if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
      return [413, { error: `send a Content-Length of at most ${MAX_BODY_BYTES}` }];
    }
    const asked = /** @type {RangeRequest | null} */ (await json(request).catch(() => null));
    if (
      ![asked?.requestId, asked?.storeId, asked?.series].every((field) => typeof field === "string") ||
      !asked?.key
    ) {
      return [400, { error: "send JSON with a key, and with requestId, storeId and series as text" }];
    }

    // YOUR AUTHENTICATION GOES HERE: who is calling, and may they draw from this series and key?
    if (!(await authorize(request, asked))) return [403, { error: "not allowed" }];

    const key = JSON.stringify(asked.key);
    if (asked.signature !== undefined) {
      await pool.query("SELECT counterfoil.claim_signature($1, $2, $3)", [
        asked.series,
        key,
        asked.signature,
      ]);
    }
    const { rows } = await pool.query("SELECT * FROM counterfoil.grant_range($1, $2, $3, $4, $5, $6)", [
      asked.requestId,
      asked.storeId,
      asked.series,
      key,
      asked.period,
      asked.size,
    ]);
    // pg gives a bigint as text.
    return [200, { from: Number(rows[0].from), to: Number(rows[0].to) }];
  }

  return async (request, response) => {
    const [status, body] = await answer(request).catch(explain);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };
}

/** @type {(error: import("pg").DatabaseError) => [status: number, body: object]} */
function explain(error) {
  const sqlState = String(error?.code);
  if (sqlState === "23505") return [409, { error: error.message }];
  if (sqlState.startsWith("22")) return [400, { error: error.message }];
  console.error(error);
  return [503, { error: "try again later" }];
}
