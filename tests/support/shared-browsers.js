// One browser of each engine serves all the tests of a process, since a launch costs more than most tests.

import { Browser } from "./browser.js";

const browsers = new Map();
let areHeld = false;

export function sharedBrowser(name, { usesSqlite = false } = {}) {
  const key = `${name} ${usesSqlite}`;
  if (!browsers.has(key)) browsers.set(key, new Browser(name, { usesSqlite }));
  return browsers.get(key);
}

/** Ends the browsers, unless they are held for more files. */
export async function closeSharedBrowsers() {
  if (!areHeld) await Promise.all([...browsers.values()].map((browser) => browser.close()));
}

/** Keeps the browsers running from one test file to the next. Gives the function that ends them. */
export function holdSharedBrowsers() {
  areHeld = true;
  return () => {
    areHeld = false;
    return closeSharedBrowsers();
  };
}
