// One way to run a transaction, on a `pg` Pool or on PGlite.

import { CounterfoilError } from "../error.js";
import { fromStored } from "./stored-json.js";

export interface Transaction {
  query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Runs statements that have no values, in one round trip. */
  exec(sql: string): Promise<unknown>;
}

/** Commits if `work` resolves, and rolls back if it rejects. */
export type Database = <T>(work: (tx: Transaction) => Promise<T>) => Promise<T>;

interface Emitter {
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

interface Pool extends Emitter {
  connect(): Promise<Emitter & Pick<Transaction, "query"> & { release(destroy: boolean): void }>;
}

export function openDatabase(database: unknown): Database {
  const given = Object(database);
  // PGlite has one connection. Its own `transaction` makes the app's queries wait too, not only ours.
  if (typeof given.transaction === "function" && typeof given.exec === "function") {
    return (work) => given.transaction(work);
  }
  if (typeof given.connect === "function" && "totalCount" in given) return onPool(given);
  throw new CounterfoilError("INVALID_ARGUMENT", "The database must be a Pool of pg, or a PGlite.");
}

/** An "error" event with no listener ends the process. The query that it concerns rejects anyway. */
function ignore(): void {}

function onPool(pool: Pool): Database {
  pool.off("error", ignore);
  pool.on("error", ignore);
  return async (work) => {
    const client = await pool.connect();
    client.on("error", ignore);
    let broken = false;
    try {
      // The rules read after they take a lock, and must then see what the lock's last holder wrote.
      await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
      const result = await work({
        query: (sql, values) => client.query(sql, values),
        exec: (sql) => client.query(sql),
      });
      await client.query("COMMIT");
      return result;
    } catch (error) {
      await client.query("ROLLBACK").catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      client.release(broken);
      client.off("error", ignore);
    }
  };
}

/**
 * Gives the JSON values of a call to one of the schema's functions. Values travel as text in both
 * directions, so that type parsers which the app has set change nothing.
 */
export async function call<T>(tx: Transaction, expression: string, values: string[] = []): Promise<T[]> {
  const asText = expression.replace(/\$\d/g, "$&::text");
  const { rows } = await tx.query(`SELECT counterfoil.${asText}::text AS json`, values);
  return (rows as { json: string | null }[]).map(({ json }) => fromStored(json ?? "null"));
}
