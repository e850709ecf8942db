// One way to run statements and transactions, on a `pg` Pool or on PGlite.

import { CounterfoilError } from "../error.js";
import { fromStored } from "./stored-json.js";

export interface Queryable {
  query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

export interface Transaction extends Queryable {
  /** Runs statements that have no values, in one round trip. */
  exec(sql: string): Promise<unknown>;
}

/** A `query` on the database is a transaction of its own. */
export interface Database extends Queryable {
  /** Commits if `work` resolves, and rolls back if it rejects. */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
}

interface Emitter {
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

interface Pool extends Emitter, Queryable {
  connect(): Promise<Emitter & Queryable & { release(destroy: boolean): void }>;
}

export async function openDatabase(database: unknown): Promise<Database> {
  const given = Object(database);
  // PGlite has one connection. Its own `transaction` makes all other queries wait, the app's too.
  if (typeof given.transaction === "function" && typeof given.exec === "function") return given;
  if (typeof given.connect === "function" && "totalCount" in given) return onPool(given);
  throw new CounterfoilError("INVALID_ARGUMENT", "The database must be a Pool of pg, or a PGlite.");
}

/** An "error" event with no listener ends the process. The query that it concerns rejects anyway. */
function ignore(): void {}

async function onPool(pool: Pool): Promise<Database> {
  pool.off("error", ignore);
  pool.on("error", ignore);

  async function transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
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
  }

  // Where READ COMMITTED is the default, a statement needs no BEGIN or COMMIT, which saves two round trips.
  const usual = await pool.query(
    "SELECT 1 WHERE current_setting('transaction_isolation') = 'read committed'",
  );
  return {
    transaction,
    query: (sql, values) =>
      usual.rows.length > 0 ? pool.query(sql, values) : transaction((tx) => tx.query(sql, values)),
  };
}

/**
 * Gives the JSON values of a call to one of the schema's functions. Values travel as text in both
 * directions, so that type parsers which the app has set change nothing.
 */
export async function call<T>(on: Queryable, expression: string, values: string[]): Promise<T[]> {
  const asText = expression.replace(/\$\d/g, "$&::text");
  const { rows } = await on.query(`SELECT counterfoil.${asText}::text AS json`, values);
  return (rows as { json: string | null }[]).map(({ json }) => fromStored(json ?? "null"));
}
