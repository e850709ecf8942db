import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { chromiumArguments, ensureBrowserTool } from "../../scripts/tools/browsers.js";
import { codeBlock, root, selectedBrowsers, startServer } from "../support/index.js";
import { adoptProcess, killProcess } from "../support/processes.js";
import { scratchDirectory } from "../support/scratch.js";
import { eventually } from "../support/site.js";
import { createProject, filesOf, serveApi } from "./support.js";

const options = { skip: !selectedBrowsers().includes("chromium"), timeout: 300_000 };
const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);

/** Builds the guide's extension by its command, loads it in a browser of its own, and opens a page of its site. */
async function loadExtension(t, edit = (code) => code) {
  const server = await startServer();
  t.after(() => server.close());
  const api = serveApi(server, "/api/pages");
  server.route("/article", "<!doctype html><title>Tea</title><body></body>");
  const files = Object.entries(filesOf("chrome-extension")).map(([name, code]) => [
    name,
    edit(code).replaceAll("https://example.com", server.origin),
  ]);
  const cwd = createProject(Object.fromEntries(files));
  const [, program, ...args] = codeBlock("docs/guides/chrome-extension.md", "build").trim().split(" ");
  execFileSync(join(root, "node_modules/.bin", program), args, { cwd, stdio: "pipe" });

  const profile = scratchDirectory();
  const browser = await puppeteer.launch({
    executablePath: await ensureBrowserTool("chromium"),
    args: chromiumArguments(),
    userDataDir: join(profile, "data"),
    env: { ...process.env, TMPDIR: profile },
    pipe: true,
    enableExtensions: true,
    timeout: 0,
    protocolTimeout: 0,
  });
  adoptProcess(browser.process());
  t.after(() => killProcess(browser.process()));
  const id = await browser.installExtension(cwd);
  const worker = await browser.waitForTarget((target) => target.type() === "service_worker", { timeout: 0 });
  async function visit(url) {
    const page = await browser.newPage();
    page.setDefaultTimeout(0);
    await page.goto(url);
    return page;
  }
  const popup = await visit(`chrome-extension://${id}/popup.html`);
  await popup.waitForFunction(() => chrome.alarms.get("outbox"));
  const article = await visit(`${server.origin}/article`);
  return { api, article, popup, worker };
}

test("a page that is saved during an outage is sent when the alarm wakes the worker", options, async (t) => {
  const { api, article, popup, worker } = await loadExtension(t);
  await eventually(() => textOf(popup, "output"), "0 unsent");
  api.status = 503;
  await article.locator("button").click();
  await eventually(() => textOf(article, "button"), "Saved");
  await eventually(() => textOf(popup, "output"), "1 unsent");
  await eventually(() => api.posts, 1);
  assert.deepEqual(await article.evaluate(() => indexedDB.databases()), []);

  await (await worker.worker()).close();
  api.status = 201;
  // Chrome lets an unpacked extension's alarm ring at once. It rings until the job's backoff is over.
  await eventually(async () => {
    await popup.evaluate(() => chrome.alarms.create("outbox", { when: Date.now() }));
    return api.stored;
  }, [{ url: article.url(), title: "Tea" }]);
  await eventually(() => textOf(popup, "output"), "0 unsent");
});

test("without 'wasm-unsafe-eval', the button says what the manifest lacks", options, async (t) => {
  const { article } = await loadExtension(t, (code) => code.replace(" 'wasm-unsafe-eval'", ""));
  await article.locator("button").click();
  await eventually(async () => /wasm-unsafe-eval/.test(await textOf(article, "button")), true);
});
