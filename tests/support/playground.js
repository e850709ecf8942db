// What the playground's tests share.

import assert from "node:assert/strict";
import { screen, startSite } from "./site.js";

export const inSession = (name) => `#session-${name} button`;

/** Opens the playground on a new site, or as another tab beside a playground that is open. */
export async function openPlayground({ newTab, t }, beside) {
  const url = beside?.url ?? (await startSite(t)).url;
  const tab = await newTab(url);
  const page = screen(tab);
  const settled = async () => {
    await tab.waitFor(() => document.querySelector("main").getAttribute("aria-busy") === "false");
    assert.deepEqual(await page.texts("#error"), [""]);
  };
  await settled();
  const press = async (label, selector) => {
    await page.press(label, selector);
    await settled();
  };
  const lastCall = async () => (await page.texts("#calls tr")).at(-1);
  return { ...page, url, tab, press, settled, lastCall };
}
