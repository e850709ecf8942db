import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { browserTest, codeBlock } from "../support/index.js";
import { assertMainJob, createApp, inChromium, mainJobModule, pageWith } from "./support.js";

const loading = (script) => pageWith(`<script type="module" src="${script}"></script>`);
const wasmFilesIn = (directory) =>
  readdirSync(directory, { recursive: true }).filter((file) => file.endsWith(".wasm"));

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
    await app.node(`import webpack from "webpack";
      webpack({ mode: "production", entry: "./main.js" }, (error, stats) => {
        if (error || stats.hasErrors()) throw error ?? new Error(stats.toString());
      });`);
    server.mount("/", app.directory);
    await assertMainJob(await newTab());
    assert.equal(wasmFilesIn(join(app.directory, "dist")).length, wasmFiles);
  });
}

browserTest("counterfoil runs in an esbuild bundle", inChromium, async ({ newTab, server }) => {
  const app = await createApp({ "main.js": mainJobModule(), "index.html": loading("bundle.js") });
  await app.tool("esbuild", "main.js", "--bundle", "--minify", "--outfile=bundle.js");
  server.mount("/", app.directory);
  await assertMainJob(await newTab());
});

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
