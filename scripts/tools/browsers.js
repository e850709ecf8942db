// Finds the browsers and drivers of the tests, and installs those that are missing.

import { join } from "node:path";
import {
  cacheDirectory,
  findProgram,
  installSystemPackages,
  isRoot,
  outputOf,
  progress,
  SetupError,
} from "./system.js";

/** @typedef {"chromium" | "firefox" | "webkit"} BrowserName */

/** WebKitGTK exists only on Linux. @type {BrowserName[]} */
const everyBrowser =
  process.platform === "linux" ? ["chromium", "firefox", "webkit"] : ["chromium", "firefox"];

/** The browsers to test in: all, or those that BROWSERS lists. */
export function selectedBrowsers() {
  const wanted = (process.env.BROWSERS ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const unknown = wanted.find((name) => !everyBrowser.some((known) => known === name));
  if (unknown) throw new SetupError(`BROWSERS names "${unknown}". Choose from: ${everyBrowser.join(", ")}.`);
  return everyBrowser.filter((name) => wanted.length === 0 || wanted.includes(name));
}

/**
 * @typedef {object} Tool
 * @property {string} variable An environment variable that overrides the search.
 * @property {string[]} programs Names on PATH, and usual places.
 * @property {string[]} debianPackages
 * @property {(path: string) => boolean} [isComplete] Whether the libraries that it needs are there too.
 * @property {string} [download] The tool's name in @puppeteer/browsers, which fetches the maker's own build.
 */

/** @satisfies {Record<string, Tool>} */
const tools = {
  chromium: {
    variable: "CHROMIUM",
    programs: ["chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"],
    debianPackages: ["chromium"],
    download: "chrome",
  },
  chromedriver: {
    variable: "CHROMEDRIVER",
    programs: ["chromedriver"],
    debianPackages: ["chromium-driver"],
    download: "chromedriver",
  },
  firefox: {
    variable: "FIREFOX",
    programs: ["firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"],
    debianPackages: ["firefox-esr"],
    download: "firefox",
  },
  webkit: {
    variable: "GJS",
    programs: ["gjs"],
    debianPackages: ["gjs", "gir1.2-webkit2-4.1"],
    isComplete: (gjs) =>
      outputOf(gjs, ["-c", "imports.gi.versions.WebKit2 = '4.1'; imports.gi.WebKit2"]) !== null,
  },
  xvfb: { variable: "XVFB", programs: ["Xvfb"], debianPackages: ["xvfb"] },
};

/** The path of a browser or driver, installed first if need be. @param {keyof typeof tools} name */
export async function ensureBrowserTool(name) {
  /** @type {Tool} */
  const tool = tools[name];
  const chosen = process.env[tool.variable];
  const find = () => {
    const found = findProgram(...(chosen ? [chosen] : tool.programs));
    return found && (tool.isComplete?.(found) ?? true) ? found : null;
  };
  if (chosen && !find()) throw new SetupError(`${tool.variable} is set to ${chosen}, which does not run.`);

  const path =
    find() ??
    (await findDownloaded(tool)) ??
    (installSystemPackages(tool.debianPackages) ? find() : null) ??
    (await download(tool));
  if (path) return path;
  throw new SetupError(
    `${name} is missing and could not be installed. Install it (on Debian: ${tool.debianPackages.join(" ")}), ` +
      `or set ${tool.variable} to the path of ${tool.programs[0]}. BROWSERS=chromium narrows the tests to one browser.`,
  );
}

const cacheDir = join(cacheDirectory, "browsers");

/** @param {Tool} tool */
async function findDownloaded(tool) {
  const { getInstalledBrowsers } = await import("@puppeteer/browsers");
  const installed = await getInstalledBrowsers({ cacheDir });
  return installed.find(({ browser }) => browser === tool.download)?.executablePath;
}

/** @param {Tool} tool */
async function download(tool) {
  const { Browser, detectBrowserPlatform, install, resolveBuildId } = await import("@puppeteer/browsers");
  const browser = Object.values(Browser).find((name) => name === tool.download);
  const platform = detectBrowserPlatform();
  if (!browser || !platform) return null;
  progress(`Downloading ${browser} into ${cacheDir}`);
  try {
    const tag = browser === Browser.CHROMEDRIVER ? await chromiumMajorVersion() : "stable";
    const buildId = await resolveBuildId(browser, platform, tag);
    return (await install({ browser, buildId, cacheDir, downloadProgressCallback: "default" }))
      .executablePath;
  } catch (error) {
    progress(`The download failed: ${error}`);
    return null;
  }
}

/** A driver works only with the browser of its own major version. @returns {Promise<string>} */
async function chromiumMajorVersion() {
  return /\d+/.exec(outputOf(await ensureBrowserTool("chromium"), ["--version"]) ?? "")?.[0] ?? "stable";
}

/** Installs whatever the selected browsers lack. */
export async function ensureBrowsers() {
  for (const name of selectedBrowsers()) {
    await ensureBrowserTool(name);
    if (name === "webkit") await ensureBrowserTool("xvfb");
  }
}

/** Gives arguments that let Chromium reach only loopback, for which `aliases` are more names. @param {string[]} aliases */
export function chromiumArguments(aliases = []) {
  const rules = [
    ...aliases.map((host) => `MAP ${host} 127.0.0.1`),
    "MAP * ~NOTFOUND",
    "EXCLUDE 127.0.0.1",
    "EXCLUDE localhost",
  ];
  return [
    ...(isRoot ? ["--no-sandbox"] : []),
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    `--host-resolver-rules=${rules.join(", ")}`,
  ];
}
