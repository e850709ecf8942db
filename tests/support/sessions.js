// Opens a store in tabs and workers, and gives them the few tools that tests of queues need.

/** Runs in the tab or worker. A service worker cannot import, so the tools travel as text. */
async function setUp(store, { queue, ...options }) {
  const db = await counterfoil.open(store, options);
  const events = [];
  const wakers = [];
  db.subscribe((event) => {
    events.push(event);
    for (const wake of wakers.splice(0)) wake();
  });
  Object.assign(globalThis, {
    db,
    jobs: db.queue("jobs", queue),
    events,
    /** The errors that were reported in the background. */
    reported: () => events.filter(({ type }) => type === "error").map(({ error }) => error),
    /** Repeats `check` after each change of the store until it gives something, and gives that. */
    async until(check) {
      for (;;) {
        const changed = new Promise((wake) => wakers.push(wake));
        const found = await check();
        if (found) return found;
        await changed;
      }
    },
    /** Adds a job for each payload. */
    fill: (...payloads) => jobs.addMany(payloads.map((payload) => ({ payload }))),
    /** "resolved", or the code or reason of the rejection. */
    codeOf: (promise) =>
      promise.then(
        () => "resolved",
        (reason) => reason?.code ?? reason,
      ),
    /** The signal's reason, once it has one. */
    aborted: (signal) =>
      new Promise((resolve) => {
        if (signal.aborted) resolve(signal.reason);
        signal.addEventListener("abort", () => resolve(signal.reason));
      }),
    /** Sleeps. Use it only to let a span of time pass in which nothing must happen. */
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
    forever: () => new Promise(() => {}),
    /** Resolves when calls made so far, and those that they lead to at once, have reached the store. */
    async quiet() {
      for (let round = 0; round < 3; round++) await jobs.counts();
    },
    /** Calls `listener` ahead of each call of a method. It returns false to swallow the call. */
    spyOn(object, name, listener) {
      const original = object[name];
      object[name] = function (...args) {
        if (listener(...args) !== false) return original.apply(this, args);
      };
    },
  });
}

/**
 * Gives `context` the globals `db`, `jobs` (a queue, with the options `queue`) and the tools above.
 * Other options go to `open`. Silence frees no claim unless a test asks for that.
 */
export async function join(context, store, options = {}) {
  await context.run(setUp, store, { unresponsiveAfterMs: Infinity, ...options });
  return context;
}

/** `count` new tabs that have joined the test's store. */
export async function joinedTabs({ newTabs, store }, count, options, address) {
  const tabs = await newTabs(count, address);
  for (const tab of tabs) await join(tab, store, options);
  return tabs;
}

/** Runs `fn` in one new tab that has joined the test's store. */
export async function runJoined(context, options, fn, ...args) {
  const [tab] = await joinedTabs(context, 1, options);
  return tab.run(fn, ...args);
}

/** The named fields of a job. */
export function pick(object, ...names) {
  return Object.fromEntries(names.map((name) => [name, object[name]]));
}
