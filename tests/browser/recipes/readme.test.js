// Runs the code of README.md.

import assert from "node:assert/strict";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startCluster } from "../../postgres/support/cluster.js";
import { browserTest, codeBlock, root } from "../../support/index.js";
import { scratchDirectory } from "../../support/scratch.js";

/** Runs an example in a new tab, and gives the first `count` lines that it logs. */
async function logOf({ newTab, server }, name, count) {
  server.route(`/${name}`, codeBlock("README.md", name));
  return (await newTab()).run(
    (name, count) =>
      new Promise((resolve, reject) => {
        const lines = [];
        console.log = (line) => lines.push(line) === count && resolve(lines);
        import(`/${name}`).catch(reject);
      }),
    name,
    count,
  );
}

/** Runs the README's server from a folder of its own, with an `app` whose routes are the test server's. */
async function startOffice({ server, t }) {
  const folder = scratchDirectory();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/counterfoil"), "junction");
  symlinkSync(join(root, "node_modules/pg"), join(folder, "node_modules/pg"), "junction");
  const cluster = await startCluster();
  const pool = `(pool = new pg.Pool(${JSON.stringify(cluster.config)}))`;
  const code = codeBlock("README.md", "server.js").replace("new pg.Pool()", pool);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  writeFileSync(join(folder, "server.js"), `export let pool;\n${code}export { app, office };`);
  writeFileSync(
    join(folder, "app.js"),
    `export const app = { routes: [], post: (...route) => app.routes.push(route) };
    export const signedInShop = () => "corner shop";`,
  );
  const started = await import(pathToFileURL(join(folder, "server.js")));
  t.after(() => started.pool.end().finally(cluster.stop));
  for (const [path, listener] of started.app.routes)
    server.route(path, async (...given) => listener(...given));
  return started.office;
}

browserTest(
  "the README's invoice reaches its server once, although the page is reloaded",
  async (context) => {
    const office = await startOffice(context);
    context.server.route("/till.js", `${codeBlock("README.md", "till.js")}export { db, invoice };`);
    const tab = await context.newTab();
    const sell = async () => {
      const { db, invoice } = await import("/till.js");
      await db.sync.now();
      return invoice;
    };
    const { text, date } = await tab.run(sell);
    assert.equal(text, `INV-${date.slice(0, 4)}-1-00001`);
    await tab.reload();
    assert.equal((await tab.run(sell)).replayed, true);

    const { items } = await office.documents("corner shop");
    assert.deepEqual(
      items.map(({ text, data }) => [text, data]),
      [[text, { cents: 1250 }]],
    );
  },
);

browserTest("the README's counter counts for each desk", async (context) => {
  assert.deepEqual(await logOf(context, "counter.js", 3), [1, 2, 1]);
});

browserTest("the README's queue runs its job", async (context) => {
  assert.deepEqual(await logOf(context, "queue.js", 1), ["Printing ticket A-1"]);
});
