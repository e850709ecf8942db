// The driver of WebKitGTK, by WebDriver on a virtual display.

import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureBrowserTool } from "../../scripts/tools/browsers.js";
import { killProcess, startProcess } from "./processes.js";
import { freePort, startServer } from "./server.js";

export async function launchWebKit(profile) {
  const display = startProcess(await ensureBrowserTool("xvfb"), ["-displayfd", "1", "-nolisten", "tcp"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [displayNumber] = await once(display.stdout, "data");
  const port = await freePort();
  const driver = startProcess(await ensureBrowserTool("webkit"), [`--port=${port}`, "--host=127.0.0.1"], {
    env: {
      ...process.env,
      DISPLAY: `:${String(displayNumber).trim()}`,
      GDK_BACKEND: "x11",
      NO_AT_BRIDGE: "1",
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      XDG_DATA_HOME: profile,
      XDG_CACHE_HOME: profile,
      XDG_CONFIG_HOME: profile,
    },
  });
  const results = await startServer();
  const kill = () => Promise.all([killProcess(driver), killProcess(display, "SIGTERM"), results.close()]);
  try {
    const session = await startSession(`http://127.0.0.1:${port}`, driver);
    return { version: () => session.version, newPage: () => newPage(session, results), kill };
  } catch (error) {
    await kill();
    throw error;
  }
}

async function request(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`WebDriver: ${value.error}: ${value.message}`);
  return value;
}

async function startSession(origin, driver) {
  while (!(await request("GET", `${origin}/status`).catch(() => null))) {
    if (driver.exitCode !== null) throw new Error(`WebKitWebDriver exited with code ${driver.exitCode}`);
    await sleep(50);
  }
  const { sessionId, capabilities } = await request("POST", `${origin}/session`, { capabilities: {} });
  const base = `${origin}/session/${sessionId}`;
  let queue = Promise.resolve();
  return {
    version: `WebKitGTK/${capabilities.browserVersion}`,
    firstWindow: await request("GET", `${base}/window`),
    /** WebDriver has one current window, so commands take turns. */
    send(handle, method, path, body) {
      const result = queue.then(async () => {
        await request("POST", `${base}/window`, { handle });
        return request(method, `${base}${path}`, body);
      });
      queue = result.catch(() => {});
      return result;
    },
  };
}

let lastCallId = 0;

async function newPage(session, results) {
  const { handle } = await session.send(session.firstWindow, "POST", "/window/new", { type: "window" });
  const post = (path, body = {}) => session.send(handle, "POST", path, body);
  return {
    // WebDriver only starts the call. The page posts the result, so that no call holds up another tab's.
    evaluate: (expression) =>
      new Promise((resolve, reject) => {
        const path = `/result/${++lastCallId}`;
        results.route(path, async (incoming, response) => {
          resolve(await text(incoming));
          response.end();
        });
        const report = `(body) => send("${results.origin}${path}", { method: "POST", mode: "no-cors", body })`;
        const script = `const send = fetch.bind(window); setTimeout(() => (${expression}).then(${report}));`;
        post("/execute/sync", { script, args: [] }).catch(reject);
      }),
    navigate: (url) => post("/url", { url }),
    reload: () => post("/refresh"),
    back: () => post("/back"),
    close: () => session.send(handle, "DELETE", "/window"),
  };
}
