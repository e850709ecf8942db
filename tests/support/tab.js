import { setTimeout as sleep } from "node:timers/promises";
import { callExpression, unwrapOutcome } from "./calls.js";

/** Somewhere that runs JavaScript: a tab or a worker. */
class Context {
  #evaluate;
  #pending = new Set();

  constructor(evaluate) {
    this.#evaluate = evaluate;
  }

  /**
   * Runs `fn(...args)` there, and gives its result or throws its error. `fn` travels as text, so it
   * sees its arguments and that context's globals only. Among those is the package, as `counterfoil`.
   */
  run(fn, ...args) {
    const result = new Promise((resolve, reject) => {
      const interrupt = () => {
        result.catch(() => {}); // A call that was left running on purpose is not an unhandled rejection.
        reject(new Error("The page or worker went away during the call"));
      };
      this.#pending.add(interrupt);
      this.#evaluate(callExpression(fn, args))
        .then(unwrapOutcome)
        .then(resolve, reject)
        .finally(() => this.#pending.delete(interrupt));
    });
    return result;
  }

  /** Repeats `run` until its result is truthy, and gives that. Use it for state that sends no signal. */
  async waitFor(fn, ...args) {
    for (;;) {
      const result = await this.run(fn, ...args);
      if (result) return result;
      await sleep(25);
    }
  }

  /** Rejects the calls that are under way. */
  interruptCalls() {
    for (const interrupt of this.#pending) interrupt();
    this.#pending.clear();
  }
}

let lastWorkerId = 0;

export class Tab extends Context {
  #driver;
  #url;
  #devtools;
  #closed = false;
  #workers = [];

  constructor(driver, url) {
    super((expression) =>
      this.#closed ? Promise.reject(new Error("The tab is closed")) : driver.evaluate(expression),
    );
    this.#driver = driver;
    this.#url = url;
  }

  /** Puppeteer's page, for clicks, keys and screenshots. Not in WebKit. */
  get page() {
    if (!this.#driver.puppeteer)
      throw new Error('This needs Puppeteer: give the test { browsers: ["chromium"] }');
    return this.#driver.puppeteer;
  }

  interruptCalls() {
    super.interruptCalls();
    for (const worker of this.#workers) worker.interruptCalls();
  }

  /** Goes to a URL, or to a path on the same origin. */
  async navigate(address) {
    this.interruptCalls();
    this.#url = new URL(address, this.#url).href;
    await this.#driver.navigate(this.#url);
  }

  async reload() {
    this.interruptCalls();
    await this.#driver.reload();
  }

  async back() {
    this.interruptCalls();
    await this.#driver.back();
  }

  async close() {
    if (this.#closed) return;
    this.abandon();
    await this.#driver.close();
  }

  /** Kills the tab's process, so that no `pagehide` or other handler runs. Needs the option `killsTabs`. */
  async crash() {
    this.interruptCalls();
    await this.#driver.crash();
  }

  /** Treats the tab as closed, as when its browser is killed. */
  abandon() {
    this.#closed = true;
    this.interruptCalls();
  }

  /** A dedicated worker, with `run`, `waitFor` and `terminate`. */
  worker() {
    return this.#startWorker("dedicated");
  }

  /** The shared worker of this name. Calls to it go through this tab. */
  sharedWorker(name = "shared") {
    return this.#startWorker("shared", name);
  }

  /** The origin's service worker, once it is active. Calls to it go through this tab. */
  serviceWorker() {
    return this.#startWorker("service");
  }

  async #startWorker(kind, name) {
    const id = ++lastWorkerId;
    const ask = (action, ...args) =>
      this.run(async (action, args) => (await import("/support/workers.js"))[action](...args), action, [
        id,
        ...args,
      ]);
    await ask("start", kind, name);
    const worker = new Context((expression) => ask("evaluate", expression));
    worker.terminate = () => {
      worker.interruptCalls();
      return ask("terminate");
    };
    this.#workers.push(worker);
    await worker.run(() => {});
    return worker;
  }

  /** This tab's DevTools session. Chromium only, as are the methods below. */
  devtools() {
    this.#devtools ??= this.page.createCDPSession();
    return this.#devtools;
  }

  async freeze() {
    await (await this.devtools()).send("Page.setWebLifecycleState", { state: "frozen" });
  }

  async resume() {
    await (await this.devtools()).send("Page.setWebLifecycleState", { state: "active" });
  }

  /** Cuts or restores this tab's network, `navigator.onLine` and its events included. */
  async setOffline(offline) {
    await this.page.setOfflineMode(offline);
  }
}
