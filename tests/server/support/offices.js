// Starts a head office on PGlite or on a real PostgreSQL.

import { randomUUID } from "node:crypto";
import { after, describe } from "node:test";
import { PGlite } from "@electric-sql/pglite";
import { headOffice } from "counterfoil/server";
import { startCluster } from "../../postgres/support/cluster.js";

/** `DATABASES=postgres` narrows the tests to one of them. */
export const databaseKinds = process.env.DATABASES?.split(",") ?? ["pglite", "postgres"];

/** Takes the account from `Authorization: Bearer <account>`, as a simulated device sends it. */
export function bearer(request) {
  const token = request.headers.get("authorization")?.match(/^Bearer (.+)/)?.[1];
  return token ? JSON.parse(`"${decodeURIComponent(token)}"`) : null;
}

/**
 * Starts a database of one kind. Starting takes seconds, so share it among tests and give each its own account.
 * It has `database` (for `headOffice`), `office(options)`, `sql(text, values)`, which gives rows, `exec(text)`,
 * `reset()`, which drops the schema, `stop()`, and for "postgres" the `cluster`.
 */
export async function startDatabase(kind, settings) {
  const cluster = kind === "postgres" ? await startCluster(settings) : undefined;
  const database = cluster ? cluster.pool() : await PGlite.create();
  const exec = (text) => (cluster ? database.query(text) : database.exec(text));
  return {
    kind,
    cluster,
    database,
    exec,
    office: (options) => headOffice(database, { authorize: bearer, ...options }),
    sql: async (text, values) => (await database.query(text, values)).rows,
    reset: () => exec("DROP SCHEMA IF EXISTS counterfoil CASCADE"),
    stop: () => (cluster ? cluster.stop() : database.close()),
  };
}

export const newAccount = () => `shop-${randomUUID()}`;

/** Declares the tests of `declare(db)` once for each kind of database, where `db` is from `startDatabase`. */
export async function onEachDatabase(declare) {
  const databases = await Promise.all(databaseKinds.map((kind) => startDatabase(kind)));
  for (const db of databases) {
    describe(db.kind, () => {
      after(() => db.stop());
      declare(db);
    });
  }
}

/** The names of the schema's tables. */
export async function tableNames(db) {
  const rows = await db.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'counterfoil' ORDER BY 1");
  return rows.map(({ tablename }) => tablename);
}

/** Every row of the schema's tables, as one text. */
export async function storedRows(db) {
  const selects = (await tableNames(db)).map((name) => `SELECT t::text AS row FROM counterfoil.${name} t`);
  return (await db.sql(`${selects.join(" UNION ALL ")} ORDER BY 1`)).map(({ row }) => row).join("\n");
}

/**
 * Copies the schema's rows, and gives a function that puts them back. That is a restore which PostgreSQL
 * cannot tell, as of a disk's snapshot, unless it is called with `{ asDump: true }`.
 */
export async function backUp(db) {
  const [names, backup] = [await tableNames(db), `backup_${randomUUID().replaceAll("-", "")}`];
  const copies = names.map((name) => `CREATE TABLE ${backup}.${name} AS TABLE counterfoil.${name}`);
  await db.exec(`CREATE SCHEMA ${backup}; ${copies.join(";")}`);
  return async ({ asDump = false } = {}) => {
    const restored = names.filter((name) => asDump || name !== "witness");
    const steps = restored.map(
      (name) =>
        `DELETE FROM counterfoil.${name}; INSERT INTO counterfoil.${name} OVERRIDING SYSTEM VALUE TABLE ${backup}.${name}`,
    );
    await db.exec(steps.join(";"));
  };
}
