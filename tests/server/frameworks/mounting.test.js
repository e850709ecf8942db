// Runs the servers of docs/guides/server.md in the real frameworks.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ensurePackages } from "../../../scripts/tools/packages.js";
import { root } from "../../../scripts/tools/system.js";
import { execute, slow } from "../../packaging/support.js";
import { listen } from "../../postgres/support/grants.js";
import { codeBlock } from "../../support/markdown.js";
import { killProcess, startProcess } from "../../support/processes.js";
import { scratchDirectory } from "../../support/scratch.js";
import { freePort } from "../../support/server.js";
import { post, SimulatedDevice } from "../support/device.js";
import { databaseKinds, newAccount, startDatabase } from "../support/offices.js";

const here = join(root, "tests/server/frameworks");
ensurePackages(here);
const { default: express } = await import("express");

const recipe = (name) => codeBlock("docs/guides/server.md", name);
const postgres = await startDatabase("postgres");
after(() => postgres.stop());

/** An app with the package's server entry, and the `app.js` that the recipes import. */
function writeApp(files, parent = here) {
  const app = scratchDirectory(parent);
  for (const path of ["package.json", "pkg/dist"]) {
    cpSync(join(root, path), join(app, "node_modules/counterfoil", path), { recursive: true });
  }
  const shared = {
    "package.json": '{ "type": "module" }',
    // Git and the linter pass over an app that a killed test has left behind.
    ".gitignore": "*",
    "authorize.js": recipe("authorize.js"),
    "sessions.js":
      "export const sessions = { find: async (shopId) => (shopId.startsWith('shop') ? { shopId } : null) };",
    "app.js": `import { PGlite } from "@electric-sql/pglite";
      import pg from "pg";
      export { signedInShop } from "./authorize.js";
      export const database = process.env.DATABASE === "pglite" ? new PGlite() : new pg.Pool();`,
  };
  for (const [path, content] of Object.entries({ ...shared, ...files })) {
    mkdirSync(dirname(join(app, path)), { recursive: true });
    writeFileSync(join(app, path), content);
  }
  return app;
}

/** Runs a server with Node for the length of test `t`, and gives the endpoint's address once it answers. */
async function start(t, app, kind, args) {
  const env = {
    ...postgres.cluster.env,
    ...{ DATABASE: kind, PORT: await freePort(), NEXT_TELEMETRY_DISABLED: "1" },
  };
  const server = startProcess(process.execPath, args, {
    cwd: app,
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  t.after(() => killProcess(server));
  const url = `http://127.0.0.1:${env.PORT}/counterfoil`;
  while (!(await fetch(url).catch(() => null))) {
    assert.equal(server.exitCode, null, "the server exited before it served");
    await sleep(100, undefined, { signal: t.signal });
  }
  return url;
}

async function assertServes(url) {
  const device = await SimulatedDevice.register(url, newAccount());
  device.issue({ data: JSON.parse('{"__proto__": "\\u0000 \\ud800"}') });
  for (let count = 0; count < 3; count++) device.issue({ data: "é".repeat(500_000) }, { chained: true });
  assert.deepEqual(
    [device.number, (await device.sync()).received, (await device.range()).range],
    [1, 4, { from: 1, to: 10 }],
  );
  assert.equal((await post(url, "", device.request())).status, 401);
  assert.equal(
    (await post(url, device.account, device.request(), { headers: { "content-type": "text/plain" } })).status,
    415,
  );
  return device;
}

test("Express", slow, async (t) => {
  await assertServes(await start(t, writeApp({ "main.js": recipe("express.js") }), "postgres", ["main.js"]));
});

for (const kind of databaseKinds) {
  test(`Express behind a body parser, on ${kind}`, slow, async (t) => {
    const db = kind === "postgres" ? postgres : await startDatabase(kind);
    if (db !== postgres) t.after(() => db.stop());
    const office = await db.office();
    const limit = "5mb";
    for (const parser of [
      express.json({ limit }),
      express.raw({ limit, type: "*/*" }),
      express.urlencoded(),
    ]) {
      const server = await listen(
        express().use(parser).use("/api", express.Router().post("/", office.listener)),
      );
      t.after(() => server.close());
      const url = `${server.url}api`;
      const device = await assertServes(url);
      const { items } = await office.documents(device.account);
      assert.deepEqual(
        items.map(({ data }) => data),
        device.events.map(({ doc }) => doc.data),
      );
      const deep = `{"x": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`;
      assert.equal((await post(url, "shop", undefined, { body: deep })).status, 400);
      assert.equal((await post(url, "shop", device.request({ x: "x".repeat(4 << 20) }))).status, 413);
    }
  });

  test(`Hono, on ${kind}`, slow, async (t) => {
    await assertServes(await start(t, writeApp({ "main.js": recipe("hono.js") }), kind, ["main.js"]));
  });
}

test("Next.js, built for production", slow, async (t) => {
  const config = { serverExternalPackages: ["@electric-sql/pglite"], turbopack: { root } };
  const app = writeApp({
    "app/counterfoil/route.js": recipe("route.js"),
    // Without this, the checkout's tsconfig.json would send the import to the package's source.
    "jsconfig.json": "{}",
    "next.config.js": `export default ${JSON.stringify(config)};`,
  });
  const next = join(here, "node_modules/next/dist/bin/next");
  await execute(app, process.execPath, next, "build");
  for (const kind of databaseKinds) {
    await assertServes(await start(t, app, kind, [next, "start", "--hostname", "127.0.0.1"]));
  }
});

const compile = (app, options) =>
  execute(
    app,
    process.execPath,
    join(root, "node_modules/typescript/bin/tsc"),
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    ...options,
  );

test("the recipes compile against the types of the frameworks and of both databases", slow, async () => {
  const app = writeApp({
    "app.d.ts": `export const database: import("pg").Pool | import("@electric-sql/pglite").PGlite;
      export function signedInShop(request: Request): Promise<string | null>;`,
    "express.ts": recipe("express.js"),
    "hono.ts": recipe("hono.js"),
    "others.ts": `import { createServer } from "node:http";
      import { type HeadOffice, headOffice } from "counterfoil/server";
      import pg from "pg";
      declare const office: HeadOffice;
      createServer(office.listener);
      // @ts-expect-error A client is one connection, which transactions would share.
      headOffice(new pg.Client(), { authorize: () => null });
      // @ts-expect-error There is no head office without authorize.
      headOffice(new pg.Pool(), {});`,
  });
  await compile(app, ["--skipLibCheck", "--types", "node", "express.ts", "hono.ts", "others.ts"]);
});

test("the entry loads and its types compile with neither database, nor Node's types", slow, async () => {
  const main = 'import { headOffice } from "counterfoil/server"; console.log(typeof headOffice);';
  const app = writeApp({ "main.ts": main, "main.js": main }, scratchDirectory());
  await compile(app, ["--lib", "es2023,dom", "main.ts"]);
  assert.equal(await execute(app, process.execPath, "main.js"), "function\n");
});
