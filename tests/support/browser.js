import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { launchWithPuppeteer } from "./puppeteer.js";
import { Tab } from "./tab.js";
import { launchWebKit } from "./webkit.js";

const closeTimeoutMs = 20_000;

/** Whether `promise` is fulfilled within the time that closing something may take. */
function finishesInTime(promise) {
  const fulfilled = promise.then(
    () => true,
    () => false,
  );
  return Promise.race([fulfilled, sleep(closeTimeoutMs, false, { ref: false })]);
}

/**
 * A browser with a profile on disk. It starts with its first tab, and again with the first after `kill`.
 * If its settings or TZ change while it has no tab, the next tab starts it on an empty profile.
 */
export class Browser {
  /** Each origin's storage quota. Chromium takes its own through DevTools. */
  quotaBytes;
  /** Whether tabs can crash, and a closed tab's process ends at once. Firefox needs another launch for that. */
  killsTabs = false;
  #env;
  #launching = null;
  #launchedWith;
  #tabs = new Set();
  #removeProfile = () => {
    try {
      rmSync(this.profile, { recursive: true, force: true, maxRetries: 5 });
    } catch (error) {
      // A dying process can still add a file, which is no test's failure.
      console.warn(`The profile ${this.profile} was left behind: ${error.message}`);
    }
  };

  /**
   * `name` is "chromium", "firefox" or "webkit". `env` adds to the environment of WebKit's processes.
   * `usesSqlite` gives Chromium its SQLite store for IndexedDB, in place of LevelDB.
   */
  constructor(name, { env, usesSqlite = false } = {}) {
    this.name = name;
    this.usesSqlite = usesSqlite;
    this.#env = env;
    this.profile = mkdtempSync(join(tmpdir(), `counterfoil-${name}-`));
    process.once("exit", this.#removeProfile);
  }

  /** The settings that this engine can take only at its launch. */
  #launchSettings() {
    return {
      quotaBytes: this.name === "chromium" ? undefined : this.quotaBytes,
      killsTabs: this.name === "firefox" && this.killsTabs,
      timeZone: process.env.TZ,
    };
  }

  #driver() {
    const settings = this.#launchSettings();
    const isOutdated = this.#launchedWith && !isDeepStrictEqual(settings, this.#launchedWith);
    if (!this.#launching || (isOutdated && this.#tabs.size === 0)) {
      this.#launching = this.#launch(settings, isOutdated);
      this.#launchedWith = settings;
    }
    return this.#launching;
  }

  async #launch(settings, onEmptyProfile) {
    if (onEmptyProfile) await this.eraseProfile();
    return this.name === "webkit"
      ? launchWebKit(this.profile, { ...settings, env: this.#env })
      : launchWithPuppeteer(this.name, this.profile, { ...settings, usesSqlite: this.usesSqlite });
  }

  async newTab(url) {
    const tab = new Tab(await (await this.#driver()).newPage(), url);
    this.#tabs.add(tab);
    await tab.navigate(url);
    return tab;
  }

  /** Gives a text such as "Chrome/140.0.1.2". */
  async version() {
    return (await this.#driver()).version();
  }

  /** A DevTools session on the whole browser. Chromium only. */
  async devtools() {
    return (await this.#driver()).devtools();
  }

  /** Closes every tab. If one is too stuck for that, the browser goes with it. */
  async closeTabs() {
    const closing = Promise.all([...this.#tabs].map((tab) => tab.close()));
    if (!(await finishesInTime(closing))) await this.kill();
    this.#tabs.clear();
  }

  /** Sends SIGKILL to all of the browser's processes. The profile stays. */
  async kill() {
    const launching = this.#launching;
    this.#launching = null;
    for (const tab of this.#tabs) tab.abandon();
    this.#tabs.clear();
    await (await launching?.catch(() => null))?.kill();
  }

  /** Ends the browser, so that the next tab starts it with nothing stored. */
  async eraseProfile() {
    await this.kill();
    this.#removeProfile();
    mkdirSync(this.profile);
  }

  /** Ends the browser and deletes its profile. */
  async close() {
    await this.kill();
    process.off("exit", this.#removeProfile);
    this.#removeProfile();
  }
}
