// The main job with a server: a sale in a browser, which arrives at the installed package's head office.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PGlite } from "@electric-sql/pglite";

/** PGlite takes seconds to start, so the tests share one, and each has an account of its own. */
let starting;

/** A module that sells one receipt through `entry`, and leaves the promise of its text in `sale`. */
export function saleModule(entry = "counterfoil/sync") {
  return `import { connect } from "${entry}";
globalThis.sale = connect("till", { url: "/counterfoil" }).then(async (db) => {
  const receipts = db.series("receipts", { by: ["device"], format: "R{device}-{n:3}" });
  const { text } = await receipts.issue({}, { data: { cents: 450 } });
  return [text, (await db.sync.now()).unsent];
});
`;
}

export const officeFiles = { "office.js": 'export { headOffice } from "counterfoil/server";' };

/**
 * Mounts at /counterfoil the head office that a module of the app exports. Its `assertSale` checks
 * a tab that ran `saleModule`.
 */
export async function serveOffice(app, server, file = "office.js") {
  const { headOffice } = await import(pathToFileURL(join(app.directory, file)));
  const account = randomUUID();
  starting ??= PGlite.create();
  const office = await headOffice(await starting, { authorize: () => account });
  server.route("/counterfoil", office.listener);
  async function assertSale(tab) {
    assert.deepEqual(await tab.run(() => globalThis.sale), ["R1-001", 0]);
    const { items } = await office.documents(account);
    assert.deepEqual(
      items.map(({ text, device, data }) => [text, device, data]),
      [["R1-001", 1, { cents: 450 }]],
    );
  }
  return { office, assertSale };
}
