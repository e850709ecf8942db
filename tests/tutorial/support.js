// Runs the tutorial's till as its reader does: with commands in a shell, and clicks in a browser.

import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { env } from "../packaging/support.js";
import { killProcess, startProcess } from "../support/processes.js";

export const tutorial = "docs/tutorial.md";

/** Runs `npm start` until test `t` ends. Once the server is ready, gives a function that presses Ctrl+C. */
export async function startTill(t, directory, port) {
  const options = { cwd: directory, env: { ...env, PORT: String(port) }, stdio: ["ignore", "pipe", "pipe"] };
  const npm = startProcess("npm", ["start"], options);
  t.after(() => killProcess(npm));
  // The pipes close only when the server, which is npm's grandchild, has gone too.
  const closed = once(npm, "close");
  let printed = "";
  await new Promise((resolve, reject) => {
    for (const stream of [npm.stdout, npm.stderr]) {
      stream.on("data", (chunk) => {
        printed += chunk;
        if (printed.includes(`The till is at http://127.0.0.1:${port}`)) resolve();
      });
    }
    closed.then(() => reject(new Error(`npm start ended:\n${printed}`)), reject);
  });
  return () => Promise.all([killProcess(npm, "SIGINT"), closed]);
}

export async function sell(tab, order, item, price) {
  await tab.page.bringToFront();
  for (const [name, value] of Object.entries({ order, item, price })) {
    await tab.page.locator(`[name=${name}]`).fill(value);
  }
  await tab.page.locator("#sell").click();
}

const inAnyYear = (text) => text.trim().replaceAll(/INV-\d{4}/g, "INV-YYYY");

/** Waits for an element to show `text`, and fails with what it shows instead. */
export async function assertShows(tab, selector, text) {
  // biome-ignore lint/performance/useDomNodeTextContent: the reader sees each row of a list on its own line.
  const read = async () => inAnyYear(await tab.page.$eval(selector, (element) => element.innerText));
  const deadline = Date.now() + 90_000;
  while ((await read()) !== inAnyYear(text) && Date.now() < deadline) await sleep(25);
  assert.equal(await read(), inAnyYear(text));
}

/** Resolves once the service worker has its copy of the page. */
export function waitForOfflineCopy(tab) {
  return tab.page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated", {
    polling: 25,
  });
}
