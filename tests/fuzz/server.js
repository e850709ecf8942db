// The target for Jazzer.js: an input is the body of a request to head office, on PGlite. Coverage of the
// handler guides it; the SQL is run but not watched. `npm run fuzz` bundles this, and sets FUZZ_SEEDS.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { headOffice } from "../../pkg/src/server/index.ts";
import { checkBody, soundRequests } from "../server/support/fuzzing.js";

const database = new PGlite();
const query = async (sql, values) => (await database.query(sql, values)).rows;
/** Each input has an account of its own, so that a failure can be replayed alone. */
let account = "";
let inputs = 0;
const authorize = () => account;
const starting = Promise.all([
  headOffice(database, { authorize }),
  headOffice(database, { authorize, onEvent() {} }),
]);

export async function fuzz(input) {
  const offices = await starting;
  account = `shop ${++inputs}`;
  await checkBody(offices[input.length % 2], query, account, Buffer.from(input));
}

for (const [index, request] of soundRequests().entries()) {
  writeFileSync(join(process.env.FUZZ_SEEDS, String(index)), JSON.stringify(request));
}
