import type { DocumentKey } from "./store.js";

/** A call and its nearest equal in Oracle's SQL. Both are only shown; session-worker.ts makes the calls. */
export interface Statement {
  sql: string;
  call: string;
}

const keyLiteral = ({ year, type }: DocumentKey) => `{ year: ${year}, type: "${type}" }`;

export const next = (key: DocumentKey): Statement => ({
  sql: `UPDATE control SET id = id + 1\nWHERE year = ${key.year} AND type = '${key.type}'\nRETURNING id INTO :id; COMMIT`,
  call: `ids.next(${keyLiteral(key)})`,
});

export const issue = (key: DocumentKey): Statement => ({
  sql: `-- A trigger fills the id\nINSERT INTO docs (year, type)\nVALUES (${key.year}, '${key.type}'); COMMIT`,
  call: `docs.issue(${keyLiteral(key)})`,
});

export const naive: Statement = {
  sql: "SELECT id FROM control; -- no FOR UPDATE\nUPDATE control SET id = :id + 1",
  call: "// Without Counterfoil\nset(key, (await get(key)) + 1)",
};

export const add = (payload: string): Statement => ({
  sql: `INSERT INTO jobs (payload) VALUES ('${payload}')`,
  call: `jobs.add("${payload}")`,
});

export const claim: Statement = {
  sql: "SELECT * FROM jobs WHERE done = 'N'\nFOR UPDATE SKIP LOCKED",
  call: "jobs.claim()",
};

export const claimById = (id: number, waitMs: number): Statement => ({
  sql: `SELECT * FROM jobs WHERE id = ${id}\nAND done = 'N' FOR UPDATE ${waitMs ? `WAIT ${waitMs / 1000}` : "NOWAIT"}`,
  call: `jobs.claimById(${id}${waitMs ? `, { waitMs: ${waitMs} }` : ""})`,
});

export const claimFirstUnlocked: Statement = {
  sql: "FOR job IN (SELECT id FROM jobs) LOOP\n  SELECT … FOR UPDATE NOWAIT;\n  -- on ORA-00054, try the next",
  call: "for (job of (await jobs.list()).items)\n  jobs.claimById(job.id)\n  // on LOCKED, try the next",
};

export const complete = (id: number): Statement => ({
  sql: `UPDATE jobs SET done = 'Y' WHERE id = ${id};\nCOMMIT`,
  call: "job.complete()",
});

export const release: Statement = { sql: "ROLLBACK", call: "job.release()" };

export const kill: Statement = { sql: "ALTER SYSTEM KILL SESSION …", call: "worker.terminate()" };
