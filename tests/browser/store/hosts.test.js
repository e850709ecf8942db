// Browsers that lack something, and objects from another frame.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Browser, browserTest } from "../../support/index.js";

browserTest("an older browser imports the package, and open names what it lacks", async (context) => {
  const tab = await context.newTab("/blank.html");
  const names = ["DecompressionStream", "WebAssembly", "structuredClone", "TextDecoder"];
  for (const name of names) {
    const { code, message } = await tab.run(async (name) => {
      const original = globalThis[name];
      delete globalThis[name];
      try {
        const { open } = await import(`/dist/index.js?without=${name}`);
        return await open("shop").catch((error) => error);
      } finally {
        globalThis[name] = original;
      }
    }, name);
    assert.equal(code, "UNSUPPORTED", name);
    assert.match(message, new RegExp(`^There is no ${name} here\\. Update the browser`));
  }
  const fromSlim = await tab.run(async (store) => {
    delete globalThis.DecompressionStream;
    const { open } = await import("/dist/slim.js");
    return (await open(store)).sequence("tickets").next();
  }, context.store);
  assert.equal(fromSlim, 1);
});

browserTest("blocked site data is UNSUPPORTED", { browsers: ["chromium"] }, async ({ server, t }) => {
  const browser = new Browser("chromium");
  t.after(() => browser.close());
  const folder = join(browser.profile, "data/Default");
  const blockingCookies = { profile: { default_content_setting_values: { cookies: 2 } } };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "Preferences"), JSON.stringify(blockingCookies));
  const errors = await (await browser.newTab(server.origin)).run(async () => {
    const { default: Dexie } = await import("dexie");
    const app = new Dexie("app");
    app.version(1).stores({ counterfoil: "" });
    const connection = async () => (await app.open()).backendDB();
    const { open, destroy } = counterfoil;
    const calls = [open("shop"), destroy("shop"), open("shop", { connection })];
    return Promise.all(calls.map((call) => call.catch((error) => error)));
  });
  for (const { code, message } of errors) {
    assert.equal(code, "UNSUPPORTED", message);
    assert.match(message, /site data/);
  }
});

browserTest("another frame's database, transaction and signal are taken", async ({ newTab, store }) => {
  const seen = await (await newTab()).run(async (store) => {
    const { answer } = await import("/support/faults.js");
    const frame = Object.assign(document.createElement("iframe"), { src: "/blank.html" });
    await new Promise((resolve) => document.body.appendChild(frame).addEventListener("load", resolve));
    const request = frame.contentWindow.indexedDB.open(store);
    request.onupgradeneeded = () => request.result.createObjectStore("counterfoil");
    const database = await answer(request);
    const db = await counterfoil.open(store, { connection: () => database });
    const sales = db.series("sales");
    await sales.issue({}, { tx: database.transaction("counterfoil", "readwrite") });
    await sales.issue();
    const controller = new frame.contentWindow.AbortController();
    const waiting = db.queue("jobs").claim({ waitMs: Infinity, signal: controller.signal });
    controller.abort("enough");
    return [(await sales.list()).items.map(({ text }) => text), await waiting.catch((reason) => reason)];
  }, store);
  assert.deepEqual(seen, [["1", "2"], "enough"]);
});
