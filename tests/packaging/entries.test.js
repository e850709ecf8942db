// The installed files as browsers load them, with no bundler between.

import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../support/index.js";
import { expected, mainJob } from "./main-job.js";
import { assertMainJob, createApp, mainJobModule, pageWith } from "./support.js";

const dist = "/node_modules/counterfoil/pkg/dist";
const recipe = (name) => codeBlock("docs/guides/installing.md", name);
const policy = recipe("policy").trim();

const app = await createApp({
  "index.html": pageWith(""),
  "main.js": mainJobModule(`${dist}/index.js`),
  "main.html": pageWith('<script type="module" src="main.js"></script>'),
  "slim.js": mainJobModule(`${dist}/slim.js`),
  "slim.html": pageWith('<script type="module" src="slim.js"></script>'),
  "classic.html": pageWith(`<script src="${dist}/counterfoil.global.js"></script>
    <script>var outcome = (${mainJob})(Counterfoil);</script>`),
  "recipe.html": pageWith(recipe("module")),
  "recipe-worker.js": recipe("classic-worker"),
  "classic-service-worker.js": `importScripts("${dist}/counterfoil.global.js");
    onmessage = (event) => event.waitUntil((${mainJob})(Counterfoil).catch(String).then((result) => event.source.postMessage(result)));`,
  "module-service-worker.js": `import * as counterfoil from "${dist}/index.js";
    onmessage = (event) => event.waitUntil((${mainJob})(counterfoil).catch(String).then((result) => event.source.postMessage(result)));`,
});

for (const [title, page] of [
  ["the slim entry", "slim.html"],
  ["the classic script", "classic.html"],
]) {
  browserTest(`${title} runs the main job`, async ({ newTab, server }) => {
    server.mount("/", app.directory);
    await assertMainJob(await newTab(page));
  });
}

browserTest("the recipes for a page and a classic worker share a counter", async ({ newTab, server }) => {
  server.mount("/", app.directory);
  const tab = await newTab("recipe.html");
  assert.equal(await tab.waitFor(() => document.title), "Ticket 1");
  const fromWorker = await tab.run(() => {
    globalThis.worker = new Worker("recipe-worker.js");
    worker.postMessage(null);
    return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
  });
  assert.equal(fromWorker, 2);
});

for (const type of ["classic", "module"]) {
  browserTest(`a ${type} service worker runs the main job`, async ({ newTab, server }) => {
    server.mount("/", app.directory);
    const result = await (await newTab()).run(async (type) => {
      await navigator.serviceWorker.register(`${type}-service-worker.js`, { type });
      (await navigator.serviceWorker.ready).active.postMessage(null);
      return new Promise((resolve) => {
        navigator.serviceWorker.onmessage = ({ data }) => resolve(data);
      });
    }, type);
    assert.deepEqual(result, expected);
  });
}

browserTest("the main job runs under the documented strict policy", async ({ newTab, server }) => {
  server.mount("/", app.directory, { "Content-Security-Policy": policy });
  await assertMainJob(await newTab("main.html"));
});

browserTest("a policy that forbids wasm gets an error that says what to add", async ({ newTab, server }) => {
  server.mount("/", app.directory, { "Content-Security-Policy": policy.replace("'wasm-unsafe-eval'", "") });
  const tab = await newTab("main.html");
  await assert.rejects(
    tab.run(() => outcome),
    { code: "UNSUPPORTED", message: /must allow 'wasm-unsafe-eval'/ },
  );
});

browserTest("a failed download is tried again, once for all callers", async ({ newTab, server }) => {
  server.mount("/", app.directory);
  const tab = await newTab();
  const requests = [];
  let available = false;
  server.route("/flaky.wasm", (request, response) => {
    requests.push(request.url);
    response.writeHead(available ? 307 : 503, { Location: `${dist}/counterfoil.wasm` }).end();
  });
  const drawTwice = async (entry) => {
    const { open, setWasmSource } = await import(entry);
    setWasmSource("/flaky.wasm");
    const stores = await Promise.all([open("shop"), open("shop")]);
    return [await stores[0].sequence("tickets").next(), await stores[1].sequence("tickets").next()];
  };

  await assert.rejects(tab.run(drawTwice, `${dist}/slim.js`), {
    code: "UNSUPPORTED",
    message: /setWasmSource/,
  });
  available = true;
  assert.deepEqual(await tab.run(drawTwice, `${dist}/slim.js`), [1, 2]);
  assert.equal(requests.length, 2);
});
