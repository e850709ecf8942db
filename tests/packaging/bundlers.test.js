import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { browserTest, codeBlock } from "../support/index.js";
import { officeFiles, saleModule, serveOffice } from "./head-office.js";
import { assertMainJob, createApp, inChromium, mainJobModule, pageWith } from "./support.js";

const loading = (script) => pageWith(`<script type="module" src="${script}"></script>`);
const wasmFilesIn = (directory) =>
  readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(".wasm"));

function buildWithWebpack(app, configs) {
  return app.node(`import webpack from "webpack";
    webpack(${JSON.stringify(configs.map((config) => ({ mode: "production", ...config })))}, (error, stats) => {
      if (error || stats.hasErrors()) throw error ?? new Error(stats.toString());
    });`);
}

for (const [entry, wasmFiles] of [
  ["counterfoil", 0],
  ["counterfoil/slim", 1],
]) {
  const files = { "main.js": mainJobModule(entry), "index.html": loading("main.js") };

  browserTest(`${entry} runs under Vite's dev server`, inChromium, async ({ newTab, t }) => {
    const app = await createApp(files);
    await assertMainJob(await newTab(await app.serve(t, "vite", "--host", "127.0.0.1", "--strictPort")));
  });

  browserTest(`${entry} runs in a Vite build`, inChromium, async ({ newTab, server }) => {
    const app = await createApp(files);
    await app.tool("vite", "build");
    server.mount("/", join(app.directory, "dist"));
    await assertMainJob(await newTab());
    assert.equal(wasmFilesIn(join(app.directory, "dist")).length, wasmFiles);
  });

  browserTest(`${entry} runs in a webpack build`, inChromium, async ({ newTab, server }) => {
    const app = await createApp({ ...files, "index.html": pageWith('<script src="dist/main.js"></script>') });
    await buildWithWebpack(app, [{ entry: "./main.js" }]);
    server.mount("/", app.directory);
    await assertMainJob(await newTab());
    assert.equal(wasmFilesIn(join(app.directory, "dist")).length, wasmFiles);
  });
}

const withSale = {
  ...officeFiles,
  "main.js": mainJobModule() + saleModule(),
  "index.html": loading("main.js"),
};

browserTest(
  "a sale reaches head office under Vite's dev server",
  inChromium,
  async ({ newTab, server, t }) => {
    const proxy = { "/counterfoil": server.origin };
    const app = await createApp({
      ...withSale,
      "vite.config.js": `export default ${JSON.stringify({ server: { proxy } })};`,
    });
    const { assertSale } = await serveOffice(app, server);
    await assertSale(await newTab(await app.serve(t, "vite", "--host", "127.0.0.1", "--strictPort")));
  },
);

/** Each bundles main.js for a browser and office.js for Node, as dist/main.js and server/office.js. */
const builds = {
  async Vite(app) {
    await app.node(`import { build } from "vite";
      await build({ build: { rollupOptions: { input: "main.js", output: { entryFileNames: "main.js" } } } });
      await build({ ssr: { noExternal: true }, build: { ssr: "office.js", outDir: "server" } });`);
  },
  webpack: (app) =>
    buildWithWebpack(app, [
      { entry: "./main.js" },
      {
        entry: "./office.js",
        target: "node",
        experiments: { outputModule: true },
        output: { path: join(app.directory, "server"), filename: "office.js", library: { type: "module" } },
      },
    ]),
  async esbuild(app) {
    await app.tool("esbuild", "main.js", "--bundle", "--minify", "--outdir=dist");
    await app.tool("esbuild", "office.js", "--bundle", "--platform=node", "--format=esm", "--outdir=server");
  },
};

for (const [bundler, build] of Object.entries(builds)) {
  browserTest(
    `a sale reaches head office when ${bundler} bundles both sides`,
    inChromium,
    async ({ newTab, server }) => {
      const app = await createApp({ ...withSale, "index.html": loading("dist/main.js") });
      await build(app);
      server.mount("/", app.directory);
      const { assertSale } = await serveOffice(app, server, "server/office.js");
      const tab = await newTab();
      await assertSale(tab);
      await assertMainJob(tab);

      const gzipsIn = (file) =>
        readFileSync(join(app.directory, file), "utf8").match(/["'`]H4sI/g)?.length ?? 0;
      assert.deepEqual([gzipsIn("dist/main.js"), gzipsIn("server/office.js")], [1, 0], "copies of the wasm");
    },
  );
}

browserTest("the slim recipe runs in an esbuild bundle", inChromium, async ({ newTab, server }) => {
  const recipe = codeBlock("docs/guides/installing.md", "slim");
  const app = await createApp({ "main.js": recipe, "index.html": loading("dist/main.js") });
  await app.tool("esbuild", "main.js", "--outdir=dist", ...recipe.match(/--\S+/g));
  server.mount("/", app.directory);
  assert.equal(await (await newTab()).waitFor(() => document.title), "Ticket 1");
});

browserTest("the queue recipe runs in a Vite build", inChromium, async ({ newTab, server }) => {
  const app = await createApp({
    "main.js": codeBlock("docs/guides/installing.md", "queue"),
    "index.html": loading("main.js"),
  });
  await app.tool("vite", "build");
  server.mount("/", join(app.directory, "dist"));
  assert.equal(await (await newTab()).waitFor(() => globalThis.sent), "Welcome");
});

browserTest("the inspector survives tree shaking", inChromium, async ({ newTab, server }) => {
  const app = await createApp({
    "main.js": codeBlock("docs/guides/inspector.md", "inspector.js"),
    "index.html": loading("main.js"),
  });
  await app.tool("vite", "build");
  server.mount("/", join(app.directory, "dist"));
  const tab = await newTab();
  await tab.waitFor(() => document.querySelector("counterfoil-inspector") !== null);
  assert.ok(await tab.run(() => document.querySelector("counterfoil-inspector").shadowRoot !== null));
});
