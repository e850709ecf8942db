// The recipes of docs/guides/devices.md, run from the page itself.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFile, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { browserTest, codeBlock, root } from "../support/index.js";
import { loadRecipe } from "../support/recipes.js";
import { startCluster } from "./support/cluster.js";

const page = "docs/guides/devices.md";
const wipe = () => counterfoil.destroy("shop");

/** Gives each store a till number of its own, and fails while `office.down`. */
async function serveTills(tab, server) {
  const office = { down: false, stores: [] };
  server.route("/tills", (request, response) => {
    const id = new URL(request.url, server.origin).searchParams.get("store");
    if (!office.stores.includes(id)) office.stores.push(id);
    response.writeHead(office.down ? 503 : 200).end(JSON.stringify({ till: office.stores.indexOf(id) + 1 }));
  });
  server.route("/till.js", codeBlock(page, "A code for each till"));
  await loadRecipe(tab, server, page, "When storage is wiped");
  return office;
}

browserTest(
  "a till registers once, sells offline, and gets a new code after a wipe",
  async ({ newTab, server }) => {
    const tab = await newTab();
    const office = await serveTills(tab, server);
    const sell = (id) => tab.run(async (id) => (await recipe.sell({ id })).text, id);
    office.down = true;
    await assert.rejects(sell("a"), /Could not register/);
    office.down = false;
    assert.equal(await sell("a"), "T1-1");

    office.down = true;
    await tab.reload();
    await loadRecipe(tab, server, page, "When storage is wiped");
    assert.equal(await sell("b"), "T1-2");

    office.down = false;
    await tab.run(wipe);
    assert.deepEqual([await sell("c"), await sell("d")], ["T2-1", "T2-2"]);
  },
);

/** Imports the server recipe from a folder that is laid out as its reader's would be. */
async function importServerRecipe(t, { host, port, user, password, database }) {
  const folder = await mkdtemp(join(tmpdir(), "counterfoil-recipe-"));
  t.after(() => rm(folder, { recursive: true }));
  await symlink(join(root, "node_modules"), join(folder, "node_modules"), "junction");
  await copyFile(join(root, "docs/examples/range-endpoint.js"), join(folder, "range-endpoint.js"));
  await writeFile(join(folder, "package.json"), '{ "type": "module" }');
  await writeFile(
    join(folder, "your-app.js"),
    "export const signedInUser = (request) => request.headers.cookie?.match(/clerk=(.)/)?.[1];",
  );
  await writeFile(join(folder, "server.js"), codeBlock(page, "The server", 1));
  Object.assign(process.env, {
    PGHOST: host,
    PGPORT: port,
    PGUSER: user,
    PGPASSWORD: password,
    PGDATABASE: database,
  });
  return import(pathToFileURL(join(folder, "server.js")));
}

browserTest(
  "a device draws ranges after the existing numbers, and new ones after a wipe",
  async ({ newTab, server, t }) => {
    const cluster = await startCluster();
    const app = await importServerRecipe(t, cluster.config);
    t.after(async () => {
      await app.pool.end();
      await cluster.stop();
    });
    server.route("/ranges", (request, response) => {
      app.server.emit("request", request, response);
      return once(response, "close");
    });
    await app.pool.query(codeBlock(page, "Continuing after existing numbers"));

    const tab = await newTab();
    const start = async () => {
      await tab.reload();
      await loadRecipe(tab, server, page, "Ranges from PostgreSQL");
      return tab.run(async () => {
        const invoices = await recipe.openInvoices();
        return (await invoices.issue({}, { date: "2026-06-01" })).text;
      });
    };
    await assert.rejects(start(), { code: "EXHAUSTED" });
    await tab.run(() => {
      // A name and a path of its own, since all tests in a browser share their cookies.
      // biome-ignore lint/suspicious/noDocumentCookie: not every browser has cookieStore
      document.cookie = "clerk=1; path=/ranges";
    });
    assert.equal(await start(), "INV-2026-004181");
    await tab.run(wipe);
    assert.equal(await start(), "INV-2026-004281");
  },
);

browserTest(
  "the app is warned exactly when its storage is not persistent",
  { browsers: ["chromium"] },
  async ({ newTab, server, browser }) => {
    const warnings = async (address) => {
      const tab = await newTab(address);
      await loadRecipe(tab, server, page, "Asking the browser to keep it");
      return tab.run(async () => {
        let count = 0;
        await recipe.keepStorage(() => count++);
        return { count, persisted: (await (await counterfoil.open("shop")).status()).persisted };
      });
    };
    assert.deepEqual(await warnings(server.insecureOrigin), { count: 1, persisted: false });
    assert.deepEqual(await warnings(), { count: 1, persisted: false });
    const permission = { origin: server.origin, permissions: ["durableStorage"] };
    await (await browser.devtools()).send("Browser.grantPermissions", permission);
    assert.deepEqual(await warnings(), { count: 0, persisted: true });
  },
);
