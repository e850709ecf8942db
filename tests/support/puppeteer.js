// The driver of Chromium and Firefox.

import { rmSync } from "node:fs";
import { join } from "node:path";
import puppeteer from "puppeteer-core";
import { chromiumArguments, ensureBrowserTool } from "../../scripts/tools/browsers.js";
import { adoptProcess, killProcess } from "./processes.js";
import { insecureHost } from "./server.js";

const launchOptions = {
  chromium: {
    browser: "chrome",
    args: chromiumArguments([insecureHost]),
  },
  firefox: {
    browser: "firefox",
    extraPrefsFirefox: {
      "network.dns.localDomains": insecureHost,
      "network.proxy.type": 0,
      "dom.security.https_first": false,
      // The benchmark's isolated tabs would otherwise share a process.
      "dom.ipc.processCount.webCOOP+COEP": 64,
      // Starting a process for each tab, and the work around a tab that no test sees, would double its cost.
      "dom.ipc.keepProcessesAlive.web": 8,
      "dom.ipc.processPrelaunch.enabled": false,
      "browser.newtab.preload": false,
      "browser.pagethumbnails.capturing_disabled": true,
      "browser.sessionstore.max_tabs_undo": 0,
      "places.history.enabled": false,
      "ui.prefersReducedMotion": 1,
      // The driver would otherwise record a stack for every promise, which no user pays for.
      "javascript.options.asyncstack": false,
      // Only one tab is in front, and the others' timers would otherwise tick once a second.
      "dom.min_background_timeout_value": 4,
      "dom.min_background_timeout_value_without_budget_throttling": 4,
      "dom.timeout.enable_budget_timer_throttling": false,
    },
  },
};

/** Each tab gets a process that ends with it, and `crashInFirefox` gets access to Firefox's own window. */
const firefoxKillOptions = {
  args: ["--remote-allow-system-access"],
  extraPrefsFirefox: { "dom.ipc.processCount": 64, "dom.ipc.keepProcessesAlive.web": 0 },
};

export async function launchWithPuppeteer(name, profile, { quotaBytes, killsTabs, usesSqlite }) {
  const killOptions = name === "firefox" && killsTabs ? firefoxKillOptions : {};
  const browser = await puppeteer.launch({
    ...launchOptions[name],
    ...killOptions,
    ...(usesSqlite && { args: [...launchOptions.chromium.args, "--enable-features=IdbSqliteBackingStore"] }),
    extraPrefsFirefox: {
      ...launchOptions[name].extraPrefsFirefox,
      ...killOptions.extraPrefsFirefox,
      "dom.quotaManager.temporaryStorage.fixedLimit": quotaBytes ? quotaBytes / 1024 : -1,
    },
    executablePath: await ensureBrowserTool(name),
    userDataDir: join(profile, "data"),
    // A killed browser cannot tidy its temporary files, so they go where the profile goes.
    env: { ...process.env, TMPDIR: profile },
    // The test's own timeout is the only limit, since a loaded machine can be very slow.
    timeout: 0,
    protocolTimeout: 0,
  });
  adoptProcess(browser.process());
  return {
    version: () => browser.version(),
    devtools: () => browser.target().createCDPSession(),
    async newPage() {
      const page = await browser.newPage();
      page.setDefaultNavigationTimeout(0);
      page.setDefaultTimeout(120_000);
      return {
        puppeteer: page,
        evaluate: (expression) => page.evaluate(expression),
        navigate: (url) => page.goto(url),
        reload: () => page.reload(),
        back: () => page.goBack(),
        close: () => page.close(),
        crash() {
          if (name === "chromium") return crashInChromium(page);
          if (!killsTabs) throw new Error("To crash a tab in Firefox, give the test { killsTabs: true }");
          return crashInFirefox(browser, page);
        },
      };
    },
    async kill() {
      // Once Firefox has gone, Puppeteer would restore these, unawaited, under the next launch.
      for (const backup of ["prefs.js.puppeteer", "user.js.puppeteer"]) {
        rmSync(join(profile, "data", backup), { force: true });
      }
      await killProcess(browser.process());
      await browser.disconnect();
    },
  };
}

async function crashInChromium(page) {
  const devtools = await page.createCDPSession();
  const crashed = new Promise((resolve) => page.once("error", resolve));
  devtools.send("Page.crash").catch(() => {}); // The process dies before it can answer.
  await crashed;
}

/** WebDriver has no command to crash a tab, but Firefox's own window knows each tab's process. */
async function crashInFirefox({ connection }, page) {
  const windows = await connection.send("browsingContext.getTree", { "moz:scope": "chrome", maxDepth: 0 });
  const { result } = await connection.send("script.evaluate", {
    target: { context: windows.result.contexts[0].context },
    awaitPromise: false,
    expression: `ChromeUtils.importESModule("chrome://remote/content/shared/NavigableManager.sys.mjs")
      .NavigableManager.getBrowsingContextById("${page.mainFrame()._id}").currentWindowGlobal.osPid`,
  });
  const processId = result.result?.value;
  if (!(processId > 0)) throw new Error(`Firefox did not name the tab's process: ${JSON.stringify(result)}`);
  process.kill(processId, "SIGKILL");
}
