// Runs the app's `onEvent` inside the transaction that stores the event.

import { CounterfoilError } from "../error.js";
import type { Transaction } from "./database.js";
import type { HeadOfficeOptions, OfficeEvent } from "./types.js";

export type OnEvent = NonNullable<HeadOfficeOptions["onEvent"]>;

/** An `onEvent` that never settles would hold a connection for good, and on PGlite the only one. */
const TIMEOUT_MS = 30_000;

/** Rejects if `onEvent` throws or times out, or if any of its queries fails, even one that it caught. */
export async function runOnEvent(tx: Transaction, onEvent: OnEvent, event: OfficeEvent): Promise<void> {
  const failures: unknown[] = [];
  const fail = (error: unknown) => void failures.push(error);
  let [open, queries] = [true, Promise.resolve()];

  function query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }> {
    // By now the connection may be in another account's transaction.
    if (!open)
      return Promise.reject(new CounterfoilError("CLOSED", "query was called after onEvent had ended."));
    const result = queries.then(() => tx.query(sql, values));
    queries = result.then(() => {}, fail);
    return result;
  }

  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise((_, reject) => {
    const message = `onEvent took over ${TIMEOUT_MS} ms. On PGlite it can reach the database only through query.`;
    timer = setTimeout(() => reject(new CounterfoilError("TIMEOUT", message)), TIMEOUT_MS);
  });
  await Promise.race([(async () => onEvent(event, { query }))(), timeout]).catch(fail);
  clearTimeout(timer);
  open = false;
  await queries;
  if (failures.length > 0) throw failures[0];
}
