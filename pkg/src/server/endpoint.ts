// The endpoint: from a Request to a status and a JSON body.

import { checkHeaders, readJson } from "./body.js";
import type { Database } from "./database.js";
import { exchange, grantRange } from "./exchange.js";
import { readMessage } from "./messages.js";
import { Refusal } from "./refusal.js";
import { hash, storedText } from "./stored-json.js";
import type { HeadOfficeOptions } from "./types.js";

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Never rejects. `makeRequest` may throw a Refusal. */
export type Endpoint = (makeRequest: () => Request) => Promise<Reply>;

export function endpoint(
  database: Database,
  { authorize, onEvent, minVersion }: HeadOfficeOptions,
): Endpoint {
  async function answer(request: Request): Promise<object> {
    checkHeaders(request);
    const name = await authorize(request);
    if (typeof name !== "string" || name === "") throw new Refusal(401, "Nobody is signed in.");
    const message = readMessage(await readJson(request));
    const account = hash(storedText(name));
    if ((message.account ?? account) !== account)
      throw new Refusal(403, "The store belongs to another account.");

    const proof = { counterfoil: 1, answers: message.id };
    if ("range" in message) return { ...proof, range: await grantRange(database, name, message) };
    const outcome = await exchange(database, name, message, onEvent);
    if (outcome.verdict !== "accepted") return { ...proof, ...outcome };
    const outdated = minVersion !== undefined && message.version < minVersion;
    const skip = outcome.skip.map(({ place, last }) => ({ ...place, last }));
    return { ...proof, ...outcome, account, outdated, skip };
  }

  return async (makeRequest) => {
    try {
      return reply(200, await answer(makeRequest()));
    } catch (error) {
      if (error instanceof Refusal) return reply(error.status, { error: error.message });
      console.error("counterfoil: head office could not answer a request.", error);
      return reply(503, { error: "Try again later." });
    }
  };
}

function reply(status: number, body: object): Reply {
  const headers = { "content-type": "application/json", "cache-control": "no-store" };
  return {
    status,
    headers: status === 405 ? { ...headers, allow: "POST" } : headers,
    body: JSON.stringify(body),
  };
}
